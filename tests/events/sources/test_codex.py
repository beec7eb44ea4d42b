import pytest

from tests.events.sources.support import (
    SAMPLES,
    codex,
    codex_turn,
    steps,
    stored,
    texts,
    uuid7,
    write,
)
from tests.support import day
from yesterlog.events.bodies.sessions import SessionCompacted, Step
from yesterlog.events.sources.codex.tools import result_of

FAILED = "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 2\nOutput:\nno such file"


def meta(number, **fields):
    return codex("session_meta", day(number), id=uuid7(number), cwd="/gone/shop", **fields)


@pytest.mark.parametrize(("name", "count"), [("code-mode", 8), ("direct-tools", 6)])
def test_each_call_of_a_new_rollout_is_one_step(memory, name, count):
    memory.import_paths(SAMPLES / f"codex/{name}.jsonl")
    _, failing, patch, passing, *_ = tools = steps(memory, "tool")
    assert len({step.ref for step in tools}) == len(tools) == count
    assert (failing.tool.exit_code, failing.tool.input) == (1, {"cmd": "python3 test_cart.py"})
    assert (patch.tool.name, patch.tool.files) == ("apply_patch", ("cart.py",))
    assert (passing.text, passing.tool.exit_code) == ("1 passed\n", 0)


def test_preambles_and_recaps_are_not_steps(memory):
    memory.import_paths(SAMPLES / "codex/code-mode.jsonl")
    assert texts(memory, "user") == ["Fix the cart total bug.", "What changed?", "Anything left?"]
    assert not [text for text in texts(memory) if "Summary:" in text]
    assert "Summary:" in stored(memory, SessionCompacted.TYPE)[0].read(SessionCompacted).summary


def test_a_new_subagent_adds_none_of_its_inherited_history(memory):
    memory.import_paths(SAMPLES / "codex/subagent.jsonl")
    (event,) = stored(memory)
    assert event.read(Step).text == "Done."
    assert event.envelope.parent_session == "01a2aba4-bfde-7be1-baca-a5ceaede3a2c"


@pytest.mark.parametrize("order", [("parent", "child"), ("child", "parent"), ("child",)])
def test_history_that_an_old_subagent_copied_is_stored_once_as_its_parents(memory, tmp_path, order):
    first = (1, "Review it", ("a", "cat x", FAILED))
    source = {"subagent": {"thread_spawn": {"parent_thread_id": uuid7(0), "depth": 1}}}
    child = [meta(2, forked_from_id=uuid7(0), source=source), meta(0)]
    child += [*codex_turn(*first, at=day(2)), *codex_turn(3, "Check the tests")]
    files = {"parent": [meta(0), *codex_turn(*first)], "child": child}
    memory.import_paths([write(tmp_path / name, files[name]) for name in order])
    assert [
        (e.read(Step).text, e.envelope.origin, e.envelope.session, e.envelope.at)
        for e in stored(memory)
    ] == [
        ("Review it", "user", uuid7(0), day(1)),
        ("no such file", "tool", uuid7(0), day(1)),
        ("Check the tests", "agent", uuid7(2), day(3)),
    ]


def test_repeated_words_and_call_ids_are_separate_steps(memory, tmp_path):
    calls = [("call_0", "ls", "a"), ("call_0", "ls", "b")]
    rows = [meta(0), *codex_turn(1, "yes", *calls), *codex_turn(2, "yes", calls[0])]
    memory.import_paths(write(tmp_path / "r.jsonl", rows))
    assert texts(memory) == ["yes", "a", "b", "yes", "a"]


def test_a_rollout_without_events_is_read_from_its_responses(memory, tmp_path):
    said = [
        "# AGENTS.md instructions for /shop\nBe brief.",
        "<environment_context>x</environment_context>",
    ]
    said.append("# Files mentioned by the user:\n\n## My request for Codex:\nAdd it")
    rows = [
        codex("response_item", type="message", role="user", content=[{"text": t}]) for t in said
    ]
    git = {"repository_url": "https://example.com/team/shop.git", "branch": "fix"}
    memory.import_paths(write(tmp_path / "r.jsonl", [meta(0, git=git), *rows]))
    (event,) = stored(memory)
    assert event.read(Step).text == "Add it"
    assert (event.envelope.project, event.envelope.branch) == ("example.com/team/shop", "fix")


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (f"Command: sh -c 'a\nb'\n{FAILED}", ("no such file", 2, False)),
        ("Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 9", ("Exit code: 9", 0, False)),
        ('{"output":"Success.","metadata":{"exit_code":0}}', ("Success.", 0, False)),
        ("apply_patch verification failed: x", ("apply_patch verification failed: x", None, True)),
    ],
)
def test_an_output_gives_its_text_and_exit_code(output, expected):
    assert result_of({"output": output})[:3] == expected
