"""What learning gives its callers."""

from datetime import datetime

import msgspec

from yesterlog.events.bodies.lessons import ProposedGuard
from yesterlog.events.bodies.memories import MemoryKind, Situation
from yesterlog.events.model import Origin


class Backlog(msgspec.Struct, frozen=True, kw_only=True):
    """What has yet to be shown to a model."""

    turns: int
    sessions: int
    batches: int
    tokens: int
    """About how many the prompts take, at most."""


class LearningBatch(msgspec.Struct, frozen=True, kw_only=True):
    batch: str | None
    """Its id. None when nothing is left."""
    prompt: str = ""
    steps: tuple[str, ...] = ()
    """The ids of the steps that it shows."""


class Learned(msgspec.Struct, frozen=True, kw_only=True):
    kept: int = 0
    """Lessons that are in effect, new or said again."""
    suggested: int = 0
    dropped: int = 0
    memories: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    """Why lessons were dropped."""
    runs: tuple[str, ...] = ()
    """The dream runs that hold its decisions, for `undo`."""

    def __add__(self, later: "Learned") -> "Learned":
        return Learned(
            kept=self.kept + later.kept,
            suggested=self.suggested + later.suggested,
            dropped=self.dropped + later.dropped,
            memories=tuple(dict.fromkeys(self.memories + later.memories)),
            reasons=tuple(dict.fromkeys(self.reasons + later.reasons)),
            runs=self.runs + later.runs,
        )


class Quotation(msgspec.Struct, frozen=True, kw_only=True):
    step: str
    text: str
    session: str | None
    at: datetime
    origin: Origin
    author: str | None


class Suggestion(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    text: str
    kind: MemoryKind
    origin: Origin
    author: str | None
    """Set if one person said all of it."""
    at: datetime
    sessions: tuple[str, ...]
    """Those that it rests on."""
    quotes: tuple[Quotation, ...]
    paths: tuple[str, ...]
    situation: Situation | None
    replaces: tuple[str, ...]
    """The memories that accepting it retires."""
    guard: ProposedGuard | None
