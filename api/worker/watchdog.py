"""Faust can hang or crash and stay alive. A worker that exits is restarted, and is replaced."""

import time

from yesterlog.api.problems import describe
from yesterlog.api.worker.homes import Homes
from yesterlog.processors.worker.stream import Stream


class Watchdog:
    """For a thread of its own, since the event loop may be what is stuck."""

    def __init__(self, stream: Stream, homes: Homes, patience: float) -> None:
        self._stream = stream
        self._homes = homes
        self._patience = patience
        self._fed_at = time.monotonic()

    def feed(self) -> None:
        self._fed_at = time.monotonic()

    def reason_to_exit(self) -> str | None:
        too_long = f"for {self._patience:g} seconds"
        if error := self._stream.error:
            cause = describe(error) if isinstance(error, Exception) else type(error).__name__
            return f"the stream has failed: {cause}"
        if time.monotonic() - self._fed_at > self._patience:
            return f"the event loop has been blocked {too_long}"
        if self._stream.seconds_unsettled() > self._patience:
            return f"it has been trying to join the other workers {too_long}"
        for partition in self._homes.partitions():
            if partition.fault:
                partition.start_over()
                return partition.fault
            if partition.seconds_stalled() > self._patience:
                return f"the partition {partition.number} has made no progress {too_long}"
        return None
