"""Work that must not grow with the history: each kind at ten times the size, in processor time."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

from evals.speed.timing import Row, in_turns
from evals.speed.workload import WORDS_ONLY, Workload
from yesterlog.api import Memory

_ROUNDS = 21
_START = datetime(2026, 3, 2, tzinfo=UTC)
Work = Callable[[int], object]


def growth(workload: Workload) -> Iterator[Row]:
    for prepare, size, work in (
        (_hook, workload.size * 50, "A hook's step, read and indexed, after {:,} bytes"),
        (_share, workload.size // 500, "Sharing one more memory among {:,}"),
    ):
        with ExitStack() as stack:
            works = []
            for scaled in (10 * size, size):
                home = workload.scratch / f"{prepare.__name__}-{scaled}"
                memory = stack.enter_context(Memory.open(home, settings=WORDS_ONLY))
                works.append(prepare(workload, memory, scaled))
            times = in_turns(range(_ROUNDS), *works, clock=time.process_time)
        work = f"{work.format(10 * size)}, against a tenth"
        yield Row(work, "ms", *map(statistics.median, times), 2)


def _hook(workload: Workload, memory: Memory, size: int) -> Work:
    """What the daemon does when a hook names a transcript that has grown by one turn."""
    path, turns = memory.home.with_suffix(".jsonl"), _turns(workload)
    with path.open("w") as file:
        while file.tell() < size:
            file.write(next(turns))

    def hook(_: int) -> None:
        with path.open("a") as file:
            file.write(next(turns))
        memory.import_paths(path, captured=True)
        memory.catch_up(vectors=False)

    hook(0)
    return hook


def _turns(workload: Workload) -> Iterator[str]:
    """A prompt, a command with its output, and a reply, as Claude Code writes them."""
    issues = [turn.text for turn in workload.history.turns]
    for turn in count():
        text, call = issues[turn % len(issues)], f"call-{turn}"
        command = {"command": f"cat issues/{turn}.md"}
        messages: list[tuple[str, Any]] = [
            ("user", text.partition("\n")[0]),
            ("assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": command}]),
            ("user", [{"type": "tool_result", "tool_use_id": call, "content": text * 10}]),
            ("assistant", [{"type": "text", "text": text[:300]}]),
        ]
        rows = (
            {"type": role, "uuid": f"row-{number}", "parentUuid": f"row-{number - 1}"}
            | {"sessionId": "long", "cwd": "/gone/shop"}
            | {"timestamp": (_START + timedelta(seconds=number)).isoformat()}
            | {"message": {"role": role, "content": content}}
            for number, (role, content) in enumerate(messages, turn * len(messages))
        )
        yield "".join(f"{json.dumps(row)}\n" for row in rows)


def _share(workload: Workload, memory: Memory, size: int) -> Work:
    checkout, numbers = memory.home.with_suffix(".checkout"), count()
    subprocess.run(["git", "init", "-q", checkout], check=True)
    key = memory.share(project=checkout).project

    def remember() -> None:
        number = next(numbers)
        memory.remember(f"{number}: {workload.questions[number % 100]}", project=key)

    def share(_: int) -> None:
        remember()
        memory.share(project=checkout)

    for _ in range(size):
        remember()
    share(0)
    return share
