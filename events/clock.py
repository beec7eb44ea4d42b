"""Times as the log keeps them: in UTC, and as whole microseconds in SQL."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from yesterlog.events.errors import InvalidInput

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


def to_micros(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def require_aware(name: str, time: datetime | None) -> None:
    if time is not None and (not isinstance(time, datetime) or time.utcoffset() is None):
        raise InvalidInput(f"`{name}` must be a datetime with a time zone, not {time!r}")
