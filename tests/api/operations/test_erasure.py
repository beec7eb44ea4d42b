import json
import subprocess
import sys

import pytest

from tests.support import day, files_containing, step
from yesterlog.api import InvalidInput, Memory, Settings
from yesterlog.events.bodies.deliveries import ContextDelivered
from yesterlog.events.bodies.sessions import SessionCompacted
from yesterlog.events.model import Draft

MARKER = "zqxjkv"
RULE = f"Remember that the staging host is {MARKER}."


def filler(project="shop", count=300):
    return [step(f"ordinary step {n} " * 20, project=project, session="old") for n in range(count)]


def append(memory, id, body, **fields):
    draft = Draft(id=id, body=body, project="shop", origin="yesterlog", at=day(1), **fields)
    memory._home.recorder.append([draft])


def live_types(memory, project=None):
    return [event.envelope.type for event in memory.events(project=project) if event.body]


@pytest.fixture
def transcript(tmp_path):
    path = tmp_path / "steps.jsonl"
    steps = [*filler(), step(RULE, ref="rule", at=day(0).isoformat()), *filler(count=20)]
    path.write_text("".join(json.dumps(fields) + "\n" for fields in steps))
    return path


@pytest.mark.parametrize("by", ["id", "match", "session"])
def test_nothing_remains_and_nothing_comes_back(embedding_memory, home, transcript, cli, by):
    memory = embedding_memory
    memory.import_paths([transcript])
    memory.catch_up()
    (learned,) = memory.memories(project="shop")
    (source,) = (
        event.envelope.id for event in memory.events(session="s1", types=["step.recorded"])
    )
    memory.remember(learned.text, project="shop", sources=[learned.id])
    memory.dream(project="shop")
    memory.summarize("s1", project="shop")
    assert MARKER in memory.resume(project="shop", session="s2").text
    append(memory, "recap", SessionCompacted(f"They named {MARKER}."), session="s1")
    append(memory, "asked", ContextDelivered("prompt", "other words", query=RULE), session="s1")
    memory.catch_up()
    export = cli("export").out
    vectors = memory._home.projections.vectors.embed([RULE])
    assert vectors is not None and len(files_containing(home, MARKER)) > 1

    filters = {
        "id": {"ids": [source]},
        "match": {"match": MARKER.upper()},
        "session": {"session": "s1"},
    }
    result = memory.forget(project="shop", **filters[by])

    assert learned.id in {event.id for event in result.events}
    assert result.leftovers == [] and result.unreachable
    assert files_containing(home, MARKER) == []
    (transcript.parent / "copy.jsonl").write_text(transcript.read_text())
    (transcript.parent / "export.jsonl").write_text(export)
    assert memory.import_paths([transcript.parent]).appended == 0
    memory.replay()
    memory.catch_up()
    assert files_containing(home, MARKER) == [] and MARKER not in cli("export").out
    assert memory.memories(project="shop", all=True) == []
    assert memory.recall("ordinary step", project="shop").hits
    assert memory.verify().ok


def test_the_vectors_of_erased_text_go_too(home):
    with Memory.open(home, settings=Settings()) as memory:
        secret, _ = memory.record([step(RULE), step("something else")])
        memory.catch_up()
        vector = memory._home.projections.vectors.query(RULE).tobytes()

    def holders():
        return [p for p in home.rglob("*") if p.is_file() and vector in p.read_bytes()]

    assert len(holders()) == 2
    for settings in (Settings(), Settings(embedder="none")):
        with Memory.open(home, settings=settings) as memory:
            memory.forget(secret)
            assert holders() == []
            (secret,) = memory.record([step(RULE)])
        with Memory.open(home, settings=Settings()) as memory:
            memory.catch_up()


def test_a_merged_memory_goes_with_its_rewordings_and_names_its_source(memory, home):
    (source,) = memory.record([step("an unrelated remark")])
    memory.remember(f"The staging host is {MARKER}.", project="shop", sources=[source])
    newer = memory.remember(f"the staging host is {MARKER}", project="shop")
    memory.dream(project="shop")
    assert memory.forget(newer[:10]).sources == [source]
    assert files_containing(home, MARKER) == []


