"""How long hooks take, in bare starts of the interpreter, in a wheel install with a warm daemon."""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from evals.model import EvalError
from yesterlog.api import Memory
from yesterlog.api.server import client, control

ROOT = Path(__file__).parent.parent
_SOURCES = ("api", "events", "processors", "projections", "pyproject.toml", "README.md", "LICENSE")
_RULE = "We pin httpx to 0.27 because the proxy breaks on newer versions."
_ERROR = "ModuleNotFoundError: No module named 'cart_totals'"
_WORDS = 2000
_COLD_ROUNDS = 10
_TRANSCRIPT = "transcript.jsonl"


class Case(NamedTuple):
    name: str
    limit: float
    """The target, in bare starts."""
    payload: Callable[[int], dict[str, Any]] | None = None
    prints: str = ""
    arguments: tuple[str, ...] = ()


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals speed-hooks", description=__doc__)
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--steps", type=int, default=10_000, help="the size of the history")
    parser.add_argument("--memories", type=int, default=1000)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        folder, home = Path(scratch, "shop"), Path(scratch, "home")
        folder.mkdir()
        subprocess.run(["git", "init", "-q", folder], check=True)
        programs = _install_wheel(Path(scratch))
        _fill(home, folder, args.steps, args.memories)
        environment = os.environ | {"YESTERLOG_HOME": str(home)}
        try:
            _warm(programs, home, environment)
            rows = [
                _measure(case, programs, folder, environment, args.rounds)
                for case in _cases(folder)
            ]
            cold = _cold_starts(programs, folder, environment)
        finally:
            control.stop(home)
    if args.json:
        print(json.dumps({"warm": rows, "cold": cold}))
    else:
        _show(rows, cold)
    return int(any(row["ratio"] > row["limit"] for row in rows))


def _show(rows: list[dict[str, Any]], cold: dict[str, float]) -> None:
    for row in rows:
        print(
            "{name:<34} {ms:6.1f} ms  bare {bare_ms:5.1f} ms  ratio {ratio:5.2f}"
            "  target {limit}  slowest {slowest_ms:.0f} ms".format(**row)
        )
    print(
        "session start with no daemon: {ms:.0f} ms, slowest {slowest_ms:.0f} ms;"
        " {answered} of {rounds} got their pack at once".format(**cold)
    )


def _cold_starts(programs: Path, folder: Path, environment: dict[str, str]) -> dict[str, float]:
    home, times, answered = environment["YESTERLOG_HOME"], [], 0
    for n in range(_COLD_ROUNDS):
        control.stop(home)
        payload = _claude(folder, "SessionStart", f"cold{n}")
        taken, printed = _timed([programs / "yesterlog-hook"], payload, folder, environment)
        times.append(taken)
        answered += bool(printed)
        control.ensure_running(home)
    figures = {"ms": statistics.median(times), "slowest_ms": max(times)}
    return {**figures, "answered": answered, "rounds": _COLD_ROUNDS}


def _claude(folder: Path, event: str, session: str, **fields: Any) -> dict[str, Any]:
    located = {"cwd": str(folder), "transcript_path": str(folder.parent / _TRANSCRIPT)}
    return {"hook_event_name": event, "session_id": session, **located, **fields}


def _timed(
    command: list[Any], payload: object, folder: Path, environment: dict[str, str]
) -> tuple[float, str]:
    data, started = json.dumps(payload).encode(), time.perf_counter()
    done = subprocess.run(
        command, input=data, capture_output=True, env=environment, cwd=folder, check=True
    )
    return 1000 * (time.perf_counter() - started), done.stdout.decode()


def _cases(folder: Path) -> list[Case]:
    transcript, claude = folder.parent / _TRANSCRIPT, partial(_claude, folder)

    def captured(n: int) -> dict[str, Any]:
        message = {"role": "assistant", "content": f"Reading file number {n}."}
        row = {"type": "assistant", "uuid": f"u{n}", "sessionId": "live", "cwd": str(folder)}
        with transcript.open("a") as file:
            file.write(json.dumps(row | {"timestamp": time.time(), "message": message}) + "\n")
        return claude(
            "PostToolUse", "live", tool_name="Bash", tool_response={"stdout": "ok " * 700}
        )

    def from_cursor(n: int) -> dict[str, Any]:
        located = {"conversation_id": "cursor", "workspace_roots": [str(folder)]}
        call = {"tool_name": "Shell", "tool_use_id": f"t{n}", "tool_output": "ok " * 700}
        return {"hook_event_name": "postToolUse", **located, **call}

    question = "Can we upgrade httpx to a newer version?"
    return [
        Case("capture, with a transcript", 1.5, captured),
        Case("capture, from the payload (Cursor)", 1.5, from_cursor),
        Case("session start", 4, lambda n: claude("SessionStart", f"s{n}"), "<yesterlog-memory>"),
        Case("prompt", 4, lambda n: claude("UserPromptSubmit", f"p{n}", prompt=question), _RULE),
        Case(
            "known error", 4, lambda n: claude("PostToolUseFailure", f"f{n}", error=_ERROR), "pip"
        ),
        Case("yesterlog recall", 6, None, _RULE, ("recall", question)),
    ]


def _measure(
    case: Case, programs: Path, folder: Path, environment: dict[str, str], rounds: int
) -> dict[str, Any]:
    timed = partial(_timed, folder=folder, environment=environment)
    command = [programs / ("yesterlog-hook" if case.payload else "yesterlog"), *case.arguments]
    bare, ours = [], []
    for n in range(rounds):
        bare.append(timed([programs / "python", "-c", "pass"], None)[0])
        taken, printed = timed(command, case.payload and case.payload(n))
        if case.prints not in printed:
            raise EvalError(f"{case.name}: round {n} did not print {case.prints!r}")
        ours.append(taken)
    ms, bare_ms = statistics.median(ours), statistics.median(bare)
    figures = {"ms": ms, "bare_ms": bare_ms, "ratio": ms / bare_ms, "slowest_ms": max(ours)}
    return {"name": case.name, "limit": case.limit, **figures}


def _install_wheel(scratch: Path) -> Path:
    """A new environment with the wheel in it. It borrows this one's libraries."""
    source = scratch / "source"
    source.mkdir()
    for name in _SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    venv.create(scratch / "venv", with_pip=True, symlinks=True)
    programs = scratch / "venv" / "bin"
    for arguments in (
        ["install", "--no-deps", "--no-index", *(source / "dist").glob("*.whl")],
        ["uninstall", "--yes", "setuptools"],  # its start-up hook would slow the bare interpreter
    ):
        subprocess.run([programs / "pip", *arguments], check=True, capture_output=True)
    (libraries,) = (scratch / "venv" / "lib").glob("*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return programs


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
        memory.remember(_RULE, project=project)
        fix = f"`pytest` failed with: {_ERROR}\nIt passed after: `pip install -e .`"
        memory.remember(fix, project=project, kind="fix")
        memory.catch_up()


def _warm(programs: Path, home: Path, environment: dict[str, str]) -> None:
    serve: list[Any] = [programs / "yesterlog", "serve", "--detach"]
    subprocess.run(serve, env=environment, check=True, capture_output=True)
    while (report := client.ping(home, timeout=60)) and not report["warm"]:
        time.sleep(0.2)
    time.sleep(3)  # the periodic jobs' first run
