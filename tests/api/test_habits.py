from datetime import UTC, datetime

import pytest

from tests.processors.learning.sessions import learned, run
from tests.support import step
from yesterlog.events.errors import InvalidInput
from yesterlog.processors.learning.repeats import Requests

ISSUES = "File the issue in the tracker repository"


def day(number):
    return datetime(2026, 1, number, tzinfo=UTC)


def on(number, minute=0):
    return {"session": f"s{number}", "at": day(number).replace(minute=minute).isoformat()}


def commands(memory, **options):
    return [command.text for command in memory.project_commands(project="shop", **options)]


def test_commands_are_kept_in_their_lasting_form_with_their_folder(memory):
    ids = memory.record(
        [
            run("uv run pytest tests/test_cart.py -k total -q 2>&1 | tail -5", "1 passed", **on(1)),
            run("cd ui && ls", **on(1, 1)),
            run("npm run build > /dev/null", **on(1, 2)),
            run("make lint | tail", "make: *** [lint] Error 1", **on(2)),
            run("cd /elsewhere && cargo check", **on(2, 1)),
            run("make fmt", privacy_tags=["private"], **on(3)),
        ]
    )
    assert commands(memory) == ["build: `npm run build` in ui/", "test: `uv run pytest`"]
    assert [each.step for each in memory.project_commands(project="shop")] == [ids[2], ids[0]]
    memory.forget([ids[2]])
    assert commands(memory) == ["test: `uv run pytest`"]


def test_a_command_stops_working_when_it_is_missing_and_not_when_tests_fail(memory):
    memory.record(
        [
            run("make test", **on(1)),
            run("make test", "FAILED tests/a.py::test_a\nsh: jq: command not found", 2, **on(2)),
            run("make test", "make: *** No rule to make target 'test'.  Stop.", 2, **on(4)),
            run("just test", **on(4, 1)),
        ]
    )
    assert commands(memory, as_of=day(3)) == ["test: `make test`"]
    assert commands(memory) == ["test: `just test`", "test: `make test` no longer works"]


def test_an_error_of_two_sessions_is_listed_with_its_fix(memory):
    refusal = "unknown flag: --stat\n\nUsage: gh pr diff"
    (fix,) = learned(
        memory,
        [
            run("gh pr diff 1 --stat", refusal, 1, **on(1)),
            run("gh pr diff 1 --name-only", **on(1, 1)),
            run("gh pr diff 2 --stat", refusal, 1, **on(2)),
            run("make", "sh: cc: command not found", 127, **on(2, 1)),
        ],
    )
    (error,) = memory.recurring_errors(project="shop")
    assert (error.kind, error.failures) == ("unknown flag: --stat", 2)
    assert (error.sessions, error.fix) == (("s1", "s2"), fix)
    with pytest.raises(InvalidInput):
        memory.recurring_errors(project="shop", limit=0)
    memory.forget([error.step])
    assert memory.recurring_errors(project="shop") == []


@pytest.fixture
def asked(memory):
    said = [f"{ISSUES}.", f"Thanks! Please {ISSUES.lower()} too", "Round the cart's total to cents"]
    steps = [step(text, **on(number)) for number, text in enumerate(said, 1)]
    return memory.record([*steps, *(step("yes, go ahead and do it", **on(n, 1)) for n in (1, 2))])


def test_a_repeated_request_is_listed_until_a_lesson_covers_it(memory, asked):
    (request,) = memory.repeated_requests(project="shop")
    assert (request.sessions, request.steps) == (("s1", "s2"), tuple(asked[:2]))
    memory.remember("File each issue in the tracker repository.", project="shop")
    assert memory.repeated_requests(project="shop") == []


def test_a_prompt_repeats_only_earlier_turns_of_other_sessions(memory, asked):
    home = memory._home
    requests = Requests(home.log)

    def repeated(prompt, session, **options):
        db = home.projections.get("episodic").db
        return [r.turn.id for r in requests.repeated_by(prompt, db, ["shop"], session, **options)]

    assert repeated(ISSUES, "s9") == asked[:2]
    assert repeated(ISSUES, "s1") == [asked[1]]
    assert repeated(ISSUES, "s9", as_of=day(2)) == [asked[0]]
    assert repeated("Close the issue", "s9") == []
    memory.forget([asked[0]])
    assert repeated(ISSUES, "s9") == [asked[1]]


@pytest.mark.parametrize(
    ("first", "second", "repeats"),
    [
        ("Don't commit to master directly.", "yes, commit to master directly", False),
        ("Never squash the release commits.", "Squash the release commits.", False),
        ("不要直接提交到主分支", "直接提交到主分支", False),
        ("Don't commit to master directly.", "do not commit directly to master", True),
        ("Don't forget to update the changelog entry.", "Update the changelog entry.", True),
        ("Don't push, just update the changelog entry.", "Update the changelog entry.", True),
    ],
)
def test_a_request_does_not_repeat_its_opposite(memory, first, second, repeats):
    memory.record([step(first, **on(1)), step(second, **on(2))])
    assert bool(memory.repeated_requests(project="shop")) == repeats


def test_one_command_shows_all_three(memory, asked, cli):
    memory.record([run("make test", **on(1))])
    shown = cli("habits", "--project", "shop").out
    assert "test: `make test`" in shown and ISSUES in shown
