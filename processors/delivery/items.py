"""Turns memories, hits, summaries and steps into items, best first. Pure."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from yesterlog.events.repository.branches import USUAL_DEFAULTS
from yesterlog.processors.delivery.context import Item
from yesterlog.projections.commands.working import ProjectCommand
from yesterlog.projections.episodic.entries import Entry
from yesterlog.projections.episodic.steps import SessionStep
from yesterlog.projections.ledger.records import MemoryRecord
from yesterlog.projections.recall.results import Hit, from_match

if TYPE_CHECKING:
    from yesterlog.processors.learning.summaries import Summary

RULE_KINDS = ("convention", "preference", "decision")
_EXCERPT_CHARS = 600
_FEWEST_WORDS = 4
_MOST_STATEMENTS = 8
_WORD = re.compile(r"[A-Za-z0-9]+|\w")


def memory_item(memory: MemoryRecord, reason: str, score: float | None = None) -> Item:
    is_rule = memory.origin == "user" and (memory.kind in RULE_KINDS or memory.pinned)
    whose = [f"of {memory.author}"] if memory.author and memory.kind == "preference" else []
    when = [f"when {memory.situation.name}"] if memory.situation else []
    return Item(
        id=memory.id,
        text=memory.text,
        at=memory.at,
        origin=memory.origin,
        kind=memory.kind,
        reason=reason,
        score=score,
        labels=(*whose, *when, *(["pinned"] if memory.pinned else [])),
        is_rule=is_rule,
    )


def hit_item(hit: Hit, reason: str) -> Item:
    return Item(
        id=hit.id,
        text=hit.text if hit.kind == "memory" else _excerpt(from_match(hit)),
        at=hit.at,
        origin=hit.origin,
        kind=hit.memory_kind or ("checkpoint" if hit.role == "checkpoint" else "message"),
        reason=reason,
        score=round(hit.confidence, 3),
        labels=labels(hit.side_branch, hit.conflicts_with),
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
        labels=labels(None if entry.branch in USUAL_DEFAULTS else entry.branch, ()),
    )


def command_items(commands: Sequence[ProjectCommand]) -> list[Item]:
    """One item, as a label for each line would cost more than the line."""
    if not commands:
        return []
    latest = max(commands, key=lambda command: command.at)
    return [
        Item(
            id=latest.step,
            text="\n".join(command.text for command in commands),
            at=latest.at,
            origin="yesterlog",
            kind="commands",
            reason="how this project is built and tested",
            sources=tuple(command.step for command in commands),
        )
    ]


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


def statement_items(steps: Sequence[SessionStep]) -> list[Item]:
    """The user's last short statements, in case they hold a rule that nothing has learned yet."""
    return [
        Item(
            id=each.envelope.id,
            text=each.step.text,
            at=each.envelope.at,
            origin="user",
            kind="message",
            reason="what the user said in this session, latest first",
        )
        for each in reversed(steps)
        if each.is_prompt and "?" not in each.step.text and len(each.step.text) <= _EXCERPT_CHARS
        if len(_WORD.findall(each.step.text)) >= _FEWEST_WORDS
    ][:_MOST_STATEMENTS]


def labels(branch: str | None, conflicts: Sequence[str]) -> tuple[str, ...]:
    labels = [f"on branch {branch}"] if branch else []
    return (*labels, *(f"may conflict with {id[:10]}" for id in conflicts[:2]))


def _excerpt(text: str, limit: int = _EXCERPT_CHARS) -> str:
    return text if len(text) <= limit else f"{text[:limit].rsplit(' ', 1)[0]} […]"
