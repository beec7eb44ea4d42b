"""What `forget` takes, what it leaves, and what it says of both."""

import json
import sys
import time
import unicodedata

import apsw
import pytest

from tests.support import day, files_containing, step
from yesterlog.api import InvalidInput, Memory, StorageError
from yesterlog.api.hook import spool
from yesterlog.events.amendments import amend
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.checkouts import CodeMissed
from yesterlog.events.model import Draft
from yesterlog.processors.erasure import scrub


def call(text, given, name="Bash", **fields):
    tool = {"name": name, "input": given, "exit_code": 0}
    return step(text, role="tool", tool=tool, **fields)


def left(memory):
    return [e.envelope.project for e in memory.events(types=["step.recorded"]) if e.body]


def test_a_session_id_of_several_projects_means_this_folders(memory, cli, scratch_user):
    here = memory.project_key(scratch_user / "work")
    memory.record([step("Start.", project=p, session="run-1") for p in ("a", "b")])
    with pytest.raises(InvalidInput, match=r"several projects.*a, b"):
        memory.forget(session="run-1")
    memory.record([step("Start.", project=here, session="run-1")])
    for _ in range(2):
        assert "--all-projects" in cli("forget", "--session", "run-1", "--yes").err
        assert left(memory) == ["a", "b"]
    memory.forget(session="run-1", match="start")
    assert left(memory) == ["a", "b"]
    memory.forget(session="run-1", all_projects=True)
    assert left(memory) == []


def test_a_session_of_one_project_is_found_from_any_folder(memory):
    memory.record([step("Start."), step("Go.", session="child", parent_session="s1")])
    assert len(memory.forget(session="s1").events) == 2


@pytest.mark.parametrize(
    ("copy", "match"),
    [
        (call("ok", {"zebra_corp": 1}), "zebra_corp"),
        (call("ok", {"query": {"filter": [{"zebra_corp": 1}]}}), "zebra_corp"),
        (call("ok", {"amount": 9041.25}), "9041.25"),
        (call("\x1b[31mokapi\x1b[0m-7", {}), "okapi-7"),
        (step(unicodedata.normalize("NFD", "Ask Müller.")), "MÜLLER"),
        (step("Ask Müller."), unicodedata.normalize("NFD", "Müller")),
        (call(json.dumps({"name": "Müller"}), {}), "müller"),
        (call("GET /?to=ann%40example.com", {}), "ann@example.com"),
        (step("oka\u200bpi"), "okapi"),
    ],
)
def test_a_match_finds_every_spelling(memory, copy, match):
    memory.record([copy, step("Something else.")])
    assert memory.forget(match=match, project="shop").leftovers == []
    assert left(memory) == ["shop"]


@pytest.mark.parametrize("match", ["command", "role", "tool", "\u200b"])
def test_our_own_words_match_nothing(memory, match):
    memory.record([call("ok", {"command": "ls"})])
    assert memory.forget(match=match, project="shop").events == []


@pytest.mark.parametrize("has_transcript", [False, True])
def test_a_hook_that_waits_for_the_daemon_is_erased_too(memory, home, scratch_user, has_transcript):
    folder, transcript = str(scratch_user / "work"), scratch_user / "s1.jsonl"
    for prompt in ("Feed the tapir.", "Walk the dog."):
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": folder}
        if has_transcript:
            row = {"type": "user", "uuid": prompt, "sessionId": "s1", "cwd": folder}
            row |= {"timestamp": "2026-03-02T09:00:00Z"}
            row |= {"message": {"role": "user", "content": prompt}}
            with transcript.open("a") as file:
                file.write(json.dumps(row) + "\n")
            payload["transcript_path"] = str(transcript)
        request = f"hook {time.time() + len(prompt)} 0\n{json.dumps(payload | {'prompt': prompt})}"
        spool.keep(str(home), request.encode())
    assert [e.text for e in memory.forget(match="tapir", dry_run=True).events] == [
        "Feed the tapir."
    ]
    assert memory.forget(match="tapir").leftovers == []
    assert not files_containing(home, "tapir") and not list(spool.take(home))
    assert memory.recall("dog").hits


def test_a_reader_delays_the_scrub_and_nothing_else(memory, home, monkeypatch):
    monkeypatch.setattr(scrub, "PATIENCE_SECONDS", 0.1)
    memory.record([step("Feed the tapir.")])
    reader = apsw.Connection(str(home / "log.db"))
    reader.execute("BEGIN; SELECT count(*) FROM events").fetchall()
    with pytest.raises(StorageError, match=r"log\.db, which another program is reading"):
        memory.forget(match="tapir", project="shop")
    monkeypatch.setattr(scrub, "_compact", lambda *_: pytest.fail("it was rewritten already"))
    with Memory.open(home) as other:
        assert other.recall("tapir", project="shop").hits == []
    assert files_containing(home, "tapir")
    reader.close()
    with Memory.open(home):
        assert not files_containing(home, "tapir")


