"""The body of what an agent was told."""

from typing import ClassVar

import msgspec

from yesterlog.events.bodies.base import Body


class Delivered(msgspec.Struct, frozen=True):
    id: str
    score: float | None = None
    """Its relevance, where a search chose it."""
    reason: str = ""


class ContextDelivered(Body, frozen=True):
    """Kept for audit, never searched or learned from. The envelope's `targets` are the items."""

    TYPE: ClassVar[str] = "context.delivered"

    occasion: str
    """`start`, `prompt`, `failure`, `compaction`, or a caller's own word, such as `search`."""
    text: str
    query: str | None = None
    items: tuple[Delivered, ...] = ()
