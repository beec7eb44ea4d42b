import shutil
from pathlib import Path

import pytest

from tests.support import files_containing
from yesterlog.events.repository.work_tree import WorkTree
from yesterlog.processors.relay.rules import objection

NOTE = "Totals come from `cart_total` in src/cart.py."
GONE = ("cart_total", "src/cart.py")


def stale(memory, project=None):
    return [name for record in memory.memories(project=project) for name in record.stale]


def test_a_memory_is_stale_until_its_code_is_back(memory, shop, cli):
    memory.remember(NOTE)
    assert stale(memory) == []
    shop.git("switch", "-qc", "trim")
    shop.git("rm", "-q", "src/cart.py")
    shop.commit("NEWS.md", "cart_total is gone")
    assert memory.recall("totals").hits[0].stale == GONE
    assert cli.json("memories")["memories"][0]["stale"] == list(GONE)
    assert "stale" in cli("memories").out
    assert "stale" in cli("recall", "totals").out
    shop.git("switch", "-q", "main")
    assert stale(memory) == []


def test_a_folder_that_cannot_be_entered_keeps_no_other_from_being_checked(memory, shop):
    key = memory.project_key(Path("/" + "x" * 300))
    memory.remember("Deploy from main.", project=key)
    memory.remember(NOTE)
    shop.git("rm", "-q", "src/cart.py")
    memory.check_checkouts()
    assert stale(memory, memory.project_key()) == list(GONE)


def test_uncommitted_edits_count(memory, shop):
    memory.remember(NOTE)
    shop.write("src/cart.py", "def other(): ...\n")
    assert stale(memory) == ["cart_total"]
    shop.write("src/cart.py", "def cart_total(): ...\n")
    assert stale(memory) == []


@pytest.mark.parametrize("state", ["moved", "staged", "committed"])
def test_renames_are_followed(memory, shop, state):
    memory.remember(NOTE)
    shop.git("mv", "src/cart.py", "src/basket.py")
    shop.commit()
    (shop.path / "src/basket.py").rename(shop.path / "bag.py")
    if state == "staged":
        shop.git("add", "-A")
    elif state == "committed":
        shop.commit()
    assert stale(memory) == []
    (shop.path / "bag.py").unlink()
    assert stale(memory) == list(GONE)


def test_a_module_that_became_a_package_is_not_gone(memory, shop):
    memory.remember("Taxes are in src/tax.py.")
    shop.git("rm", "-q", "src/tax.py")
    shop.commit("src/tax/rates.py", "RATES = {}\n")
    assert stale(memory) == []


def test_a_path_may_be_given_in_any_usual_way(memory, shop):
    names = ["tax.py", "src/", "/src/tax.py", f"{shop.path}/src/tax.py"]
    memory.remember(f"See {', '.join(names)}, /etc/tax.py and GET /src/tax.")
    assert stale(memory) == []
    shop.git("rm", "-rq", "src")
    assert stale(memory) == names


def test_what_was_never_this_repositorys_code_is_not_missed(memory, shop):
    shop.commit("dist/app.js", "built")
    shop.git("rm", "-rq", "dist", "src/tax.py")
    shop.commit(".gitignore", "dist/\n")
    memory.remember("Node.js serves dist/app.js and lib/other.py, with `raw_decode` and VAT_RATE.")
    assert stale(memory) == ["VAT_RATE"]


def test_a_stale_memory_ranks_lower_and_is_delivered_only_if_pinned(memory, shop):
    id = memory.remember(NOTE)
    other = memory.remember("Totals are rounded half up, after every discount and all shipping.")
    assert [hit.id for hit in memory.recall("totals cart_total").hits] == [id, other]
    shop.git("rm", "-q", "src/cart.py")
    assert [item.id for item in memory.resume().items] == [other]
    assert [hit.id for hit in memory.recall("totals cart_total").hits] == [other, id]
    assert NOTE not in memory.context_for_prompt("Where do totals come from, cart_total?").text
    memory.pin(id)
    assert "stale: the code no longer has cart_total or src/cart.py" in memory.resume().text


def test_an_unchanged_checkout_is_not_searched_and_adds_no_event(memory, shop, monkeypatch):
    memory.remember(NOTE)
    shop.git("worktree", "add", "-q", "-b", "other", shop.path.parent / "other")
    shop.git("rm", "-q", "src/cart.py")
    for _ in range(2):
        memory.check_checkouts()
    assert stale(memory, memory.project_key()) == list(GONE)
    events = len(list(memory.events()))
    monkeypatch.delattr(WorkTree, "gone_paths")
    memory.check_checkouts()
    assert stale(memory) == list(GONE)
    assert len(list(memory.events())) == events


def test_a_project_given_by_name_as_hooks_do_asks_no_git(memory, shop, monkeypatch):
    memory.remember(NOTE)
    key = memory.project_key()
    shop.git("rm", "-q", "src/cart.py")
    memory.check_checkouts()
    monkeypatch.delattr("yesterlog.events.repository.git.run")
    assert not memory.resume(project=key).items


def test_each_work_tree_gets_its_own_answer(memory, shop):
    memory.remember(NOTE)
    other = shop.path.parent / "other"
    shop.git("worktree", "add", "-q", "-b", "other", other)
    shop.git("rm", "-q", "src/cart.py")
    assert [stale(memory, p) for p in (shop.path, other, shop.path)] == [list(GONE), [], list(GONE)]


def test_the_result_replays_without_a_checkout_and_is_not_shared(memory, shop, monkeypatch):
    memory.remember(NOTE)
    key = memory.project_key()
    shop.git("rm", "-q", "src/cart.py")
    memory.check_checkouts()
    monkeypatch.chdir(shop.path.parent)
    shutil.rmtree(shop.path)
    memory.replay()
    assert stale(memory, key) == list(GONE)
    seen = [event for event in memory.events() if event.envelope.origin == "yesterlog"]
    assert len(seen) == 2
    assert all(map(objection, seen))


def test_forgetting_a_memory_erases_its_names(memory, shop, home):
    id = memory.remember(NOTE)
    shop.git("rm", "-q", "src/cart.py")
    assert stale(memory)
    memory.forget([id])
    assert not files_containing(home, "cart_total")
    assert memory.verify().ok
