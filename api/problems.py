"""What is going wrong in the daemon, kept so that nothing stops silently."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from yesterlog.events.clock import utc_now
from yesterlog.events.errors import InvalidInput, StorageError


class Problems:
    def __init__(self) -> None:
        self._current: dict[str, str] = {}

    def current(self) -> list[str]:
        return [f"{task}: {cause}" for task, cause in self._current.copy().items()]

    def report(self, task: str, cause: str, error: Exception | None = None) -> None:
        if self._current.get(task) != cause:
            self._current[task] = cause
            log(f"{task}: {cause}", error)

    def clear(self, task: str) -> None:
        self._current.pop(task, None)

    @contextmanager
    def watching(self, task: str) -> Iterator[None]:
        """A failure in the block is reported, not raised, and is listed until a success."""
        try:
            yield
        except Exception as error:
            self.report(task, describe(error), error)
        else:
            self.clear(task)


def describe(error: Exception) -> str:
    """Other messages may quote recorded text, which erasure could not reach in a log file."""
    if isinstance(error, StorageError | OSError):
        return str(error)
    return "invalid input" if isinstance(error, InvalidInput) else type(error).__name__


def log(message: str, error: Exception | None = None) -> None:
    if error:
        message = "".join([message, "\n", *traceback.format_tb(error.__traceback__)]).rstrip()
    with suppress(OSError):  # a full disk
        print(f"{utc_now():%Y-%m-%dT%H:%M:%SZ} {message}", file=sys.stderr, flush=True)
