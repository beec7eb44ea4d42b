import json
import stat
import threading

from tests.support import step
from yesterlog.api import Memory


def test_a_backup_is_whole_while_others_write(memory, tmp_path, cli):
    acknowledged = memory.record([step(f"before {n}") for n in range(500)])
    done = threading.Event()

    def write():
        while not done.is_set():
            memory.record([step("during"), step("during")])

    writer = threading.Thread(target=write)
    writer.start()
    try:
        path = memory.backup(f"{tmp_path}/copy/")
    finally:
        done.set()
        writer.join()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with Memory.open(path.parent) as copy:
        ids = [event.envelope.id for event in copy.events()]
        assert ids[:500] == acknowledged and len(ids) % 2 == 0
        assert copy.verify().ok
    assert cli("backup", path).status == 1


def test_a_trajectory_is_chat_messages_without_private_steps(memory, cli):
    tool = {"name": "Bash", "input": {"command": "ls"}}
    memory.record(
        [
            step("list files"),
            step("hidden", privacy_tags=["private"]),
            step("app.py", role="tool", tool=tool),
            step("One file.", role="assistant"),
        ]
    )
    (trajectory,) = cli.lines("export", "--format", "chat")
    prompt, call, result, reply = trajectory["messages"]
    assert (prompt, reply) == (
        {"role": "user", "content": "list files"},
        {"role": "assistant", "content": "One file."},
    )
    (function,) = call["tool_calls"]
    assert json.loads(function["function"]["arguments"]) == {"command": "ls"}
    assert result == {"role": "tool", "tool_call_id": function["id"], "content": "app.py"}
