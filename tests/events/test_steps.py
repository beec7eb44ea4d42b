from datetime import UTC, datetime

import pytest

from tests.support import START, step
from yesterlog.events.admission.admit import Admission
from yesterlog.events.errors import InvalidInput
from yesterlog.events.steps import draft_step
from yesterlog.events.timestamps import parse_timestamp


def drafted(fields):
    return draft_step(fields, default_project=lambda: "default", now=START)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("role", None), ("role", "robot"), ("text", None), ("text", 5), ("project", ["a"])],
        *[("session", {}), ("at", "soon"), ("at", True), ("ref", 1.5), ("agent", False)],
        *[("author", "x" * 5000), ("tool", "bash"), ("tool", {}), ("tags", [1])],
        *[("tool", {"name": "sh", "exit_code": "bad"}), ("privacy_tags", {"private": True})],
    ],
)
def test_a_bad_field_is_named(field, value):
    with pytest.raises(InvalidInput, match=f"`{field}`"):
        drafted({**step("x"), field: value})


def test_a_step_must_be_an_object():
    with pytest.raises(InvalidInput, match="not text"):
        drafted("hello")


def test_the_usual_looseness_is_understood():
    tool = {"name": "sh", "exit_code": "1", "files": None}
    fields = {"role": " Tool", "text": "", "ref": 7, "tool": tool, "tags": None, "extra": 1}
    draft = drafted({**fields, "privacyTags": "private,no_mem"})
    assert (draft.body.role, draft.body.ref, draft.body.tool.exit_code) == ("tool", "7", 1)
    assert (draft.project, draft.at) == ("default", START)
    assert Admission("replica").admit(draft, START) is None


@pytest.mark.parametrize(
    "spelling",
    [
        *["2026-03-14T21:30:00Z", "2026-03-14t21:30:00z", " 2026-03-14 21:30 ", "20260314213000"],
        *["2026-03-14T23:30:00.000000000+0200", "2026-03-14 21:30:00 UTC", "2026/03/14 21:30"],
        *["14/03/2026 21:30", "3/14/2026 9:30 PM", "14.03.2026, 21:30", "14-Mar-2026 21:30"],
        *["Sat, 14 Mar 2026 21:30:00 GMT", "March 14th, 2026 at 2:30 pm PDT"],
        *["Sat Mar 14 2026 22:30:00 GMT+0100 (Central European Standard Time)"],
        *["2026-03-14T22:30:00+01:00[Europe/Berlin]", "2026-03-14 22:30:00 +0100 CET"],
        *[1773523800, 1773523800.0, "1773523800000", 1773523800 * 10**6, 1773523800 * 10**9],
    ],
)
def test_the_usual_spellings_of_a_time_agree(spelling):
    assert parse_timestamp(spelling) == datetime(2026, 3, 14, 21, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["01/02/2026", "1.2.2026 09:00", "14/03/26", "2026-03-14 9:00 CST"]
)
def test_an_ambiguous_time_is_named_as_such(text):
    with pytest.raises(InvalidInput, match="ambiguous"):
        parse_timestamp(text)


@pytest.mark.parametrize(
    "value",
    [
        "",
        "March",
        "09:30",
        "2026",
        "2026-02-30",
        "13/13/2026",
        2026,
        1e300,
        float("nan"),
        None,
        "0001-01-01T00:00+05:00",
    ],
)
def test_an_incomplete_or_impossible_time_is_refused(value):
    with pytest.raises(InvalidInput, match="is not a time"):
        parse_timestamp(value)
