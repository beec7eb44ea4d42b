import json
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import apsw
import pytest

from tests.support import START, erasure, step
from yesterlog.api import InvalidInput, Memory, NotFound, StorageError
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.codec import decode_event, encode_event
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft
from yesterlog.events.recorder import Recorder


@pytest.fixture
def log(tmp_path):
    with closing(Log(tmp_path / "log.db")) as log:
        yield log


def draft(id, project="shop"):
    return Draft(
        id=id, body=Step("user", f"text of {id}"), project=project, origin="user", at=START
    )


def fill(log, *ids):
    return Recorder(log).append(map(draft, ids))


def tamper(log, statement):
    db = log.database.connection
    for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'trigger'").fetchall():
        db.execute(f"DROP TRIGGER {name}")
    db.execute(statement)


def test_appending_an_id_again_is_a_no_op(log):
    assert [event.position for event in fill(log, "a", "b", "a")] == [1, 2]
    assert [event.envelope.id for event in fill(log, "b", "c")] == ["c"]
    assert [event.envelope.id for event in log.read()] == ["a", "b", "c"]
    assert log.find_break() is None


def test_reading_crosses_pages_in_both_directions(log):
    fill(log, *map(str, range(1200)))
    assert [event.position for event in log.read(100)] == list(range(101, 1201))
    assert [event.position for event in log.read(newest_first=True)] == list(range(1200, 0, -1))


def test_state_and_events_commit_together(log):
    with pytest.raises(RuntimeError), log.transaction():
        fill(log, "a")
        log.set_state("checkpoint", b"1")
        raise RuntimeError
    assert (log.head(), log.state("checkpoint")) == (0, None)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM events",
        "UPDATE events SET envelope = '{}'",
        "UPDATE events SET body = '{}'",
        "UPDATE events SET body = NULL, salt = NULL",
    ],
)
def test_the_database_itself_refuses_changes(log, statement):
    fill(log, "a")
    with pytest.raises(apsw.ConstraintError, match="append-only"):
        log.database.connection.execute(statement)


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        (
            "UPDATE events SET body = replace(body, 'text of', 'x') WHERE id = 'b'",
            "body was altered",
        ),
        ("UPDATE events SET envelope = replace(envelope, 'shop', 'x') WHERE id = 'b'", "altered"),
        ("UPDATE events SET project = 'other' WHERE id = 'b'", "columns"),
        ("UPDATE events SET body = NULL, salt = NULL WHERE id = 'b'", "no erasure"),
        ("DELETE FROM events WHERE id = 'b'", "missing"),
        (
            "UPDATE events SET position = 9 WHERE id = 'b'; UPDATE events SET position = 2"
            " WHERE id = 'c'; UPDATE events SET position = 3 WHERE id = 'b'",
            "moved",
        ),
    ],
)
def test_tampering_is_named_at_its_first_event(log, statement, problem):
    fill(log, "a", "b", "c", "d")
    tamper(log, statement)
    broken = log.find_break()
    assert broken.position == 2
    assert problem in broken.problem


def test_a_hash_kept_elsewhere_shows_that_the_log_was_cut(log):
    fill(log, "a", "b")
    kept = log.hash_at(2).hex()
    fill(log, "c")
    assert log.find_break(kept) is None
    tamper(log, "DELETE FROM events WHERE position > 1")
    assert log.find_break() is None
    assert "cut" in log.find_break(kept).problem


def test_an_erased_body_stays_gone_and_the_chain_holds(log):
    fill(log, "a", "b")
    Recorder(log).append([erasure("a")])
    assert fill(log, "a") == []
    assert [event.body is None for event in log.read()] == [True, False, False]
    assert log.find_break() is None


@pytest.mark.parametrize("same_batch", [True, False])
def test_an_erasure_may_arrive_before_its_target(log, same_batch):
    for batch in [[erasure("a"), draft("a")]] if same_batch else [[erasure("a")], [draft("a")]]:
        Recorder(log).append(batch)
    assert log.by_ids(["a"])["a"].body is None
    assert log.find_break() is None


def test_an_erasure_reaches_only_its_own_project(log):
    Recorder(log).append([draft("x", project="other"), erasure("x")])
    assert log.find("x").read(Step).text == "text of x"


def test_an_id_may_be_shortened_while_it_is_unique(log):
    fill(log, "abc", "abd")
    assert log.find("abd").position == 2
    with pytest.raises(InvalidInput, match="several"):
        log.find("ab")
    with pytest.raises(NotFound):
        log.find("%")


def test_a_whole_event_of_an_unknown_type_is_kept_unchanged(log):
    (event,) = fill(log, "a")
    row = {**json.loads(encode_event(event)), "id": "b", "type": "later.invented", "body": {"x": 1}}
    log.append([decode_event(row)])
    assert json.loads(encode_event(log.find("b"))) == {**row, "position": 2}


@pytest.mark.parametrize(
    "change", [{"body": {"role": "nobody"}}, {"at": "2026-01-01T00:00:00"}, {"id": "../x"}]
)
def test_a_malformed_whole_event_is_refused(log, change):
    (event,) = fill(log, "a")
    with pytest.raises(InvalidInput, match="not a valid event"):
        decode_event({**json.loads(encode_event(event)), **change})


def test_any_sqlite_client_can_read_the_bodies(home):
    with Memory.open(home) as memory:
        memory.record([step("plain words")])
    with closing(sqlite3.connect(home / "log.db")) as db:
        texts = db.execute("SELECT json_extract(body, '$.text') FROM events").fetchall()
    assert texts == [("plain words",)]


def test_every_file_is_owner_only(memory, home):
    memory.record([step("hello")])
    memory.catch_up()
    paths = [home, *home.rglob("*")]
    assert len(paths) > 5
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_newer_format_is_refused_untouched(home):
    Memory.open(home).close()
    with closing(apsw.Connection(str(home / "log.db"))) as db:
        db.pragma("user_version", 99)
    before = (home / "log.db").read_bytes()
    with pytest.raises(StorageError, match="format 99"):
        Memory.open(home)
    assert (home / "log.db").read_bytes() == before


WRITER = """
import os, sys
from yesterlog.api import Memory
with Memory.open() as memory:
    for n in range(200):
        ref = f"{sys.argv[1]}-{n}"
        step = {"role": "user", "text": f"note {ref}", "project": "shop", "ref": ref}
        print(*memory.record([step]), flush=True)
        if n == 100 and sys.argv[2] == "dies":
            os._exit(9)
        if n % 70 == 0:
            memory.remember(f"Worker {sys.argv[1]} is on batch {n}.", project="shop")
            memory.dream(project="shop")
"""


def test_eight_processes_write_during_dreams_and_a_restart(home):
    def start(name, fate):
        command = [sys.executable, "-c", WRITER, str(name), fate]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    doomed, *others = [start(name, "lives" if name else "dies") for name in range(8)]
    outputs = [doomed.communicate()]
    outputs += [writer.communicate() for writer in [start(0, "lives"), *others]]
    assert {errors for _, errors in outputs} == {""}
    acknowledged = {id for ids, _ in outputs for id in ids.split()}
    with Memory.open(home) as memory:
        stored = [event.envelope.id for event in memory.events(types=[Step.TYPE])]
        assert len(stored) == 1600
        assert set(stored) == acknowledged
        assert memory.verify().ok
