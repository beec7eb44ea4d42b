from pathlib import Path

import pytest
from starlette.testclient import TestClient

from tests.ledger_support import current, remember, statuses
from tests.processors.learning.lessons.support import RULE, suggested, teach
from tests.processors.why.shop import REQUEST, Shop
from tests.support import repository
from yesterlog.api import InvalidInput
from yesterlog.api.daemon.app import build_app
from yesterlog.api.viewer.access import Access
from yesterlog.api.viewer.routes import ROUTES

TOKEN = "made-up-token"
SHOP = "example.com/team/shop"
REMOTE = f"https://{SHOP}"


@pytest.fixture
def web(memory, home):
    access = Access(home, TOKEN)
    headers = {"Authorization": f"Bearer {access.redeem(access.new_ticket())}"}
    address = "http://127.0.0.1:20000/viewer/calls/"
    return TestClient(build_app(memory, TOKEN), base_url=address, headers=headers)


def test_only_a_signed_in_browser_may_call(web):
    for route in ROUTES:
        for secret, status in ((TOKEN, 403), ("wrong", 401)):
            headers = {"Authorization": f"Bearer {secret}"}
            assert web.request(route.method, route.name, headers=headers).status_code == status
        assert web.request(route.method, route.name).status_code in (200, 400)


def test_a_ticket_or_no_secret_is_no_key(web, home):
    ticket = Access(home, TOKEN).new_ticket()
    del web.headers["Authorization"]
    for route in ROUTES:
        for headers in ({}, {"Authorization": f"Bearer {ticket}"}):
            assert web.request(route.method, route.name, headers=headers).status_code == 401


def test_only_the_checkouts_own_files_are_shown(web, memory, tmp_path):
    folder = repository(tmp_path / "shop", REMOTE)
    memory.remember("Prices are in cents.", project=folder)
    files = {"../outside": "a", ".env": "a", ".gitignore": ".env", "cart.py": "a\nb\n", "none": ""}
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "link").symlink_to(tmp_path / "outside")
    (folder / "alias").symlink_to(".env")
    (folder / "up").symlink_to(tmp_path)

    def read(path, project=SHOP, **more):
        return web.get("file_page", params={"path": path, "project": project, **more})

    assert read("cart.py", offset=1).json() == {
        "path": "cart.py",
        "lines": ["b"],
        "offset": 1,
        "total": 2,
    }
    assert read("none").json()["lines"] == []
    outside = ("../outside", str(tmp_path / "outside"), "link", "up/outside", ".", "a\0b")
    assert [read(path).status_code for path in outside] == [400] * len(outside)
    assert [read(path).status_code for path in (".env", "alias", ".git/config", "*")] == [404] * 4
    assert read("cart.py", project="blog").status_code == 404


def test_no_call_can_name_a_folder_whose_files_it_would_reach(web, memory, tmp_path):
    id = memory.remember("Prices are in cents.", project=repository(tmp_path / "shop", REMOTE))
    other = repository(tmp_path / "other", "https://example.com/team/other")
    (other / "notes.txt").write_text("a")
    for route in ROUTES:
        where = {"json" if route.method == "POST" else "params": {"folder": str(other)}}
        web.request(route.method, route.name, **where)
    for project in ("example.com/team/other", str(other)):
        asked = {"project": project}
        assert web.get("file_page", params=asked | {"path": "notes.txt"}).status_code == 404
        assert web.get("file_list", params=asked).json()["total"] == 0
        assert "no checkout" in web.post("why", json=asked | {"target": "notes.txt:1"}).text
    for name, asked in [
        ("why", {"project": SHOP, "target": "notes.txt"}),
        ("promote", {"ids": [id]}),
    ]:
        for field in ("folder", "checkout"):
            reply = web.post(name, json=asked | {field: str(other)})
            assert (reply.status_code, field in reply.text) == (400, True)


def test_why_reads_only_inside_the_checkout(web, memory, tmp_path):
    shop = Shop(memory, tmp_path / "shop")
    shop.write_cart()
    (tmp_path / "outside").write_text("a")
    (shop.folder / "link").symlink_to(tmp_path / "outside")

    def why(target):
        return web.post("why", json={"project": SHOP, "target": target})

    assert [answer["request"] for answer in why("src/cart.py:2").json()["answers"]] == [REQUEST]
    for path in ("../outside", tmp_path / "outside", "link"):
        for target in (str(path), f"{path}:1"):
            assert "is outside the repository" in why(target).json()["error"]


def test_promote_writes_only_inside_the_lessons_own_checkout(web, memory, tmp_path):
    shop, blog = repository(tmp_path / "shop", REMOTE), repository(tmp_path / "blog")
    cents, posts, homeless = (
        memory.remember(text, project=project)
        for text, project in [("Use cents.", shop), ("Use Markdown.", blog), ("Use tabs.", "wiki")]
    )
    outside = tmp_path / "outside.md"
    outside.write_text("Mine.\n")
    (blog / "AGENTS.md").symlink_to(outside)
    for ids, words in [
        ([posts], "leads out of the repository"),
        ([cents, posts], "one project"),
        ([homeless], "no git checkout"),
    ]:
        assert words in web.post("promote", json={"ids": ids}).json()["error"]
    assert not (shop / "AGENTS.md").exists()
    assert web.post("promote", json={"ids": [cents]}).json()["path"] == str(shop / "AGENTS.md")
    assert "Use cents." in (shop / "AGENTS.md").read_text()
    assert outside.read_text() == "Mine.\n"
    assert list(Path.cwd().iterdir()) == []


@pytest.mark.parametrize("verb", ["accept", "dismiss", "correct"])
def test_a_decision_on_a_suggestion_is_taken_back(memory, verb):
    teach(memory, RULE, "where is the down step", 1)
    (waiting,) = memory.suggestions(project="shop")
    decided = memory.decide(verb, [waiting.id], text="Migrations go both ways.")
    assert suggested(memory) == []
    memory.take_back(decided.position, decided.changed)
    assert (suggested(memory), current(memory)) == ([RULE], [])


def test_taking_back_leaves_later_changes_to_other_memories(memory):
    one, two, gone = remember(memory, "One.", "Two.", "Gone.")
    new = memory.correct(gone, "New.")
    decided = memory.decide("retract", [one, gone])
    assert (decided.ids, len(decided.refused)) == ([one], 1)
    memory.retract(two)
    memory.take_back(decided.position, decided.changed)
    assert statuses(memory) == {
        one: "current",
        two: "retracted",
        gone: "superseded",
        new: "current",
    }
    with pytest.raises(InvalidInput, match="superseded"):
        memory.decide("retract", [gone])
