"""The one append path: every interface and every reactor writes through a Recorder."""

from collections.abc import Iterable

from yesterlog.events.admission import Admission
from yesterlog.events.clock import Clock, utc_now
from yesterlog.events.log import Log
from yesterlog.events.model import Draft, Event


class Recorder:
    def __init__(self, log: Log, *, redact: bool = True, clock: Clock = utc_now) -> None:
        self.log = log
        self.clock = clock
        self.admission = Admission(log.replica, redact=redact)

    def admit(self, draft: Draft) -> Event | None:
        """The event that the draft becomes, or None if a privacy tag stops it."""
        return self.admission.admit(draft, self.clock())

    def append(self, items: Iterable[Draft | Event]) -> list[Event]:
        """Store all of the items or none, and return those that were new.

        An Event has been admitted already: by `admit`, or by another home and `decode_event`.
        """
        events = [self.admit(item) if isinstance(item, Draft) else item for item in items]
        return self.log.append(event for event in events if event is not None)
