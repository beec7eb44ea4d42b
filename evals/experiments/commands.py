"""`python -m evals experiment`, `report` and `fetch`."""

import argparse
import math
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import msgspec

from evals import files, tables
from evals.experiments import grading, report
from evals.experiments.config import MEMORY_SETTINGS, Cell, Client, Config, Options, load_config
from evals.experiments.fetching import SOURCES, fetch
from evals.experiments.grid import SUITES, Experiment
from evals.experiments.store import Store
from evals.experiments.summary import summarise

_DEFAULTS = Options(data=Path(), out=Path())


def experiment_command(argv: list[str]) -> int:
    parser = _experiment_parser()
    args = parser.parse_args(argv)
    if args.preset and args.memory:
        parser.error("--memory goes with --models: a preset names its own cells")
    if "{repo}" not in args.repositories:
        parser.error("--repositories must hold {repo}, which stands for OWNER/NAME")
    config = load_config(args.config, key_env=args.key_env)
    cells = _cells(args, config)
    given = {name: getattr(args, name) for name in Options.__struct_fields__}
    given["judge"] = config.model(args.judge or config.judge)
    given["out"] = args.out or Path("results", args.benchmark)
    given["data"] = args.data or fetch(args.benchmark, files.CACHE / "data", _say)
    experiment = Experiment(args.benchmark, cells, Options(**given))
    if not args.preset:
        experiment.put_cheapest_first()
    if args.dry_run:
        _show_plan(experiment, as_json=args.json)
        return 0
    stopped, budget = experiment.run(_say), experiment.budget
    _report(experiment.store, as_json=args.json)
    _say(f"This command spent ${budget.dollars:.2f} and {budget.tokens:,} tokens.")
    if stopped:
        _say(f"Stopped: {stopped}. What is finished is kept; run it again to go on.")
    return 1 if stopped else 0


def report_command(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m evals report")
    parser.add_argument("folder", type=Path, help="an experiment's folder")
    parser.add_argument(
        "--grades", type=Path, nargs="+", default=[], metavar="FILE", help="the grader's reports"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.parse_args(argv)
    store = Store(args.folder)
    for path in args.grades:
        grading.take_report(store, store.plan(), path)
    _report(store, as_json=args.json)


def fetch_command(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m evals fetch")
    parser.add_argument("benchmarks", nargs="+", choices=SOURCES, type=str.lower)
    parser.add_argument(
        "--data",
        type=Path,
        default=files.CACHE / "data",
        metavar="DIR",
        help="where each benchmark gets a folder (default: .cache/evals/data)",
    )
    parser.add_argument("--mirror", metavar="URL", help="a server that has them as URL/HOST/PATH")
    args = parser.parse_args(argv)
    for benchmark in args.benchmarks:
        print(fetch(benchmark, args.data, _say, args.mirror))


def _experiment_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m evals experiment")
    parser.add_argument("benchmark", choices=SUITES, type=str.lower)
    grid = parser.add_mutually_exclusive_group(required=True)
    grid.add_argument("--preset", metavar="NAME", help="a fixed list of cells, such as mission")
    grid.add_argument("--models", metavar="A,B", help="a grid of these, the cheapest cell first")

    def option(flag: str, kind: Callable[[str], object], metavar: str, help: str) -> None:
        default = getattr(_DEFAULTS, flag[2:].replace("-", "_"), None)
        default = default if isinstance(default, int | float | str) else None
        note = "" if default is None else " (default: %(default)s)"
        parser.add_argument(flag, type=kind, default=default, metavar=metavar, help=help + note)

    option("--memory", str, "A,B", f"some of {', '.join(MEMORY_SETTINGS)} (default: all)")
    option("--config", Path, "FILE", "your own models, prices and presets")
    option("--data", Path, "DIR", "the benchmark's files (default: fetch them)")
    option("--out", Path, "DIR", "the experiment's folder (default: results/BENCHMARK)")
    option("--percent", _number(float, 100), "P", "the share of the tasks to run")
    option("--max-dollars", _number(float), "N", "the most that this command may spend")
    option("--max-tokens", _number(int), "N", "the same, in tokens")
    option("--key-env", str, "NAME", "the variable with this shard's key, for every model")
    option("--judge", str, "MODEL", "marks the answers that need a judge")
    option("--depth", _number(int), "N", "the most items from a search")
    option("--memory-tokens", _number(int), "N", "the most tokens from a search")
    option("--repositories", str, "URL", "the address or path of coding tasks' repositories")
    option("--minutes", _number(float), "N", "an agent's time for one task")
    add = parser.add_argument
    add("--shard", type=_shard, default=_DEFAULTS.shard, metavar="I/N", help="run only this part")
    add("--client", choices=get_args(Client), default=_DEFAULTS.client, help="the coding agent")
    add("--no-retest", dest="retest", action="store_false", help="do not measure forgetting")
    add("--no-vectors", dest="vectors", action="store_false", help="run without embeddings")
    add("--dry-run", action="store_true", help="show the plan, and ask no model")
    add("--json", action="store_true", help="print JSON")
    parser.set_defaults(vectors=os.environ.get("YESTERLOG_EMBEDDER") != "none")
    return parser


def _cells(args: argparse.Namespace, config: Config) -> list[Cell]:
    if args.preset:
        return config.preset(args.preset)
    settings = args.memory.split(",") if args.memory else MEMORY_SETTINGS
    models = args.models.split(",")
    return [config.cell(f"{model.strip()}:{one.strip()}") for model in models for one in settings]


def _show_plan(experiment: Experiment, *, as_json: bool) -> None:
    plan, rows = experiment.plan(), []
    for planned in plan.cells:
        tokens, dollars = experiment.prompts(planned.cell)
        done = len(experiment.store.results(planned))
        counts = {"tasks": len(planned.keys), "done": done, "prompt_tokens": tokens}
        rows.append({"cell": planned.cell.name, **counts, "prompt_dollars": round(dollars, 4)})
    if as_json:
        print(msgspec.json.encode({"cells": rows}).decode())
        return
    print(f"{plan.benchmark}: {plan.tasks} of {plan.of_tasks} tasks.\n")
    print(tables.table([list(rows[0]), *([str(value) for value in row.values()] for row in rows)]))
    print("\nA rough guess. Replies, a judge and an agent's further turns come on top.")


def _report(store: Store, *, as_json: bool) -> None:
    plan = store.plan()
    summary = summarise(store, plan)
    store.write("summary", summary)
    page = store.write_file("report.html", report.as_html(summary).encode())
    print(msgspec.json.encode(summary).decode() if as_json else report.as_text(summary))
    _say(f"The report is {page}")
    if plan.benchmark.startswith("longmemeval"):
        grading.write_hypotheses(store, plan)
    if plan.headline == grading.RESOLVED and (commands := grading.write_predictions(store, plan)):
        after = f"python -m evals report {store.folder} --grades REPORT.json..."
        _say("\n  ".join(["To grade the patches, run the official grader:", *commands]))
        _say(f"Then read its reports back: {after}")


def _number(kind: Callable[[str], float], most: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not (0 < (value := kind(text)) <= most and math.isfinite(value)):
            limit = f" and at most {most:g}" if math.isfinite(most) else ""
            raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0{limit}")
        return value

    return number


def _shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"(\d+)/(\d+)", text)
    if not (parts and 1 <= int(parts[1]) <= int(parts[2])):
        raise argparse.ArgumentTypeError(f"{text!r} is not a shard, such as 2/3")
    return int(parts[1]), int(parts[2])


def _say(message: str) -> None:
    print(message, file=sys.stderr)
