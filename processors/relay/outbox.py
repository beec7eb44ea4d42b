"""The outbox: a project's events that have yet to be sent to Kafka."""

from collections.abc import Callable, Iterator, Sequence

import msgspec

from yesterlog.events.kafka.records import Record, event_record
from yesterlog.events.model import Envelope, Event
from yesterlog.events.recorder import Recorder
from yesterlog.events.telemetry import tracing
from yesterlog.processors.relay.checkpoints import RelayCheckpoints
from yesterlog.processors.relay.rules import ACCEPTING, ERASED, SharingRules

Write = Callable[[Sequence[Record]], object]
"""Returns once Kafka has the records, or raises."""

# These bound what is in flight.
_EVENTS_PER_BATCH = 2000
_BYTES_PER_BATCH = 4 * 2**20


class Outbox:
    def __init__(self, recorder: Recorder, project: str, *, steps: bool) -> None:
        self._recorder = recorder
        self._log = recorder.log
        self._project = project
        self._steps = steps
        self._checkpoints = RelayCheckpoints(self._log, project)

    def send(self, write: Write) -> int:
        """Send all that is due, and return how many records that took.

        The checkpoint moves only after a write, so a crash repeats records and never skips one.
        """
        # The head first: a link that comes later must not be missed for events before it.
        head, sharing = self._log.head(), self._sharing()
        sent = self._send_blanks(write)
        for events, position in self._batches(sharing, head):
            outgoing = list(self._outgoing(sharing, events))
            if outgoing:
                with tracing.processing("send", outgoing):
                    write([event_record(self._as_shared(event)) for event in outgoing])
            with self._log.transaction():
                self._checkpoints.mark("shared", (event.envelope.id for event in outgoing))
                self._checkpoints.mark(
                    "erased", (e.envelope.id for e in outgoing if e.body is None)
                )
                self._checkpoints.update(position=position, rules=sharing.digest)
            sent += len(outgoing)
        return sent

    def waiting(self) -> int:
        """How many records `send` would write."""
        head, sharing = self._log.head(), self._sharing()
        batches = self._batches(sharing, head)
        due = sum(1 for events, _ in batches for _ in self._outgoing(sharing, events))
        return due + len(self._checkpoints.first("blank", -1))

    def _sharing(self) -> SharingRules:
        return SharingRules(self._recorder, self._project, self._steps)

    def _send_blanks(self, write: Write) -> int:
        sent = 0
        while blanks := self._checkpoints.first("blank", _EVENTS_PER_BATCH):
            envelopes = (msgspec.json.decode(raw, type=Envelope) for raw in blanks.values())
            write([event_record(Event(envelope, None)) for envelope in envelopes])
            self._checkpoints.remove("blank", blanks)
            sent += len(blanks)
        return sent

    def _batches(self, sharing: SharingRules, head: int) -> Iterator[tuple[list[Event], int]]:
        """Events past the checkpoint, each batch with the position that it reaches."""
        checkpoint = self._checkpoints.get()
        # New rules, or a newly linked key, may cover events that were passed over.
        after = checkpoint.position if checkpoint.rules == sharing.digest else 0
        batch, size = [], 0
        types, keys = sharing.types, sharing.keys
        for event in self._log.read(after, until=head, types=types, projects=keys, raw=True):
            batch.append(event)
            size += len(event.body or b"") + 40 * len(event.envelope.targets)
            if len(batch) == _EVENTS_PER_BATCH or size > _BYTES_PER_BATCH:
                yield batch, event.position
                batch, size, after = [], 0, event.position
        if batch or head - after > _EVENTS_PER_BATCH:  # else not worth a write to disk
            yield batch, head

    def _outgoing(self, sharing: SharingRules, events: list[Event]) -> Iterator[Event]:
        on_topic = self._checkpoints.among("shared", (event.envelope.id for event in events))
        in_batch = {event.envelope.id for event in events}
        for event in events:
            # A forgotten event is sent blank, after its erasure. A pruned one is not sent.
            if event.envelope.id in on_topic or event.body is None or not sharing.allows(event):
                continue
            if event.envelope.type in ACCEPTING:  # as a suggestion, its memory was passed over
                unsent = set(event.envelope.targets) - in_batch
                unsent -= set(self._checkpoints.among("shared", unsent))
                yield from self._log.by_ids(unsent).values()
            yield event
            if event.envelope.type == ERASED:
                shared, _ = sharing.split(event.envelope.targets)
                yield from (target for target in shared if target.body is None)

    def _as_shared(self, event: Event) -> Event:
        """Teammates know the project by one key, and take no link to this home's other keys."""
        if event.envelope.project == self._project:
            return event
        return Event(msgspec.structs.replace(event.envelope, project=self._project), event.body)
