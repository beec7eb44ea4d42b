"""Builders of clients' rows, and views of what an import stored."""

import json

from tests.support import FIXTURES, START, day
from yesterlog.events.bodies.sessions import Step

SAMPLES = FIXTURES / "sources"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(lines(rows))
    return path


def stored(memory, type=Step.TYPE):
    return list(memory.events(types=[type]))


def steps(memory, role=None):
    found = [event.read(Step) for event in stored(memory)]
    return [step for step in found if role in (None, step.role)]


def texts(memory, role=None):
    return [step.text for step in steps(memory, role)]


def contents(memory):
    """Everything that an import decides, by event id."""
    envelopes = ((event.envelope, event.body) for event in memory.events())
    return {e.id: (e.project, e.session, e.seq, e.at, e.origin, body) for e, body in envelopes}


def claude(number, kind, content, **fields):
    return {
        "type": kind,
        "uuid": f"row-{number}",
        "timestamp": day(number).isoformat(),
        "sessionId": "s1",
        "cwd": "/gone/shop",
        "message": {"role": kind, "content": content},
        **fields,
    }


def use(number, id, name="Bash", **given):
    return claude(
        number, "assistant", [{"type": "tool_use", "id": id, "name": name, "input": given}]
    )


def answer(number, id, text, **fields):
    block = {"type": "tool_result", "tool_use_id": id, "content": text, **fields}
    return claude(number, "user", [block])


def uuid7(number):
    digits = f"{int(day(number).timestamp() * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


def codex(row_type, at=START, **payload):
    return {"timestamp": at.isoformat(), "type": row_type, "payload": payload}


def codex_turn(number, prompt, *calls, at=None):
    """A turn as Codex 0.118 wrote it. A call is its id, its command and its output."""
    at = at or day(number)
    content = [{"type": "input_text", "text": prompt}]
    yield codex("event_msg", at, type="task_started", turn_id=uuid7(number))
    yield codex("response_item", at, type="message", role="user", content=content)
    yield codex("event_msg", at, type="user_message", message=prompt)
    for id, command, output in calls:
        call = {"name": "exec_command", "arguments": json.dumps({"cmd": command}), "call_id": id}
        yield codex("response_item", at, type="function_call", **call)
        yield codex("response_item", at, type="function_call_output", call_id=id, output=output)
    yield codex("event_msg", at, type="task_complete")
