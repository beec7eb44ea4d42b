import pytest

from tests.processors.learning.sessions import edit, reply, run
from tests.support import day, step
from yesterlog.events.amendments import amend
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.checkouts import BranchMerged
from yesterlog.events.model import Draft

COMMIT = run(
    "git add -A && git commit -m 'Add cents'", "[cents 4f2a9c1] Add cents\n 1 file changed"
)
CENTS = [step("Make the cart add prices in cents"), edit("cart.py"), reply("It adds cents now.")]
SESSION = [
    step("/clear"),
    step("Why is the total off by one?"),
    reply("Let me look.\n\n## Root cause\nPrices are floats. Want me to fix it?"),
    step("yes"),
    run("pytest", "1 failed", 1),
    edit("cart.py"),
    run("ls"),
    run("pytest", "3 passed"),
    reply("Perfect! The cart now adds whole cents. Let me know if you need more."),
    step("commit it"),
    COMMIT,
    reply("Committed as 4f2a9c1."),
    step("Which port does the shop use?"),
    reply("It uses 8080."),
    step("thanks"),
    reply("Have a good day."),
]


def endings(memory, *steps):
    memory.record(steps)
    return [episode.ending for episode in memory.episodes("s1")]


def test_a_session_is_split_into_tasks_with_their_conclusions(memory):
    ids = memory.record(SESSION)
    fix, question = memory.episodes("s1")
    assert (fix.id, fix.request, fix.ending) == (ids[1], SESSION[1]["text"], "committed")
    assert [file.path for file in fix.files] == ["cart.py"]
    assert [(run.command, run.passed) for run in fix.commands] == [("pytest", True)]
    assert [(c.id, c.branch, c.subject) for c in fix.commits] == [("4f2a9c1", "cents", "Add cents")]
    assert (fix.answer, fix.conclusion) == (ids[8], "The cart now adds whole cents.")
    assert (question.ending, question.conclusion) == ("answered", "It uses 8080.")
    assert [memory.episode(id) for id in ids] == [fix] * 12 + [question] * 4


def test_the_summary_and_the_title_come_from_the_episodes(memory):
    memory.record(SESSION)
    summary = memory.summarize("s1")
    assert summary.goal == memory.sessions(project="shop")[0].title == SESSION[1]["text"]
    assert summary.outcome == "The cart now adds whole cents."
    assert summary.episodes[1] == "Which port does the shop use? (answered) It uses 8080."


def test_an_answer_concludes_with_its_own_verdict(memory):
    memory.record(SESSION[:3])
    assert memory.episodes("s1")[0].conclusion == "Prices are floats."


@pytest.mark.parametrize(
    ("then", "ending"),
    [
        ([], "open"),
        ([run("git commit -am cents", "nothing to commit", 1)], "open"),
        ([run("echo 'git commit -m x'")], "open"),
        ([COMMIT, edit("cart.py", "a", "b")], "open"),
        ([run("git commit -qam cents")], "committed"),
        ([run("git commit -am x && git push", "[cents 4f2a9c1] x\nrejected", 1)], "committed"),
        ([COMMIT, run("git merge origin/main"), run("gh pr merge --auto")], "committed"),
        ([COMMIT, run("gh pr merge 7", "not mergeable", 1)], "committed"),
        ([COMMIT, run("gh pr merge 7 --squash")], "merged"),
        ([COMMIT, run("git switch main && git merge cents")], "merged"),
        ([COMMIT, step("Looks great. Merged the PR")], "merged"),
        ([run("git restore cart.py")], "undone"),
        ([COMMIT, run("git revert --no-edit HEAD")], "undone"),
        ([step("undo that"), edit("cart.py", "2", "1"), reply("I reverted the change.")], "undone"),
    ],
)
def test_how_an_episode_ends(memory, then, ending):
    assert endings(memory, *CENTS, *then) == [ending]


@pytest.mark.parametrize(("added", "first"), [("-A", "committed"), ("docs", "open")])
def test_a_later_commit_may_hold_an_earlier_episodes_edits(memory, added, first):
    later = [
        step("Write the manual"),
        edit("docs/a.md"),
        run(f"git add {added} && git commit -m x"),
    ]
    assert endings(memory, *CENTS, *later) == [first, "committed"]


def test_a_branch_that_was_seen_merged_ends_its_episode(memory):
    memory.record([{**each, "at": day(1).isoformat()} for each in (*CENTS, COMMIT)])
    seen = {"project": "shop", "origin": "yesterlog", "at": day(2), "branch": "cents"}
    memory._home.recorder.append([Draft(id="a" * 32, body=BranchMerged(), **seen)])
    assert endings(memory) == ["merged"]


def test_an_abandoned_turn_counts_for_nothing(memory):
    ids = memory.record([step("Rewrite it in Rust"), run("cargo test", "error", 1), *CENTS])
    assert memory.sessions(project="shop")[0].failures == 1
    where = {"key": "rewind", "project": "shop", "session": "s1", "at": day(2)}
    memory._home.recorder.append([amend(i, StepAmended(abandoned=True), **where) for i in ids[:2]])
    (session,), (episode,) = memory.sessions(project="shop"), memory.episodes("s1")
    assert session.title == episode.request == CENTS[0]["text"]
    assert (session.steps, session.prompts, session.failures) == (5, 1, 0)
    assert memory.episode(ids[1]) is None
    assert memory.summarize("s1").failed == ()
    assert memory.verify().ok


def test_private_steps_and_other_projects_stay_apart(memory):
    secret = step("Add the zebra page", privacy_tags=["secret"])
    memory.record([*CENTS, secret, step("Write about tea", project="blog")])
    assert [e.project for e in memory.episodes("s1")] == ["shop", "blog"]
    assert len(memory.episodes("s1", project="shop", include_private=True)) == 2


def test_the_commands_show_episodes(memory, cli):
    ids = memory.record(SESSION)
    assert "1 committed, 1 answered" in cli("sessions", "--project", "shop").out
    assert "4f2a9c1 Add cents" in cli("sessions", "--project", "shop", "--episodes").out
    (session,) = cli.json("sessions", "--project", "shop", "--episodes")["sessions"]
    assert session["episodes"] == cli.json("show", "s1")["episodes"]
    assert cli.json("show", ids[5])["episodes"] == session["episodes"][:1]
    assert cli("show", "s1").out.count("Episode ") == 2
    assert "Have a good day" not in cli("show", "s1", "--episodes").out
