"""The daemon's footprint, the peer, and sizes on disk."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from evals.model import EvalError
from evals.speed.timing import Row, milliseconds
from evals.speed.wheel import install_wheel
from evals.speed.workload import LARGE, SMALL_STEPS, Workload
from evals.systems.mempalace import empty_palace
from yesterlog.api import Memory, Settings
from yesterlog.api.ipc import client, control

_IDLE_SECONDS = 65  # long enough for every periodic job to tick
_PEER_NOTES = 1000


def daemon(workload: Workload) -> Iterator[Row]:
    """Reads /proc, so it runs on Linux only."""
    home = shutil.copytree(workload.home(workload.size), workload.scratch / "served")
    with Memory.open(home) as memory:
        memory.dream(project=LARGE)
    control.ensure_running(home)
    try:
        while not (report := client.ping(home, timeout=60)) or not report["warm"]:
            time.sleep(0.2)
        process = Path("/proc", str(report["pid"]))
        listing = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n'
        mcp = [sys.executable, "-m", "yesterlog.api.cli", "mcp"]
        subprocess.run(
            mcp,
            input=listing,
            env=os.environ | {"YESTERLOG_HOME": str(home)},
            capture_output=True,
            check=True,
        )
        for question in workload.questions:
            if client.call(home, "recall", {"query": question, "project": LARGE}, 60) is None:
                raise EvalError("the daemon did not answer")
        time.sleep(10)
        yield Row("Daemon, idle", "% of a core", _cpu_share(process, _IDLE_SECONDS), limit=0.5)
        yield Row("Daemon, resident with the model and MCP", "MB", _resident(process), limit=250)
        prose = [step["text"] for step in workload.real_steps if step["role"] != "tool"]
        steps = [{"role": "user", "text": text} for text in prose[:3000]]
        client.call(home, "record", {"steps": steps, "project": LARGE}, 60)
        time.sleep(5)
        yield Row("Daemon, while embedding", "% of a core", _cpu_share(process, 10), limit=105)
    finally:
        control.stop(home)


def against_peer(workload: Workload) -> Iterator[Row]:
    prose = (step["text"][:1000] for step in workload.real_steps if step["role"] != "tool")
    notes = list(dict.fromkeys(prose))[: min(_PEER_NOTES, workload.size)]
    writes, searches, embedded = [], [], []
    with (
        empty_palace() as palace,
        Memory.open(workload.scratch / "peer", settings=Settings()) as memory,
    ):
        for note in notes:
            step = {"role": "user", "text": note, "project": LARGE}
            writes.append(milliseconds(lambda step=step: memory.record([step])))
            embedded.append(writes[-1] + milliseconds(memory.catch_up))
            palace.write(note)
        for question in workload.questions:
            searches.append(milliseconds(lambda q=question: memory.recall(q, project=LARGE)))
            palace.search(question, 10)
    theirs = [1000 * statistics.median(t) for t in (palace.write_seconds, palace.search_seconds)]
    yield Row(
        "One durable write, against MemPalace", "ms", statistics.median(writes), theirs[0], 0.2
    )
    yield Row("The same, indexed and embedded", "ms", statistics.median(embedded), theirs[0])
    work = f"Search of {len(notes):,} notes, against MemPalace"
    yield Row(work, "ms", statistics.median(searches), theirs[1], 0.2)


def sizes(workload: Workload) -> Iterator[Row]:
    home, steps = workload.home(workload.size), workload.size + SMALL_STEPS
    yield Row("Disk, log", "bytes a step", (home / "log.db").stat().st_size / steps)
    yield Row("Disk, projections", "bytes a step", _bytes_in(home / "projections") / steps)
    programs = install_wheel(workload.scratch)
    target = workload.scratch / "installed"
    (wheel,) = workload.scratch.glob("source/dist/*.whl")
    subprocess.run(
        [programs / "pip", "install", "-q", "--no-compile", "--target", target, wheel], check=True
    )
    yield Row("Install, without extras or bytecode", "MB", _bytes_in(target) / 2**20)


def _bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _resident(process: Path) -> float:
    return int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def _cpu_share(process: Path, seconds: float) -> float:
    def used() -> float:
        fields = (process / "stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    before = used()
    time.sleep(seconds)
    return 100 * (used() - before) / seconds
