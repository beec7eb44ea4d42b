import pytest
from starlette.testclient import TestClient

from tests.ledger_support import current, remember, statuses
from tests.processors.learning.lessons.support import RULE, suggested, teach
from tests.support import repository
from yesterlog.api import InvalidInput
from yesterlog.api.daemon.app import build_app
from yesterlog.api.viewer.access import Access
from yesterlog.api.viewer.routes import ROUTES

TOKEN = "made-up-token"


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
        admitted = 200 if route.name == "sync_status" else 400  # the others need arguments
        assert web.request(route.method, route.name).status_code == admitted


def test_a_ticket_or_no_secret_is_no_key(web, home):
    ticket = Access(home, TOKEN).new_ticket()
    del web.headers["Authorization"]
    for route in ROUTES:
        for headers in ({}, {"Authorization": f"Bearer {ticket}"}):
            assert web.request(route.method, route.name, headers=headers).status_code == 401


def test_only_the_checkouts_own_files_are_shown(web, memory, tmp_path):
    folder = repository(tmp_path / "shop", "https://example.com/team/shop")
    memory.remember("Prices are in cents.", project=folder)
    files = {"../outside": "a", ".env": "a", ".gitignore": ".env", "cart.py": "a\nb\n", "none": ""}
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "link").symlink_to(tmp_path / "outside")
    (folder / "alias").symlink_to(".env")
    (folder / "up").symlink_to(tmp_path)

    def read(path, project="example.com/team/shop", **more):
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
    for elsewhere in (tmp_path, repository(tmp_path / "unknown")):
        (elsewhere / "outside").write_text("a")
        asked = {"path": "outside", "folder": str(elsewhere)}
        assert web.get("file_page", params=asked).status_code == 404
        assert web.get("file_list", params={"folder": str(elsewhere)}).json()["total"] == 0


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
