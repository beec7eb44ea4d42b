"""Reads the usual spellings of a timestamp, and refuses to guess at an ambiguous one.

A time that names no zone is in UTC, so that a file reads the same on every machine.
"""

import re
from datetime import UTC, date, datetime, timedelta

from yesterlog.events.errors import InvalidInput

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# As seconds this is March 1973. Smaller numbers are years, counters or a spreadsheet's days.
_SMALLEST_EPOCH = 10**8
_MAX_CHARS = 100
_EPOCH_TEXT = re.compile(r"\d{9,11}(\.\d+)?|\d{12,19}(\.\d+)?")
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})((?<=\d{14})\d{3})?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?![\d:])")
# dateutil reads "GMT+2" as POSIX does, two hours west; people and JavaScript mean east.
_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)", re.IGNORECASE)
_ZONE_COMMENT = re.compile(r"(?<=\d\d) ?(?:\([^()]*\)|\[[^\[\]]*\])$|(?<= [+-]\d{4}) [A-Z]{3,5}$")
# Abbreviations with several meanings, such as CST, IST and BST, are left out on purpose.
_ZONE_HOURS = {
    "UTC": 0,
    "GMT": 0,
    "Z": 0,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}


def parse_timestamp(value: object) -> datetime:
    """An aware time from text, a Unix time (seconds to nanoseconds), a datetime or a date."""
    try:
        time = _parse(value)
        if time.tzinfo is UTC:
            return time
        return time.replace(tzinfo=UTC) if time.utcoffset() is None else time.astimezone(UTC)
    except InvalidInput:
        raise
    except (ValueError, ArithmeticError) as error:
        raise InvalidInput(
            f"{_shown(value)} is not a time; write it like 2026-03-02T09:30:00Z"
        ) from error


def _parse(value: object) -> datetime:
    if isinstance(value, str) and len(value) <= _MAX_CHARS:
        return _from_text(value.strip())
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day, tzinfo=UTC)
    if isinstance(value, int) and _SMALLEST_EPOCH <= value < 10**19:
        return _from_text(str(value))
    if isinstance(value, int | float) and value >= _SMALLEST_EPOCH:
        return _from_epoch(value)
    raise ValueError


def _from_epoch(number: float) -> datetime:
    for per_second in (1, 10**3, 10**6, 10**9):
        if number < 10**11 * per_second:
            seconds, rest = divmod(number, per_second)
            return _EPOCH + timedelta(seconds=seconds, microseconds=rest * 10**6 / per_second)
    raise ValueError


def _from_text(text: str) -> datetime:
    if compact := _COMPACT.fullmatch(text):  # as Unix times, these are in 1976 or past 2500
        return datetime.fromisoformat(f"{compact[1]}T{compact[2]:0<6}.{compact[3] or 0}")
    if _EPOCH_TEXT.fullmatch(text):
        return _from_epoch(float(text) if "." in text else int(text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_prose(text)


def _from_prose(text: str) -> datetime:
    from dateutil import parser

    def offset(name: str | None, seconds: int | None) -> int | None:
        if seconds is not None or name is None:
            return seconds
        if name not in _ZONE_HOURS:
            raise InvalidInput(
                f"the zone in {text!r} is unknown or ambiguous; write an offset, like +05:30"
            )
        return _ZONE_HOURS[name] * 3600

    plain = _ZONE_COMMENT.sub("", _BEFORE_OFFSET.sub("", " ".join(text.split())))
    plain = _YEAR_LAST.sub(_year_first, plain)
    # dateutil fills in what is missing from a default, so two defaults show an incomplete date.
    first, second = (
        parser.parse(plain, default=datetime(2000 + n, n, n, tzinfo=UTC), tzinfos=offset)
        for n in (1, 3)
    )
    if first != second:
        raise ValueError
    return first


def _year_first(match: re.Match[str]) -> str:
    first, second, year = int(match[1]), int(match[3]), match[4]
    if len(year) == 2:
        raise InvalidInput(
            f"the date {match[0]!r} is ambiguous: its year has two digits; write it as YYYY-MM-DD"
        )
    if first != second and max(first, second) <= 12:
        raise InvalidInput(
            f"the date {match[0]!r} is ambiguous: day and month could be either way round;"
            f" write {year}-{second:02}-{first:02} or {year}-{first:02}-{second:02}"
        )
    return f"{year}-{min(first, second):02}-{max(first, second):02}"


def _shown(value: object) -> str:
    if isinstance(value, str):
        return repr(value if len(value) <= 40 else value[:40] + "…")
    if isinstance(value, int | float) and abs(value) < 10**30:
        return repr(value)
    return f"this {type(value).__name__}"
