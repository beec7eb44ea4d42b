"""Context, and the items that it is made of."""

from datetime import datetime

import msgspec

from yesterlog.events.errors import InvalidInput
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.delivery.loaded_rules import Loads

BUDGETS = {"start": 1500, "subagent": 1000, "compaction": 2000, "prompt": 600, "call": 600}
"""The most tokens of each occasion, unless a caller says otherwise."""
_NOTHING = Loads()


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
    is_rule: bool = False
    """It is presented as the user's instruction, and not as a record."""


class Context(msgspec.Struct, frozen=True, kw_only=True):
    occasion: str
    """`start`, `subagent`, `prompt`, `file`, `command`, `failure`, `compaction`, or a caller's
    own word, such as `search`."""
    project: str
    session: str | None
    text: str
    """Exactly what the agent reads. Empty when there is nothing to say."""
    items: tuple[Item, ...] = ()
    query: str | None = None
    parent_session: str | None = None
    """If it is for a subagent."""


class Recipient(msgspec.Struct, frozen=True):
    """Who context is for, and how many tokens it may take."""

    project: ProjectRef
    session: str | None
    """A subagent has its own, so what each agent was told is tracked apart."""
    budget: int
    branch: str | None = None
    parent_session: str | None = None
    loads: Loads = _NOTHING
    has_tools: bool = False
    """It is a client's agent, which can be asked to keep a lesson."""

    def __post_init__(self) -> None:
        if self.budget < 1:
            raise InvalidInput(f"`budget` must be a number of tokens above 0, not {self.budget}")
