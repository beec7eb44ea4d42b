import pytest

from tests.events.sources.support import SAMPLES, steps, stored, write
from tests.support import day
from yesterlog.events.bodies.sessions import SessionCompacted, Step


def import_events(memory, folder, *events):
    start = ("session.start", {"sessionId": "s1", "context": {"cwd": "/gone/shop"}})
    rows = [
        {"type": kind, "data": data, "id": f"e{number}", "timestamp": day(number).isoformat()}
        for number, (kind, data) in enumerate([start, *events])
    ]
    return memory.import_paths(write(folder / "events.jsonl", rows))


def call(name, given, **end):
    start = {"toolCallId": "c", "toolName": name, "arguments": given}
    return ("tool.execution_start", start), ("tool.execution_complete", {"toolCallId": "c", **end})


def test_a_subagent_a_background_command_and_a_cancelled_compaction(memory):
    memory.import_paths(SAMPLES / "copilot/main.jsonl")
    inner = [event.read(Step).text for event in stored(memory) if event.envelope.parent_session]
    assert inner == ["List the files.", "cart.py\ncheck.sh", "There are two files."]
    (ended,) = (step.tool for step in steps(memory, "tool") if step.tool.exit_code == 3)
    assert ended.input["command"] == "sleep 1; exit 3"
    assert {event.envelope.branch for event in stored(memory)} == {"main"}
    assert stored(memory, SessionCompacted.TYPE) == []


REJECTED = {
    "message": "The user rejected this tool call. User feedback: Use uv.",
    "code": "rejected",
}
ANSWERED = {"content": "User selected: Redis"}


@pytest.mark.parametrize(
    ("events", "said"),
    [
        (call("bash", {"command": "pip"}, success=False, error=REJECTED), ["Use uv."]),
        (call("ask_user", {"question": "Which?"}, success=True, result=ANSWERED), ["Redis"]),
        (call("view", {"path": "a"}, success=True, result=ANSWERED), []),
        ([("user.message", {"content": "Always sign.", "source": "skill-ship"})], []),
        ([("user.message", {"content": "Keep going.", "isAutopilotContinuation": True})], []),
    ],
)
def test_whose_words(memory, tmp_path, events, said):
    assert import_events(memory, tmp_path, *events).appended > 1
    assert [e.read(Step).text for e in stored(memory) if e.envelope.origin == "user"] == said


def test_a_call_that_was_aborted_is_unfinished(memory, tmp_path):
    import_events(memory, tmp_path, call("bash", {"command": "make"})[0], ("abort", {}))
    assert [step.tool.outcome for step in steps(memory)] == ["unfinished"]
