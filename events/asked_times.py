"""The times that a person or an agent asks about, read alike by every interface."""

import re
from datetime import UTC, date, datetime, time, timedelta

from yesterlog.events.errors import InvalidInput
from yesterlog.events.timestamps import parse_timestamp

BOUNDS = ("since", "until", "as_of", "known_at")

_AGE = r"(\d{1,5}) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?"
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_TIME_OF_DAY = r":|\d(?:t\d| ?[ap]m)|\d{9}"


def parse_time(text: str) -> datetime:
    """A timestamp, `now`, an age, or the local midnight that began `today` or `yesterday`."""
    plain, now = _plain(text), datetime.now(UTC)
    if age := re.fullmatch(_AGE, plain):
        return now - timedelta(**{_UNITS[age[2][0]]: int(age[1])})
    if plain in _DAYS_AGO:
        return _local(now.astimezone().date() - timedelta(days=_DAYS_AGO[plain]), time.min)
    return now if plain == "now" else parse_timestamp(text)


def parse_bound(name: str, text: str) -> datetime:
    """For one of BOUNDS. A day is the local one, and is included: only `since` takes its start."""
    when, plain = parse_time(text), _plain(text)
    if plain in _DAYS_AGO:
        day = when.astimezone().date()
    elif when.time() == time.min and not re.search(_TIME_OF_DAY, plain):
        day = when.date()
    else:
        return when
    return _local(day, time.min if name == "since" else time.max)


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _local(day: date, clock: time) -> datetime:
    try:
        return datetime.combine(day, clock).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise InvalidInput(f"the date {day} is out of range") from error
