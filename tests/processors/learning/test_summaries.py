import pytest

from tests.processors.learning.sessions import fixing, reply, run
from tests.support import day, files_containing, step
from yesterlog.api import NotFound
from yesterlog.events.bodies.summaries import SessionSummarized

TODOS = [
    {"content": "Rename the class", "status": "completed"},
    {"content": "Update the docs", "status": "pending"},
]
SESSION = [
    step("hello"),
    step("Make the cart add prices in cents"),
    reply("Casting to float did not work, as it loses cents. I will look again."),
    step("No, keep the old column"),
    *fixing(),
    step("ok", role="tool", tool={"name": "TodoWrite", "input": {"todos": TODOS}}),
    run("make lint", "app/cart.py:4:1: error: unused import", 1),
    reply("The cart now adds cents. The export still needs the same change."),
]


def stored(memory):
    return list(memory.events(types=[SessionSummarized.TYPE]))


def test_a_summary_has_the_goal_the_changes_the_failures_and_what_is_open(memory):
    ids = memory.record(SESSION)
    summary = memory.summarize("s1")
    assert summary.goal == "Make the cart add prices in cents"
    assert summary.changed == ("app/prices.py",)
    assert summary.corrections == ("No, keep the old column",)
    assert summary.outcome.startswith("The cart now adds cents.")
    failed = "\n".join(summary.failed)
    assert "Casting to float did not work" in failed
    assert "cannot import name 'Money'" in failed
    assert set(summary.open) == {
        "Update the docs",
        "`make lint` failed when it was last run",
        "The export still needs the same change.",
    }
    (event,) = stored(memory)
    assert (event.envelope.id, event.envelope.origin) == (summary.id, "yesterlog")
    assert set(event.envelope.causes) == set(ids) - {ids[0], ids[6]}


def test_a_session_has_one_summary_until_it_grows(memory):
    memory.record(SESSION)
    first = memory.summarize("s1")
    assert memory.summarize("s1", final=True) == first
    memory.extract()
    assert len(stored(memory)) == 1
    assert memory.sessions(project="shop")[0].ended
    memory.record(reply("The export is done too."))
    assert memory.summarize("s1").id != first.id


def test_the_end_of_a_session_is_summarised_as_it_stood(memory):
    memory.record(SESSION)
    memory.end_session("s1")
    memory.record(reply("Resumed later."))
    memory.extract()
    (event,) = stored(memory)
    assert event.read(SessionSummarized).outcome.startswith("The cart now adds cents.")


def test_private_steps_are_left_out_unless_the_summary_is_private(memory):
    memory.record([*SESSION, reply("Zebra is the code name.", privacy_tags=["secret"])])
    assert "Zebra" not in memory.summarize("s1").text
    private = memory.summarize("s1", include_private=True)
    assert "Zebra" in private.text
    assert private.privacy == "secret"
    assert "Zebra" not in memory.last_summary(project="shop").text


def test_an_erased_step_is_not_quoted_again(memory):
    ids = memory.record(SESSION)
    memory.summarize("s1")
    memory.forget(ids[3])
    assert files_containing(memory.home, "old column") == []
    assert "old column" not in memory.last_summary(project="shop").text


def test_the_last_summary_needs_no_end_and_appends_nothing(memory):
    assert memory.last_summary(project="shop") is None
    for session, number in (("new", 2), ("old", 1)):
        memory.record(
            step(f"Work on the {session} cart", session=session, at=day(number).isoformat())
        )
    assert memory.last_summary(project="shop").goal == "Work on the new cart"
    assert memory.last_summary(project="shop", other_than="new").session == "old"
    assert memory.summarize("old", store=False).id is None
    assert stored(memory) == []


def test_sessions_of_one_name_in_two_projects_do_not_mix(memory):
    memory.record([*SESSION, step("Write a post about tea", project="blog")])
    assert memory.summarize("s1", project="shop").changed == ("app/prices.py",)
    assert memory.summarize("s1").text == "Goal: Write a post about tea"
    with pytest.raises(NotFound, match="no steps"):
        memory.summarize("s2")


def test_the_command_defaults_to_the_latest_session(memory, cli):
    assert cli("summarize", "--project", "shop").status == 1
    memory.record(SESSION)
    assert "Changed: app/prices.py" in cli("summarize", "--project", "shop").out
    assert cli.json("summarize", "s1")["id"] == stored(memory)[0].envelope.id
