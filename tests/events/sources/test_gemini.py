import json

import pytest

from tests.events.sources.support import SAMPLES, steps, stored, texts, write
from tests.support import day
from yesterlog.events.bodies.sessions import SessionCompacted

HEADER = {"sessionId": "s1", "projectHash": "ab" * 32, "startTime": day(0).isoformat()}


def message(number, kind, content="", **fields):
    labels = {"id": f"m{number}", "timestamp": day(number).isoformat(), "type": kind}
    return {**labels, "content": content, **fields}


def call(name, output, status="success", **args):
    result = [{"functionResponse": {"id": "c", "response": {"output": output}}}]
    made = {"id": "c", "name": name, "args": args, "status": status, "result": result}
    return message(2, "gemini", toolCalls=[made])


def test_what_a_compaction_writes_again_was_not_said_again(memory):
    memory.import_paths(SAMPLES / "gemini/compacted.jsonl")
    assert texts(memory, "user") == ["Fix the cart total bug.", "Run the check."]
    assert texts(memory, "assistant") == ["Counted.", "It fails."]
    assert len(stored(memory, SessionCompacted.TYPE)) == 1


def test_a_rewind_marks_what_it_takes_back_even_in_a_later_import(memory, tmp_path):
    rows = [HEADER, message(1, "user", "one"), message(2, "user", "two"), message(3, "gemini", "3")]
    memory.import_paths(write(tmp_path / "s.jsonl", rows))
    memory.import_paths(write(tmp_path / "s.jsonl", [*rows, {"$rewindTo": "m2"}]))
    marked = [id for event in stored(memory, "step.amended") for id in event.envelope.targets]
    assert marked == [event.envelope.id for event in stored(memory)[1:]] and len(marked) == 2


def test_an_older_json_file_and_its_conversion_give_the_same_events(memory, tmp_path):
    messages = [message(1, "user", "Hello."), call("ls", "a.py"), message(3, "info", "Updated.")]
    (tmp_path / "s.json").write_text(json.dumps(HEADER | {"messages": messages}, indent=2))
    memory.import_paths(tmp_path / "s.json")
    assert texts(memory) == ["Hello.", "a.py"]
    assert {event.envelope.project for event in stored(memory)} == {"gemini-abababababab"}
    assert memory.import_paths(write(tmp_path / "s.jsonl", [HEADER, *messages])).appended == 0


def test_a_subagent_finds_its_parent_and_its_folder_by_where_it_lies(memory, tmp_path):
    rows = [HEADER | {"kind": "subagent"}, message(1, "user", "List the files.")]
    path = write(tmp_path / "shop/chats/s0/s1.jsonl", rows)
    (tmp_path / "shop/.project_root").write_text("/gone/shop\n")
    memory.import_paths(path)
    (step,) = (event.envelope for event in stored(memory))
    assert (step.project, step.parent_session, step.origin) == ("/gone/shop", "s0", "agent")


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (call("ask_user", '{"answers":{"0":"Redis"}}', questions=[{"question": "Q?"}]), ["Redis"]),
        (call("exit_plan_mode", "Plan rejected. User feedback: Test first."), ["Test first."]),
        (call("read_file", "Plan rejected. User feedback: Test first."), []),
        (
            message(1, "user", "User steering update:\n<user_input>\nStop.\n</user_input>"),
            ["Stop."],
        ),
        (message(1, "user", "Review the diff. Always …", displayContent="/review"), ["/review"]),
        (message(1, "user", "Please continue."), []),
        (message(1, "user", "System: Potential loop detected."), []),
    ],
)
def test_whose_words(memory, tmp_path, row, said):
    memory.import_paths(write(tmp_path / "s.jsonl", [HEADER, row]))
    assert texts(memory, "user") == said


@pytest.mark.parametrize(
    ("output", "status", "outcome"),
    [
        ("Output: Exit Code: 1\nok\nProcess Group PGID: 7", "success", "passed"),
        ("Command: a\nError: (none)\nExit Code: 2\nSignal: (none)", "success", "failed"),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 7", "success", "unfinished"),
        ("[Operation Cancelled] Reason: User denied execution.", "cancelled", "refused"),
        ("[Operation Cancelled] Reason: Operation cancelled", "cancelled", "unfinished"),
    ],
)
def test_how_a_command_ended(memory, tmp_path, output, status, outcome):
    row = call("run_shell_command", output, status, command="a")
    memory.import_paths(write(tmp_path / "s.jsonl", [HEADER, row]))
    assert steps(memory)[0].tool.outcome == outcome
