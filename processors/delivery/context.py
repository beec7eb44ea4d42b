"""Context, and the items that it is made of."""

from datetime import datetime

import msgspec

from yesterlog.events.errors import InvalidInput
from yesterlog.events.repository.projects import ProjectRef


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


class Recipient(msgspec.Struct, frozen=True):
    """Who context is for, and how many tokens it may take."""

    project: ProjectRef
    session: str | None
    budget: int

    def __post_init__(self) -> None:
        if self.budget < 1:
            raise InvalidInput(f"`budget` must be a number of tokens above 0, not {self.budget}")
