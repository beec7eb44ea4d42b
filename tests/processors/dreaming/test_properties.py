"""Seeded histories of notes, pins, corrections and dreams, in any order of arrival."""

import random

import pytest
from msgspec.structs import replace

from tests.ledger_support import Clock, digest, port
from tests.support import day
from yesterlog.api import InvalidInput, Memory

SEEDS = range(12)
TOOLS = ["npm", "pnpm", "yarn"]


def any_text(rng):
    old, new = rng.sample(TOOLS, 2)
    service, number = rng.choice(["api", "admin"]), rng.choice([80, 81, 82])
    return rng.choice(
        [
            port(number, service),
            f"the {service} port is {number}",
            f"The {service} port is now {number}.",
            f"we install packages with {new}",
            f"we moved from {old} to {new}",
        ]
    )


def live(memory, clock, rng, steps=25):
    for _ in range(steps):
        clock.advance(minutes=1)
        ids = [m.id for m in memory.memories(project="shop", all=True, include_private=True)]
        move = rng.choice(["note"] * 12 + ["dream", "dream", "pin", "unpin", "retract", "correct"])
        if move == "dream":
            memory.dream(project="shop")
        elif move == "note" or not ids:
            memory.remember(
                any_text(rng),
                project="shop",
                at=day(-rng.randrange(9999) / 100),
                kind=rng.choice(["fact", "fact", "fix"]),
                origin=rng.choice(["user", "user", "agent", "tool"]),
                branch=rng.choice([None, "main", "main", "spike"]),
                privacy_tags=rng.choice([[]] * 5 + [["private"]]),
            )
        else:
            text = [any_text(rng)] if move == "correct" else []
            try:
                getattr(memory, move)(rng.choice(ids), *text)
            except InvalidInput:
                continue  # it was retired already


@pytest.fixture(params=SEEDS)
def rng(request):
    return random.Random(request.param)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(home, clock, rng):
    with Memory.open(home, clock=clock) as memory:
        live(memory, clock, rng)
        yield memory


def everything(memory):
    return memory.memories(project="shop", all=True, include_private=True)


def test_a_second_dream_decides_nothing_and_every_run_replays(memory):
    pinned = [m for m in everything(memory) if m.pinned]
    memory.dream(project="shop", now=day(200))
    before = digest(memory)
    assert memory.dream(project="shop", now=day(200)).decisions == []
    assert digest(memory) == before
    assert {m.id for m in pinned} <= {m.id for m in everything(memory) if m.status == "current"}
    runs = memory.dream_runs(project="shop")
    assert any(run.decisions for run in runs)
    assert all(memory.replay_dream(run.id).matches for run in runs)


def test_incremental_dreams_leave_nothing_for_a_full_one(memory):
    memory.dream(project="shop")
    assert memory.dream(project="shop", reexamine=True).decisions == []


def test_undo_restores_the_ledger_and_is_not_dreamt_over(memory):
    def state():
        return [replace(m, conflicts=()) for m in everything(memory)]

    before = state()
    run = memory.dream(project="shop", now=day(400))
    assert state() != before
    memory.undo(run.id)
    assert state() == before
    again = memory.dream(project="shop", now=day(400), reexamine=True)
    assert {one.id for one in again.decisions}.isdisjoint(one.id for one in run.decisions)


def test_any_arrival_order_gives_the_same_ledger(memory, rng, tmp_path):
    memory.undo(memory.dream(project="shop").id)
    events = list(memory._home.log.read())
    rng.shuffle(events)
    with Memory.open(tmp_path / "other") as other:
        for start in range(0, len(events), 5):
            other._home.recorder.append(events[start : start + 5])
            digest(other)
        assert (digest(other), everything(other)) == (digest(memory), everything(memory))


def test_restore_brings_back_any_earlier_state(memory, clock, rng):
    def state():
        records = memory.memories(project="shop", include_private=True)
        return [(m.id, m.pinned, m.sources, m.origin) for m in records]

    then, time = state(), clock.advance(minutes=1)
    live(memory, clock, rng, 15)
    memory.dream(project="shop", now=day(400))
    assert state() != then
    memory.restore(time, project="shop")
    assert state() == then
    head = memory._home.log.head()
    memory.restore(time, project="shop")
    assert memory._home.log.head() == head


def test_two_homes_that_agree_append_the_same_decisions(tmp_path):
    with Memory.open(tmp_path / "a") as one, Memory.open(tmp_path / "b") as other:
        rng = random.Random(0)
        for number in range(30):
            one.remember(any_text(rng), project="shop", at=day(number))
        other._home.recorder.append(reversed(list(one._home.log.read())))
        assert one.dream(project="shop").decisions == other.dream(project="shop").decisions != []
        assert digest(one) == digest(other)
