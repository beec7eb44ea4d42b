"""`python -m evals list` and `python -m evals run`."""

import argparse
import os
import sys
from pathlib import Path

import msgspec

from evals import runner, sampling, tables
from evals.benchmarks import BENCHMARKS
from evals.model import EvalError, History, System
from evals.systems.registry import SYSTEMS

_MOST_TURNS_TO_EMBED = 50_000
_HEADINGS = {
    "benchmarks": "Benchmarks of recall, for `run`",
    "experiments": "Benchmarks with a language model, for `experiment`",
    "systems": "Systems",
}


def list_command(argv: list[str]) -> None:
    from evals.experiments.grid import SUITES  # `run` does without the experiments' imports

    parser = argparse.ArgumentParser(prog="python -m evals list")
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.parse_args(argv)
    known = {
        "benchmarks": {name: benchmark.summary for name, benchmark in BENCHMARKS.items()},
        "experiments": {name: suite.summary for name, suite in SUITES.items()},
        "systems": {name: entry.summary for name, entry in SYSTEMS.items()},
    }
    if args.json:
        print(msgspec.json.encode(known).decode())
        return
    for group, summaries in known.items():
        print(f"{_HEADINGS[group]}:")
        for name, summary in summaries.items():
            print(f"  {name:28}{summary}")


def run_command(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m evals run")
    add_data_arguments(parser)
    parser.add_argument(
        "--systems",
        type=_system_names,
        metavar="A,B",
        help=f"some of: {', '.join(SYSTEMS)} (default: all but the peer)",
    )
    parser.add_argument(
        "--no-vectors",
        action="store_true",
        default=os.environ.get("YESTERLOG_EMBEDDER") == "none",
        help="leave out every system that embeds (also with YESTERLOG_EMBEDDER=none)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.parse_args(argv)
    histories = load_histories(args)
    if not (args.systems or args.subset or args.no_vectors) and _too_long_to_embed(histories):
        _progress("This is a lot to embed: going without vectors. For them, add --subset 24.")
        args.no_vectors = True
    names = args.systems or [name for name, entry in SYSTEMS.items() if entry.by_default]
    systems = _chosen(names, no_vectors=args.no_vectors)
    if not systems:
        parser.error("running without vectors leaves none of these systems")
    report = runner.run(BENCHMARKS[args.benchmark], histories, systems, _progress)
    print(msgspec.json.encode(report).decode() if args.json else tables.render(report))


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments that `load_histories` reads."""
    parser.add_argument("benchmark", choices=BENCHMARKS, type=str.lower)
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        metavar="DIR",
        help="the benchmark's folder, its parent, or its one file",
    )
    parser.add_argument(
        "--subset", type=_positive, metavar="N", help="only N fixed questions, stratified by type"
    )


def load_histories(args: argparse.Namespace) -> list[History]:
    try:
        histories = BENCHMARKS[args.benchmark].load(args.data.expanduser())
    except (KeyError, TypeError, ValueError) as error:
        problem = f"{type(error).__name__}: {error}"
        raise EvalError(f"{args.data} is not in {args.benchmark}'s format ({problem})") from error
    if not (histories := [history for history in histories if history.questions]):
        raise EvalError(f"{args.data} holds no questions of {args.benchmark}")
    return sampling.subset(histories, args.subset) if args.subset else histories


def _too_long_to_embed(histories: list[History]) -> bool:
    return sum(len(history.turns) for history in histories) > _MOST_TURNS_TO_EMBED


def _chosen(names: list[str], *, no_vectors: bool) -> dict[str, System]:
    if no_vectors:
        names = ["yesterlog-no-vectors" if name == "yesterlog" else name for name in names]
        names = [name for name in names if not SYSTEMS[name].embeds]
    return {name: SYSTEMS[name].system for name in names}


def _system_names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name not in SYSTEMS:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(SYSTEMS)}")
    return names


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)


def _progress(message: str) -> None:
    print(message, file=sys.stderr)
