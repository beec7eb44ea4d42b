import json
import re
import sqlite3

import pytest

from tests.events.sources.support import SAMPLES, steps, stored, texts, write
from yesterlog.events.bodies.sessions import SessionCompacted

EXPORTS = [json.loads(path.read_text()) for path in sorted((SAMPLES / "opencode").iterdir())]
PROMPTS = ['"Fix the cart total bug."', "What changed?", "Anything left?", "Try another approach."]


@pytest.fixture
def database(tmp_path):
    """Left open, as a running client would, so its rows are still in the WAL."""
    connection = sqlite3.connect(tmp_path / "opencode.db", isolation_level=None)
    connection.executescript("""
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = OFF;
        CREATE TABLE session(id, parent_id, directory, version, time_created);
        CREATE TABLE message(id, session_id, time_created, time_updated, data);
        CREATE TABLE part(id, message_id, session_id, time_updated, data);
    """)

    def insert(table, *row):
        connection.execute(f"INSERT INTO {table} VALUES(?, ?, ?, ?, ?)", row)

    for export in EXPORTS:
        session = export["info"]
        labels = (session[key] for key in ("id", "parentID", "directory", "version"))
        insert("session", *labels, session["time"]["created"])
        for message in export["messages"]:
            info = message["info"]
            insert(
                "message", info["id"], session["id"], info["time"]["created"], 1, json.dumps(info)
            )
            for part in message["parts"]:
                insert("part", part["id"], info["id"], session["id"], 1, json.dumps(part))
    yield connection
    connection.close()


def test_the_database_and_the_exports_give_the_same_events(memory, tmp_path, database):
    first = memory.import_paths(tmp_path / "opencode.db")
    assert texts(memory, "user") == PROMPTS
    tools = steps(memory, "tool")
    assert len({step.ref for step in tools}) == len(tools) == 9
    assert [(s.tool.name, s.tool.exit_code) for s in tools if s.tool.failed] == [
        ("bash", 1),
        ("read", None),
    ]
    assert len(stored(memory, SessionCompacted.TYPE)) == 1
    for path in (SAMPLES / "opencode", tmp_path / "opencode.db"):
        again = memory.import_paths(path)
        assert (again.appended, again.duplicates) == (0, first.appended + first.duplicates)


def test_one_session_can_be_picked_with_its_subagents(memory, tmp_path, database):
    _, main, subagent = (export["info"]["id"] for export in EXPORTS)
    memory.import_paths(tmp_path / "opencode.db", session=main)
    assert {event.envelope.session for event in stored(memory)} == {main, subagent}


def test_parts_that_are_still_being_written_wait(memory, tmp_path, database):
    info = {"role": "assistant", "time": {"created": 1898175832209}}
    session = EXPORTS[0]["info"]["id"]
    database.execute("INSERT INTO message VALUES('m', ?, 9e12, 1, ?)", (session, json.dumps(info)))
    for version, (text, end, status) in enumerate(
        [("Hal", None, "running"), ("Half done", 2e12, "completed")]
    ):
        state = {"status": status, "output": "ok"}
        parts = [
            {"type": "text", "text": text, "time": {"end": end}},
            {"type": "tool", "callID": "z", "state": state},
        ]
        database.execute("DELETE FROM part WHERE message_id = 'm'")
        for id, part in enumerate(parts):
            row = (id, session, version, json.dumps(part))
            database.execute("INSERT INTO part VALUES(?, 'm', ?, ?, ?)", row)
        result = memory.import_paths(tmp_path / "opencode.db")
    assert result.appended == 2
    assert texts(memory)[-3:] == ["A loop would also work.", "Half done", "ok"]


def test_a_cursor_transcript_finds_its_folder_and_keeps_repeated_words(memory, tmp_path):
    folder = tmp_path / "my-shop.v2"
    folder.mkdir()
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    path = tmp_path / "projects" / slug / "agent-transcripts/c1/c1.jsonl"
    stamp = "<timestamp>Monday, Mar 2, 2026, 11:00 AM (UTC+2)</timestamp>\n"
    prompt = [{"type": "text", "text": f"{stamp}<user_query>\nGo on\n</user_query>"}]
    reply = [
        {"type": "text", "text": "Reading.\n\n[REDACTED]"},
        {"type": "tool_use", "name": "Read", "input": {"path": "a.py"}},
    ]
    turn = [
        {"role": "user", "message": {"content": prompt}},
        {"role": "assistant", "message": {"content": reply}},
    ]
    for turns in (1, 2):
        memory.import_paths(write(path, turn * turns))
    assert texts(memory) == ["Go on", "Reading.", ""] * 2
    assert steps(memory, "tool")[0].tool.files == ("a.py",)
    labels = {(e.envelope.project, e.envelope.session, e.envelope.at.hour) for e in stored(memory)}
    assert labels == {(str(folder), "c1", 9)}


def test_a_cursor_session_that_hooks_recorded_is_not_stored_twice(memory, tmp_path):
    memory._home.log.set_state("captured:live", b"1")
    for session in ("live", "older"):
        write(tmp_path / f"{session}.jsonl", [{"role": "user", "message": {"content": session}}])
    memory.import_paths(tmp_path)
    assert texts(memory) == ["older"]
