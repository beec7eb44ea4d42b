import base64
import json
import random
from datetime import UTC, datetime
from http import HTTPStatus

import numpy as np
import pytest

from tests.support import files_containing, step
from yesterlog.api import InvalidInput, Memory, Settings
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.limits import MAX_BODY_BYTES, MAX_TEXT_BYTES

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def stored(memory, text="", **fields):
    (id,) = memory.record([step(text, **fields)])
    return memory.event(id)


@pytest.mark.parametrize("tag", ["no_mem", "block", "skip", "secret_block", "No_Mem"])
def test_a_blocking_tag_stops_the_write(memory, tag):
    assert memory.record([step("never kept", privacy_tags=[tag])]) == []
    assert list(memory.events()) == []


@pytest.mark.parametrize("tag", ["private", "sensitive", "secret"])
def test_a_hiding_tag_keeps_a_step_from_recall_unless_asked_for(memory, tag):
    event = stored(memory, "the salary spreadsheet", privacy_tags=[tag])
    assert event.envelope.privacy == tag
    assert memory.recall("salary", project="shop").hits == []
    assert (
        memory.recall("salary", project="shop", include_private=True).hits[0].id
        == event.envelope.id
    )


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x</private>b", "a b"),
        ("a <PRIVATE why='x'>x\ny</Private>b <private>z</private>c", "a b c"),
        ("a <private>x<private>y</private>z</private>b", "a b"),
        ("a <private>x", "a [… cut: <private> was not closed]"),
        ("a </private> <privateer>", "a </private> <privateer>"),
    ],
)
def test_private_spans_are_dropped(memory, text, kept):
    assert stored(memory, text).read(Step).text == kept


def test_bad_unicode_is_repaired_everywhere(memory):
    tool = {"name": "Bash", "input": {"k\udc00": "v\ud83d"}}
    event = stored(memory, "a\ud83d\ude00b\ud83d\0", role="tool", tool=tool, session="s\ud800")
    assert event.read(Step).text == "a😀b\ufffd\ufffd"
    assert event.read(Step).tool.input == {"k\ufffd": "v\ufffd"}
    assert event.envelope.session == "s\ufffd"


def test_a_huge_result_keeps_its_head_and_tail_and_says_that_it_was_cut(memory):
    event = stored(memory, "first " + "é filler " * 2_000_000 + "last", role="tool")
    text = event.read(Step).text
    assert len(text.encode()) <= MAX_TEXT_BYTES
    assert text.startswith("first ") and text.endswith("last") and "[… cut " in text


def test_a_base64_image_is_cut(memory):
    image = base64.b64encode(random.Random(1).randbytes(300_000)).decode()
    event = stored(memory, f"see data:image/png;base64,{image} for the bug")
    assert len(event.body) < 1000
    assert "[… cut " in event.read(Step).text and event.read(Step).text.endswith("for the bug")


@pytest.mark.parametrize(
    "tool",
    [
        {"name": "Edit", "input": {f"part{n}": "some words " * 5000 for n in range(20)}},
        {"name": "Plot", "input": list(range(200_000))},
        {"name": "Glob", "files": [f"src/module_{n}.py" for n in range(30_000)]},
    ],
)
def test_a_sprawling_call_fits_the_cap_too(memory, tool):
    event = stored(memory, "\x01" * 90_000, role="tool", tool=tool)
    assert len(event.body) <= MAX_BODY_BYTES
    assert event.read(Step).tool.name == tool["name"]


def test_endless_nesting_is_refused_and_nothing_of_the_batch_is_kept(memory):
    nested = []
    for _ in range(5000):
        nested = [nested]
    with pytest.raises(InvalidInput, match=r"step 2: .*nested"):
        memory.record([step("fine"), step("x", role="tool", tool={"name": "t", "input": nested})])
    assert list(memory.events()) == []


def test_no_secret_reaches_the_disk(memory, home):
    password = "hunter2" + "Zq9"
    filler = "a line of output\n" * 20_000
    cut_at = MAX_TEXT_BYTES // 2 - 32
    command = {"name": "Bash", "input": {"command": f"PGPASSWORD={password} psql"}}
    memory.record(
        [
            step(f"use {TOKEN} for the API"),
            step("ok", role="tool", tool=command),
            step("ok", role="tool", tool={"name": "Login", "input": {"password": password}}),
            step(f"origin https://dev:{password}@example.com/shop.git (push)", role="tool"),
            step(f"{filler[: cut_at - 15]} {TOKEN} {filler}", role="tool"),
            step("labels too", session=TOKEN, tags=[TOKEN], ref=TOKEN),
        ]
    )
    memory.catch_up()
    assert files_containing(home, "for the API")
    assert files_containing(home, TOKEN[:12]) == []
    assert files_containing(home, password) == files_containing(home, password.lower()) == []


def test_redaction_can_be_switched_off(home):
    with Memory.open(home, settings=Settings(embedder="none", redact=False)) as memory:
        assert stored(memory, TOKEN).read(Step).text == TOKEN


class Text(str):
    """As LangChain gives a message's text."""


class Moment(datetime):
    """As pandas and test clocks give a time."""


def test_values_of_a_subclass_are_stored_as_plain_ones(memory):
    given = {
        Text("name"): Text("cart"),
        "status": HTTPStatus.OK,
        "ratio": np.float64(0.5),
        "when": Moment(2026, 3, 1, tzinfo=UTC),
        "force": True,
    }
    labels = {name: Text(name) for name in ("project", "session", "ref", "agent", "branch")}
    tool = {"name": Text("run"), "input": given}
    at = Moment(2026, 3, 2, tzinfo=UTC)
    (id,) = memory.record(labels | {"role": "tool", "text": Text("ok"), "tool": tool, "at": at})
    event = memory.event(id)
    assert (event.envelope.session, event.envelope.at) == ("session", at)
    assert json.loads(event.body)["tool"]["input"] == {
        "name": "cart",
        "status": 200,
        "ratio": 0.5,
        "when": "2026-03-01T00:00:00Z",
        "force": True,
    }


def test_memories_take_arguments_of_a_subclass(memory):
    at = Moment(2026, 3, 2, tzinfo=UTC)
    named = {"project": Text("shop"), "session": Text("s1"), "tags": [Text("tax")]}
    (source,) = memory.record(step("What is the tax?"))
    old = memory.remember(
        Text("Tax is 19%"),
        at=at,
        kind=Text("fact"),
        origin=Text("user"),
        privacy_tags=[Text("private")],
        sources=[Text(source)],
        **named,
    )
    new = memory.correct(Text(old), Text("Tax is 20%"), session=Text("s1"))
    memory.pin(Text(new))
    memory.checkpoint(Text("Rates"), Text("Half done"), **named)
    found = memory.recall(Text("Tax is"), kinds=[Text("memory")], include_private=True, **named)
    assert [hit.id for hit in found.hits][:1] == [new]
    memory.forget(Text(new))
    assert memory.verify().ok


@pytest.mark.parametrize(
    ("tag", "privacy"),
    [
        *((tag, "private") for tag in ("privat", "confidential", "private;pii", "open, pii")),
        *(("pii secret", "secret"), ("public", "open"), ("open", "open"), (" ", "open")),
        *((tag, None) for tag in ("no-mem", "No Mem", "nomem", "pii;skip", "secret-block")),
    ],
)
def test_a_privacy_tag_that_is_not_understood_still_protects(memory, tag, privacy):
    ids = memory.record([step("the salary spreadsheet", privacy_tags=[tag])])
    assert [memory.event(id).envelope.privacy for id in ids] == [privacy] * bool(privacy)
