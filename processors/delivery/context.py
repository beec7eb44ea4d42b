"""Context, and the items that it is made of."""

from datetime import datetime

import msgspec


class Item(msgspec.Struct, frozen=True, kw_only=True):
    """One thing that an agent is told. It is delivered whole or not at all."""

    id: str
    """The event that it quotes."""
    text: str
    at: datetime
    origin: str
    kind: str
    reason: str
    """Why it was chosen. Items with the same reason stand under one heading."""
    score: float | None = None
    labels: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    """Other events whose words it holds, so that erasing one of them reaches the delivery."""


class Context(msgspec.Struct, frozen=True, kw_only=True):
    occasion: str
    """`start`, `prompt`, `failure`, `compaction`, or a caller's own word, such as `search`."""
    project: str
    session: str | None
    text: str
    """Exactly what the agent reads. Empty when there is nothing to say."""
    items: tuple[Item, ...] = ()
    query: str | None = None