def test_lessons_amendments_stale_names_and_code_go_and_are_previewed_in_words(memory, home, cli):
    said = "Always keep quagga_rates in one module."
    asked, *_ = memory.record(
        [
            step(said, at=day(0)),
            call("ok", {"file_path": "quagga.py", "content": "quagga_rates = {}\n"}, "Write"),
            call("3 passed", {"command": "pytest tests/quagga"}),
            *(step(f"Filler {n}.") for n in range(30)),
        ]
    )
    batch = memory.learn_batch(project="shop")
    lesson = {"text": "Keep `quagga_rates` together.", "kind": "convention"}
    reply = {"lessons": [lesson | {"evidence": [{"step": asked, "quote": said}]}]}
    (id,) = memory.learn_reply(batch.batch, json.dumps(reply)).memories
    change = StepAmended(step={"text": f"{said} Really."})
    missed = CodeMissed(("quagga_rates",))
    memory._home.recorder.append(
        [
            amend(asked, change, key="k", project="shop", session="s1", at=day(1)),
            Draft(id="m", body=missed, project="shop", origin="yesterlog", at=day(1), causes=(id,)),
        ]
    )
    memory.catch_up()
    going = memory.forget(match="quagga", project="shop", dry_run=True).events
    assert {"lesson.proposed", "step.amended", "code.missed"} < {event.type for event in going}
    assert all("quagga" in event.text and '"' not in event.text for event in going)
    listed = cli("forget", "--project", "shop", "--dry-run").err
    assert all(f"Filler {n}." in listed for n in range(30))
    result = memory.forget(match="quagga", project="shop")
    assert not any(event.text for event in result.events)
    assert not files_containing(home, "quagga") and memory.verify().ok


def test_a_preview_keeps_private_text_to_itself(memory, cli):
    id = memory.remember("The salary is 90k.", project="shop", privacy_tags=["private"])
    assert "90k" not in "".join(cli("forget", id, "--dry-run", "--json")[1:])
    assert "90k" in cli("forget", id, "--dry-run", "--include-private").err


def test_a_dream_run_outlives_one_of_its_memories(memory):
    for text in ("The API listens on port 80.", "Logs are kept for 30 days."):
        for at in (day(0), day(1)):
            id = memory.remember(text, project="shop", at=at)
    run = memory.dream(project="shop")
    memory.forget(id)
    (after,) = memory.dream_runs(project="shop")
    assert [one.id for one in after.decisions] == [one.id for one in run.decisions] != []
    assert "30 days" not in repr(after) and "port 80" in repr(after)


def test_the_check_covers_the_whole_of_every_text(memory, home):
    opening = "Every report in this project opens with these same sixty or more characters. "
    first, _ = memory.record([step(f"{opening}One."), step(f"{opening}Two.")])
    assert memory.forget(first).leftovers == []
    long = " ".join(f"word{n}" for n in range(900))
    memory.record([step(f"Step number {n} here.", session="s2") for n in range(60)])
    memory.record([step(long, session="s2")])
    (home / "notes.txt").write_text(long[-2500:])
    assert memory.forget(session="s2").leftovers == [str(home / "notes.txt")]


@pytest.mark.parametrize(
    ("terminal", "flags", "answer", "erased"),
    [
        (True, (), "n", False),
        (True, (), "y", True),
        (True, ("-y",), "", True),
        (False, (), "", True),
    ],
)
def test_prune_asks_on_a_terminal(memory, cli, monkeypatch, terminal, flags, answer, erased):
    memory.record([call("old", {}, at=day(-900))])
    monkeypatch.setattr(sys.stdin, "isatty", lambda: terminal)
    monkeypatch.setattr(sys.stdin, "readline", lambda: f"{answer}\n")
    outcome = cli("prune", "--days", "30", *flags)
    assert ("1 tool step" in outcome.err) == bool(answer)
    assert (outcome.status, left(memory)) == ((0, []) if erased else (1, ["shop"]))


def test_retention_works_in_proportion_to_what_expired(home):
    def work(count):
        with Memory.open(home / str(count), clock=lambda: day(60)) as memory:
            memory.record(call(f"line {n}\n" * 20, {}, at=day(59)) for n in range(count))
            memory.prune(days=30)
            memory.record([call("the wombat log", {}, at=day(0))])
            memory.catch_up()
            databases = [memory._home.log.database]
            databases.append(memory._home.projections.get("lexical").database)
            ticks = []
            for database in databases:
                database.connection.set_progress_handler(lambda: bool(ticks.append(1)), 20)
            assert memory.prune(days=30).steps == 1
            spent = len(ticks)
            assert not memory.recall("wombat", project="shop").hits and memory.verify().ok
            memory.forget(match="wombat", project="shop")
            assert not files_containing(home / str(count), "wombat")
            return spent

    assert work(400) <= 2 * work(40)
