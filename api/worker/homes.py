"""The partitions on this worker's disk, and the work that keeps them current."""

import shutil
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from yesterlog.api.problems import log
from yesterlog.api.settings import Settings
from yesterlog.api.worker.home import partition_home
from yesterlog.api.worker.memory import PartitionMemory
from yesterlog.events.kafka.records import Record
from yesterlog.events.kafka.topic import Topic
from yesterlog.processors.worker.partition import Partition
from yesterlog.processors.worker.writer import SharedWriter

# Long enough to get a partition back after a restart. Erasures do not reach it meanwhile.
_SECONDS_TO_KEEP = 3600


class Homes:
    def __init__(self, home: Path, settings: Settings, topic: Topic, writer: SharedWriter) -> None:
        self.topic = topic
        self.owned: frozenset[int] = frozenset()
        self._home = home
        self._settings = settings
        self._writer = writer
        self._open: dict[int, PartitionMemory] = {}
        self._opening = threading.Lock()
        self._owning = threading.Lock()
        self._owned_at = dict.fromkeys(range(topic.partitions), time.monotonic())

    def own(self, partitions: set[int]) -> None:
        with self._owning:
            self._owned_at |= dict.fromkeys(self.owned, time.monotonic())
            self.owned = frozenset(partitions)
            for number, memory in self._open.items():
                memory.partition.own(number in partitions)
        if partitions:
            log(f"owns the partitions {', '.join(map(str, sorted(partitions)))}")

    def offset(self, partition: int) -> int:
        return self._memory(partition).partition.offset

    def take(self, partition: int, records: Sequence[Record]) -> None:
        self._memory(partition).partition.take(records)

    def partitions(self) -> list[Partition]:
        return [memory.partition for memory in self._open.copy().values()]

    def caught_up(self) -> dict[int, PartitionMemory]:
        return {n: memory for n, memory in self._open.copy().items() if memory.partition.ready}

    def serving(self) -> dict[int, PartitionMemory]:
        return {number: memory for number, memory in self.caught_up().items() if memory.indexed}

    def tick(self) -> None:
        """Keep the producer connected, and mark the end of each newly owned partition."""
        self._writer.connect()
        for partition in self.partitions():
            if partition.needs_tick:
                partition.tick()

    def probe(self) -> None:
        """Give the watchdog a record to wait for, and Kafka a reason to close a segment."""
        for memory in self.caught_up().values():
            memory.partition.tick()

    def discard_unowned(self, seconds: float = _SECONDS_TO_KEEP) -> None:
        for number, owned_at in self._owned_at.items():
            with self._opening:
                if number in self.owned or time.monotonic() - owned_at < seconds:
                    continue
                with self._owning:
                    memory = self._open.pop(number, None)
                if memory:
                    memory.close()
                if (home := partition_home(self._home, self.topic, number)).exists():
                    # A partly deleted home must never be opened as a complete one.
                    shutil.rmtree(gone := home.with_name("discarded"), ignore_errors=True)
                    shutil.rmtree(home.rename(gone))

    def _memory(self, number: int) -> PartitionMemory:
        with self._opening:
            if number not in self._open:
                memory = PartitionMemory(
                    self._home, self._settings, self.topic, number, self._writer.write
                )
                with self._owning:
                    memory.partition.own(number in self.owned)
                    self._open[number] = memory
            return self._open[number]
