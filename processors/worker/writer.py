"""A worker's one producer. While Kafka is away, writes fail at once rather than queue up."""

import threading
from collections.abc import Sequence

from yesterlog.events.kafka.connection import Connection, StreamError
from yesterlog.events.kafka.records import Record
from yesterlog.events.kafka.stream import Writer


class SharedWriter:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._writer: Writer | None = None
        self._lock = threading.Lock()

    def connect(self) -> None:
        """For one thread to call, as often as it likes."""
        if self._writer is None:
            self._writer = Writer(self._connection)

    def write(self, partition: int, records: Sequence[Record]) -> range:
        writer = self._writer
        if writer is None:
            raise StreamError("Kafka is out of reach")
        try:
            return writer.write(partition, records)
        except StreamError:
            with self._lock:
                if self._writer is writer:
                    writer.close()
                    self._writer = None
            raise
