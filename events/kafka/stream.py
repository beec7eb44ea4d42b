"""One partition of the team's topic, written and read through kafka-python."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any, Self

from yesterlog.events.kafka.clients import TIMEOUT_SECONDS, explained, load_kafka, new_client
from yesterlog.events.kafka.connection import Connection, StreamError
from yesterlog.events.kafka.records import Record

_RECORDS_PER_READ = 2000


class HistoryLost(StreamError):
    """The partition no longer has the offset that was asked for."""


class Writer:
    """Safe to share between threads."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        with explained(connection):
            self._producer = new_client(
                "KafkaProducer",
                connection,
                allow_auto_create_topics=False,
                batch_size=2**18,
                max_block_ms=TIMEOUT_SECONDS * 1000,
                delivery_timeout_ms=(TIMEOUT_SECONDS + 1) * 1000,
                # Only a flush sends a batch that is not full.
                linger_ms=500,
                metrics_enabled=False,
            )

    def write(self, partition: int, records: Iterable[Record]) -> range:
        """Once Kafka has them all, in order, return the offsets that they span.

        The caller bounds what is in flight.
        """
        topic, send = self._connection.topic, self._producer.send
        with explained(self._connection):
            sent = [send(topic, r.value, r.key, list(r.headers), partition) for r in records]
            self._producer.flush(TIMEOUT_SECONDS + 2)
            for future in sent:
                if not future.succeeded():
                    future.get(1)
        return range(sent[0].value.offset, sent[-1].value.offset + 1) if sent else range(0)

    def close(self) -> None:
        """Drops what a failed write left unsent, which must not turn up after its retry."""
        # The producer's own `close` gives up if it cannot flush, and its thread sends on.
        self._producer._sender.force_close()
        self._producer._sender.join(TIMEOUT_SECONDS)
        with suppress(load_kafka().errors.KafkaError):
            self._producer.close(1)


class Reader:
    """For one thread. It joins no consumer group: its caller stores the offset."""

    def __init__(self, connection: Connection, partition: int, offset: int | None = None) -> None:
        """With no offset it starts at the oldest record."""
        self._connection = connection
        self._partition = load_kafka().TopicPartition(connection.topic, partition)
        with explained(connection), ExitStack() as on_failure:
            self._consumer = new_client(
                "KafkaConsumer",
                connection,
                allow_auto_create_topics=False,
                enable_auto_commit=False,
                auto_offset_reset="none",
                fetch_max_wait_ms=500,
                max_partition_fetch_bytes=4 * 2**20,
                metrics_enabled=False,
            )
            on_failure.callback(self.close)
            self._consumer.assign([self._partition])
            first, self.end = self._offset(self._consumer.beginning_offsets), self.ask_end()
            if offset is not None and not first <= offset <= self.end:
                raise self._lost()
            self.seek(first if offset is None else offset)
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def offset(self) -> int:
        """Where the next read starts."""
        with explained(self._connection):
            return int(self._consumer.position(self._partition, TIMEOUT_SECONDS * 1000))

    def seek(self, offset: int) -> None:
        self._consumer.seek(self._partition, offset)

    def ask_end(self) -> int:
        """The offset that the next record written will get. It also proves the broker alive."""
        with explained(self._connection):
            return self._offset(self._consumer.end_offsets)

    def read(self, seconds: float) -> list[Record]:
        """The next records, as soon as there are any; or none, after that long."""
        with explained(self._connection):
            try:
                fetched = self._consumer.poll(seconds * 1000, _RECORDS_PER_READ)
            except load_kafka().errors.OffsetOutOfRangeError as error:
                raise self._lost() from error
        return [
            Record(r.key, r.value, r.headers, r.offset) for r in fetched.get(self._partition, ())
        ]

    def read_until(self, end: int) -> Iterator[list[Record]]:
        """Batches up to that offset, and perhaps beyond it. Raises if Kafka falls silent first."""
        progress_at = time.monotonic()
        while self.offset < end:
            if records := self.read(1):
                yield records
                progress_at = time.monotonic()
            elif time.monotonic() - progress_at > TIMEOUT_SECONDS:
                topic = self._connection.topic
                raise StreamError(f"no answer from Kafka before the end of {topic}")

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=1000)

    def _offset(self, ask: Any) -> int:
        return int(ask([self._partition], TIMEOUT_SECONDS * 1000)[self._partition])

    def _lost(self) -> HistoryLost:
        return HistoryLost(f"the topic {self._connection.topic} has lost records that it had")
