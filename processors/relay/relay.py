"""Keeps one project of a home in step with the team's topic."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Self

from yesterlog.events.kafka.connection import StreamError
from yesterlog.events.kafka.records import TICK, Member, Record, member_record, partition_of
from yesterlog.events.kafka.stream import HistoryLost, Reader, Writer
from yesterlog.events.kafka.topic import check_topic
from yesterlog.events.recorder import Recorder
from yesterlog.processors.relay.checkpoints import RelayCheckpoint, RelayCheckpoints
from yesterlog.processors.relay.inbox import Inbox
from yesterlog.processors.relay.membership import Membership, Round
from yesterlog.processors.relay.outbox import Outbox

_SECONDS_BETWEEN_CHECKS = 120
_SECONDS_BETWEEN_TICKS = 3600
_WORTH_SKIPPING = 100


class Relay:
    """A live connection. After a `StreamError`, close it and make another: nothing is lost."""

    def __init__(
        self, recorder: Recorder, membership: Membership, after_erasure: Callable[[], object]
    ) -> None:
        project, steps = membership.project, membership.steps
        self._recorder = recorder
        self._log = recorder.log
        self._membership = membership
        self._after_erasure = after_erasure
        self._checkpoints = RelayCheckpoints(self._log, project)
        self._inbox = Inbox(recorder, project, steps=steps)
        self._outbox = Outbox(recorder, project, steps=steps)
        self._sent_up_to = -1
        self._checked_at = time.monotonic()
        self.topic = check_topic(membership.connection)
        self._partition = partition_of(project, self.topic.partitions)
        with ExitStack() as stack:
            self._reader = stack.enter_context(self._open_reader())
            self._writer = Writer(membership.connection)
            stack.callback(self._writer.close)
            self._clients = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._clients.close()

    def sync(self) -> Round:
        """Take what the topic holds now, and send what the log holds now."""
        refused = self._checkpoints.get().refused
        # Receiving first keeps back what a teammate has erased, or has sent already.
        received = self._receive_all()
        sent = self._outbox.send(self._write)
        self._tick_when_due()
        received += self._receive_all()
        sent += self._outbox.send(self._write)
        refused = self._checkpoints.get().refused - refused
        return Round(self._membership.project, sent, received, refused)

    def step(self, seconds: float) -> None:
        """Wait that long at most for records, then send what was appended meanwhile."""
        records = self._reader.read(seconds)
        self._take(records)
        if (head := self._log.head()) != self._sent_up_to or records:
            self._outbox.send(self._write)
            self._sent_up_to = head
        self._tick_when_due()
        if time.monotonic() - self._checked_at > _SECONDS_BETWEEN_CHECKS:
            # Reading alone would not notice a broker that is down, or a topic made anew.
            if check_topic(self._membership.connection) != self.topic:
                raise StreamError(f"the topic {self.topic.name} has changed")
            self._checked_at = time.monotonic()

    def announce(self, *, left: bool = False) -> None:
        membership, now = self._membership, self._recorder.clock()
        member = Member(
            name=membership.member,
            replica=self._log.replica,
            seen_at=now,
            steps=membership.steps,
            left=left,
        )
        self._write([member_record(membership.project, member)])

    def _open_reader(self) -> Reader:
        connection, checkpoint = self._membership.connection, self._checkpoints.get()
        if checkpoint.topic_id == self.topic.id:
            if checkpoint.partitions != self.topic.partitions:
                raise StreamError(
                    f"the topic {self.topic.name} had {checkpoint.partitions} partitions, now"
                    f" {self.topic.partitions}, so erasures would miss; move the team to a new one"
                )
            try:
                return Reader(connection, self._partition, checkpoint.offset)
            except HistoryLost:
                pass
        # A new topic, or one that lost records: the members' own logs fill it again.
        with self._log.transaction():
            self._checkpoints.reset()
            self._checkpoints.update(topic_id=self.topic.id, partitions=self.topic.partitions)
        return Reader(connection, self._partition)

    def _write(self, records: Sequence[Record]) -> None:
        offsets = self._writer.write(self._partition, records)
        if len(offsets) == len(records) >= _WORTH_SKIPPING and offsets.start == self._reader.offset:
            self._skip_own(records, offsets.stop)

    def _skip_own(self, records: Sequence[Record], end: int) -> None:
        """Reading them back would only show whether one of them has been erased meanwhile."""
        with self._log.transaction():
            checkpoint = self._checkpoint()
            if not self._checkpoints.among("erased", ((r.key or b"").decode() for r in records)):
                self._checkpoints.update(offset=max(checkpoint.offset or 0, end))
                self._reader.seek(end)

    def _checkpoint(self) -> RelayCheckpoint:
        checkpoint = self._checkpoints.get()
        if checkpoint.topic_id != self.topic.id:
            raise StreamError(f"the project no longer uses the topic {self.topic.name}")
        return checkpoint

    def _receive_all(self) -> int:
        return sum(map(self._take, self._reader.read_until(self._reader.ask_end())))

    def _take(self, records: list[Record]) -> int:
        if not records:
            return 0
        with self._log.transaction():
            # Another process, such as `team sync` beside the daemon, may have come further.
            offset = self._checkpoint().offset or 0
            arrivals = self._inbox.take(record for record in records if record.offset >= offset)
            self._checkpoints.update(offset=max(offset, records[-1].offset + 1))
        if arrivals.erased:
            self._after_erasure()
        return len(arrivals.appended)

    def _tick_when_due(self) -> None:
        """Show that this member is alive, and let every partition be compacted, idle or not."""
        interval = min(_SECONDS_BETWEEN_TICKS, (self.topic.compaction_seconds or 2**31) / 2)
        now = self._recorder.clock().timestamp()
        if 0 <= now - self._checkpoints.get().ticked_at < interval:
            return
        self.announce()
        for partition in set(range(self.topic.partitions)) - {self._partition}:
            self._writer.write(partition, [TICK])
        self._checkpoints.update(ticked_at=now)


def records_behind(recorder: Recorder, membership: Membership) -> int:
    """How far the project's partition is ahead of this home. It changes nothing."""
    topic = check_topic(membership.connection)
    checkpoint = RelayCheckpoints(recorder.log, membership.project).get()
    offset = checkpoint.offset if checkpoint.topic_id == topic.id else None
    with Reader(
        membership.connection, partition_of(membership.project, topic.partitions)
    ) as reader:
        return max(0, reader.end - max(offset or 0, reader.offset))
