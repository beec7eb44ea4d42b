import random

import apsw
import msgspec
import pytest

from tests.ledger_support import digest, note, statuses, transition
from tests.support import START, day, erasure, files_containing
from yesterlog.events.bodies.maintenance import ProjectLinked
from yesterlog.events.model import Draft, Event
from yesterlog.events.recorder import Recorder
from yesterlog.projections.ledger import queries
from yesterlog.projections.ledger.projection import Ledger
from yesterlog.projections.ledger.rules import (
    CONFLICT,
    EXPIRED,
    MERGED,
    PINNED,
    RETRACTED,
    REVERTED,
    SUPERSEDED,
    UNPINNED,
)
from yesterlog.projections.ledger.view import View

LINK = Draft(id="link", body=ProjectLinked("old"), project="shop", origin="yesterlog", at=START)


@pytest.fixture
def append(memory):
    def append(*drafts):
        memory._home.recorder.append(drafts)
        return statuses(memory, include_private=True)

    return append


def test_a_decision_waits_for_its_targets(append):
    assert append(transition(SUPERSEDED, "a", "b"), note("a", 1)) == {"a": "current"}
    assert append(note("b", 2)) == {"a": "superseded", "b": "current"}


@pytest.mark.parametrize(
    ("newer", "decision"),
    [
        (note("b", 0), transition(SUPERSEDED, "a", "b")),
        (note("b", 2), transition(SUPERSEDED, "a", "a")),
        (note("b", 2, origin="tool"), transition(SUPERSEDED, "a", "b")),
        (note("b", 2, privacy_tags=("private",)), transition(MERGED, "a", "b")),
        (note("b", 2, project="blog"), transition(SUPERSEDED, "a", "b")),
        (note("b", 2), transition(RETRACTED, "a", project="blog")),
    ],
    ids=["downwards", "itself", "tool", "privacy", "other project", "from another project"],
)
def test_a_decision_against_the_rules_has_no_effect(append, newer, decision):
    assert set(append(note("a", 1), newer, decision).values()) == {"current"}


def test_another_project_cannot_revert_a_decision(append):
    append(note("a", 1), transition(RETRACTED, "a", id="r"))
    assert append(transition(REVERTED, overrides=("r",), project="blog")) == {"a": "retracted"}
    assert append(transition(REVERTED, overrides=("r",))) == {"a": "current"}


def test_linked_keys_are_one_project(append):
    append(note("a", 1, project="old"), note("b", 2), transition(SUPERSEDED, "a", "b"))
    assert append(LINK) == {"a": "superseded", "b": "current"}


def test_a_merged_group_survives_as_its_greatest_member(memory, append):
    append(
        note("a", 1),
        note("b", 2),
        note("c", 3),
        transition(MERGED, "a", "b"),
        transition(MERGED, "a", "c"),
    )
    (survivor,) = memory.memories(project="shop")
    assert (survivor.id, survivor.sources, survivor.valid_from) == ("c", ("a", "b", "c"), day(1))
    assert [m.id for m in memory.memories(project="shop", as_of=day(2.5))] == ["b"]


def test_a_tools_wording_borrows_no_authority_from_its_group(memory, append):
    append(note("a", 1), note("b", 2, origin="tool"), note("c", 3, origin="agent"))
    append(transition(MERGED, "a", "c"), transition(MERGED, "b", "c"))
    origins = [m.origin for n in (2, 3) for m in memory.memories(project="shop", as_of=day(n))]
    assert origins == ["tool", "user"]


def test_a_pin_beats_any_retirement_that_does_not_override_it(append):
    append(note("a", 1), note("b", 2), transition(PINNED, "a", id="pin"))
    assert append(transition(SUPERSEDED, "a", "b"), transition(EXPIRED, "a"))["a"] == "current"
    assert append(transition(RETRACTED, "a", id="r", overrides=("pin",)))["a"] == "retracted"
    assert append(transition(REVERTED, overrides=("r",)))["a"] == "current"
    assert append(transition(UNPINNED, "a", overrides=("pin",)))["a"] == "superseded"


@pytest.mark.parametrize("removal", [transition(RETRACTED, "b"), erasure("b"), erasure("b", "s")])
def test_removing_a_successor_revives_nothing(memory, append, removal):
    append(note("a", 1), note("b", 2), transition(SUPERSEDED, "a", "b", id="s"))
    assert append(removal)["a"] == "superseded"
    assert memory.memories(project="shop") == []
    before = digest(memory)
    memory.replay(["ledger"])
    assert digest(memory) == before


