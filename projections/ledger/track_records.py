"""Whether telling helped: how often a memory was delivered, and the user still had to say it."""

from collections.abc import Iterator, Sequence
from functools import cache

import msgspec

from yesterlog.events.bodies.deliveries import ContextDelivered
from yesterlog.events.bodies.guards import CallRefused
from yesterlog.events.clock import to_micros
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.log.store import Log
from yesterlog.events.model import Envelope
from yesterlog.projections.ledger.view import LedgerEntry, View

_SESSIONS_OF_FAILING = 2


class TrackRecord(msgspec.Struct, frozen=True, kw_only=True):
    """Of a memory and all that was merged into it. A correction starts a new one."""

    id: str
    text: str
    delivered: int
    said_again: tuple[str, ...]
    """The sessions in which the user said it after the agent had been told it."""
    refused: int
    """The calls that its guard stopped."""
    failing: bool
    """Telling is not enough: it is worth rewording, promoting or guarding."""


def delivered_memories(view: View, scope: frozenset[str] | None) -> list[LedgerEntry]:
    """The current ones that an agent was ever told. A `scope` of None is every project."""
    where = "id IN (SELECT target FROM mentions WHERE type = ?)"
    told = {
        entry.id: entry for entry in map(view.survivor, view.select(where, ContextDelivered.TYPE))
    }
    return [
        entry
        for entry in told.values()
        if entry.status == "current" and entry.privacy == "open"
        if scope is None or entry.project in scope
    ]


def track_records(log: Log, view: View, entries: Sequence[LedgerEntry]) -> list[TrackRecord]:
    """Those that were said again most come first, then the most delivered."""
    refusals = [event.envelope.targets for event in log.read(types=[CallRefused.TYPE])]

    @cache
    def told_in(session: str) -> list[Envelope]:
        return [e.envelope for e in log.read(session=session, types=[ContextDelivered.TYPE])]

    def record(entry: LedgerEntry) -> TrackRecord:
        members = view.members(entry)
        ids = {member.id for member in members}
        count, first = view.db.execute(
            f"SELECT count(DISTINCT position), min(at) FROM mentions WHERE target {IN_LIST}"
            " AND type = ?",
            (as_list(ids), ContextDelivered.TYPE),
        ).get
        again = dict.fromkeys(
            said.session
            for said in (_sayings(log, members) if count else ())
            if said.session and to_micros(said.at) > first
            if any(t.at < said.at and not ids.isdisjoint(t.targets) for t in told_in(said.session))
        )
        return TrackRecord(
            id=entry.id,
            text=entry.text or "",
            delivered=count,
            said_again=tuple(again),
            refused=sum(not ids.isdisjoint(targets) for targets in refusals),
            failing=len(again) >= _SESSIONS_OF_FAILING,
        )

    return sorted(map(record, entries), key=lambda r: (-len(r.said_again), -r.delivered, r.id))


def _sayings(log: Log, members: Sequence[LedgerEntry]) -> Iterator[Envelope]:
    """A note that cites nothing is its own source."""
    ids = (id for m in members for id in msgspec.json.decode(m.causes) or (m.id,))
    sources = sorted((event.envelope for event in log.by_ids(ids).values()), key=lambda e: e.at)
    return (source for source in sources if source.origin == "user")
