"""Runs hooks and daemons for tests."""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

from tests.support import FIXTURES, ROOT
from yesterlog.api.daemon.follower import Follower
from yesterlog.api.daemon.hooks import Hooks
from yesterlog.api.ipc import control
from yesterlog.api.problems import Problems

HOOK = [sys.executable, str(ROOT / "api" / "hook" / "yesterlog-hook")]


def hook(payload, **options):
    """What the real hook prints, parsed, or None. It must succeed, and in silence."""
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    done = subprocess.run(HOOK, input=data, capture_output=True, timeout=5, check=False, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout) if done.stdout else None


def eventually(condition, seconds=40):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.05)
    return value


@contextmanager
def daemon_of(home):
    """Whatever daemon the block starts for the home is stopped after it."""
    try:
        yield
    finally:
        control.stop(home)


class LiveHooks:
    """The daemon's handling of hooks, in this process and with no deadline unless given one."""

    def __init__(self, memory):
        self.problems = Problems()
        self.follower = Follower(memory, self.problems, lambda: None)
        self._hooks = Hooks(memory, self.follower, self.problems)
        self._thread = threading.Thread(target=self.follower.run, daemon=True)
        self._thread.start()

    def __call__(self, payload, seconds=60, sent=None):
        parts, sent = [], sent or time.time()
        request = f"hook {sent} {time.time() + seconds}\n{json.dumps(payload)}".encode()
        self._hooks.answer(request, lambda part: parts.append(part) or True)
        self.follower.settle(30)
        assert parts[0] == b"+"
        return json.loads(parts[1]) if parts[1:] else None

    def close(self):
        self.follower.finish(30)
        self._thread.join()


def context_of(reply):
    if reply is None:
        return ""
    inner = reply.get("hookSpecificOutput", reply)
    return reply.get("additional_context") or inner["additionalContext"]


def claude(event, folder, session="s1", **fields):
    return {
        "session_id": session,
        "transcript_path": str(folder.parent / f"{session}.jsonl"),
        "cwd": str(folder),
        "hook_event_name": event,
        **fields,
    }


def cursor(event, folder, session="c1", **fields):
    return {
        "conversation_id": session,
        "generation_id": "g1",
        "workspace_roots": [str(folder)],
        "hook_event_name": event,
        **fields,
    }


def write_turns(folder, *turns, session="s1", mode="a"):
    """Add (role, text) rows, or raw lines, to the transcript that `claude` names."""
    with (folder.parent / f"{session}.jsonl").open(mode) as transcript:
        for turn in turns:
            line = turn if isinstance(turn, str) else json.dumps(_row(*turn, folder, session))
            transcript.write(line + "\n")


def _row(role, text, folder, session):
    return {
        "type": role,
        "uuid": f"{session}-{time.time_ns()}",
        "timestamp": time.time(),
        "sessionId": session,
        "cwd": str(folder),
        "message": {"role": role, "content": text},
    }


def recorded_payloads(client, folder):
    """A real client's payloads, moved to this folder, and the text of its transcript."""

    def moved(name):
        path = FIXTURES / "hooks" / f"{name}.jsonl"
        return path.read_text().replace("/home/dev/shop", str(folder)) if path.exists() else ""

    payloads = [json.loads(line) for line in moved(client).splitlines()]
    name = payloads[0]["transcript_path"].rpartition("/")[2]
    located = [payload | {"transcript_path": str(folder.parent / name)} for payload in payloads]
    return located, moved(f"{client}-transcript")


def step_texts(memory, project=None):
    steps = memory.events(project=project, types=["step.recorded"])
    return [json.loads(event.body)["text"] for event in steps]
