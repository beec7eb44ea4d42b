from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yesterlog.projections.recall.dates import find_period

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 7, 15, 14, 30, tzinfo=BERLIN)  # A Wednesday.


def local(text):
    return datetime.fromisoformat(text if text[4] == "-" else f"2026-{text}").replace(tzinfo=BERLIN)


EXACT = [
    ("today", "07-15", "07-16"),
    ("yesterday", "07-14", "07-15"),
    ("the day before yesterday", "07-13", "07-14"),
    ("this morning", "07-15", "07-15T12:00"),
    ("yesterday afternoon", "07-14T12:00", "07-14T18:00"),
    ("last night", "07-14T18:00", "07-15T06:00"),
    ("on Monday", "07-13", "07-14"),
    ("on friday", "07-10", "07-11"),
    ("last Tuesday", "07-14", "07-15"),
    ("last Wednesday", "07-08", "07-09"),
    ("on Tuesday last week", "07-07", "07-08"),
    ("in March", "03-01", "04-01"),
    ("in may", "05-01", "06-01"),
    ("in October", "2025-10-01", "2025-11-01"),
    ("in July", "07-01", "08-01"),
    ("last July", "2025-07-01", "2025-08-01"),
    ("in March last year", "2025-03-01", "2025-04-01"),
    ("March 2023", "2023-03-01", "2023-04-01"),
    ("on 7 May, 2023", "2023-05-07", "2023-05-08"),
    ("on May 7th, 2023", "2023-05-07", "2023-05-08"),
    ("on the 3rd of Sept", "2025-09-03", "2025-09-04"),
    ("on Monday, 6 July", "07-06", "07-07"),
    ("on 29 February", "2024-02-29", "2024-03-01"),
    ("on 2026-03-04", "03-04", "03-05"),
    ("on 25/12/2025", "2025-12-25", "2025-12-26"),
    ("on the 20th", "06-20", "06-21"),
    ("in March and April", "03-01", "05-01"),
    ("in 2023", "2023-01-01", "2024-01-01"),
    ("in Q1", "01-01", "04-01"),
    ("three days ago", "07-12", "07-13"),
    ("last week", "07-06", "07-13"),
    ("earlier this week", "07-13", "07-20"),
    ("the week before last", "06-29", "07-06"),
    ("last month", "06-01", "07-01"),
    ("last year", "2025-01-01", "2026-01-01"),
    ("last weekend", "07-11", "07-13"),
    ("over the weekend", "07-11", "07-13"),
    ("in the past three days", "07-12", "07-16"),
    ("in the last week", "07-08", "07-16"),
    ("in the last 2 hours", "07-15T12:30", "07-16"),
    ("since Monday", "07-13", "07-16"),
    ("after 3 July", "07-04", "07-16"),
    ("between March and May 2023", "2023-03-01", "2023-06-01"),
    ("between 3 and 9 June", "06-03", "06-10"),
    ("between Monday and Friday", "07-06", "07-11"),
    ("between last week and yesterday", "07-06", "07-15"),
    ("from 2026-03-04 to 2026-03-06", "03-04", "03-07"),
    ("on the Sunday before 25 October 2022", "2022-10-23", "2022-10-24"),
    ("on the first weekend of June", "06-06", "06-08"),
]
APPROXIMATE = [
    ("two weeks ago", "06-27", "07-06"),
    ("about a month ago", "05-30", "07-02"),
    ("a few days ago", "07-10", "07-15"),
    ("2 hours ago", "07-15T11:30", "07-15T13:30"),
    ("in the first week of June", "06-01", "06-08"),
    ("in the last week of May 2023", "2023-05-25", "2023-06-01"),
    ("in mid-June", "06-11", "06-22"),
    ("at the end of last month", "06-21", "07-01"),
    ("last summer", "2025-06-01", "2025-09-01"),
    ("in the spring", "03-01", "06-01"),
    ("in the summer of 2022", "2022-06-01", "2022-09-01"),
    ("last winter", "2025-12-01", "03-01"),
]


