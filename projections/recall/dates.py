"""The period that a question asks about.

dateparser was measured and left out. It takes a third of a second to its first answer, which every
command would pay; it gives instants rather than periods; and it finds dates in "we", "may the" and
"port 8080". So the phrases are ours, and dateutil does the calendar arithmetic.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple

import msgspec

from yesterlog.projections.recall.date_phrases import (
    DAY,
    MONTH,
    PHRASES,
    WEEKDAY,
    Reader,
    Span,
    latest_weekday,
    midnight,
)

_BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_QUESTION = 400
_WEEK = timedelta(days=7)

# Patterns are compiled on first use: most queries hold no date, and should not pay for them.
_CUE = (
    r"(?i)day|night|week|month|year|quarter|hour|minute|morning|afternoon|evening|\d{4}|q[1-4]"
    rf"|spring|summer|autumn|fall|winter|last|\d(?:st|nd|rd|th)|\b{MONTH}"
)
_NOT_PROSE = rf"""(?imx)
    ```(?s:.*?)(?:```|\Z) | `[^`\n]*` | "[^"\n]*" | (?<!\w)'[^'\n]*'(?!\w)
    | (?<=\n)(?:[ ]{{2}}|\t|[$>][ ]|Date:).*
    | (?-i:Error|Exception|Warning|error|fatal|panic):[ ].* | (?-i:\b(?:ERROR|WARN|INFO|DEBUG)\b).*
    | (?:(?:{MONTH}|mon|tue|wed|thu|fri|sat|sun|\d{{1,4}})[ ,/T:-]{{1,2}}){{0,4}}\d\d:\d\d:\d\d.*
"""
_NOT_IN_A_TOKEN = r"(?<![\w./\\=:@#$_])(?<!\w-)(?:{})(?![\w(/\\=@%]|[.:-]\w)"
_PORTION = (
    r"(?:the )?(?:(?P<nth>first|second|third|fourth|last|final|1st|2nd|3rd|4th)"
    r" (?P<piece>weekend|week|half|day) (?:of|in) |(?P<third>early|mid|late)(?: in)? "
    r"|(?P<edge>beginning|start|middle|end) of "
    rf"|(?P<neighbour>week|day|{WEEKDAY}) (?P<side>before|after|of) )"
)
_PREPOSITION = (
    r"(?:(?:back|earlier|sometime) )?(?P<word>on|in|during|over|throughout|within|at|from|for|of"
    r"|towards?|around|about|roughly|since|before|prior to|after|until|till|up to|as of|between"
    r"|earlier) "
)
_DATING = {"in", "during", "throughout", "since", "before", "after", "until", "till", "between"}
_DATING |= {"as of", "prior to", "around", "over"}
_NOT_THE_PAST = r"(?:every|each|next|coming|black|cyber|patch|good|port|version|v|release|build) "
# These are dates only where the words around them say so.
_ALSO_A_WORD = r"(?:the )?(?:may|march|spring|fall|\d{4})"
_NEEDS_PREPOSITION = (
    rf"(?:the )?(?:{MONTH}|spring|summer|autumn|fall|winter|weekend|q\d|[\d-]{{4,7}})"
)
_CLAUSE_ENDS = (
    r"(?i) *(?:$|[\n?.,;:!)]|(?:and|or|to|when|what|which|who|how|why|where|about|for|on|in|at|with"
    r"|did|do|was|were|we|i|that|the)\b)"
)


class Period(msgspec.Struct, frozen=True):
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime
    rest: str
    """The query without its date words."""
    exact: bool = True
    """False for a phrase such as "two weeks ago"; the period then allows for some error."""


class _Phrase(NamedTuple):
    start: int
    end: int
    span: Span
    match: re.Match[str]
    read: Reader


class _Reading(NamedTuple):
    start: int
    end: int
    span: Span
    has_year: bool


def find_period(query: str, now: datetime) -> Period | None:
    """The period that the query names, in the time zone of `now` and begun by then."""
    head, tail = _own_words(query)
    text = f"{query[:head]}\n{query[tail:].rstrip()}"
    if not re.search(_CUE, text):
        return None
    text = _prose(text)
    # A date with its year beats an earlier phrase, which is then relative to it and not to now.
    found = min(_readings(text, now), key=lambda found: not found.has_year, default=None)
    if found is None:
        return None
    shift = tail - head - 1 if found.start > head else 0
    rest = _without(query, found.start + shift, found.end + shift)
    return Period(found.span.start, found.span.end, rest, found.span.exact)


def _readings(text: str, now: datetime) -> Iterator[_Reading]:
    phrases = sorted(_phrases(text, now), key=lambda phrase: (phrase.start, -phrase.end))
    passed = 0
    for phrase in phrases:
        if phrase.start < passed:
            continue
        passed = phrase.end
        try:
            found = _in_context(text, phrase, phrases, now)
        except (ValueError, OverflowError):
            continue
        if found is not None:
            start, passed, span = found
            if span.start <= now and span.start < span.end:
                yield _Reading(start, passed, span, bool(re.search(r"\d{4}", text[start:passed])))


def _own_words(query: str) -> tuple[int, int]:
    """Where pasted text begins and ends: in a long query the asker writes before or after it."""
    length, most = len(query.rstrip()), _LONGEST_QUESTION // 2
    if length <= _LONGEST_QUESTION:
        return length, length
    head = len(query[:most].partition("\n")[0])
    return head, max(length - most, query.rfind("\n", 0, length) + 1)


def _prose(text: str) -> str:
    """The text, at the same length, with code, quotations and log lines blanked."""
    text = re.sub(_NOT_PROSE, lambda match: "\0" * len(match[0]), text)
    return re.sub(r"(?i)(?<=\bmid)-", " ", text)


@cache
def _patterns() -> list[tuple[re.Pattern[str], Reader]]:
    flags = re.IGNORECASE | re.ASCII
    return [(re.compile(_NOT_IN_A_TOKEN.format(words), flags), read) for words, read in PHRASES]


def _phrases(text: str, now: datetime) -> Iterator[_Phrase]:
    for stretch in re.finditer(r"[^\0]+", text):
        for pattern, read in _patterns():
            for match in pattern.finditer(text, *stretch.span()):
                try:
                    span = read(match, now)
                except (ValueError, OverflowError):
                    # "31 June 2023" is no date, and must not be read as "June 2023" either.
                    span = None
                yield _Phrase(*match.span(), span or Span(now, now), match, read)


def _in_context(
    text: str, phrase: _Phrase, phrases: list[_Phrase], now: datetime
) -> tuple[int, int, Span] | None:
    """The phrase with the words that belong to it, and what they mean together."""
    start, end, span = phrase.start, phrase.end, phrase.span
    if span.start == span.end or _ending_at(_NOT_THE_PAST, text, start):
        return None
    if portion := _ending_at(_PORTION, text, start):
        start, span = portion.start(), _portion(portion, span)
    word = ""
    if preposition := _ending_at(_PREPOSITION, text, start):
        start, word = preposition.start(), preposition["word"].lower()
    if word in ("between", "from", "since", "") and (last := _range_end(text, end, word, phrases)):
        if span.start > last.span.start:
            # In "between March and May 2023" the first date takes its year from the second.
            span = phrase.read(phrase.match, last.span.end - DAY) or span
        ends = (min(span.start, last.span.start), max(span.end, last.span.end))
        return start, last.end, Span(*ends, span.exact and last.span.exact)
    if not _is_date(phrase, word, introduced=bool(portion)):
        return None
    for other in phrases:
        if other.span.start == span.end and text[end : other.start].lower() in (" and ", " or "):
            end, span = other.end, span._replace(end=other.span.end)
    return start, end, _after_preposition(word, span, now)


def _ending_at(words: str, text: str, end: int) -> re.Match[str] | None:
    return re.compile(rf"\b{words}\Z", re.IGNORECASE | re.ASCII).search(text, max(0, end - 40), end)


def _range_end(text: str, end: int, word: str, phrases: list[_Phrase]) -> _Phrase | None:
    joints = (" and ",) if word == "between" else (" to ", " until ", " through ", " - ", "..")
    for phrase in phrases:
        is_joined = phrase.start - end < 10 and text[end : phrase.start].lower() in joints
        if is_joined and phrase.span.start < phrase.span.end:
            return phrase
    return None


def _is_date(phrase: _Phrase, preposition: str, *, introduced: bool) -> bool:
    words, after = phrase.match[0], phrase.match.string[phrase.end :]
    fields = phrase.match.groupdict()
    month = fields.get("month") or ""
    clause_ends = bool(re.match(_CLAUSE_ENDS, after))
    if re.fullmatch(_NEEDS_PREPOSITION, words, re.IGNORECASE) and not introduced:
        # April and June are also people, so "from" and "about" do not make them months.
        is_person = words.lower() in ("jan", "april", "may", "june", "august", "summer", "autumn")
        if preposition not in _DATING and (is_person or preposition != "from" or words.isdigit()):
            return False
        if after.startswith(("'s", "’s")) or words == "Spring":
            return False
    if re.fullmatch(rf"(?:this |last )?{_ALSO_A_WORD}", words, re.IGNORECASE):
        return clause_ends or words.endswith(("May", "March"))
    if fields.get("day") and not fields.get("year") and month.lower() in ("may", "march"):
        is_capitalised = month.istitle() and phrase.start > 0
        return clause_ends or is_capitalised or bool(re.search(r"\d(?:st|nd|rd|th)", words))
    return True


def _portion(match: re.Match[str], whole: Span) -> Span:
    words = {name: word.lower() for name, word in match.groupdict("").items()}
    start, end, _ = whole
    if words["neighbour"]:
        return _neighbour(words["neighbour"], words["side"], whole)
    if not words["piece"]:
        index = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1}
        third = (end - start) / 3
        start += third * index.get(words["third"] or words["edge"], 2)
        if third < DAY:
            return Span(start, start + third, exact=False)
        return Span(midnight(start), min(midnight(start + third) + DAY, end), exact=False)
    nth = {"first": 0, "1st": 0, "second": 1, "2nd": 1, "third": 2, "3rd": 2, "fourth": 3, "4th": 3}
    number = nth.get(words["nth"])
    if words["piece"] == "half":
        middle = midnight(start + (end - start) / 2)
        return Span(start, middle, False) if number == 0 else Span(middle, end, False)
    length = DAY if words["piece"] == "day" else _WEEK
    start = end - length if number is None else start + number * length
    if words["piece"] == "weekend":
        saturday = latest_weekday("saturday", start + length - DAY)
        return Span(saturday, saturday + 2 * DAY)
    return Span(start, start + length, exact=length == DAY)


def _neighbour(unit: str, side: str, span: Span) -> Span:
    """Reads "the week before 9 June", "the Friday after it" and "the week of 9 June"."""
    if side == "of":
        monday = latest_weekday("monday", span.start)
        return Span(monday, monday + _WEEK) if unit == "week" else span
    length = DAY if unit == "day" else _WEEK
    start = span.start - length if side == "before" else span.end
    if unit in ("day", "week"):
        return Span(start, start + length, exact=unit == "day")
    day = latest_weekday(unit, start + length - DAY)
    return Span(day, day + DAY)


def _after_preposition(word: str, span: Span, now: datetime) -> Span:
    tonight = midnight(now) + DAY
    match word:
        case "since":
            return span._replace(end=tonight)
        case "after":
            return span._replace(start=span.end, end=tonight)
        case "before" | "prior to":
            return span._replace(start=_BEGINNING, end=span.start)
        case "until" | "till" | "up to" | "as of":
            return span._replace(start=_BEGINNING)
        case "around" | "roughly" if span.exact:
            slack = max(1, (span.end - span.start).days // 4) * DAY
            return Span(span.start - slack, span.end + slack, exact=False)
    return span


def _without(query: str, start: int, end: int) -> str:
    before, after = query[:start].rstrip(), re.sub(r"^['’]s\b|^,", "", query[end:]).lstrip(" ")
    return f"{before}{'' if after[:1] in '?.!:;' else ' '}{after}".strip()
