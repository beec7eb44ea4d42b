"""Appending and importing."""

import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import apsw
import msgspec

from evals.speed import bare_import
from evals.speed.timing import Row, in_turns
from evals.speed.workload import WORDS_ONLY, Workload
from yesterlog.api import Memory

_BATCH_SIZES = (100, 1000)
_IMPORTS = 3
# Run from a small process: a child's peak memory starts at its parent's.
_PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def append(workload: Workload) -> Iterator[Row]:
    for size in _BATCH_SIZES:
        yield _append_in_batches(workload, size)


def _append_in_batches(workload: Workload, size: int) -> Row:
    steps = list(workload.steps(min(workload.size, 20_000)))
    batches = [steps[start : start + size] for start in range(0, len(steps), size)]
    encoded = [[(msgspec.json.encode(step),) for step in batch] for batch in batches]
    db = apsw.Connection(str(workload.scratch / f"bare-{size}.db"))
    db.pragma("journal_mode", "WAL")
    db.pragma("synchronous", "FULL")
    db.execute("CREATE TABLE events(body)")

    def insert(index: int) -> None:
        with db:
            db.executemany("INSERT INTO events VALUES(?)", encoded[index])

    with Memory.open(workload.scratch / f"append-{size}", settings=WORDS_ONLY) as memory:
        ours, bare = in_turns(range(len(batches)), lambda n: memory.record(batches[n]), insert)
    each = 1000 / len(steps)
    return Row(
        f"Append, in batches of {size:,}", "µs a step", sum(ours) * each, sum(bare) * each, 5
    )


def importing(workload: Workload) -> Iterator[Row]:
    files = workload.history.transcripts

    def command(name: str, *paths: Path) -> list[Any]:
        home = f"YESTERLOG_HOME={workload.scratch / name}"
        program = [sys.executable, "-m", "yesterlog.api.cli", "import"]
        return ["env", home, "YESTERLOG_EMBEDDER=none", *program, *paths]

    def ours(round: int) -> None:
        subprocess.run(command(f"import-{round}", *files), check=True, capture_output=True)

    def bare(round: int) -> None:
        database, folder = workload.scratch / f"import-{round}.db", os.path.commonpath(files)
        subprocess.run([sys.executable, "-I", bare_import.__file__, database, folder], check=True)

    def peak(name: str, *paths: Path) -> float:
        measured = [sys.executable, "-c", _PEAK_MEMORY, *command(name, *paths)]
        return float(subprocess.run(measured, check=True, capture_output=True).stdout)

    ours(_IMPORTS)  # compiles the bytecode
    seconds = [statistics.median(times) / 1000 for times in in_turns(range(_IMPORTS), ours, bare)]
    yield Row(f"Import of {len(files)} transcripts, all indexes", "s", *seconds, 2.5)
    third = files[: len(files) // 3]
    yield Row(
        "Its peak memory, against a third of them", "MB", peak("all", *files), peak("third", *third)
    )