@pytest.mark.parametrize(("words", "start", "end"), EXACT + APPROXIMATE)
def test_a_phrase_gives_its_period_and_leaves_the_question(words, start, end):
    period = find_period(f"what broke {words}?", NOW)
    assert (period.start, period.end) == (local(start), local(end))
    assert period.exact == ((words, start, end) in EXACT)
    assert period.rest == "what broke?"


def test_before_reaches_back_to_the_beginning():
    period = find_period("the schema before March 2023", NOW)
    assert (period.start.year, period.end, period.rest) == (1970, local("2023-03-01"), "the schema")


@pytest.mark.parametrize(
    ("query", "rest"),
    [
        ("yesterday's deploy", "deploy"),
        ("On Monday, what broke?", "what broke?"),
        ("what we did last week on billing", "what we did on billing"),
        ("yesterday", ""),
    ],
)
def test_the_rest_still_reads_as_a_query(query, rest):
    assert find_period(query, NOW).rest == rest


def test_a_full_date_beats_a_phrase_that_is_relative_to_it():
    period = find_period("what broke last week, as reported on 6 November 2023?", NOW)
    assert period.start == local("2023-11-06")


def test_days_are_those_of_the_askers_zone():
    instant = datetime(2026, 7, 15, 2, tzinfo=UTC)
    period = find_period("yesterday", instant.astimezone(ZoneInfo("America/Los_Angeles")))
    assert period.start == datetime(2026, 7, 13, 7, tzinfo=UTC)


def test_the_day_the_clocks_go_forward_has_23_hours():
    period = find_period("yesterday", local("03-30T09:00"))
    assert period.end.astimezone(UTC) - period.start.astimezone(UTC) == timedelta(hours=23)


def test_hours_are_counted_in_real_time_across_a_clock_change():
    now = local("03-29T04:00")
    start = find_period("the past 3 hours", now).start
    assert now.astimezone(UTC) - start.astimezone(UTC) == timedelta(hours=3)


@pytest.mark.parametrize(
    "query",
    [
        "why may the build fail",
        "May I delete the cache?",
        "May 2 workers share a queue?",
        "logging in may fail",
        "this may break",
        "step 7 may fail",
        "we march on",
        "compile with -march=native",
        "what did April say",
        "the review from Jan",
        "upgrade to 3.11.2 or 2023.4.1",
        "listen on port 2020",
        "it hangs after 2000 requests",
        "dependency injection in Spring",
        "where do we fall back",
        "what does date.today() return",
        "what sets `today` and last_week",
        "open logs/2026-03-04.txt",
        "the model gpt-4o-2024-08-06",
        "CVE-2023-1234",
        "it fails on the 3rd retry",
        "the job that runs every Monday",
        "the Black Friday banner",
        "the last day of the sprint",
        "what is due on 2031-01-01",
        "on 31 June 2023",
        "on 3/4/2026",
        "2026-03-04 10:15:02 ERROR pool exhausted",
        "Wed Mar  4 10:15:02 2026 worker died",
        "ValueError: time data 2026-03-04 does not match",
        'Traceback:\n  File "a.py", line 3\n    start = yesterday\nKeyError: 2026-03-04',
        "Crash on save\n" + "It began in March 2023, they say.\n" * 20 + "Any ideas?",
    ],
)
def test_other_words_numbers_and_pasted_text_are_not_dates(query):
    assert find_period(query, NOW) is None


def test_a_question_above_a_pasted_trace_keeps_its_date():
    trace = "2026-03-04 10:15:02 ERROR pool exhausted\n" * 50
    period = find_period(f"did we see this yesterday?\n{trace}", NOW)
    assert period.start == local("07-14")
    assert period.rest == f"did we see this?\n{trace}".strip()
    assert find_period(f"{trace}seen since Monday?", NOW).rest == f"{trace}seen?"


WORDS = """in on since before after between and to the last past first week weekend of half mid late
    may June feb 29 31 0 00 9999 1970 2026 2026-13-45 ago years hours few Monday night
    winter q4 ſ İ"""


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=8).map(" ".join))
def test_any_text_gives_nothing_or_a_period_that_has_begun(query):
    period = find_period(query, NOW)
    assert period is None or (period.start < period.end and period.start <= NOW)
