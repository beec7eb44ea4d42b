"""Three homes, of which one is a copy, each with its own folder and a careless carrier."""

import shutil
import tempfile
from contextlib import ExitStack
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.processors.sync.support import carry, counts, files, held
from tests.support import files_containing, step
from yesterlog.api import Memory

pytestmark = pytest.mark.slow
WRITES = ["record", "remember", "derive", "correct", "retract", "forget"]
MOVES = ["sync", "carry", "carry", "half", "conflict", "lose"]
actions = st.tuples(st.sampled_from(WRITES + MOVES), st.integers(0, 2), st.integers(0, 999))


class World:
    def __init__(self, root, stack):
        with Memory.open(root / "0") as first:
            first.remember("Known before the copy.", project="shop")
            first.sync(root / "folder-0")
        shutil.copytree(root / "0", root / "1")
        self.homes = [stack.enter_context(Memory.open(root / str(n))) for n in range(3)]
        self.folders = [root / f"folder-{n}" for n in range(3)]
        self.words, self.forgotten, self.sources = {}, set(), {}
        self.write("record", 2, 0)  # so that no folder is empty
        for n in range(3):
            self.sync(n)

    def sync(self, n):
        return self.homes[n].sync(self.folders[n])

    def write(self, action, n, pick):
        home, word = self.homes[n], f"marker{len(self.words)}x"
        known = [id for id, body in held(home).items() if body and id in self.words]
        chosen = known[pick % len(known)] if known else None
        if action == "record":
            self.words[home.record([step(word)])[0]] = word
        elif action == "remember" or chosen is None:
            self.words[home.remember(word, project="shop")] = word
        elif action == "derive":
            id = home.remember(word, project="shop", sources=[chosen])
            self.words[id], self.sources[id] = word, chosen
        elif action == "forget":
            self.forgotten |= {event.id for event in home.forget([chosen]).events}
        elif chosen in {memory.id for memory in home.memories(project="shop")}:
            if action == "retract":
                home.retract(chosen)
            else:
                self.words[home.correct(chosen, word)] = word

    def move(self, action, n, pick):
        self.sync(n)
        source, other = self.folders[n], (n + 1 + pick % 2) % 3
        there = files(source)
        path = there[pick % len(there)]
        data, target = path.read_bytes(), self.folders[other] / path.relative_to(source)
        if action == "carry":
            carry(source, self.folders[other])
        elif action == "lose":
            path.unlink()
        elif action != "sync":
            target.parent.mkdir(exist_ok=True)
            if action == "half":
                target.write_bytes(data[: len(data) * pick // 1000])
            else:
                target.with_stem(f"{target.stem} (conflict {pick})").write_bytes(data)
        self.sync(other)

    def settle(self):
        for _ in range(6):
            moved = [counts(self.sync(n)) for n in range(3)]
            before = [files(folder) for folder in self.folders]
            for source, target in permutations(self.folders, 2):
                for path in files(source):
                    copy = target / path.relative_to(source)
                    if not copy.exists() or copy.stat().st_size < path.stat().st_size:
                        copy.parent.mkdir(exist_ok=True)
                        shutil.copy(path, copy)
            if moved == [(0, 0)] * 3 and before == [files(folder) for folder in self.folders]:
                return
        pytest.fail("the homes never came to rest")


@settings(
    max_examples=25,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(actions, min_size=10, max_size=30))
def test_homes_converge_and_only_what_was_forgotten_is_gone(script):
    with tempfile.TemporaryDirectory() as root, ExitStack() as stack:
        world = World(Path(root), stack)
        for action, n, pick in script:
            (world.write if action in WRITES else world.move)(action, n, pick)
        world.settle()
        first, *others = map(held, world.homes)
        assert others == [first, first]
        states = [
            [(each.id, each.status) for each in home.memories(project="shop", all=True)]
            for home in world.homes
        ]
        assert states[0] == states[1] == states[2]
        for id, word in world.words.items():
            if world.sources.get(id) in world.forgotten:
                world.forgotten.add(id)
            if id in world.forgotten:
                assert first[id] is None and not files_containing(Path(root), word)
            else:
                assert word.encode() in first[id]
        assert all(home._home.log.find_break() is None for home in world.homes)
