"""A date means the same in every door."""

import json
import time
from datetime import date, datetime

import pytest

from tests.support import step
from yesterlog.api.http.routes import ROUTES
from yesterlog.api.mcp.calls import Caller
from yesterlog.api.mcp.harness_mem.tools import PROFILE as HARNESS_MEM
from yesterlog.api.mcp.tools import PROFILE
from yesterlog.events.asked_times import parse_bound
from yesterlog.events.errors import InvalidInput

TIMES = {
    "eve": "2026-03-01T23:30+09:00",
    "dawn": "2026-03-02T00:30+09:00",
    "dusk": "2026-03-02T23:30+09:00",
    "morrow": "2026-03-03T00:30+09:00",
}


@pytest.fixture(autouse=True)
def in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("day", ["2026-03-02", "2 March 2026"])
@pytest.mark.parametrize(
    ("bound", "shown"),
    [
        ("since", {"dawn", "dusk", "morrow"}),
        ("until", {"eve", "dawn", "dusk"}),
        ("as_of", {"eve", "dawn", "dusk"}),
    ],
)
def test_a_date_is_the_whole_local_day(memory, cli, day, bound, shown):
    memory.record([step(f"deployed at {name}", at=at) for name, at in TIMES.items()])
    asked = {"query": "deployed", "project": "shop", bound: day}
    (route,) = (route for route in ROUTES.values() if route.name == "recall")
    answers = [
        cli("recall", "deployed", "--project", "shop", f"--{bound.replace('_', '-')}", day).out,
        str(route.call(memory, json.dumps(asked).encode())),
        HARNESS_MEM.call("harness_mem_search", asked, Caller(lambda *_: memory)).text,
    ]
    if bound != "as_of":
        answers.append(PROFILE.call("search", asked, Caller(lambda *_: memory)).text)
    for answer in answers:
        assert {name for name in TIMES if f"deployed at {name}" in answer} == shown


@pytest.mark.parametrize("text", ["2026-03-02T00:00:00Z", "20260302T0000Z", "1772409600"])
def test_a_midnight_that_was_spelled_out_stays_that_instant(text):
    assert parse_bound("until", text) == datetime.fromisoformat("2026-03-02T00:00Z")


@pytest.mark.parametrize(
    "day", ["2026-03-02", date(2026, 3, 2), datetime.fromisoformat("2026-03-02")]
)
def test_python_takes_only_an_instant(memory, day):
    with pytest.raises(InvalidInput, match="time zone"):
        memory.recall("deployed", project="shop", until=day)


def test_yesterday_ends_where_today_begins():
    gap = parse_bound("since", "today") - parse_bound("until", "Yesterday")
    assert gap.total_seconds() == 1e-6


def test_a_day_that_cannot_be_held_is_refused():
    with pytest.raises(InvalidInput):
        parse_bound("since", "0001-01-01")
