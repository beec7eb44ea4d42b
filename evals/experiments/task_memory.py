"""The memory that a sequence of coding tasks carries along.

It is made of nothing but the finished tasks' trajectories. So a resumed run has the same one, and
neither an interrupted attempt nor a retest leaves a trace in it.
"""

import json
import shutil
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from evals.experiments import retrieval
from evals.experiments.config import Cell, Options
from evals.model import Turn
from evals.systems.product import default_vectors
from yesterlog.api import Memory, Settings
from yesterlog.projections.episodic.entries import Entry

# The daemon dreams by itself when it is idle. Under this policy that changes nothing.
_NO_DREAMING = "merge = false\nsupersede = false\nretention_days = {}\nuser_retention_days = {}\n"
_WITHOUT_VECTORS = Settings(embedder="none")


class CarriedMemory:
    def __init__(self, home: Path, project: Path, cell: Cell, options: Options) -> None:
        self._home, self._project, self._cell, self._options = home, project, cell, options
        self._task_of: dict[str, str] = {}
        self._embeds = options.vectors and cell.uses_yesterlog
        home.mkdir(mode=0o700)
        if self._embeds:
            with default_vectors():
                pass  # fails now if the model is missing
        else:
            (home / "settings.toml").write_text('embedder = "none"\n')
        if cell.memory == "yesterlog-no-dreaming":
            (home / "dreaming.toml").write_text(_NO_DREAMING)

    @property
    def tasks(self) -> list[str]:
        """Oldest first."""
        return list(dict.fromkeys(self._task_of.values()))

    def add(self, task: str, trajectory: Path, *, from_elsewhere: bool = False) -> None:
        if self._cell.memory == "none":
            return
        with self._open() as memory:
            memory.import_paths(trajectory, project=self._project if from_elsewhere else None)
            for session in memory.sessions(project=self._project, limit=None):
                self._task_of.setdefault(session.id, task)
            if self._cell.uses_yesterlog:
                memory.catch_up()
            if self._cell.memory == "yesterlog":
                memory.dream(project=self._project)
                memory.catch_up()

    def for_prompt(self, issue: str) -> list[Turn]:
        """Yesterlog adds nothing here: it delivers context through its hooks and tools."""
        if self._cell.memory not in ("full", "grep"):
            return []
        with self._open() as memory:
            turns = [_turn(step) for session in self._task_of for step in memory.thread(session)]
        if self._cell.memory == "full":
            return turns
        return retrieval.grep(turns, issue, datetime.now(UTC), self._options)

    def lend(self, home: Path) -> None:
        """A copy for one attempt. Other settings get none, so their agents cannot come upon it."""
        if self._cell.uses_yesterlog:
            shutil.copytree(self._home, home)

    def tasks_of(self, sessions: Iterable[str | None]) -> list[str]:
        """An item that comes from no earlier task stands as ""."""
        return [self._task_of.get(session or "", "") for session in sessions]

    def _open(self) -> Memory:
        return Memory.open(self._home, settings=Settings() if self._embeds else _WITHOUT_VECTORS)


def _turn(step: Entry) -> Turn:
    call = f"{step.tool.name} {json.dumps(step.tool.input)}\n" if step.tool else ""
    return Turn(step.id, step.session or "", call + step.text, step.at, step.role or "assistant")
