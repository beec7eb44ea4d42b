"""The one append path: every interface and every reactor writes through a Recorder."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import cache

import msgspec

from yesterlog.events.admission.admit import Admission
from yesterlog.events.clock import Clock, SteadyClock, utc_now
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
        admitted = [event for event in events if event is not None]
        self._author_in.cache_clear()  # another process may join a team before the next batch
        active = tracing.telemetry()
        if not admitted or active is None:
            return self.log.append(admitted)
        with active.span("append", {"messaging.batch.message_count": len(admitted)}):
            stored = self.log.append(admitted)
        for type, count in Counter(event.envelope.type for event in stored).items():
            active.count_appended(type, count)
        return stored


def _last_admission(log: Log) -> datetime | None:
    """Only this home's own times count: a teammate's clock may be wrong."""
    head = log.head()
    recent = log.by_positions(range(head - _RECENT, head + 1)).values()
    own = [e.envelope.recorded_at for e in recent if e.envelope.replica == log.replica]
    return max(own, default=None)