def test_rival_successors_both_stay_current_as_a_conflict(memory, append):
    append(note("a", 1), note("b", 2), note("c", 3))
    append(transition(SUPERSEDED, "a", "b"), transition(SUPERSEDED, "a", "c"))
    assert {m.id: m.conflicts for m in memory.memories(project="shop")} == {
        "b": ("c",),
        "c": ("b",),
    }
    assert [(c.newer.id, c.older.id) for c in memory.conflicts(project="shop")] == [("c", "b")]
    append(transition(RETRACTED, "b"))
    assert memory.conflicts(project="shop") == []


def test_a_step_is_traced_to_the_memory_that_replaced_its_claim(memory, append):
    append(note("a", 1, causes=("step",)), note("b", 2), note("c", 3), note("d", 4))
    append(
        transition(MERGED, "a", "b"),
        transition(SUPERSEDED, "b", "c"),
        transition(SUPERSEDED, "c", "d"),
    )
    db = memory._home.projections.get("ledger").db
    assert queries.successors(db, ["step", "other"]) == {"step": "d"}
    assert queries.successors(db, ["step"], as_of=day(3)) == {"step": "c"}
    assert queries.successors(db, ["step"], as_of=day(2)) == {}
    assert queries.successors(db, ["step"], until=6) == {"step": "c"}


def test_erasure_leaves_no_word_and_no_key(memory, append, home):
    append(note("a", 1, "the zanzibar cluster is gone"))
    append(erasure("a"))
    db = memory._home.projections.get("ledger").db
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    assert files_containing(home / "projections", "zanzibar") == []
    assert db.execute("SELECT count(*) FROM claim_keys").get == 0


def any_events(rng, log):
    """Memories, and transitions on them that may be valid, invalid, rival, reverted or erased."""
    ids = [f"m{n}" for n in range(10)]
    projects = ["shop"] * 6 + ["old", "blog"]
    drafts = [
        note(id, rng.randrange(6), project=rng.choice(projects), origin=origin)
        for id, origin in zip(ids, rng.choices(["user", "agent", "tool"], k=10), strict=True)
    ]
    types = [MERGED, SUPERSEDED] * 3 + [CONFLICT, EXPIRED, RETRACTED, PINNED, UNPINNED, REVERTED]
    for number, type in enumerate(rng.choices(types, k=30)):
        targets = rng.sample(ids, 2 if type in (MERGED, SUPERSEDED, CONFLICT) else 1)
        overrides = tuple(f"a{n}" for n in rng.sample(range(30), rng.randrange(3)))
        fields = {"overrides": overrides, "project": rng.choice(projects)}
        drafts.append(
            transition(type, *targets, id=f"a{number}", at=day(rng.randrange(8)), **fields)
        )
    return [Recorder(log).admit(draft) for draft in [*drafts, LINK]]


def project(events, rng, erased=frozenset()):
    """Some erased events arrive blank, and the others are blanked afterwards."""
    db, ledger = apsw.Connection(":memory:"), Ledger()
    ledger.create(db)
    placed = [Event(e.envelope, e.body, n) for n, e in enumerate(events, 1)]
    blanks = {
        e.position: msgspec.structs.replace(e, body=None) for e in placed if e.envelope.id in erased
    }
    early = {position for position in blanks if rng.random() < 0.5}
    while placed:
        size = rng.choice([1, 2, 7, 50])
        batch, placed = placed[:size], placed[size:]
        ledger.apply(db, [e for e in batch if e.position not in early])
        ledger.erase(db, [blanks[e.position] for e in batch if e.position in early])
    ledger.erase(db, list(blanks.values()))
    return db


def test_any_order_and_batching_of_the_same_events_gives_the_same_ledger(memory):
    seen = set()
    for seed in range(40):
        rng = random.Random(seed)
        events = any_events(rng, memory._home.log)
        erased = {event.envelope.id for event in rng.sample(events, 5)}
        dbs = [project(rng.sample(events, len(events)), rng, erased) for _ in range(4)]
        assert len({Ledger().digest(db) for db in dbs}) == 1, seed
        seen |= {entry.status for entry in View(dbs[0]).of_projects(["shop"])}
    assert seen == {"current", "merged", "superseded", "expired", "retracted", "erased"}


def test_a_view_of_an_earlier_position_equals_the_ledger_of_that_time(memory):
    keys = ["shop", "old", "blog"]

    def answers(db, until=None):
        view = View(db, until=until)
        return (
            {entry.id: entry.state for entry in view.of_projects(keys)},
            queries.retired_positions(db, keys, until=until),
            [(newer.id, older.id) for newer, older in queries.conflicts(view, keys)],
        )

    for seed in range(40):
        rng = random.Random(seed)
        events = any_events(rng, memory._home.log)
        rng.shuffle(events)
        until = rng.randrange(10, len(events))
        assert answers(project(events, rng), until) == answers(project(events[:until], rng)), seed
