"""The one append path: every interface and every reactor writes through a Recorder."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import cache

import msgspec

from yesterlog.events.admission.admit import Admission
from yesterlog.events.clock import Clock, SteadyClock, present_until, utc_now
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft, Event
from yesterlog.events.telemetry import tracing

_RECENT = 10


class Recorder:
    def __init__(self, log: Log, *, redact: bool = True, clock: Clock = utc_now) -> None:
        self.log = log
        self.clock = SteadyClock(clock, _last_admission(log))
        self.admission = Admission(log.replica, redact=redact)
        self._author_in = cache(lambda project: log.state(f"author:{project}"))

    def admit(self, draft: Draft) -> Event | None:
        """The event that the draft becomes, or None if a privacy tag stops it."""
        # Joining a team sets the name under which teammates see this home's events.
        is_unsigned = draft.author is None and draft.origin != "yesterlog"
        if is_unsigned and (author := self._author_in(draft.project)):
            draft = msgspec.structs.replace(draft, author=author.decode())
        return self.admission.admit(draft, self.clock(), tracing.current_traceparent())

    def append(self, items: Iterable[Draft | Event]) -> list[Event]:
        """Store all of the items or none, and return those that were new.

        An Event has been admitted already: by `admit`, or by another home and `decode_event`.
        """
        events = [self.admit(item) if isinstance(item, Draft) else item for item in items]
        admitted = self._in_the_present([event for event in events if event is not None])
        self._author_in.cache_clear()  # another process may join a team before the next batch
        active = tracing.telemetry()
        if not admitted or active is None:
            return self.log.append(admitted)
        with active.span("append", {"messaging.batch.message_count": len(admitted)}):
            stored = self.log.append(admitted)
        for type, count in Counter(event.envelope.type for event in stored).items():
            active.count_appended(type, count)
        return stored

    def _in_the_present(self, events: list[Event]) -> list[Event]:
        """The later of two statements wins, so one that is dated in the future would for good."""
        limit = present_until(utc_now())
        if all(event.envelope.at <= limit for event in events):
            return events
        now = self.clock()
        return [_dated_by(event, now) for event in events]


def _dated_by(event: Event, now: datetime) -> Event:
    envelope, limit = event.envelope, present_until(now)
    if envelope.at <= limit or envelope.origin == "yesterlog":  # a dream may be given any time
        return event
    # Its admission is a time that all replicas agree on, unless that clock was wrong too.
    at = envelope.recorded_at if envelope.recorded_at <= limit else now
    return msgspec.structs.replace(event, envelope=msgspec.structs.replace(envelope, at=at))


def _last_admission(log: Log) -> datetime | None:
    """Only this home's own times count: a teammate's clock may be wrong."""
    own = [e.recorded_at for e in log.last_envelopes(_RECENT) if e.replica == log.replica]
    return max(own, default=None)
