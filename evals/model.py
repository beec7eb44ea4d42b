"""The shapes that every benchmark is loaded into."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

Unit = Literal["turn", "step", "session", "fact"]
"""What a system ranks: a turn by its ref, an imported step or a session by id, a fact by text."""


class EvalError(Exception):
    """Something that whoever runs the benchmark can put right. Shown without a traceback."""


@dataclass(frozen=True, slots=True)
class Turn:
    """All that a system may see of a history. `ref` and `session` give no label away."""

    ref: str
    session: str
    text: str
    at: datetime
    role: str = "user"
    author: str | None = None

    def as_step(self) -> dict[str, Any]:
        step = {"ref": self.ref, "session": self.session, "role": self.role, "text": self.text}
        return step | {"at": self.at.isoformat()} | ({"author": self.author} if self.author else {})


@dataclass(frozen=True, slots=True)
class Question:
    """A system sees `text` and `now` only."""

    id: str
    text: str
    now: datetime
    type: str
    gold: frozenset[str]
    """Refs, session ids or accepted answers, according to the benchmark's unit."""
    slices: tuple[str, ...] = ()
    """Further groups that it is reported in, besides its type."""
    official_gold: frozenset[str] = frozenset()
    """For a benchmark whose own code counts fewer items as gold than its data lists."""


@dataclass(frozen=True, slots=True)
class History:
    """What one memory is given, oldest first, and what it is then asked."""

    id: str
    turns: tuple[Turn, ...]
    questions: tuple[Question, ...]
    strangers: tuple[Question, ...] = ()
    """Questions about another history, to which the right answer is silence."""
    transcripts: tuple[Path, ...] = ()
    """Raw transcripts. Yesterlog imports these instead of `turns`, which serve the others."""


Metric = Callable[[Sequence[str], Question], float | None]
"""Scores one ranking, best first. None where the metric does not apply to the question."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    summary: str
    unit: Unit
    load: Callable[[Path], list[History]]
    metrics: Mapping[str, Metric]
    """The first is the headline, which is also broken down by type."""
    depth: int = 10
    """How many hits each system is asked for."""


Search = Callable[[str, datetime], list[str]]
"""Given a question's text and the time of asking, a ranking. An empty one is silence."""

System = Callable[[History, Benchmark], AbstractContextManager[Search]]


def opaque(*parts: object) -> str:
    """A stable id that says nothing about its parts, not even their order."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def local_time(text: str, pattern: str) -> datetime:
    """The data sets name no zone, and recall reads a question's dates in the user's own."""
    return datetime.strptime(text, pattern).astimezone()
