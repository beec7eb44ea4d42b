"""One partition's log on a worker: what the topic holds, and nothing that it does not."""

import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec

from yesterlog.events.clock import Clock
from yesterlog.events.ids import derived_id
from yesterlog.events.kafka.connection import StreamError
from yesterlog.events.kafka.records import TICK, Record, partition_of, project_of
from yesterlog.events.kafka.topic import Topic
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft, Event
from yesterlog.events.recorder import Recorder
from yesterlog.processors.projector import is_machine_fault
from yesterlog.processors.relay.checkpoints import RelayCheckpoints
from yesterlog.processors.relay.inbox import Inbox
from yesterlog.processors.relay.outbox import Outbox

Write = Callable[[int, Sequence[Record]], range]
"""As `Writer.write`."""

_STATE = "worker:partition"
_NO_PROJECT = ""


class _PartitionCheckpoint(msgspec.Struct, frozen=True):
    topic_id: str = ""
    partitions: int = 0
    offset: int = 0
    set_aside: int = 0


def prepare_home(home: Path, topic: Topic, number: int) -> None:
    """Make all workers' homes of a partition one replica.

    A replica extracts only from its own steps, so the next owner takes up what the last one left.
    """
    log = Log(home / "log.db")
    try:
        if not log.head():  # a log that was lost comes back from the topic
            shutil.rmtree(home / "projections", ignore_errors=True)
        log.set_state("replica", derived_id("worker", topic.name, str(number)).encode())
    finally:
        log.close()


class Partition:
    def __init__(self, recorder: Recorder, topic: Topic, number: int, write: Write) -> None:
        self.number = number
        self.fault: str | None = None
        """Set once the process has to start again."""
        self._recorder = recorder
        self._log = recorder.log
        self._topic = topic
        self._write = write
        self._checkpoint = self._load()
        self._owned = False
        self._marking = threading.Lock()
        self._term = 0
        self._ready_at: int | None = None
        self._sure_at: int | None = None
        self._due = 0
        self._moved_at = time.monotonic()
        self._unsettled = set(self._log.projects())

    @property
    def offset(self) -> int:
        """Of the next record to read."""
        return self._checkpoint.offset

    @property
    def set_aside(self) -> int:
        return self._checkpoint.set_aside

    @property
    def behind(self) -> int:
        """Records that are known to exist and are not applied yet."""
        return max(0, self._due - self.offset)

    @property
    def owned(self) -> bool:
        return self._owned

    @property
    def needs_tick(self) -> bool:
        return self._owned and self._sure_at is None

    @property
    def ready(self) -> bool:
        """Whether it holds all that any earlier owner acknowledged."""
        return self._owned and not self.fault and self._has_reached(self._ready_at)

    def seconds_stalled(self) -> float:
        return time.monotonic() - self._moved_at if self._owned and self.behind else 0

    def own(self, owned: bool) -> None:
        with self._marking:
            self._term += 1
            self._ready_at = self._sure_at = None
            self._owned, self._moved_at = owned, time.monotonic()

    def tick(self) -> None:
        """Mark the partition's present end. Reading the mark back proves that the stream flows."""
        term = self._term
        end = self._send([TICK]).stop
        with self._marking:
            if term == self._term:
                self._ready_at, self._sure_at = self._ready_at or end, self._sure_at or end

    def take(self, records: Sequence[Record]) -> None:
        """Append the records' events and move the offset, in one transaction."""
        try:
            self._take(records)
        except Exception as error:
            if is_machine_fault(error):
                raise
            if len(records) == 1:
                self._take([records[0]._replace(key=b"", value=b"", headers=())])  # dead letter
                return
            for record in records:
                self.take([record])

    def publish(self, project: str) -> None:
        """Send what the topic lacks of the project."""
        with self._log.transaction():
            Outbox(self._recorder, project, steps=True).send(self._send_events)

    def settle(self) -> None:
        """Send what arrivals gave rise to, such as the erasure of what was derived here."""
        for project in list(self._unsettled):
            with self._log.transaction():
                self.publish(project)
                self._unsettled.discard(project)

    def _take(self, records: Sequence[Record]) -> None:
        with self._log.transaction():
            before = self._checkpoint
            news = [record for record in records if record.offset >= before.offset]
            if self.fault or not news:
                return
            set_aside = before.set_aside
            for project, group in self._by_project(news).items():
                arrivals = Inbox(self._recorder, project).take(group)
                set_aside += len(arrivals.refusals)
                if project != _NO_PROJECT:
                    self._unsettled.add(project)
            end = max(record.offset for record in news) + 1
            after = msgspec.structs.replace(before, offset=end, set_aside=set_aside)
            self._log.set_state(_STATE, msgspec.json.encode(after))
        self._checkpoint, self._moved_at = after, time.monotonic()

    def _by_project(self, records: Iterable[Record]) -> dict[str, list[Record]]:
        groups = defaultdict(list)
        for record in records:
            project = project_of(record)
            if project and partition_of(project, self._topic.partitions) == self.number:
                groups[project].append(record)
            else:
                groups[_NO_PROJECT].append(record._replace(headers=()))
        return groups

    def _has_reached(self, mark: int | None) -> bool:
        return mark is not None and self.offset >= mark

    def _send_events(self, records: Sequence[Record]) -> None:
        """A write that failed may have landed. Its retry must find it, and not duplicate it."""
        if not self._has_reached(self._sure_at):
            raise StreamError("the worker is waiting for Kafka")
        try:
            self._send(records)
        except StreamError:
            with self._marking:
                self._term += 1
                self._sure_at = None
            raise

    def _send(self, records: Sequence[Record]) -> range:
        offset = self.offset
        if not self._owned or self.fault:
            raise StreamError("the project is moving to another worker")
        written = self._write(self.number, records)
        if written.start < offset:
            self.fault = f"the topic {self._topic.name} has lost records, which a restart resends"
            raise StreamError(self.fault)
        if not self.behind:
            self._moved_at = time.monotonic()
        self._due = max(self._due, written.stop)
        return written

    def start_over(self) -> _PartitionCheckpoint:
        """Forget what the topic holds, so that it is read again and filled from this log."""
        checkpoint = _PartitionCheckpoint(self._topic.id, self._topic.partitions)
        with self._log.transaction():
            for project in self._log.projects():
                RelayCheckpoints(self._log, project).reset()
            self._log.set_state(_STATE, msgspec.json.encode(checkpoint))
        return checkpoint

    def _load(self) -> _PartitionCheckpoint:
        checkpoint = msgspec.json.decode(
            self._log.state(_STATE) or b"{}", type=_PartitionCheckpoint
        )
        if checkpoint.partitions not in (0, self._topic.partitions):
            raise StreamError(
                f"the topic {self._topic.name} had {checkpoint.partitions} partitions and now has"
                f" {self._topic.partitions}, so projects would be looked for in the wrong ones"
            )
        return checkpoint if checkpoint.topic_id == self._topic.id else self.start_over()


class PublishingRecorder(Recorder):
    """Commits only what Kafka has taken, so a worker's disk holds no write that others lack."""

    def __init__(self, log: Log, partition: Partition, *, redact: bool, clock: Clock) -> None:
        super().__init__(log, redact=redact, clock=clock)
        self._partition = partition

    def append(self, items: Iterable[Draft | Event]) -> list[Event]:
        with self.log.transaction():
            stored = super().append(items)
            for project in {event.envelope.project for event in stored}:
                self._partition.publish(project)
        return stored
