"""Which events an erasure takes: those that were named, and all that was derived from them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from itertools import groupby
from typing import Literal

from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.deliveries import ContextDelivered
from yesterlog.events.bodies.guards import CallRefused
from yesterlog.events.bodies.maintenance import EventErased, ProjectLinked
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import SessionCompacted, Step
from yesterlog.events.bodies.summaries import SessionSummarized
from yesterlog.events.ids import random_id
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft, Envelope, Event
from yesterlog.processors.delivery.deliveries import read_delivery
from yesterlog.processors.erasure.texts import WORDLESS, contains

_TARGETS_PER_ERASURE = 1000
_BOOKKEEPING = (EventErased.TYPE, ProjectLinked.TYPE)
_RECAPS = (SessionCompacted.TYPE, SessionSummarized.TYPE)
_SHORT_ID = 8
_ID_LIKE = re.compile(rb"[0-9a-f]{%d,}" % _SHORT_ID)


def is_erasable(event: Event) -> bool:
    return event.body not in (None, b"{}") and event.envelope.type not in _BOOKKEEPING


def derived_from(log: Log, named: Collection[Envelope], after: int = 0) -> list[Envelope]:
    """The events past a position that cite, quote or recap the named ones, at any remove."""
    gone = {envelope.id for envelope in named}
    dependents: dict[str, list[Envelope]] = defaultdict(list)
    own_tool_calls: list[Event] = []
    by_session: dict[str | None, list[Envelope]] = defaultdict(list)
    for envelope in named:
        by_session[envelope.session].append(envelope)
    for event in log.read(after, raw=True):
        envelope = event.envelope
        if envelope.id in gone or envelope.type in (*_BOOKKEEPING, *WORDLESS):
            continue
        for source in _sources(log, event, by_session):
            dependents[source].append(envelope)
        if envelope.type == Step.TYPE and envelope.origin == "yesterlog":
            own_tool_calls.append(event)
    derived: list[Envelope] = []
    frontier = list(named)
    while frontier:
        reached = [found for envelope in frontier for found in dependents.pop(envelope.id, ())]
        reached += _quoting(log, own_tool_calls, frontier)
        reached += _amended_by(log, frontier)
        frontier = list({e.id: e for e in reached if e.id not in gone}.values())
        gone.update(envelope.id for envelope in frontier)
        derived += frontier
    return derived


def with_amended_steps(log: Log, named: list[Envelope]) -> list[Envelope]:
    """Naming an amendment names its step."""
    return list({e.id: e for e in (*named, *_amended_by(log, named))}.values())


def erasures_of_derived(log: Log, named: Collection[Envelope], now: datetime) -> Iterator[Draft]:
    """What a teammate's erasure of the named events must take with it in this home."""
    derived = log.by_ids((e.id for e in derived_from(log, named)), raw=True).values()
    return erasures((event.envelope for event in derived if is_erasable(event)), "forget", now)


def erasures(
    targets: Iterable[Envelope], reason: Literal["forget", "retention"], now: datetime
) -> Iterator[Draft]:
    """An erasure has its targets' project and privacy, so it travels no further than they did."""

    def audience(envelope: Envelope) -> tuple[str, str]:
        return envelope.project, envelope.privacy

    for (project, privacy), group in groupby(sorted(targets, key=audience), audience):
        ids = [envelope.id for envelope in group]
        for start in range(0, len(ids), _TARGETS_PER_ERASURE):
            yield Draft(
                id=random_id(),
                body=EventErased(reason),
                project=project,
                origin="user" if reason == "forget" else "yesterlog",
                at=now,
                targets=tuple(ids[start : start + _TARGETS_PER_ERASURE]),
                privacy_tags=(privacy,),
            )


def _sources(log: Log, event: Event, named: dict[str | None, list[Envelope]]) -> Iterator[str]:
    envelope = event.envelope
    yield from envelope.causes
    in_session = named.get(envelope.session, []) if envelope.session else []
    steps = (step for step in in_session if step.type == Step.TYPE)
    if envelope.type in _RECAPS:
        # A recap may draw on any earlier step of its session without citing it.
        yield from (s.id for s in steps if s.project == envelope.project and s.at <= envelope.at)
    elif envelope.type in (StepAmended.TYPE, MemoryNoted.TYPE):  # or an agent's request about one
        yield from envelope.targets[:1]
    elif envelope.type in (ContextDelivered.TYPE, CallRefused.TYPE):
        yield from envelope.targets
        # A prompt is searched for before its step is in the log, so only the text links them.
        if event.body and (query := read_delivery(event).query):
            asked = log.by_ids(step.id for step in steps).values()
            yield from (step.envelope.id for step in asked if contains(step, query[:200]))


def _amended_by(log: Log, erased: list[Envelope]) -> list[Envelope]:
    """A step goes with its amendment, or what was misread would be all that is left."""
    ids = (id for e in erased if e.type == StepAmended.TYPE for id in e.targets[:1])
    return [step.envelope for step in log.by_ids(ids, raw=True).values()]


def _quoting(log: Log, calls: list[Event], erased: list[Envelope]) -> list[Envelope]:
    """Calls of our own tools, as transcripts hold them, that name or repeat an erased event."""
    if not calls:
        return []
    starts = {envelope.id[:_SHORT_ID].encode() for envelope in erased}
    memories = log.by_ids(e.id for e in erased if e.type == MemoryNoted.TYPE).values()
    notes = [memory.read(MemoryNoted).text for memory in memories if memory.body]
    return [
        call.envelope
        for call in calls
        if any(id[:_SHORT_ID] in starts for id in _ID_LIKE.findall(call.body or b""))
        or any(contains(call, note) for note in notes)
    ]
