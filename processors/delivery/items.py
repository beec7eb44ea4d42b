"""Turns memories, hits, summaries and steps into items, best first. Pure."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from yesterlog.events.repository.branches import USUAL_DEFAULTS
from yesterlog.processors.delivery.context import Item
from yesterlog.projections.episodic.entries import Entry
from yesterlog.projections.ledger.records import MemoryRecord
from yesterlog.projections.recall.results import Hit

if TYPE_CHECKING:
    from yesterlog.processors.learning.summaries import Summary

_KIND_WEIGHTS = {"convention": 1.0, "preference": 1.0, "decision": 0.9, "fact": 0.7, "fix": 0.4}
_DAYS_TO_HALVE = 90
_EXCERPT_CHARS = 600
_FEWEST_WORDS = 4
_MOST_STATEMENTS = 8
_WORD = re.compile(r"[A-Za-z0-9]+|\w")


def memory_item(memory: MemoryRecord, reason: str, score: float | None = None) -> Item:
    return Item(
        id=memory.id,
        text=memory.text,
        at=memory.at,
        origin=memory.origin,
        kind=memory.kind,
        reason=reason,
        score=score,
        labels=_labels(memory.side_branch, memory.conflicts),
    )


def pinned_items(memories: Iterable[MemoryRecord]) -> list[Item]:
    pinned = sorted((m for m in memories if m.pinned), key=lambda m: (m.at, m.id), reverse=True)
    return [memory_item(memory, "pinned") for memory in pinned]


def best_items(memories: Iterable[MemoryRecord], now: datetime) -> list[Item]:
    """Lasting rules before facts, a user's before an agent's, repeated and recent ones first."""
    items = [
        memory_item(memory, "remembered", _worth(memory, now))
        for memory in memories
        if not memory.pinned and memory.origin != "tool"
    ]
    return sorted(items, key=lambda item: (item.score, item.at, item.id), reverse=True)


def new_to_session(hits: Sequence[Hit], session: str | None, told: Collection[str]) -> list[Hit]:
    """The current hits that the session does not have, and that no memory among them quotes."""
    quoted = {id for hit in hits if hit.kind == "memory" for id in hit.sources if id != hit.id}
    return [
        hit
        for hit in hits
        if hit.id not in told and hit.id not in quoted and not hit.superseded_by
        if session is None or hit.session != session
    ]


def hit_item(hit: Hit, reason: str) -> Item:
    return Item(
        id=hit.id,
        text=hit.text if hit.kind == "memory" else _excerpt(hit.text),
        at=hit.at,
        origin=hit.origin,
        kind=hit.memory_kind or ("checkpoint" if hit.role == "checkpoint" else "message"),
        reason=reason,
        score=round(hit.confidence, 3),
        labels=_labels(hit.side_branch, hit.conflicts_with),
    )


def summary_items(summary: "Summary | None", reason: str, parts: Iterable[str]) -> list[Item]:
    """One item for each of these fields of the summary, so that a long one displaces no other."""
    if summary is None or summary.privacy != "open" or not (summary.id or summary.sources):
        return []
    kinds = {"changed": "files changed", "failed": "what failed", "open": "open work"}
    values = {part: getattr(summary, part) for part in parts}
    return [
        Item(
            id=summary.id or summary.sources[-1],
            text=value if isinstance(value, str) else "\n".join(value),
            at=summary.at,
            origin="yesterlog",
            kind=kinds.get(part, part),
            reason=reason,
            sources=() if summary.id else tuple(summary.sources),
        )
        for part, value in values.items()
        if value
    ]


def entry_item(entry: Entry, reason: str) -> Item:
    text = "\n".join(filter(None, (entry.title, entry.text)))
    is_checkpoint = entry.kind == "checkpoint"
    return Item(
        id=entry.id,
        text=_excerpt(text, 3 * _EXCERPT_CHARS if is_checkpoint else _EXCERPT_CHARS),
        at=entry.at,
        origin=entry.origin,
        kind="checkpoint" if is_checkpoint else "message",
        reason=reason,
        labels=_labels(None if entry.branch in USUAL_DEFAULTS else entry.branch, ()),
    )


def without_repeats(items: Iterable[Item]) -> list[Item]:
    """Drops an item whose very words an earlier one holds."""
    said: set[str] = set()
    kept = []
    for item in items:
        lines = {" ".join(line.split()).casefold().rstrip(".") for line in item.text.splitlines()}
        if not lines <= said:
            kept.append(item)
            said |= lines
    return kept


def statement_items(thread: Sequence[Entry]) -> list[Item]:
    """The user's last short statements, in case they hold a rule that extraction did not see."""
    statements = [
        entry
        for entry in thread
        if entry.origin == entry.role == "user" and "?" not in entry.text
        if len(entry.text) <= _EXCERPT_CHARS and len(_WORD.findall(entry.text)) >= _FEWEST_WORDS
    ]
    reason = "what the user said in this session, latest first"
    return [entry_item(entry, reason) for entry in statements[::-1][:_MOST_STATEMENTS]]


def _worth(memory: MemoryRecord, now: datetime) -> float:
    days = max((now - memory.at).days, 0)
    recency = 0.5 + 0.5 ** (1 + days / _DAYS_TO_HALVE)
    authority = 1.0 if memory.origin == "user" else 0.6
    repetition = 1 + math.log(memory.evidence) / 4
    return float(round(_KIND_WEIGHTS.get(memory.kind, 0.5) * authority * repetition * recency, 3))


def _labels(branch: str | None, conflicts: Sequence[str]) -> tuple[str, ...]:
    labels = [f"on branch {branch}"] if branch else []
    return (*labels, *(f"may conflict with {id[:10]}" for id in conflicts[:2]))


def _excerpt(text: str, limit: int = _EXCERPT_CHARS) -> str:
    return text if len(text) <= limit else f"{text[:limit].rsplit(' ', 1)[0]} […]"
