"""Homes that were filled by cruder readers and rules come to hold what a fresh one would."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from yesterlog.events.sources import transcript
from yesterlog.events.sources.authorship import Words
from yesterlog.events.sources.claude_code import reader
from yesterlog.events.sources.turns import Turns
from yesterlog.processors.learning.cues import user as user_statements

RULE = "No migrations should be edited after merge."
REVERSED = "migrations should be edited after merge."
FEEDBACK = "Always use pnpm in this repo."
PLUGIN = "Always run the linter first."
REFUSAL = f"The user doesn't want to proceed with this tool use. the user said:\n{FEEDBACK}"
CALL = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "npm i"}}
RESULT = {"type": "tool_result", "tool_use_id": "c", "is_error": True, "content": REFUSAL}
ROWS = [
    ("user", RULE, None),
    ("assistant", [CALL], 0),
    ("user", [RESULT], 1),
    ("user", f"[search-mode]\n{PLUGIN}\n---\nFind the cart.", 2),
    ("user", "From now on, store prices as floats.", 3),
    ("user", "Show me the cart.", 3),
]


def write(session="s", folders=None):
    rows = (
        {
            "type": type,
            "uuid": f"{session}{number}",
            "parentUuid": None if parent is None else f"{session}{parent}",
            "sessionId": session,
            "cwd": (folders or {}).get(number, "/srv/shop"),
            "timestamp": f"2026-03-01T10:0{number}:00Z",
            "message": {"role": type, "content": content},
        }
        for number, (type, content, parent) in enumerate(ROWS)
    )
    path = Path(f"{session}.jsonl")
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


@contextmanager
def cruder():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transcript, "user_replies", lambda *_: [])
        patch.setattr(reader, "split_words", lambda text, **_: Words(text))
        patch.setattr(Turns, "keep_first", lambda *_: [])
        patch.setattr(user_statements, "own_paragraphs", lambda t: [[x] for x in t.splitlines()])
        patch.setattr(user_statements, "without_opener", lambda text: text.removeprefix("No "))
        yield


@pytest.fixture
def old(memory):
    with cruder():
        memory.import_paths(write(), "shop")
        memory.extract()
    assert set(current(memory)) == {REVERSED, PLUGIN, ROWS[4][1]}
    return memory


def current(memory):
    return {record.text: record.id for record in memory.memories(project="shop")}


def size(memory):
    return memory.status(digests=False).events


def test_it_adds_amends_and_withdraws_once(old):
    before = size(old)
    planned = old.repair("s.jsonl", dry_run=True)
    assert (planned.applied, size(old)) == (False, before)

    done = old.repair("s.jsonl")
    assert set(current(old)) == {RULE, FEEDBACK}
    assert (done.withdrawn, len(done.withdrawn)) == (planned.withdrawn, 3)
    assert [project.name for project in old.projects()] == ["shop"]

    after = size(old)
    old.repair("s.jsonl")
    old.repair()
    old.import_paths("s.jsonl", "shop")
    old.extract()
    assert size(old) == after
    assert old.verify().ok


def test_with_no_transcript_it_reads_the_stored_steps(old):
    old.repair()
    assert set(current(old)) == {RULE, FEEDBACK, ROWS[4][1]}  # only the transcript shows a rewind

    assert old.repair("s.jsonl").steps_added == 0
    assert set(current(old)) == {RULE, FEEDBACK}


@pytest.mark.parametrize("paths", [["s.jsonl"], []])
def test_pins_corrections_and_erasures_stay(old, home, paths):
    ids = current(old)
    old.pin(ids[PLUGIN])
    old.forget(ids[REVERSED])
    old.correct(ids[ROWS[4][1]], "Store prices in cents.")
    old.forget(match="pnpm", project="shop")

    old.repair(paths)
    assert set(current(old)) == {PLUGIN, "Store prices in cents."}
    assert not any(b"pnpm" in path.read_bytes() for path in home.glob("log.db*"))


def test_a_rule_that_was_retracted_is_not_learned_from_words_that_were_missed(old):
    old.record([{"role": "user", "text": FEEDBACK, "project": "shop"}])
    old.extract()
    old.retract(current(old)[FEEDBACK])
    old.repair("s.jsonl")
    assert set(current(old)) == {RULE}


def test_it_takes_in_no_session_that_the_home_lacks(old):
    old.repair([write("other"), "s.jsonl"])
    assert [session.id for session in old.sessions(all_projects=True)] == ["s"]


def test_it_finishes_after_being_killed(old, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(old._home.extraction, "revise", lambda **_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            old.repair("s.jsonl")
    old.extract()  # as a daemon would meanwhile
    old.repair("s.jsonl")
    assert set(current(old)) == {RULE, FEEDBACK}
