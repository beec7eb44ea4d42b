import pytest

from tests.processors.learning.lessons.support import (
    RULE,
    answer,
    current,
    lesson,
    said,
    suggested,
    teach,
)
from tests.support import day
from yesterlog.api import InvalidInput

NPM, PNPM = "Install packages with npm.", "Install packages with pnpm."


def test_a_suggestion_is_neither_listed_nor_recalled_nor_delivered(memory):
    teach(memory, RULE, "where is the down step", 0)
    memory.dream(project="shop")
    assert current(memory) == []
    assert memory.memories(project="shop", as_of=day(5)) == []
    assert memory.recall("migration", project="shop", kinds="memory").hits == []
    assert RULE not in memory.resume(project="shop").text


@pytest.mark.parametrize(
    ("words", "fields", "takes_effect"),
    [
        ("where is the down step", {}, False),
        ("where is the down step", {"explicit": True}, True),
        ("a migration? it ALWAYS has a down step", {}, True),
        ("why is the down step always missing", {"explicit": False}, False),
    ],
)
def test_one_session_is_enough_only_for_an_explicit_rule(memory, words, fields, takes_effect):
    learned = teach(memory, RULE, words, 0, **fields)
    assert (learned.kept, learned.suggested) == (takes_effect, not takes_effect)


def test_twice_in_one_session_is_not_two_sessions(memory):
    cited = [(said(memory, "down step?", n, session="one"), "down step") for n in (0, 1)]
    assert answer(memory, lesson(RULE, *cited)).suggested == 1


@pytest.mark.parametrize("again", [{"text": RULE}, {"text": "Add a down step.", "same_as": [RULE]}])
def test_a_repeat_adds_evidence_as_a_run_that_replays_and_can_be_undone(memory, again):
    teach(memory, RULE, "where is the down step", 0, paths=["db/*"])
    (run,) = teach(memory, words="no down step again", number=1, **again).runs
    (record,) = memory.memories(project="shop")
    assert (record.text, record.sessions, record.paths) == (again["text"], ("s0", "s1"), ("db/*",))
    assert suggested(memory) == []
    assert memory.memories(project="shop", as_of=day(0.5)) == []
    assert {d.type for d in memory.dream_run(run).decisions} == {"memory.merged", "memory.accepted"}
    assert memory.replay_dream(run).matches
    assert memory.verify().ok
    memory.undo(run)
    assert (current(memory), len(suggested(memory))) == ([], 2)


@pytest.mark.parametrize("pinned", [False, True])
def test_a_repeat_never_rewords_what_is_in_effect(memory, pinned):
    id = memory.remember(RULE, project="shop", at=day(0))
    if pinned:
        memory.pin(id)
    teach(memory, "Add down steps.", "no down step again", 1, same_as=[RULE])
    (record,) = memory.memories(project="shop")
    assert (record.id, record.text, record.sessions) == (id, RULE, ("s1",))
    assert suggested(memory) == []


def test_a_reversal_supersedes_at_once(memory):
    teach(memory, NPM, "npm for packages", 0, explicit=True)
    (run,) = teach(memory, PNPM, "we are on pnpm now", 1, replaces=[NPM]).runs
    assert current(memory) == [PNPM]
    memory.undo(run)
    assert (current(memory), suggested(memory)) == ([NPM], [PNPM])


def test_an_older_history_does_not_reverse_what_was_said_since(memory):
    teach(memory, PNPM, "pnpm for packages", 5, explicit=True)
    teach(memory, NPM, "npm for packages", 0, explicit=True, replaces=[PNPM])
    assert current(memory) == [PNPM]


def test_an_agent_reverses_a_rule_only_once_the_user_accepts(memory):
    memory.remember(NPM, project="shop", at=day(0))
    said(memory, "go on", 1)
    found = said(memory, "Only pnpm works here.", 1, role="assistant")
    answer(memory, lesson(PNPM, (found, "Only pnpm works"), replaces=[NPM]))
    assert current(memory) == [NPM]
    memory.accept([memory.suggestions(project="shop")[0].id])
    assert current(memory) == [PNPM]


def test_a_pin_holds_and_so_do_many_rules_against_one_reply(memory):
    rules = [f"Module m{n} is frozen." for n in range(12)]
    ids = [memory.remember(rule, project="shop", at=day(0)) for rule in rules]
    memory.pin(ids[0])
    teach(memory, "No module is frozen.", "no module is frozen", 1, replaces=rules)
    assert set(rules) < set(current(memory))
    assert len(memory.conflicts(project="shop")) == 12


@pytest.mark.parametrize(
    ("relation", "left"), [("replaces", [PNPM]), ("same", [PNPM]), ("both", [NPM, PNPM])]
)
def test_doubtful_pairs_ride_along(memory, relation, left):
    memory.pin(id := memory.remember(NPM, project="shop", at=day(0)))
    teach(memory, PNPM, "pnpm for packages", 1, explicit=True, replaces=[NPM])
    memory.unpin(id)
    said(memory, "add a cart", 2)
    assert f"[P1] older: {NPM}" in memory.learn_batch(project="shop").prompt
    answer(memory, pairs=[{"pair": "P1", "relation": relation}])
    assert (current(memory), memory.conflicts(project="shop")) == (left, [])


def test_accepting_keeps_the_id_and_dismissing_can_be_undone(memory):
    (id,) = teach(memory, RULE, "where is the down step", 0).memories
    with pytest.raises(InvalidInput, match="not a suggestion"):
        memory.dismiss([id, memory.remember(NPM, project="shop")])
    assert suggested(memory) == [RULE]
    memory.dismiss([id[:10]])
    assert suggested(memory) == []
    assert memory.accept([id[:10]]) == [id]
    assert current(memory) == [RULE, NPM]


def test_editing_a_suggestion_puts_it_into_effect_with_its_scope(memory):
    (id,) = teach(memory, RULE, "where is the down step", 0, paths=["db/*"]).memories
    with pytest.raises(InvalidInput):
        memory.correct(id, "Skip down steps.", origin="agent")
    memory.correct(id, "Migrations must be reversible.")
    assert [(m.text, m.paths) for m in memory.memories(project="shop")] == [
        ("Migrations must be reversible.", ("db/*",))
    ]


@pytest.mark.parametrize(
    ("dismissed", "again", "dropped"),
    [
        (RULE, RULE, True),
        (RULE, "Every new migration must always come with a down step.", True),
        (RULE, "Never write a down step for a migration.", False),
        (NPM, PNPM, False),
    ],
)
def test_a_dismissed_lesson_stays_dismissed_in_other_words(memory, dismissed, again, dropped):
    memory.dismiss(teach(memory, dismissed, "down step, npm", 0).memories)
    id = said(memory, "down step, pnpm", 1)
    assert f"# Dismissed lessons\n- {dismissed}" in memory.learn_batch(project="shop").prompt
    assert answer(memory, lesson(again, (id, "down step"), explicit=True)).dropped == dropped


def test_a_crash_after_the_reply_is_stored_loses_no_decision(memory, monkeypatch):
    with monkeypatch.context() as crash, pytest.raises(ZeroDivisionError):
        crash.setattr(memory._home.learner, "_conclude", lambda _: 1 / 0)
        teach(memory, RULE, "a down step", 0, explicit=True)
    assert memory.learn_batch(project="shop").batch is None
    assert current(memory) == [RULE]
