"""What recall gives back."""

from datetime import datetime
from typing import Literal

import msgspec


class Hit(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    kind: Literal["step", "memory"]
    text: str
    at: datetime
    session: str | None
    ref: str | None
    score: float
    """Orders the hits of one answer, and means nothing beyond it."""
    confidence: float
    """From 0 to 1, and comparable between queries."""
    project: str
    origin: str
    """Whose words these are: `user`, `agent` or `tool`."""
    role: str | None = None
    """`user`, `assistant`, `tool` or `checkpoint`; None for a memory."""
    memory_kind: str | None = None
    branch: str | None = None
    agent: str | None = None
    author: str | None = None
    tags: tuple[str, ...] = ()
    privacy: str = "open"
    tool: str | None = None
    """For a tool step, the tool's name and the start of its input."""
    failed: bool = False
    cut: bool = False
    """`text` is only the part that matched; `show(id)` has the whole."""
    match_start: int = 0
    """Where in `text` the few lines begin that match best, in characters."""
    sources: tuple[str, ...] = ()
    superseded_by: str | None = None
    """The id of the memory that has replaced what this step claims."""
    conflicts_with: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()
    """The paths and symbols that a memory names and that are gone from the checkout."""
    side_branch: str | None = None
    """Its `branch`, unless that is the default branch or, for a memory, was merged into it."""
    why: dict[str, float] | None = None
    """With `explain`: what each signal added to the score."""


def from_match(hit: Hit) -> str:
    """For a reader who will cut the text short. A memory is one statement, so it starts whole."""
    skipped = hit.match_start if hit.kind == "step" else 0
    return f"[…] {hit.text[skipped:]}" if skipped else hit.text


class Explanation(msgspec.Struct, frozen=True, kw_only=True):
    plan: str
    terms: dict[str, int]
    """Each term that was looked up, with how many eligible texts hold it; rarest first."""
    period: tuple[datetime, datetime] | None
    entities: tuple[str, ...]
    eligible: int
    candidates: dict[str, int]
    """How many candidates each source yielded."""


class Recall(msgspec.Struct, frozen=True, kw_only=True):
    hits: list[Hit]
    """Best first. Empty when nothing is known."""
    notes: list[str] = []
    """What the reader should know about this answer, such as that vectors are missing."""
    confidence: float = 0.0
    """How likely it is that the history holds anything on the subject."""
    explanation: Explanation | None = None


class Facets(msgspec.Struct, frozen=True, kw_only=True):
    """How many steps and memories bear each value, commonest first. Each value is a filter."""

    total: int
    projects: dict[str, int]
    sessions: dict[str, int]
    agents: dict[str, int]
    authors: dict[str, int]
    branches: dict[str, int]
    kinds: dict[str, int]
    tags: dict[str, int]
