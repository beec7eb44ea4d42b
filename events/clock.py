"""Times as the log keeps them: in UTC, and as whole microseconds in SQL."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from yesterlog.events.errors import InvalidInput

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LONGEST_STEP_BACK = timedelta(days=2)
# Enough for a clock that is off, or a program that plays out a timeline; not for a wrong year.
_FURTHEST_AHEAD = timedelta(days=180)

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


class SteadyClock:
    """Does not follow a clock that steps back, so that what is said later stays the newer."""

    def __init__(self, clock: Clock, latest: datetime | None) -> None:
        self._clock = clock
        self._latest = latest or _EPOCH

    def __call__(self) -> datetime:
        now = self._clock()
        # After a longer step, it is the earlier time that was wrong.
        if self._latest - _LONGEST_STEP_BACK < now < self._latest:
            now = self._latest + _MICROSECOND
        self._latest = now
        return now


def present_until(now: datetime) -> datetime:
    """A later time is a mistake. `now` may come from a test's clock, which stands in the past."""
    return max(now, utc_now()) + _FURTHEST_AHEAD


def to_micros(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def require_aware(name: str, time: datetime | None) -> None:
    if time is not None and (not isinstance(time, datetime) or time.utcoffset() is None):
        raise InvalidInput(f"`{name}` must be a datetime with a time zone, not {time!r}")


def require_not_future(name: str, time: datetime | None, now: datetime) -> None:
    require_aware(name, time)
    if time is not None and time > present_until(now):
        raise InvalidInput(f"`{name}` is in the future: {time:%Y-%m-%d}; today is {now:%Y-%m-%d}")


def in_local_zone(time: datetime) -> datetime:
    """In a zone that knows its daylight saving, so that "last March" starts at its midnight."""
    from dateutil.tz import tzlocal

    return time.astimezone(tzlocal())