def test_forgetting_one_project_leaves_the_others(memory):
    memory.record([*filler("shop", 5), *filler("blog", 5)])
    memory.remember("I like tabs.", personal=True)
    before = list(memory.events(project="blog"))
    assert len(memory.forget(project="shop").events) == 5
    assert live_types(memory, "shop") == ["event.erased"]
    assert list(memory.events(project="blog")) == before
    assert [m.text for m in memory.memories(project="shop")] == ["I like tabs."]


def test_a_match_outside_the_project_stays_and_is_reported(memory, cli):
    memory.record([step(RULE), step(RULE, project="blog")])
    outcome = cli("forget", "--match", MARKER, "--project", "shop", "--yes")
    assert "--all-projects" in outcome.err and "log.db" in outcome.err
    assert cli.json("forget", "--match", MARKER, "--all-projects", "--yes")["leftovers"] == []


@pytest.mark.parametrize(
    "filters", [{}, {"match": ""}, {"match": " ", "project": "shop"}, {"session": ""}]
)
def test_an_empty_filter_is_refused(memory, cli, filters):
    memory.record([step("kept")])
    with pytest.raises(InvalidInput, match="empty filter"):
        memory.forget(**filters)
    assert cli("forget", "--yes", *(f"--{k}={v}" for k, v in filters.items())).status == 2
    assert live_types(memory) == ["step.recorded"]


def test_a_filter_is_only_previewed_without_yes(memory, cli):
    memory.record([step(RULE)])
    outcome = cli("forget", "--match", MARKER, "--project", "shop")
    assert outcome.status == 1 and RULE in outcome.err
    assert live_types(memory) == ["step.recorded"]


CRASH = """
import os, sys
from yesterlog.api import Memory
with Memory.open() as memory:
    memory._home.finish_erasures = lambda: os._exit(9)
    memory.forget(sys.argv[1])
"""


def test_an_erasure_finishes_after_a_crash(home):
    with Memory.open(home) as memory:
        *_, id = memory.record([*filler(), step(RULE)])
        memory.catch_up()
    assert subprocess.run([sys.executable, "-c", CRASH, id], check=False).returncode == 9
    assert files_containing(home, MARKER)
    with Memory.open(home):
        assert files_containing(home, MARKER) == []


def tool_step(text, at, command="pytest", exit_code=0):
    tool = {"name": "Bash", "input": {"command": command}, "exit_code": exit_code}
    return step(text, role="tool", tool=tool, at=at)


def test_retention_gives_space_back_and_keeps_what_was_learned(home):
    edit = {"name": "Edit", "input": {"file_path": "app/db.py"}, "files": ["app/db.py"]}
    with Memory.open(home, clock=lambda: day(60)) as memory:
        memory.record(
            [
                step("We pin httpx because the proxy breaks on newer ones.", at=day(0)),
                tool_step(
                    "E   ModuleNotFoundError: No module named 'psycopg'", day(0.1), exit_code=1
                ),
                step("edited", role="tool", tool=edit, at=day(0.11)),
                tool_step("3 passed", day(0.12)),
                *(tool_step(f"line {n} of a log\n" * 2000, day(1), "cat log") for n in range(50)),
                tool_step("recent output", day(59), "ls"),
            ]
        )
        memory.catch_up()
        learned = memory.memories(project="shop")
    size = (home / "log.db").stat().st_size
    with Memory.open(home, clock=lambda: day(60)) as memory:
        assert memory.prune(days=30).steps == 53
        assert (home / "log.db").stat().st_size < size / 5
        memory.replay()
        assert learned and memory.memories(project="shop") == learned
        assert [entry.text for entry in memory.thread("s1") if entry.tool] == ["recent output"]
        assert memory.verify().ok


def test_retention_by_size_keeps_the_newest(memory):
    memory.record([tool_step(f"{n} " + "word " * 10_000, day(n)) for n in range(10)])
    assert memory.prune(megabytes=0.15).steps == 7
    assert [entry.text[0] for entry in memory.thread("s1")] == ["7", "8", "9"]
