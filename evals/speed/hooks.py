"""How long hooks and MCP over stdio take, in a wheel install, beside a bare interpreter start."""

import argparse
import dataclasses
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from evals.model import EvalError
from evals.speed.timing import Row, in_turns, milliseconds
from evals.speed.wheel import install_wheel
from evals.tables import table
from yesterlog.api import Memory
from yesterlog.api.ipc import client, control

_RULE = "We pin httpx to 0.27 because the proxy breaks on newer versions."
_ERROR = "ModuleNotFoundError: No module named 'cart_totals'"
_LESSON = "Amounts in the cart are whole cents."
_WORDS = 2000
_COLD_ROUNDS = 10
_CROWD = 20
_TRANSCRIPT = "transcript.jsonl"
_GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "speed", "version": "1"},
}
_LISTING = (
    {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": _GREETING},
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
    {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
)


class Case(NamedTuple):
    name: str
    limit: float
    """The target, in bare starts."""
    payload: Callable[[int], dict[str, Any]] | None = None
    prints: str = ""
    arguments: tuple[str, ...] = ()


class Install(NamedTuple):
    programs: Path
    home: Path
    folder: Path

    def run(self, program: str, *arguments: str, lines: tuple[object, ...] = ()) -> str:
        return subprocess.run(
            [self.programs / program, *arguments],
            input="".join(f"{json.dumps(line)}\n" for line in lines),
            env=os.environ | {"YESTERLOG_HOME": str(self.home)},
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=True,
        ).stdout

    def start_session(self, session: str) -> tuple[float, bool]:
        """The hook's milliseconds, and whether it printed the pack."""
        payload, printed = _claude(self.folder, "SessionStart", session), []
        taken = milliseconds(lambda: printed.append(self.run("yesterlog-hook", lines=(payload,))))
        return taken, any(printed)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals speed-hooks", description=__doc__)
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--steps", type=int, default=10_000, help="the size of the history")
    parser.add_argument("--memories", type=int, default=1000)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        install = Install(install_wheel(scratch), scratch / "home", scratch / "shop")
        subprocess.run(["git", "init", "-q", install.folder], check=True)
        _fill(install.home, install.folder, args.steps, args.memories)
        try:
            _warm(install)
            rows = [_measure(case, install, args.rounds) for case in _cases(install.folder)]
            rows += [*_mcp(install, args.rounds), *_cold_starts(install)]
        finally:
            control.stop(install.home)
    if args.json:
        print(json.dumps([dataclasses.asdict(row) for row in rows]))
    else:
        print(
            table([["Work", "Yesterlog", "Bare start", "Ratio", "Target"], *map(Row.cells, rows)])
        )
    return 0


def _measure(case: Case, install: Install, rounds: int) -> Row:
    def bare(n: int) -> None:
        install.run("python", "-c", "pass")

    def ours(n: int) -> None:
        if case.payload:
            printed = install.run("yesterlog-hook", lines=(case.payload(n),))
        else:
            printed = install.run("yesterlog", *case.arguments)
        if case.prints not in printed:
            raise EvalError(f"{case.name}: round {n} did not print {case.prints!r}")

    taken, baseline = map(statistics.median, in_turns(range(rounds), ours, bare))
    return Row(case.name, "ms", taken, baseline, case.limit)


def _mcp(install: Install, rounds: int) -> Iterator[Row]:
    """From the start of `yesterlog mcp` to its end, with a client's handshake."""

    def list_tools(profile: str = "default") -> list[Any]:
        replies = install.run("yesterlog", "mcp", "--profile", profile, lines=_LISTING)
        return list(json.loads(replies.splitlines()[-1])["result"]["tools"])

    times = [milliseconds(list_tools) for _ in range(rounds)]
    yield Row("MCP over stdio lists its tools", "ms", statistics.median(times), limit=500)
    yield Row("The slowest of those", "ms", max(times))
    for profile, limit in (("default", 6000), ("harness-mem", None)):
        tools = list_tools(profile)
        size = len(json.dumps(tools, separators=(",", ":")))
        yield Row(f"Schemas of the {len(tools)} {profile} tools", "characters", size, limit=limit)


def _cold_starts(install: Install) -> Iterator[Row]:
    def start_sessions(count: int, round: int) -> list[tuple[float, bool]]:
        control.stop(install.home)
        with ThreadPoolExecutor(count) as pool:
            names = [f"cold{count}-{round}-{n}" for n in range(count)]
            results = list(pool.map(install.start_session, names))
        _warm(install, seconds_to_settle=0)  # by then every hook's request has arrived
        return results

    alone = [start_sessions(1, round)[0] for round in range(_COLD_ROUNDS)]
    times, packs = zip(*alone, strict=True)
    yield Row("Session start with no daemon", "ms", statistics.median(times), limit=1000)
    yield Row("Those that got their pack at once", f"of {_COLD_ROUNDS}", sum(packs))
    crowds = [max(start_sessions(_CROWD, round))[0] for round in range(3)]
    yield Row(f"The slowest of {_CROWD} at once, with no daemon", "ms", max(crowds), limit=1000)


def _claude(folder: Path, event: str, session: str, **fields: Any) -> dict[str, Any]:
    located = {"cwd": str(folder), "transcript_path": str(folder.parent / _TRANSCRIPT)}
    return {"hook_event_name": event, "session_id": session, **located, **fields}


def _cases(folder: Path) -> list[Case]:
    transcript, claude = folder.parent / _TRANSCRIPT, partial(_claude, folder)

    def captured(n: int, call: dict[str, Any]) -> dict[str, Any]:
        message = {"role": "assistant", "content": f"Reading file number {n}."}
        row = {"type": "assistant", "uuid": f"u{n}", "sessionId": "live", "cwd": str(folder)}
        with transcript.open("a") as file:
            file.write(json.dumps(row | {"timestamp": time.time(), "message": message}) + "\n")
        return claude("PostToolUse", "live", **call)

    def read(path: str) -> dict[str, Any]:
        content = {"file": {"content": "total = 0\n" * 200}}
        given = {"file_path": str(folder / path)}
        return {"tool_name": "Read", "tool_input": given, "tool_response": content}

    def shell(command: str, **result: Any) -> dict[str, Any]:
        return {"tool_name": "Bash", "tool_input": {"command": command}, **result}

    def from_cursor(n: int) -> dict[str, Any]:
        located = {"conversation_id": "cursor", "workspace_roots": [str(folder)]}
        call = {"tool_name": "Shell", "tool_use_id": f"t{n}", "tool_output": "ok " * 700}
        return {"hook_event_name": "postToolUse", **located, **call}

    passed = shell("make", tool_response={"stdout": "ok " * 700})
    failed = shell("pytest", error=f"Exit code 1\n{_ERROR}")
    question = "Can we upgrade httpx to a newer version?"
    return [
        Case("Capture, with a transcript", 1.5, lambda n: captured(n, passed)),
        Case("A file with nothing to say", 1.5, lambda n: captured(-1 - n, read(f"src/f{n}.py"))),
        Case(
            "Before a call, no guard set",
            1.5,
            lambda n: claude("PreToolUse", "live", **shell("make")),
        ),
        Case("Capture, from the payload (Cursor)", 1.5, from_cursor),
        Case("Session start", 4, lambda n: claude("SessionStart", f"s{n}"), "<yesterlog-memory>"),
        Case("Prompt", 4, lambda n: claude("UserPromptSubmit", f"p{n}", prompt=question), _RULE),
        Case("Known error", 4, lambda n: claude("PostToolUseFailure", f"f{n}", **failed), "pip"),
        Case(
            "A file's lesson",
            4,
            lambda n: claude("PostToolUse", f"r{n}", **read("cart.py")),
            _LESSON,
        ),
        Case(
            "Subagent start",
            4,
            lambda n: claude("SubagentStart", "live", agent_id=f"a{n}"),
            "<yesterlog-memory>",
        ),
        Case("yesterlog recall", 6, None, _RULE, ("recall", question)),
    ]


def _fill(home: Path, folder: Path, steps: int, memories: int) -> None:
    """Made-up words, as unevenly frequent as real ones, in sessions of 100 steps."""
    dice = random.Random(0)
    words = ["".join(dice.choices("bdeiklmnoprstua", k=6)) for _ in range(_WORDS)]
    weights = [1 / rank for rank in range(1, _WORDS + 1)]

    def text(length: int) -> str:
        return " ".join(dice.choices(words, weights, k=length))

    def step(n: int) -> dict[str, Any]:
        role = {0: "user", 19: "assistant"}.get(n % 20, "tool")
        tool = {"name": "Bash", "input": {"command": text(3)}} if role == "tool" else None
        said = text(80 if tool else 12)
        return {"role": role, "text": said, "session": f"old{n // 100}", "tool": tool}

    with Memory.open(home) as memory:
        project = memory.project_key(folder)
        memory.record(map(step, range(steps)), project=project)
        for _ in range(memories):
            memory.remember(text(10), project=project)
        for n in range(memories // 10):
            memory.remember(text(10), project=project, paths=[f"lib/{words[n]}/*.py"])
        memory.remember(_LESSON, project=project, paths=["cart.py"])
        memory.remember(_RULE, project=project)
        fix = f"`pytest` failed with: {_ERROR}\nIt passed after: `pip install -e .`"
        memory.remember(fix, project=project, kind="fix")
        memory.catch_up()


def _warm(install: Install, seconds_to_settle: float = 3) -> None:
    install.run("yesterlog", "serve", "--detach")
    while (report := client.ping(install.home, timeout=60)) and not report["warm"]:
        time.sleep(0.2)
    time.sleep(seconds_to_settle)  # the periodic jobs' first run
