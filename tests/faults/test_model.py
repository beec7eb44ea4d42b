"""Random sequences of calls on the facade, checked against a few dictionaries."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tests.support import files_containing, step
from yesterlog.api import Memory
from yesterlog.events.codec import encode_event

PROJECTS = ["shop", "blog"]
projects = st.sampled_from(PROJECTS)
picks = st.integers(0, 1000)


def word(number):
    """A made-up word that no other number's word contains, and that stemming leaves alone."""
    return "zq" + "".join("bcdfghjkmp"[int(digit)] for digit in f"{number:04}") + "x"


class Facade(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.memory = Memory.open(self.folder / "home0")
        self.count = 0
        self.steps = {}  # id: (project, word, private)
        self.current = {}  # id: (project, setting, word)
        self.pinned = set()
        self.forgotten = []

    def teardown(self):
        assert self.memory.verify().ok
        self.memory.close()
        shutil.rmtree(self.folder)

    def fresh_word(self):
        self.count += 1
        return word(self.count)

    def pick(self, among, index):
        return list(among)[index % len(among)]

    @rule(
        project=projects, tag=st.sampled_from(["", "private", "no_mem"]), repeats=st.integers(1, 2)
    )
    def record(self, project, tag, repeats):
        text = self.fresh_word()
        fields = step(text, project=project, ref=text, privacy_tags=[tag] if tag else [])
        ids = {id for _ in range(repeats) for id in self.memory.record([fields])}
        assert len(ids) == (tag != "no_mem")
        self.steps.update(dict.fromkeys(ids, (project, text, tag == "private")))

    @rule(project=projects)
    def remember(self, project):
        setting, value = self.fresh_word().upper(), self.fresh_word()
        id = self.memory.remember(f"{setting}={value}", project=project)
        self.current[id] = (project, setting, value)

    @precondition(lambda self: self.current)
    @rule(index=picks)
    def correct(self, index):
        old = self.pick(self.current, index)
        project, setting, _ = self.current.pop(old)
        value = self.fresh_word()
        new = self.memory.correct(old, f"{setting}={value}")
        self.current[new] = (project, setting, value)
        if old in self.pinned:
            self.pinned.add(new)

    @precondition(lambda self: self.current.keys() - self.pinned)
    @rule(index=picks, undo=st.booleans())
    def restate_and_dream(self, index, undo):
        old = self.pick([id for id in self.current if id not in self.pinned], index)
        (project, setting, _), value = self.current[old], self.fresh_word()
        new = self.memory.remember(f"{setting}={value}", project=project)
        run = self.memory.dream(project=project)
        assert [decision.targets for decision in run.decisions] == [(old, new)]
        assert self.memory.replay_dream(run.id).matches
        if undo:
            self.memory.undo(run.id)
            self.memory.retract(new)
        else:
            del self.current[old]
            self.current[new] = (project, setting, value)

    @precondition(lambda self: self.current)
    @rule(index=picks, action=st.sampled_from(["pin", "unpin", "retract"]))
    def govern(self, index, action):
        id = self.pick(self.current, index)
        getattr(self.memory, action)(id)
        (self.pinned.add if action == "pin" else self.pinned.discard)(id)
        if action == "retract":
            del self.current[id]

    @precondition(lambda self: self.steps or self.current)
    @rule(index=picks)
    def forget(self, index):
        id = self.pick([*self.steps, *self.current], index)
        self.memory.forget(id)
        self.forgotten.append(
            self.steps.pop(id)[1] if id in self.steps else self.current.pop(id)[2]
        )

    @rule(how=st.sampled_from(["reopen", "replay", "lose projections", "export"]))
    def upkeep(self, how):
        home = self.memory.home
        exported = b"".join(encode_event(event) + b"\n" for event in self.memory.events())
        self.memory.close()
        if how == "lose projections":
            shutil.rmtree(home / "projections", ignore_errors=True)
        self.memory = Memory.open(self.folder / self.fresh_word() if how == "export" else home)
        if how == "export" and exported:
            (self.folder / "export.jsonl").write_bytes(exported)
            self.memory.import_paths([self.folder / "export.jsonl"])
        elif how == "replay":
            self.memory.replay()
        self.memory.close()
        assert not [text for text in self.forgotten if files_containing(self.memory.home, text)]
        self.memory = Memory.open(self.memory.home)

    @invariant()
    def memories_are_the_models(self):
        for project in PROJECTS:
            listed = {m.id: m.pinned for m in self.memory.memories(project=project)}
            ours = [id for id, (owner, *_) in self.current.items() if owner == project]
            assert listed == {id: id in self.pinned for id in ours}

    @invariant()
    def recall_finds_what_it_should_and_no_more(self):
        def found(text, project, **options):
            return [hit.id for hit in self.memory.recall(text, project=project, **options).hits]

        for id, (project, text, private) in list(self.steps.items())[-2:]:
            assert found(text, project, include_private=True)[0] == id
            for other in PROJECTS:
                assert (id in found(text, other)) == (other == project and not private)
        for id, (project, _, value) in list(self.current.items())[-2:]:
            assert found(value, project)[0] == id
        for text in self.forgotten[-2:]:
            assert found(text, None, all_projects=True, include_private=True) == []


TestFacade = pytest.mark.slow(Facade.TestCase)
TestFacade.settings = settings(
    max_examples=25, stateful_step_count=25, deadline=None, derandomize=True, database=None
)
