"""What `why` costs: a question to a warm daemon beside `git blame`, and its share of import."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from evals.histories.history import History, histories
from evals.histories.why import git, sample_lines
from evals.speed.timing import in_turns
from evals.tables import table
from yesterlog.api import Memory
from yesterlog.api.ipc import client, control

_HEADER = [
    "",
    "why, median",
    "git blame",
    "More, median",
    "More, 90th percentile",
    "Import slower by",
]


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals speed-why", description=__doc__)
    parser.add_argument("names", nargs="*", help="histories (default: the held-out ones)")
    parser.add_argument("--lines", type=int, default=30, help="for each history")
    args = parser.parse_args(argv)
    asked = ((each, sample_lines(each, args.lines)) for each in histories(args.names))
    rows = [_measure(each, [line.target for line in lines]) for each, lines in asked if lines]
    print(table([_HEADER, *rows]))
    return 0


def _measure(history: History, targets: list[str]) -> list[str]:
    started = time.process_time()
    with history.imported() as memory:
        memory.extract()
        memory.index()
        whole, started = time.process_time() - started, time.process_time()
        memory.replay(["code"])
        own = time.process_time() - started
        ours, blames = _ask(memory, history.checkout, targets)
    more = sorted(a - b for a, b in zip(ours, blames, strict=True))
    times = [*map(statistics.median, (ours, blames, more)), more[len(more) * 9 // 10]]
    return [history.name, *(f"{each:.0f} ms" for each in times), f"{own / (whole - own):.0%}"]


def _ask(memory: Memory, checkout: Path, targets: list[str]) -> tuple[list[float], list[float]]:
    environment = os.environ | {"YESTERLOG_HOME": str(memory.home), "YESTERLOG_EMBEDDER": "none"}

    def run(*arguments: str) -> None:
        command = [Path(sys.executable).with_name("yesterlog"), *arguments]
        subprocess.run(command, cwd=checkout, env=environment, capture_output=True, check=True)

    def blame(target: str) -> None:
        path, _, line = target.rpartition(":")
        git(checkout, "blame", "-L", f"{line},{line}", "--", path)

    run("serve", "--detach")
    try:
        while (report := client.ping(memory.home, timeout=60)) and not report["warm"]:
            time.sleep(0.2)
        run("why", targets[0])
        ours, blames = in_turns(targets, lambda target: run("why", target), blame)
        return ours, blames
    finally:
        control.stop(memory.home)
