"""Large stores, made by repeating real transcripts under new sessions and dates."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from evals.benchmarks import swe_contextbench
from evals.model import History
from yesterlog.api import Memory, Settings
from yesterlog.projections import Step
from yesterlog.projections.vector import projection as vector

LARGE, SMALL = "large", "small"
SMALL_STEPS = 1000
WORDS_ONLY = Settings(embedder="none")
_QUESTIONS = 100


@dataclass
class Workload:
    data: Path
    size: int
    stores: Path
    scratch: Path

    @cached_property
    def history(self) -> History:
        return swe_contextbench.load(self.data)[0]

    @cached_property
    def questions(self) -> list[str]:
        """The titles of issues that the sessions worked on."""
        return [turn.text.partition("\n")[0] for turn in self.history.turns[:_QUESTIONS]]

    @cached_property
    def real_steps(self) -> list[dict[str, Any]]:
        with Memory.open(self.scratch / "real", settings=WORDS_ONLY) as memory:
            memory.import_paths(self.history.transcripts, LARGE)
            return [
                msgspec.json.decode(event.body or b"")
                | {"session": event.envelope.session, "at": event.envelope.at}
                for event in memory.events(types=[Step.TYPE])
            ]

    def steps(self, number: int, project: str = LARGE) -> Iterator[dict[str, Any]]:
        repeated = (
            step
            | {"project": project, "session": f"{step['session']}-{lap}", "ref": f"{lap}-{index}"}
            | {"at": step["at"] - timedelta(days=7 * lap), "text": f"{step['text']} r{lap}"}
            for lap in count()
            for index, step in enumerate(self.real_steps)
        )
        return islice(repeated, number)

    def home(self, size: int) -> Path:
        """A caught-up home with a project of that size, and a small one."""
        home = self.stores / f"home-{size}"
        if not home.exists():
            partial = self.stores / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            with Memory.open(partial, settings=Settings()) as memory:
                steps = self.steps(size)
                while batch := list(islice(steps, 2000)):
                    memory.record(batch)
                memory.record(self.steps(SMALL_STEPS, SMALL))
                memory.catch_up(vectors=False)
                _make_up_vectors(memory)
            partial.rename(home)
        return home


def _make_up_vectors(memory: Memory) -> None:
    """Random vectors cost as much to search as real ones, which would take hours to compute."""
    memory.embed(seconds=0)
    generation, dice = memory._home.projections.get("vector"), np.random.default_rng(0)
    with generation.database.transaction() as db:
        dimensions = db.execute("SELECT length(vector) FROM vectors LIMIT 1").get
        for (passage,) in list(db.execute("SELECT passage FROM texts WHERE pending")):
            made_up = dice.integers(-127, 128, dimensions, dtype=np.int8)
            vector.store_vector(db, passage, made_up.tobytes())
