"""`python -m evals COMMAND`. Each command parses its own arguments."""

import argparse
import pkgutil
import sys

from evals.model import EvalError
from yesterlog.api import YesterlogError

COMMANDS = {
    "list": ("evals.commands:list_command", "name the benchmarks and the systems"),
    "run": ("evals.commands:run_command", "score Yesterlog and the baselines on a benchmark"),
    "experiment": (
        "evals.experiments.commands:experiment_command",
        "compare language models with and without memory",
    ),
    "report": ("evals.experiments.commands:report_command", "sum up an experiment's folder"),
    "fetch": ("evals.experiments.commands:fetch_command", "download a benchmark's official data"),
    "histories": ("evals.histories.unpack:main", "unpack the real histories from their clones"),
    "record": ("evals.histories.record:main", "check whose words and what outcomes are recorded"),
    "upgrade": ("evals.histories.upgrade:main", "compare a repaired home with a fresh one"),
    "stale": ("evals.histories.stale:main", "score the marking of stale memories"),
    "learn": ("evals.histories.lessons:main", "score learned lessons on the real histories"),
    "why": ("evals.histories.why:main", "score `why` on the real histories"),
    "speed-why": ("evals.histories.why_speed:main", "time `why` against `git blame`"),
    "delivery": ("evals.histories.delivery:main", "score what the real histories would be told"),
    "speed": ("evals.speed:main", "time each kind of work beside its baseline"),
    "speed-team": ("evals.speed.team:main", "time the Kafka relay and the workers"),
    "speed-hooks": ("evals.speed.hooks:main", "time hooks against a bare interpreter"),
    "changed-facts": (
        "evals.changed_facts:main",
        "score dreaming on pairs of changed and unchanged facts",
    ),
    "redaction": ("evals.redaction:main", "score redaction on labelled lines"),
    "fit": ("evals.fit.command:main", "fit the weights of recall's ranker"),
}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals", description="Yesterlog's benchmarks.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    target, _ = COMMANDS[parser.parse_args(argv[:1]).command]
    try:
        return pkgutil.resolve_name(target)(argv[1:]) or 0
    except (EvalError, YesterlogError) as error:
        print(f"evals: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
