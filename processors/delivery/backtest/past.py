"""A project's memories as they would have stood at each moment of its history."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from yesterlog.events.clock import from_micros, to_micros
from yesterlog.events.log.store import Log
from yesterlog.events.model import PERSONAL
from yesterlog.processors.delivery.deliveries import Delivery
from yesterlog.processors.delivery.knowledge import is_deliverable
from yesterlog.processors.delivery.library import Library
from yesterlog.projections.ledger.records import MemoryRecord, records
from yesterlog.projections.ledger.rules import ACCEPTED, PINNED
from yesterlog.projections.ledger.transitions import END
from yesterlog.projections.ledger.view import LedgerEntry, View


class Life(NamedTuple):
    """When a memory was in effect, in microseconds."""

    record: MemoryRecord
    since: int
    until: int
    pinned_at: int
    said: tuple[tuple[int, str | None, str], ...]
    """The time, session and step of each time that the user said it."""


class Past:
    """Set `until` to the moment. Whoever replays the moments also keeps `contexts`."""

    def __init__(self, log: Log, view: View, scope: frozenset[str]) -> None:
        self.until: datetime | None = None
        self.contexts: dict[str | None, list[Delivery]] = defaultdict(list)
        entries = view.of_projects(scope | {PERSONAL})
        self.lives = list(_lives(log, view, [e for e in entries if is_deliverable(e)]))
        self._changes = sorted(
            {time for life in self.lives for time in life[1:4]}
            | {at for life in self.lives for at, _, _ in life.said}
        )
        self._library_after = lru_cache(maxsize=8)(self._library)

    def library(self, scope: frozenset[str]) -> Library:
        assert self.until is not None
        return self._library_after(bisect_left(self._changes, to_micros(self.until)))

    def told(self, session: str | None) -> Sequence[Delivery]:
        return self.contexts[session]

    def _library(self, changes: int) -> Library:
        now = self._changes[changes - 1] if changes else -END
        return Library(_then(life, now) for life in self.lives if life.since <= now < life.until)


def _then(life: Life, now: int) -> MemoryRecord:
    sessions = tuple(dict.fromkeys(s for at, s, _ in life.said if s and at <= now))
    at, is_pinned = from_micros(life.since), life.pinned_at <= now
    return replace(life.record, at=at, pinned=is_pinned, sessions=sessions, evidence=1)


def _lives(log: Log, view: View, entries: Sequence[LedgerEntry]) -> Iterator[Life]:
    """A merged group is one memory, in its last wording, from when any of it took effect."""
    survivors = [entry for entry in entries if entry.status != "merged" and entry.took_effect]
    for entry, record in zip(survivors, records(view, survivors), strict=True):
        members = view.members(entry)
        decisions = view.transitions.on(member.id for member in members)
        accepted = {t.target: t for t in decisions if t.type in (ACCEPTED, PINNED)}
        deciders = log.by_ids(transition.id for transition in accepted.values())
        starts = [member.at for member in members if not member.suggested] + [
            # A user who accepts a lesson today would have done so when it was first whole.
            member.at if deciders[accept.id].envelope.origin == "user" else accept.at
            for member in members
            if member.suggested and (accept := accepted.get(member.id))
        ]
        sources = (event.envelope for event in log.by_ids(record.sources).values())
        said = sorted((to_micros(e.at), e.session, e.id) for e in sources if e.origin == "user")
        pins = [t.at for t in decisions if t.type == PINNED]
        # What was retracted is taken to have been wrong all along.
        until = END if entry.state.retired_at is None else entry.state.retired_at
        if entry.status != "retracted":
            yield Life(record, min(starts), until, min(pins, default=END), tuple(said))
