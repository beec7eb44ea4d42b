"""`python -m evals speed`: each kind of work beside its baseline, in one run."""

import argparse
import dataclasses
import json
import pkgutil
import sys
import tempfile
from pathlib import Path

from evals.speed.timing import Row, keep_bytecode
from evals.speed.workload import Workload
from evals.tables import table

PARTS = {
    "append": "evals.speed.ingest:append",
    "import": "evals.speed.ingest:importing",
    "recall": "evals.speed.recall:against_baselines",
    "quality": "evals.speed.recall:against_exhaustive",
    "scale": "evals.speed.recall:at_ten_times_the_size",
    "cold": "evals.speed.start_up:cold_recall",
    "hook": "evals.speed.growth:hook",
    "share": "evals.speed.growth:share",
    "retention": "evals.speed.growth:retention",
    "sync": "evals.speed.growth:sync",
    "dream": "evals.speed.dreaming:incremental",
    "viewer": "evals.speed.viewer:pages",
    "daemon": "evals.speed.footprint:daemon",
    "peer": "evals.speed.footprint:against_peer",
    "size": "evals.speed.footprint:sizes",
}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--data", type=Path, required=True, help="holds SWE-ContextBench Lite")
    parser.add_argument("--steps", type=int, default=100_000, help="the large project's size")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="build stores here, and reuse them"
    )
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    rows: list[Row] = []
    with tempfile.TemporaryDirectory(prefix="yesterlog-speed-") as scratch:
        keep_bytecode(Path(scratch))
        workload = Workload(args.data, args.steps, args.keep or Path(scratch), Path(scratch))
        for part in args.parts or PARTS:
            print(f"Measuring {part}", file=sys.stderr)
            for row in pkgutil.resolve_name(PARTS[part])(workload):
                print(" ", *row.cells(), sep="  ", file=sys.stderr)
                rows.append(row)
    if args.json:
        print(json.dumps([dataclasses.asdict(row) for row in rows]))
    else:
        print(table([["Work", "Yesterlog", "Baseline", "Ratio", "Target"], *map(Row.cells, rows)]))
    return 0
