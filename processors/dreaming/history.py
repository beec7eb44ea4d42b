"""A memory's whole life, put together from the ledger and the log."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import datetime

import msgspec

from yesterlog.events.bodies.dreams import DreamCompleted, DreamExamined
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.log.store import Log
from yesterlog.events.model import Event, Origin, strictest
from yesterlog.processors.dreaming import runs
from yesterlog.processors.dreaming.consolidation import proposals
from yesterlog.processors.dreaming.decide import Finding
from yesterlog.projections.ledger.projection import DELIVERED
from yesterlog.projections.ledger.records import MemoryRecord, records
from yesterlog.projections.ledger.rules import MERGED, SUPERSEDED
from yesterlog.projections.ledger.track_records import TrackRecord, track_records
from yesterlog.projections.ledger.view import LedgerEntry, View


class MemorySource(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    type: str
    at: datetime
    session: str | None
    origin: Origin
    text: str | None
    """None if it was erased, has no text, or is more private than the memory."""
    quote: str | None = None
    """The words of it that a lesson rests on."""


class MemoryChange(msgspec.Struct, frozen=True, kw_only=True):
    """A decision, pin, retraction or possible conflict."""

    id: str
    type: str
    targets: tuple[str, ...]
    decided_at: datetime
    origin: Origin
    """Who decided: `yesterlog` is a dream."""
    author: str | None
    cancelled: bool
    run: str | None
    reason: str | None
    similarity: float | None


class MemoryDelivery(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    memory: str
    at: datetime
    session: str | None
    agent: str | None


class History(msgspec.Struct, frozen=True, kw_only=True):
    memory: MemoryRecord
    lineage: list[MemoryRecord]
    """It, and all that merges and supersessions join it to, oldest first."""
    sources: list[MemorySource]
    changes: list[MemoryChange]
    deliveries: list[MemoryDelivery]
    track_record: TrackRecord | None = None
    """Whether telling it helped. None if it was erased."""


class _Sayable(msgspec.Struct):
    text: str | None = None


def history(log: Log, view: View, entry: LedgerEntry) -> History:
    family = _lineage(view, entry)
    lineage = records(view, family)
    ids = [member.id for member in family]
    cited = {id for record in lineage for id in record.sources} - set(ids)
    quotes = {q.step: q.text for each in proposals(log, ids).values() for q in each.quotes}
    return History(
        memory=lineage[ids.index(entry.id)],
        lineage=lineage,
        sources=[_source(e, entry, quotes) for e in _by_time(log.by_ids(cited).values())],
        changes=_changes(log, view, ids, view.transitions.keys(entry.project)),
        deliveries=_deliveries(log, view, ids),
        track_record=track_records(log, view, [view.survivor(entry)])[0] if entry.text else None,
    )


def _lineage(view: View, entry: LedgerEntry) -> list[LedgerEntry]:
    keys = view.transitions.keys(entry.project)
    found = frontier = {entry.id: entry}
    while frontier:
        transitions = [
            transition
            for type in (MERGED, SUPERSEDED)
            for transition in view.transitions.between(frontier, type)
            if transition.family == view.transitions.family(entry.project)
        ]
        named = view.by_ids(
            id for transition in transitions for id in (transition.target, transition.other) if id
        )
        frontier = {
            id: other
            for id, other in named.items()
            if id not in found and other.project in keys and _may_show(other.privacy, entry)
        }
        found = found | frontier
    return sorted(found.values(), key=lambda member: member.order)


def _source(event: Event, memory: LedgerEntry, quotes: Mapping[str, str]) -> MemorySource:
    envelope = event.envelope
    text = None
    if event.body is not None and _may_show(envelope.privacy, memory):
        with suppress(msgspec.ValidationError):  # a type that this release does not know
            text = msgspec.json.decode(event.body, type=_Sayable).text
    return MemorySource(
        id=envelope.id,
        type=envelope.type,
        at=envelope.at,
        session=envelope.session,
        origin=envelope.origin,
        text=text,
        quote=quotes.get(envelope.id) if text else None,
    )


def _changes(log: Log, view: View, ids: list[str], keys: Collection[str]) -> list[MemoryChange]:
    rows = view.db.execute(
        f"SELECT DISTINCT id FROM acts WHERE (target {IN_LIST} OR other {IN_LIST})"
        f" AND +project {IN_LIST}",
        (as_list(ids), as_list(ids), as_list(keys)),
    )
    events = log.by_ids([id for (id,) in rows])
    cancelled = view.transitions.cancelled(events)
    explained = _explanations(log, view, events)
    changes = []
    for event in sorted(events.values(), key=lambda event: event.position):
        envelope = event.envelope
        run, finding = explained.get(envelope.id, (None, None))
        changes.append(
            MemoryChange(
                id=envelope.id,
                type=envelope.type,
                targets=envelope.targets,
                decided_at=envelope.recorded_at,
                origin=envelope.origin,
                author=envelope.author,
                cancelled=(envelope.id, view.transitions.family(envelope.project)) in cancelled,
                run=run,
                reason=finding.reason if finding else None,
                similarity=finding.similarity if finding else None,
            )
        )
    return changes


def _explanations(
    log: Log, view: View, ids: Collection[str]
) -> dict[str, tuple[str | None, Finding | None]]:
    """For each decision, the last run that made it, and what that run found."""
    parts = _mentioning(log, view, ids, DreamExamined.TYPE)
    heads = _mentioning(log, view, [part.envelope.id for part in parts], DreamCompleted.TYPE)
    run_of = {part: head.envelope.id for head in heads for part in head.envelope.targets}
    explained = {}
    for part in parts:
        findings = {} if part.body is None else {f.id: f for f in runs.findings_of(part)}
        for id in part.envelope.targets:
            explained[id] = (run_of.get(part.envelope.id), findings.get(id))
    return explained


def _deliveries(log: Log, view: View, ids: list[str]) -> list[MemoryDelivery]:
    wanted = set(ids)
    envelopes = [event.envelope for event in _by_time(_mentioning(log, view, ids, DELIVERED))]
    return [
        MemoryDelivery(id=told.id, memory=id, at=told.at, session=told.session, agent=told.agent)
        for told in envelopes
        for id in told.targets
        if id in wanted
    ]


def _mentioning(log: Log, view: View, ids: Iterable[str], type: str) -> list[Event]:
    rows = view.db.execute(
        f"SELECT DISTINCT position FROM mentions WHERE target {IN_LIST} AND type = ?",
        (as_list(ids), type),
    )
    events = log.by_positions([position for (position,) in rows])
    return [events[position] for position in sorted(events)]


def _may_show(privacy: str, asked_for: LedgerEntry) -> bool:
    return strictest([privacy, asked_for.privacy]) == asked_for.privacy


def _by_time(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event.envelope.at, event.position))
