import json

from tests.events.sources.support import SAMPLES, contents, steps, stored, texts, write
from tests.support import day
from yesterlog.events.bodies.sessions import Step

HEADER = {"type": "session", "id": "s1", "timestamp": day(0).isoformat(), "cwd": "/gone/shop"}


def entry(number, parent, role="user", **message):
    place = {"id": str(number), "parentId": parent and str(parent)}
    message = {"role": role, "content": f"turn {number}", **message}
    return {"type": "message", **place, "timestamp": day(number).isoformat(), "message": message}


def abandoned(memory):
    amendments = stored(memory, "step.amended")
    targets = {id for amendment in amendments for id in amendment.envelope.targets}
    return [event.read(Step).text for event in stored(memory) if event.envelope.id in targets]


def test_going_back_in_the_tree_takes_back_the_branch_once_with_a_fork(memory):
    memory.import_paths(SAMPLES / "pi")
    assert abandoned(memory) == ["Rewrite it in Rust.", "That would take long."]
    *first, last = [e.envelope.session for e in stored(memory) if e.envelope.origin == "user"]
    assert len(first) == 3 and last not in first


def test_a_jump_to_another_branch_keeps_what_both_share(memory, tmp_path):
    rows = [entry(1, None), entry(2, 1), entry(3, 1), entry(4, 3), entry(5, 2)]
    memory.import_paths(write(tmp_path / "s.jsonl", [HEADER, *rows]))
    assert abandoned(memory) == ["turn 2", "turn 3", "turn 4"]


def test_a_fork_takes_back_nothing_of_the_session_that_it_copied(memory, tmp_path):
    header = HEADER | {"timestamp": day(3).isoformat(), "parentSession": "/x/2026_s0.jsonl"}
    memory.import_paths(write(tmp_path / "s.jsonl", [header, entry(1, None), entry(4, None)]))
    assert abandoned(memory) == []


def test_the_first_format_gives_the_same_events_as_its_upgrade(memory, tmp_path):
    rows = [json.loads(line) for line in (SAMPLES / "pi/main.jsonl").read_text().splitlines()][:20]
    old = [{k: v for k, v in row.items() if k not in ("id", "parentId")} for row in rows[1:]]
    memory.import_paths(write(tmp_path / "s.jsonl", [rows[0], *old]))
    before = contents(memory)
    assert memory.import_paths(write(tmp_path / "s.jsonl", rows)).appended == 0 < len(before)


def test_a_skill_and_the_users_own_commands(memory, tmp_path):
    skill = '<skill name="ship" location="/x/SKILL.md">\nAlways sign.\n</skill>\n\nto staging'
    run = {"role": "bashExecution", "command": "make", "output": "no rule", "exitCode": 2}
    rows = [entry(1, None, content=skill), entry(2, 1, **run)]
    rows.append(entry(3, 2, **run, excludeFromContext=True))
    memory.import_paths(write(tmp_path / "s.jsonl", [HEADER, *rows]))
    assert texts(memory) == ["to staging", "no rule"]
    assert steps(memory, "tool")[0].tool.exit_code == 2


def test_the_calls_of_a_script_are_steps(memory, tmp_path):
    error = "Command exited with code 1"
    calls = [
        {"id": "a", "name": "write", "arguments": {"path": "a.py", "content": "x"}, "status": "ok"},
        {"id": "b", "name": "bash", "arguments": {}, "status": "error", "error": error},
    ]
    fields = {"toolCallId": "c", "toolName": "codemode", "nestedCalls": {"calls": calls}}
    memory.import_paths(
        write(tmp_path / "s.jsonl", [HEADER, entry(1, None, "toolResult", **fields)])
    )
    tools = [(s.tool.name, s.tool.files, s.tool.exit_code) for s in steps(memory)]
    assert tools == [("write", ("a.py",), None), ("bash", (), 1), ("codemode", (), None)]
