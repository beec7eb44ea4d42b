import shutil
from datetime import timedelta

from tests.processors.why.shop import CART, REASON, REQUEST
from tests.support import files_containing

BY_HAND = "TAX_RATES = load_tax_rates_from_the_ministry()\n"


def test_a_line_has_its_step_request_reason_person_and_commit(shop):
    step = shop.write_cart()
    assert shop.why("src/cart.py:2").answers[0].commit is None
    commit = shop.commit()
    shop.say("s1", "Now add a page for the order history of a customer")
    (answer,) = shop.why("src/cart.py:2").answers
    assert (answer.session, answer.step, answer.evidence) == ("s1", step, "edit")
    assert (answer.request, answer.reason) == (REQUEST, REASON)
    assert (answer.author, answer.commit, answer.lines) == ("ada", commit, [2])
    assert shop.found(commit[:5]) == shop.found("HEAD") == [("s1", "edit")]


def test_it_survives_a_squash_a_rename_and_a_formatter(shop):
    shop.git("checkout", "-qb", "cart")
    shop.write_cart()
    shop.commit()
    shop.git("checkout", "-q", "main")
    shop.git("merge", "--squash", "cart")
    squashed = shop.commit("Cart work (#4)")
    shop.git("mv", "src/cart.py", "basket.py")
    shop.commit("Rename")
    wrapped = 'round_to_cents(\r\n\t\tsum(prices),\r\n\t\trounding="half-even",\r\n\t)'
    shop.put("basket.py", "\ufeff" + CART.partition("round_to")[0] + wrapped)
    shop.commit("Format")
    for target in (squashed, "basket.py", *(f"basket.py:{line}" for line in range(1, 6))):
        assert shop.found(target) == [("s1", "edit")], target


def test_a_file_that_was_moved_before_git_saw_it(shop):
    shop.write_cart()
    shutil.move(shop.folder / "src/cart.py", shop.folder / "basket.py")
    assert shop.found("basket.py:2") == [("s1", "edit")]
    assert shop.found("basket.py") == []
    shop.call("s1", "Bash", {"command": "mv src/cart.py basket.py"})
    assert shop.found("basket.py") == [("s1", "edit")]


def test_part_of_a_line_is_its_last_edit_and_a_rewrite_takes_no_old_lines(shop):
    shop.write_cart()
    shop.edit("s2", "src/cart.py", "'half-even'", "ROUNDING_OF_THE_BANK")
    shop.write("s3", "src/cart.py", (shop.folder / "src/cart.py").read_text() + BY_HAND)
    answers = shop.why("src/cart.py:1-4").answers
    assert {a.session: a.lines for a in answers} == {"s1": [1, 2], "s2": [3], "s3": [4]}


def test_code_from_before_any_session_is_not_known(shop):
    shop.put("src/cart.py", CART)
    commit = shop.commit()
    shop.write("later", "src/cart.py", CART + BY_HAND + BY_HAND.lower())
    assert shop.found("src/cart.py:2") == shop.found(commit) == []
    assert commit[:10] in shop.why("src/cart.py:2").notes[0]


def test_the_other_lines_of_a_commit_vote(shop):
    shop.write_cart()
    shop.put("tax.py", BY_HAND)
    shop.commit()
    assert shop.found("tax.py:1") == [("s1", "vote")]


def test_the_commit_call_counts_after_a_rebase_too(shop):
    shop.put("tax.py", BY_HAND)
    old = shop.commit("Load the tax rates")
    shop.call("s2", "Bash", {"command": "git commit -a"}, f"[main {old[:7]}] Load the tax rates")
    shop.now += timedelta(days=2)
    shop.git("commit", "--amend", "--no-edit")
    assert shop.found("tax.py:1") == shop.found("HEAD") == [("s2", "commit")]
    shop.git("reflog", "expire", "--expire=all", "--all")
    shop.git("prune")
    assert shop.found(old[:8]) == [("s2", "commit")]


def test_a_squash_merge_is_found_by_its_pull_request(shop):
    shop.call("s2", "Bash", {"command": "gh pr create --fill"}, "https://example.com/a/b/pull/12")
    shop.now += timedelta(days=3)
    shop.put("tax.py", BY_HAND)
    assert shop.found(shop.commit("Tax (#12)")) == [("s2", "commit")]


def test_a_subagent_counts_if_it_could_write_and_its_session_was_at_work(shop):
    shop.call("planner", "Task", {"prompt": "Think about tax.py"})
    shop.now += timedelta(minutes=30)
    shop.call("reader", "Task", {"prompt": "Read tax.py", "subagent_type": "Explore"})
    shop.put("tax.py", BY_HAND)
    shop.commit()
    assert shop.found("tax.py:1") == []
    shop.now -= timedelta(minutes=5)
    shop.call("s2", "Task", {"prompt": "Add the rates"}, "I added them to `tax.py`.")
    assert shop.found("tax.py:1") == [("s2", "subagent")]


def test_a_file_lists_its_sessions_with_what_they_undid(shop):
    shop.write_cart()
    shop.commit()
    shop.say("s2", "Speed up the totals of large carts")
    tried = shop.edit("s2", "src/cart.py", "sum(prices)", "math.fsum(prices)")
    shop.say("s2", "fsum turns Decimal into float, so the cents are off.", "assistant")
    undoing = shop.edit("s2", "src/cart.py", "math.fsum(prices)", "sum(prices)")
    shop.edit("s2", "src/cart.py", "def total", "@cache\ndef total")
    shop.call("s2", "Bash", {"command": "git checkout -- src/cart.py"})
    newer, older = shop.why("src/cart.py").answers
    assert (newer.request, older.request) == ("Speed up the totals of large carts", REQUEST)
    assert [each.diff for each in newer.undone] == [
        ["+@cache"],
        ["-sum(prices)", "+math.fsum(prices)"],
    ]
    assert (newer.undone[1].step, newer.undone[1].undone_by) == (tried, undoing)
    assert "Decimal" in newer.undone[1].reason
    assert older.undone == []


def test_without_git_edits_alone_answer(shop, monkeypatch):
    shop.write_cart()
    key = shop.memory.project_key(shop.folder)
    monkeypatch.setenv("PATH", "")
    found = shop.memory.why("src/cart.py:2", project=key, checkout=shop.folder)
    assert found.answers[0].reason == REASON
    assert "edits alone" in found.notes[0]


def test_private_steps_count_only_when_asked_for(shop):
    shop.write_cart(privacy_tags=["private"])
    commit = shop.commit()
    for target in ("src/cart.py:2", "src/cart.py", commit):
        assert shop.found(target) == []
        assert shop.why(target, include_private=True).answers[0].reason == REASON


def test_forget_and_replay_cover_it_and_it_holds_no_code(shop, memory, home):
    step = shop.write_cart()
    digest = memory.status().projections["code"].digest
    memory.replay(["code"])
    assert memory.status().projections["code"].digest == digest
    holders = files_containing(home / "projections", "half-even")
    assert not [file for file in holders if file.name.startswith("code.")]
    memory.forget([shop.explained])
    assert shop.why("src/cart.py:2").answers[0].reason is None
    memory.forget([step])
    assert shop.found("src/cart.py:2") == []
    assert not files_containing(home, "src/cart.py")
    assert memory.verify().ok
