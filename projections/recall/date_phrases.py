"""English phrases for a past period, each with the function that reads it.

Arithmetic on an aware datetime moves the wall clock, so days stay whole across daylight saving.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta


class Span(NamedTuple):
    start: datetime
    end: datetime
    exact: bool = True


Reader = Callable[[re.Match[str], datetime], Span | None]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_NUMBERS = {word: number for number, word in enumerate(_COUNTS.split())} | {
    "a": 1, "an": 1, "couple": 2, "few": 3, "several": 4, "fifteen": 15, "twenty": 20, "thirty": 30,
}  # fmt: skip
_FIRST_MONTH_OF_SEASON = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30)}
_LENGTHS = {
    "day": relativedelta(days=1),
    "week": relativedelta(days=7),
    "weekend": relativedelta(days=7),
    "fortnight": relativedelta(days=14),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_CLOCK_LENGTHS = {"minute": timedelta(minutes=1), "hour": timedelta(hours=1)}
_DAYS_OF_SLACK = {"day": 1, "week": 4, "fortnight": 4, "month": 16, "quarter": 46, "year": 183}
DAY = timedelta(days=1)

MONTH = (
    r"(?:january|february|march|april|may|june|july|august|september|october|november|december"
    r"|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
)
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = rf"(?P<month>{MONTH})"
_YEAR = r"(?P<year>(?:19[7-9]|20\d)\d)"
_OF_YEAR = rf"(?:(?:, ?| |,? of )(?:{_YEAR}|(?P<which_year>last|this) year))?"
_TH = r"(?:st|nd|rd|th)?"
_DAY = rf"(?P<day>[0-3]?\d){_TH}"
_TO_DAY = rf"(?:(?: ?[-–] ?| (?:to|and|through) )(?:the )?(?P<last_day>[0-3]?\d){_TH})?"
_COUNT = rf"(?:a )?(?P<count>\d{{1,4}}|{'|'.join(_NUMBERS)})(?: of)?"
_UNIT = r"(?P<unit>minute|hour|day|weekend|week|fortnight|month|quarter|year)"
_PART_OF_DAY = r"(?: (?P<part>morning|afternoon|evening|night))?"


def midnight(time: datetime) -> datetime:
    return time.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)


def latest_weekday(name: str, last_day: datetime) -> datetime:
    days_back = (last_day.weekday() - _WEEKDAYS.index(name[:3].lower())) % 7
    return midnight(last_day) - days_back * DAY


def _field(match: re.Match[str], name: str) -> str:
    return (match.groupdict().get(name) or "").lower()


def _day(start: datetime, part: str = "") -> Span:
    first, last = _HOURS.get(part, (0, 24))
    return Span(start + timedelta(hours=first), start + timedelta(hours=last))


def _near_day(match: re.Match[str], now: datetime) -> Span:
    words = match[0].lower()
    days_back = 2 if "before" in words else int(words.startswith(("yesterday", "last")))
    part = "night" if "night" in words else _field(match, "part")
    span = _day(midnight(now) - days_back * DAY, part)
    # Past midnight, "this evening" is the one that has just gone.
    return span if span.start <= now else Span(span.start - DAY, span.end - DAY)


def _weekday(match: re.Match[str], now: datetime) -> Span:
    if "last" in (_field(match, "week"), _field(match, "week_after")):
        last_day = latest_weekday("monday", now) - DAY
    else:
        last_day = now if "this" in match[0].lower() else now - DAY
    return _day(latest_weekday(match["weekday"], last_day), _field(match, "part"))


def _latest(match: re.Match[str], now: datetime, month: int, day: int = 1) -> datetime:
    """That day in the year that is named, or else the last time that it came round."""
    today = midnight(now)
    if year := _field(match, "year"):
        return today.replace(year=int(year), month=month, day=day)
    if which := _field(match, "which_year"):
        return today.replace(year=now.year - (which == "last"), month=month, day=day)
    latest = now.year - ((month, day) > (now.month, now.day))
    if (month, day) == (2, 29):
        latest -= latest % 4
    return today.replace(year=latest, month=month, day=day)


def _month_number(match: re.Match[str]) -> int:
    month = _field(match, "month")
    return int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1


def _date(match: re.Match[str], now: datetime) -> Span:
    start = _latest(match, now, _month_number(match), int(match["day"]))
    last_day = max(start.day, int(_field(match, "last_day") or 0))
    return Span(start, start.replace(day=last_day) + DAY)


def _day_of_month(match: re.Match[str], now: datetime) -> Span:
    day = int(match["day"])
    month = midnight(now).replace(day=1) - _LENGTHS["month"] * (day > now.day)
    return _day(month.replace(day=day))


def _numeric_date(match: re.Match[str], now: datetime) -> Span | None:
    month, day = sorted((int(match["one"]), int(match["other"])))
    ambiguous = month != day and day <= 12
    return None if ambiguous else _day(_latest(match, now, month, day))


def _months(match: re.Match[str], now: datetime, first: int, count: int) -> Span:
    start, length = _latest(match, now, first), relativedelta(months=count)
    if _field(match, "which") == "last" and now < start + length:
        start -= _LENGTHS["year"]
    return Span(start, start + length)


def _month(match: re.Match[str], now: datetime) -> Span:
    return _months(match, now, _month_number(match), 1)


def _quarter(match: re.Match[str], now: datetime) -> Span:
    return _months(match, now, 3 * int(match["quarter"]) - 2, 3)


def _year(match: re.Match[str], now: datetime) -> Span:
    return _months(match, now, 1, 12)


def _season(match: re.Match[str], now: datetime) -> Span:
    season = _field(match, "season")
    start, end, _ = _months(match, now, _FIRST_MONTH_OF_SEASON[season], 3)
    if season == "winter" and _field(match, "year"):
        start -= _LENGTHS["year"]  # A year has a winter at either end.
    return Span(start, end, exact=False)


def _calendar_unit(unit: str, now: datetime, back: int) -> Span:
    today = midnight(now)
    if unit == "weekend":
        start = latest_weekday("saturday", now)
        # During a weekend the last one is a week back; on a weekday it is the latest.
        start -= _LENGTHS[unit] * max(0, back - (now.weekday() < 5))
        return Span(start, start + 2 * DAY)
    start = {
        "week": latest_weekday("monday", now),
        "month": today.replace(day=1),
        "quarter": today.replace(month=now.month - (now.month - 1) % 3, day=1),
        "year": today.replace(month=1, day=1),
    }[unit] - _LENGTHS[unit] * back
    return Span(start, start + _LENGTHS[unit])


def _this_or_last(match: re.Match[str], now: datetime) -> Span:
    words = match[0].lower()
    back = 2 if "before" in words else int(any(w in words for w in ("last", "previous", "past")))
    return _calendar_unit(_field(match, "unit"), now, back)


def _count(match: re.Match[str]) -> int:
    count = _field(match, "count") or "1"
    return int(count) if count.isdigit() else _NUMBERS[count]


def _is_vague(match: re.Match[str]) -> bool:
    return _field(match, "count") in ("couple", "few", "several")


def _earlier(now: datetime, count: float, unit: str) -> datetime:
    if unit in _CLOCK_LENGTHS:
        return (now.astimezone(UTC) - count * _CLOCK_LENGTHS[unit]).astimezone(now.tzinfo)
    return midnight(now) - _LENGTHS[unit] * int(count)


def _ago(match: re.Match[str], now: datetime) -> Span:
    count, unit = _count(match), _field(match, "unit")
    if unit == "weekend":
        return _calendar_unit(unit, now, count)
    if unit in _CLOCK_LENGTHS:
        return Span(_earlier(now, count * 1.5, unit), _earlier(now, count / 2, unit), exact=False)
    day = _earlier(now, count, unit)
    if unit == "day" and count < 7 and not _is_vague(match):
        return _day(day)
    slack = _DAYS_OF_SLACK[unit] * (2 if _is_vague(match) else 1) * DAY
    return Span(day - slack, min(day + DAY + slack, midnight(now) + DAY), exact=False)


def _past(match: re.Match[str], now: datetime) -> Span:
    count = _count(match) + _is_vague(match)
    start = _earlier(now, count, _field(match, "unit"))
    return Span(start, midnight(now) + DAY, exact=not _is_vague(match))


def _other_day(_: re.Match[str], now: datetime) -> Span:
    return Span(midnight(now) - 7 * DAY, midnight(now), exact=False)


_WHICH = r"(?:(?P<which>last|this)(?: past)? )?"
_LEADING_WEEKDAY = rf"(?:{WEEKDAY},? )?"
PHRASES: tuple[tuple[str, Reader], ...] = (
    (rf"(?:(?:the )?day before )?yesterday{_PART_OF_DAY}|today|tonight|last night", _near_day),
    (r"this (?P<part>morning|afternoon|evening)", _near_day),
    (
        rf"(?:(?P<week>last|this) week(?:'s| on|,)? |(?:last|this past|this) )?"
        rf"(?P<weekday>{WEEKDAY}|(?<=last )(?:mon|tues?|wed|thur?s?|fri)\b){_PART_OF_DAY}"
        r"(?:(?: of)? (?P<week_after>last|this) week)?"
        rf"(?! (?:before|after) (?:the )?(?:\d|{MONTH}))",
        _weekday,
    ),
    (rf"{_YEAR}[-/](?P<month>[01]?\d)[-/](?P<day>[0-3]?\d)", _date),
    (rf"{_LEADING_WEEKDAY}(?:the )?{_DAY}{_TO_DAY}(?: of)? {_MONTH}{_OF_YEAR}", _date),
    (rf"{_LEADING_WEEKDAY}{_MONTH} (?:the )?{_DAY}{_TO_DAY}{_OF_YEAR}", _date),
    (r"(?:(?<=on )|(?<=since ))the (?P<day>[0-3]?\d)(?:st|nd|rd|th)(?=[?.,\n])", _day_of_month),
    (rf"(?P<one>[0-3]?\d)/(?P<other>[0-3]?\d)/{_YEAR}", _numeric_date),
    (rf"{_WHICH}(?:the month of )?{_MONTH}{_OF_YEAR}", _month),
    (rf"{_YEAR}-(?P<month>[01]\d)", _month),
    (rf"q(?P<quarter>[1-4]){_OF_YEAR}", _quarter),
    (rf"(?:the year )?{_YEAR}", _year),
    (rf"(?:the )?{_WHICH}(?P<season>{'|'.join(_FIRST_MONTH_OF_SEASON)}){_OF_YEAR}", _season),
    (r"(?:last|this|(?:the )?previous) (?P<unit>week|month|quarter|year)(?! of )", _this_or_last),
    (r"(?:(?:the |this )?(?:last|past)|this|the) (?P<unit>weekend)(?! of )", _this_or_last),
    (r"the (?P<unit>weekend|week|month|year) before last(?! (?:week|month|year))", _this_or_last),
    (rf"{_COUNT} {_UNIT}s? (?:ago|back)", _ago),
    (rf"(?:the |these )?(?:past|last|previous) {_COUNT} {_UNIT}s(?! of )", _past),
    (rf"(?:the last|(?:the |this )?past|last(?= hour)) (?!weekend){_UNIT}(?! of )", _past),
    (r"the other day", _other_day),
)
