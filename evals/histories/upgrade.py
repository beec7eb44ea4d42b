"""Whether a home of an earlier release, once repaired, holds what a fresh one does."""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from evals.histories.history import History, histories
from yesterlog.api import Memory, Settings
from yesterlog.events.bodies.sessions import Step

_Contents = dict[str, Counter[str]]


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m evals upgrade", description=__doc__)
    parser.add_argument("release", type=Path, help="the earlier release's `yesterlog` program")
    parser.add_argument("names", nargs="*", help="histories (default: the held-out ones)")
    parser.add_argument("--show", action="store_true", help="print what differs once repaired")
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
        fresh = _contents(memory)
    print(history.name)
    shutil.copytree(scratch / "old", scratch / "gone")
    with _open(scratch / "old") as memory:
        _report("not repaired", _contents(memory), fresh, show=False)
        done = memory.repair(history.transcripts)
        _report("repaired", _contents(memory), fresh, show=show)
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
        _report("repaired with no transcripts", _contents(memory), fresh, show=False)


def _open(home: Path) -> Memory:
    return Memory.open(home, settings=Settings(embedder="none"))


def _contents(memory: Memory) -> _Contents:
    projects = [project.name for project in memory.projects()]
    memories = (m for key in projects for m in memory.memories(project=key, include_private=True))
    ids = (event.envelope.id for event in memory.events(types=[Step.TYPE]))
    steps = (memory.show(id, include_private=True) for id in ids)
    return {
        "memories": Counter(repr((m.project, m.origin, m.text)) for m in memories),
        "steps": Counter(map(repr, steps)),
    }


def _report(label: str, found: _Contents, fresh: _Contents, *, show: bool) -> None:
    for name, wanted in fresh.items():
        missing, extra = wanted - found[name], found[name] - wanted
        same = (found[name] & wanted).total()
        print(f"  {label}: {same} of {wanted.total()} {name} the same, {extra.total()} others")
        for sign, items in (("missing", missing), ("other", extra)) if show else ():
            for item in items:
                print(f"    {sign}: {item}")
