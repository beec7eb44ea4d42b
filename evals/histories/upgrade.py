"""Whether a home of an earlier release, once repaired, holds the memories of a fresh one."""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from evals.histories.history import History, histories
from yesterlog.api import Memory, Settings

_Memories = Counter[tuple[str, str, str]]


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m evals upgrade", description=__doc__)
    parser.add_argument("release", type=Path, help="the earlier release's `yesterlog` program")
    parser.add_argument("names", nargs="*", help="histories (default: the held-out ones)")
    parser.add_argument("--show", action="store_true", help="print each memory that differs")
    args = parser.parse_args(argv)
    for history in histories(args.names):
        with tempfile.TemporaryDirectory() as scratch:
            _compare(history, args.release.absolute(), Path(scratch), show=args.show)


def _compare(history: History, release: Path, scratch: Path, *, show: bool) -> None:
    """Each transcript goes to its own project, so that moves between projects count too."""
    environment = {"HOME": str(scratch), "PATH": os.environ["PATH"], "YESTERLOG_EMBEDDER": "none"}
    subprocess.run(
        [release, "import", *history.transcripts],
        env={**environment, "YESTERLOG_HOME": str(scratch / "old")},
        cwd=scratch,
        capture_output=True,
        check=True,
    )
    with _open(scratch / "fresh") as memory:
        memory.import_paths(history.transcripts)
        memory.extract()
        fresh = _current(memory)
    print(f"{history.name}: a fresh home has {fresh.total()} memories")
    shutil.copytree(scratch / "old", scratch / "gone")
    with _open(scratch / "old") as memory:
        _report("not repaired", _current(memory), fresh, show=False)
        done = memory.repair(history.transcripts)
        _report("repaired", _current(memory), fresh, show=show)
        head = memory.status(digests=False).events
        memory.repair(history.transcripts)
        memory.import_paths(history.transcripts)
        memory.extract()
        print(
            f"    {done.steps_added} steps added, {done.steps_amended} amended; a second repair and"
            f" an import append {memory.status(digests=False).events - head} events"
        )
    with _open(scratch / "gone") as memory:
        memory.repair()
        _report("repaired with no transcripts", _current(memory), fresh, show=show)


def _open(home: Path) -> Memory:
    return Memory.open(home, settings=Settings(embedder="none"))


def _current(memory: Memory) -> _Memories:
    return Counter(
        (record.project, record.origin, record.text)
        for project in memory.projects()
        for record in memory.memories(project=project.name, include_private=True)
    )


def _report(label: str, found: _Memories, fresh: _Memories, *, show: bool) -> None:
    missing, extra = fresh - found, found - fresh
    same = (found & fresh).total()
    print(f"  {label}: {same} the same, {missing.total()} missing, {extra.total()} extra")
    for sign, memories in (("missing", missing), ("extra", extra)) if show else ():
        for memory in memories:
            print(f"    {sign}: {memory}")
