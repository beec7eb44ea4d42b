"""The language model's spend and health, which all processes of a home share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

import msgspec

from yesterlog.events.log.store import Log

_STATE = "model:usage"
_FIRST_PAUSE = timedelta(minutes=1)
_LONGEST_PAUSE = timedelta(minutes=30)
_LONGEST_RETRY_AFTER = 24 * 3600


class Usage(msgspec.Struct):
    day: date
    """In UTC."""
    tokens: int = 0
    wanted: int = 0
    """The size of the request that today's cap turned away, if it did."""
    rejections: int = 0
    rejections_in_a_row: int = 0
    cause: str | None = None
    failing_since: datetime | None = None
    retry_at: datetime | None = None

    def fail(self, cause: str, now: datetime, retry_after: float | None = None) -> None:
        """The pause before the next try is the server's, or else grows with the outage."""
        self.cause = cause
        self.failing_since = self.failing_since or now
        pause = min(max(now - self.failing_since, _FIRST_PAUSE), _LONGEST_PAUSE)
        if retry_after is not None:
            pause = timedelta(seconds=min(max(retry_after, 1), _LONGEST_RETRY_AFTER))
        self.retry_at = now + pause

    def recover(self) -> None:
        self.cause = self.failing_since = self.retry_at = None


class Meter:
    def __init__(self, log: Log, clock: Callable[[], datetime]) -> None:
        self._log = log
        self._clock = clock

    def read(self) -> Usage:
        today = self._clock().astimezone(UTC).date()
        saved = self._log.state(_STATE)
        usage = msgspec.json.decode(saved, type=Usage) if saved else Usage(today)
        if usage.day != today:
            usage.day, usage.tokens, usage.wanted = today, 0, 0
        return usage

    @contextmanager
    def change(self) -> Iterator[Usage]:
        with self._log.transaction():
            usage = self.read()
            yield usage
            self._log.set_state(_STATE, msgspec.json.encode(usage))
