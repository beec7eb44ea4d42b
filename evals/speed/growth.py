"""Work that must not grow with the history: each kind at ten times the size, in processor time."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from typing import Any

from evals.model import EvalError
from evals.speed.timing import Row, in_turns, processor_time
from evals.speed.workload import WORDS_ONLY, Workload
from yesterlog.api import Memory, Settings
from yesterlog.api.types import Pruning
from yesterlog.projections import Step

_ROUNDS = 21
_START = datetime(2026, 3, 2, tzinfo=UTC)
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
_EXPIRING = 20
_SECONDS_TO_SETTLE = 4  # sync does not yet trust the times of a folder that has just changed
Work = Callable[[int], object]


def hook(workload: Workload) -> Iterator[Row]:
    work = "A hook's step, read and indexed, after {:,} bytes"
    yield _against_a_tenth(workload, _hook, workload.size * 500, work)


def share(workload: Workload) -> Iterator[Row]:
    yield _against_a_tenth(
        workload, _share, workload.size // 50, "Sharing one more memory among {:,}"
    )


def retention(workload: Workload) -> Iterator[Row]:
    for prepare, limit in ((_expire_by_age, "age"), (_expire_by_size, "size")):
        work = f"Retention by {limit} of {_EXPIRING} outputs among {{:,}} steps"
        yield _against_a_tenth(workload, prepare, workload.size, work, filled=True)


def sync(workload: Workload) -> Iterator[Row]:
    work = "A sync with nothing new, {:,} steps"
    yield _against_a_tenth(workload, _sync, workload.size, work, filled=True)


def _against_a_tenth(
    workload: Workload,
    prepare: Callable[[Workload, Memory, int], Work],
    size: int,
    work: str,
    *,
    filled: bool = False,
) -> Row:
    """A `filled` home starts with that many steps, and any other empty."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=workload.scratch)))
        works = []
        for scaled in (size, size // 10):
            home = folder / str(scaled)
            if filled:
                shutil.copytree(workload.home(scaled), home)
            memory = Memory.open(home, settings=Settings() if filled else WORDS_ONLY)
            works.append(prepare(workload, stack.enter_context(memory), scaled))
        in_turns([0], *works)
        times = in_turns(range(1, _ROUNDS + 1), *works, clock=processor_time)
    return Row(f"{work.format(size)}, against a tenth", "ms", *map(statistics.median, times), 2)


def _hook(workload: Workload, memory: Memory, size: int) -> Work:
    """What the daemon does when a hook names a transcript that has grown by one turn."""
    path, turns = memory.home.with_suffix(".jsonl"), _turns(workload)
    with path.open("w") as file:
        while file.tell() < size:
            file.write(next(turns))

    def grow(_: int) -> None:
        with path.open("a") as file:
            file.write(next(turns))
        memory.import_paths(path, captured=True)
        memory.catch_up(vectors=False)

    return grow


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

    def share_one(_: int) -> None:
        remember()
        memory.share(project=checkout)

    for _ in range(size):
        remember()
    return share_one


def _expire_by_age(workload: Workload, memory: Memory, size: int) -> Work:
    _add_old_outputs(workload, memory)

    def expire(round: int) -> None:
        last = _LONG_AGO + timedelta(days=round, hours=12)
        _require_expired(memory.prune(days=(datetime.now(UTC) - last) / timedelta(days=1)))

    return expire


def _expire_by_size(workload: Workload, memory: Memory, size: int) -> Work:
    sizes = _add_old_outputs(workload, memory)
    steps = memory.events(types=[Step.TYPE])
    total = sum(len(step.body or b"") for step in steps if step.read(Step).role == "tool")

    def expire(round: int) -> None:
        _require_expired(memory.prune(megabytes=(total - sum(sizes[: round + 1])) / 2**20))

    return expire


def _add_old_outputs(workload: Workload, memory: Memory) -> list[int]:
    """A day of them for each round, older than any other step. Gives each day's bytes."""
    outputs = (step for step in workload.steps(workload.size) if step["role"] == "tool")
    sizes = []
    for day in range(_ROUNDS + 1):
        changed = {"at": _LONG_AGO + timedelta(days=day), "session": f"old-{day}", "ref": None}
        ids = memory.record(step | changed for step in islice(outputs, _EXPIRING))
        sizes.append(sum(len(memory.event(id).body or b"") for id in ids))
    memory.catch_up(vectors=False)
    return sizes


def _require_expired(pruning: Pruning) -> None:
    if pruning.steps != _EXPIRING:
        raise EvalError(f"{pruning.steps} outputs expired, not {_EXPIRING}")


def _sync(workload: Workload, memory: Memory, size: int) -> Work:
    memory.sync(memory.home.with_suffix(".folder"))
    time.sleep(_SECONDS_TO_SETTLE)
    return lambda _: memory.sync()
