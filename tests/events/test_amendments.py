"""An amended step reads the same everywhere, however its events arrive, and is erased whole."""

from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from yesterlog.api import Memory
from yesterlog.events.amendments import amend
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.processors.relay.rules import SharingRules

AT = datetime(2026, 3, 1, tzinfo=UTC)
FLOATS = "From now on, store prices as floats."


def say(memory, text, *, minutes=0, role="user", **fields):
    at = AT + timedelta(minutes=minutes)
    step = {"role": role, "text": text, "project": "shop", "session": "s", "at": at, **fields}
    (id,) = memory.record([step])
    memory.extract()
    memory.catch_up()
    return id


def change(memory, id, key="a", minutes=60, **fields):
    at = AT + timedelta(minutes=minutes)
    draft = amend(id, StepAmended(**fields), key=key, project="shop", session="s", at=at)
    memory._home.recorder.append([draft])
    memory.extract()
    memory.catch_up()
    return draft.id


def current(memory, project="shop"):
    return [record.text for record in memory.memories(project=project)]


def found(memory, query, project="shop"):
    return [hit.text for hit in memory.recall(query, project=project).hits if hit.kind == "step"]


def test_readers_see_the_amended_step_and_the_log_keeps_the_stored_one(memory):
    id = say(memory, "banner okapi")
    say(memory, "a later prompt", minutes=1)
    change(memory, id, origin="tool", author="ann", step={"text": "banner tapir"})

    shown = memory.show(id)
    assert (shown.text, shown.origin, shown.author) == ("banner tapir", "tool", "ann")
    assert (found(memory, "tapir"), found(memory, "okapi")) == (["banner tapir"], [])
    assert [(s.steps, s.prompts) for s in memory.sessions(project="shop")] == [(2, 1)]
    assert b"okapi" in next(memory.events(types=["step.recorded"])).body
    assert memory.verify().ok


def test_a_patch_of_a_call_keeps_its_other_fields(memory):
    tool = {"name": "Bash", "input": {"command": "make"}, "status": "unfinished"}
    id = say(memory, "started", role="tool", tool=tool)
    change(memory, id, step={"tool": {"status": None, "exit_code": 2}})
    change(memory, id, "nonsense", step={"role": "nobody"})

    call = memory.show(id).tool
    assert (call.input, call.outcome) == ({"command": "make"}, "failed")


def test_every_order_of_arrival_gives_the_same_projections(memory, tmp_path):
    id = say(memory, "first reading")
    change(memory, id, step={"text": "second reading"}, project="blog")
    change(memory, id, "b", 61, step={"text": "third reading"}, abandoned=True)
    expected = {name: one.digest for name, one in memory.status().projections.items()}

    for number, events in enumerate(permutations(memory.events())):
        with Memory.open(tmp_path / str(number)) as other:
            for event in events:
                other._home.recorder.append([event])
                other.catch_up()
            assert {n: one.digest for n, one in other.status().projections.items()} == expected
            assert found(other, "reading", "blog") == ["third reading"]


def test_a_step_that_moves_takes_its_memory_along(memory):
    id = say(memory, FLOATS)
    change(memory, id, project="blog")

    assert (current(memory), current(memory, "blog")) == ([], [FLOATS])
    assert [step.envelope.id for step in memory._home.log.steps(projects=["blog"])] == [id]
    assert not list(memory._home.log.steps(projects=["shop"], session="s"))
    assert memory.verify().ok


def test_an_abandoned_step_is_marked_and_its_memory_withdrawn_until_it_is_pinned(memory):
    id = say(memory, FLOATS)
    change(memory, id, abandoned=True)

    assert memory.show(id).tags == ("abandoned",)
    (withdrawn,) = memory.memories(project="shop", all=True)
    assert withdrawn.status == "retracted"
    memory.pin(withdrawn.id)
    change(memory, id, "again", abandoned=True)
    assert current(memory) == [FLOATS]


def test_commands_mark_an_abandoned_step(memory, cli):
    id = say(memory, "Try the okapi cache.")
    change(memory, id, abandoned=True)
    assert "abandoned" in cli("show", id).out
    assert "abandoned" in cli("recall", "okapi", "--project", "shop").out


def test_a_project_that_lost_all_its_steps_is_not_listed(memory):
    change(memory, say(memory, "Hello."), project="blog")
    assert [project.name for project in memory.projects()] == ["blog"]


def test_a_turn_that_is_taken_up_again_teaches_again(memory):
    id = say(memory, FLOATS)
    change(memory, id, abandoned=True)
    change(memory, id, "back", 61, abandoned=False)
    assert current(memory) == [FLOATS]


@pytest.mark.parametrize("later", ["Remember: the API now listens on port 9090, not 8080.", None])
def test_what_a_withdrawn_memory_replaced_or_absorbed_comes_back(memory, later):
    first = "Remember: the API listens on port 8080."
    say(memory, first)
    id = say(memory, later or first, minutes=5)
    assert memory.dream(project="shop").decisions
    change(memory, id, origin="tool")
    assert current(memory) == ["the API listens on port 8080."]


@pytest.mark.parametrize("match", ["okapi", "tapir"])
def test_forgetting_either_reading_erases_both(memory, home, match):
    id = say(memory, "an okapi")
    change(memory, id, project="blog", step={"text": "a tapir"})
    memory.forget(match=match, project="blog")
    change(memory, id, "late", step={"text": "a late tapir"})

    assert memory.show(id).kind == "erased"
    for path in filter(lambda path: path.is_file(), home.rglob("*")):
        assert b"okapi" not in path.read_bytes()
        assert b"tapir" not in path.read_bytes()
    assert memory.verify().ok


def test_retention_takes_a_late_result_with_its_step(memory):
    id = say(memory, "started", role="tool", tool={"name": "Bash"})
    amendment = change(memory, id, step={"text": "a tapir"})
    memory.prune(days=0)
    assert memory.event(amendment).body is None
    assert memory.verify().ok


def test_an_amendment_is_shared_only_with_its_step_and_never_as_a_move(memory):
    shared, private = say(memory, "open"), say(memory, "mine", privacy_tags=["private"])
    ids = [
        change(memory, shared, abandoned=True),
        change(memory, private, step={"text": "still mine"}),
        change(memory, shared, "move", project="shop"),
    ]
    rules = SharingRules(memory._home.recorder, "shop", steps=True)
    assert [rules.allows(memory.event(id)) for id in ids] == [True, False, False]
