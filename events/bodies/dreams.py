"""The record of a dream run. It holds ids, numbers and fixed phrases, never a memory's words."""

from datetime import datetime
from typing import Any, ClassVar

from yesterlog.events.bodies.base import Body


class DreamCompleted(Body, frozen=True, kw_only=True):
    """A run. `targets` are its `dream.examined` events; `overrides`, held runs that it settles."""

    TYPE: ClassVar[str] = "dream.completed"

    now: datetime
    algorithm: str
    policy: dict[str, Any]
    examined: int = 0
    """How many memories were new to it."""
    unattended: bool = False
    held: bool = False
    """If so, its decisions were not appended."""
    embedder: str | None = None
    model: str | None = None
    batch: str | None = None
    """The answered batch whose lessons it consolidates, if it is a run of `learn`."""


class DreamExamined(Body, frozen=True, kw_only=True):
    """A part of a run's evidence and findings, small enough for one event.

    A number that stands for a memory is an index into the envelope's `causes`.
    """

    TYPE: ClassVar[str] = "dream.examined"

    pairs: tuple[tuple[int, int, float | None, str | None], ...] = ()
    """Older, newer, their similarity, and a language model's verdict."""
    findings: tuple[tuple[str, tuple[int, ...], str, float | None], ...] = ()
    """For each of the envelope's `targets`: event type, memories, reason and similarity."""
