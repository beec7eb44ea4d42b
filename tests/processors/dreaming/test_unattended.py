"""The schedule, runs that are held for review, and a language model's verdicts."""

import pytest

from tests.ledger_support import Clock, current, port, remember
from tests.scripted_model import ScriptedModel
from tests.support import step
from yesterlog.api import InvalidInput, Memory
from yesterlog.processors import schedule
from yesterlog.processors.dreaming.claims import compare

UNSURE = (
    "The {0} queue is backed by Redis.",
    "The {0} queue has been reworked and is now durable.",
)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(home, clock):
    with Memory.open(home, clock=clock) as memory:
        yield memory


@pytest.fixture
def model():
    with ScriptedModel({"relation": "replaces"}) as model:
        yield model


@pytest.fixture
def advised(home, clock, model):
    assert compare.compare(*(text.format("mail") for text in UNSURE)).relation == "unsure"
    with Memory.open(home, clock=clock, settings=model.settings()) as memory:
        yield memory


def test_the_schedule_waits_for_idle_agents_and_for_something_new(memory, clock):
    remember(memory, port(80), port(81))
    remember(memory, port(80), port(81), project="blog")
    clock.advance(minutes=10)
    memory.record(step("still working"))
    assert memory.dream_when_due() == []
    clock.advance(minutes=10)
    assert [(len(r.decisions), r.unattended) for r in memory.dream_when_due()] == [(1, True)] * 2
    head = memory._home.log.head()
    for _ in range(3):
        clock.advance(hours=10)
        assert memory.dream_when_due() == []
    assert memory._home.log.head() == head


def test_after_a_long_sleep_one_tick_catches_up(memory, clock):
    remember(memory, "Clear the wheel cache.", kind="fix", origin="agent")
    for _ in range(2):
        clock.advance(hours=1)
        memory.dream_when_due()
    clock.advance(days=200)
    memory.record(step("back at work"))
    assert [[d.type for d in r.decisions] for r in memory.dream_when_due()] == [["memory.expired"]]


def test_one_process_holds_the_lease_until_it_ends_or_lapses(memory, clock, home):
    remember(memory, port(80), port(81))
    clock.advance(minutes=10)
    with (
        Memory.open(home, clock=clock) as other,
        schedule.turn_to_dream(other._home.log, clock) as due,
    ):
        assert (due, memory.dream_when_due()) == (True, [])
        clock.advance(hours=1)
        assert len(memory.dream_when_due()) == 1


def test_a_failed_turn_is_taken_again(memory, clock, home):
    remember(memory, port(80), port(81))
    clock.advance(minutes=10)
    (home / "dreaming.toml").write_text("merge = 3")
    with pytest.raises(InvalidInput):
        memory.dream_when_due()
    (home / "dreaming.toml").unlink()
    assert len(memory.dream_when_due()) == 1


@pytest.fixture
def held(memory, clock):
    remember(memory, *[port(number) for number in range(8000, 8015)])
    clock.advance(minutes=10)
    (run,) = memory.dream_when_due()
    assert (run.status, len(current(memory))) == ("held", 15)
    return run


def test_a_held_run_waits_for_approval_and_respects_a_later_pin(memory, held, clock, cli):
    clock.advance(days=2)
    assert memory.dream_when_due() == []
    assert memory.dream_runs(project="shop", held=True) == [held]
    assert memory.replay_dream(held.id).matches
    assert f"yesterlog approve {held.id[:10]}" in cli("dreams", "--held", "--project", "shop").out
    memory.pin(held.decisions[0].targets[0])
    applied = cli.json("approve", held.id)
    assert current(memory) == [port(8000), port(8014)]
    assert memory.replay_dream(applied["id"]).matches
    assert "may conflict" in cli("conflicts", "--project", "shop").out
    with pytest.raises(InvalidInput, match="not waiting"):
        memory.approve(held.id)


def test_an_explicit_dream_is_never_held_and_takes_over_what_was(memory, held):
    assert memory.dream(project="shop").decisions == held.decisions
    assert [run.status for run in memory.dream_runs(project="shop")] == ["applied", "settled"]


def test_a_rejected_run_is_not_proposed_again(memory, held):
    memory.undo(held.id)
    assert memory.dream(project="shop").decisions == []
    assert memory.dream_runs(project="shop", held=True) == []


def test_one_decision_of_a_held_run_is_rejected_alone(memory, held):
    memory.undo(held.decisions[-1].id)
    applied = memory.approve(held.id)
    assert held.decisions[-1].id not in {decision.id for decision in applied.decisions}
    assert current(memory) == [port(8013), port(8014)]


def test_a_rejected_run_leaves_its_conflicts(memory, clock):
    remember(memory, "CI runs on Python 3.11", "CI runs on Python 3.12", *map(port, range(15)))
    clock.advance(minutes=10)
    (run,) = memory.dream_when_due()
    memory.undo(run.id)
    assert (run.status, len(memory.conflicts(project="shop"))) == ("held", 1)


def test_a_model_that_would_retire_most_memories_is_held_for_review(advised, clock):
    for number in range(10):
        old, new = (text.format(f"svc{number}") for text in UNSURE)
        *_, pinned, _ = remember(advised, old, old, old, new)
    advised.pin(pinned)
    clock.advance(minutes=10)
    (run,) = advised.dream_when_due()
    assert (run.status, len(run.decisions), len(current(advised))) == ("held", 29, 40)
    applied = advised.approve(run.id)
    assert len(current(advised)) == 11
    advised.undo(applied.id)
    assert len(current(advised)) == 40


@pytest.mark.parametrize(
    "texts",
    [
        ("billing uses Postgres", "search uses SQLite"),
        (UNSURE[0].format("billing"), UNSURE[1].format("search")),
    ],
)
def test_a_model_cannot_retire_a_memory_whose_subject_differs(advised, model, texts):
    remember(advised, *texts)
    assert (advised.dream(project="shop").decisions, model.calls) == ([], [])


def test_a_verdict_is_kept_and_replayed_with_no_model(advised, model, memory):
    remember(advised, *(text.format("mail") for text in UNSURE))
    advised.dream(project="shop", dry_run=True)
    assert model.calls == []
    run = advised.dream(project="shop")
    assert memory.replay_dream(run.id).decisions == run.decisions != []
    assert len(model.calls) == 1


def test_a_model_never_sees_private_text(advised, model):
    remember(advised, *(text.format("mail") for text in UNSURE), privacy_tags=["private"])
    run = advised.dream(project="shop")
    assert (model.calls, [one.texts for one in run.conflicts]) == ([], [(None, None)])


def test_a_bad_reply_leaves_a_conflict_and_the_question_is_asked_again(advised, model):
    remember(advised, *(text.format("mail") for text in UNSURE))
    model.reply = "I cannot say."
    run = advised.dream(project="shop")
    assert (run.decisions, len(run.conflicts)) == ([], 1)
    model.reply = {"relation": "replaces"}
    assert len(advised.dream(project="shop").decisions) == 1
