"""`python -m evals fit`: fits the ranker's weights, and cross-validates them."""

import argparse
import pickle
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import fmean

import msgspec
import numpy as np

from evals import files
from evals.benchmarks import BENCHMARKS
from evals.fit.examples import ANSWERED, Example, collect, collect_answers
from evals.fit.models import SILENT_BELOW, best_of_items, fit_answers, fit_certainty, fit_ranking
from yesterlog.projections.recall.ranker import WEIGHTS_FILE, Ranker, default_ranker

TASKS = ("locomo", "longmemeval", "swe-contextbench", "notes")
ABLATIONS = {
    "episodic order": ("before", "window", "wide", "leading", "session", "answers", "new", "_in_p"),
    "links": ("link", "hop"),
    "dates": ("period", "tells_when"),
    "authors": ("author",),
}
"""What can be left out, by a part of its signals' names."""

ANSWER_ABLATIONS = {
    "passages' words": ("passage",),
    "episodes": ("episode", "request"),
    "the kind of reply": ("reply", "conclusion", "narration"),
    "signs of a reason": ("diagnosis", "tells_why"),
}

_RANKING_ONLY = ("locomo sessions", "quotes", "quote sessions", "outcomes")
_SCORED_AS = {
    "asides": ANSWERED,
    "quotes": "locomo",
    "outcomes": "locomo",
    "quote sessions": "swe-contextbench",
    "issue titles": "swe-contextbench",
    "remarks": "locomo",
    "remarks, few sessions": "locomo",
    "notes": "locomo",
    "locomo sessions": "longmemeval",
}

Figures = dict[tuple[str, bool], dict[str, list[float]]]


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals fit", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the benchmarks' folder")
    parser.add_argument(
        "--answers",
        action="store_true",
        help="fit only the weights for questions about work; --data holds the real histories",
    )
    parser.add_argument("--reuse", action="store_true", help="use the last run's signals")
    parser.add_argument("--ablate", action="store_true", help="also leave out groups of signals")
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    args = parser.parse_args(argv)
    examples = [
        example
        for task in ([ANSWERED] if args.answers else TASKS)
        for vectors in (True, False)
        for example in _examples(args.data, task, vectors, args.reuse)
    ]
    report("All signals", cross_validate(examples))
    names = next(example.names for example in examples if example.names)
    ablations = ANSWER_ABLATIONS if args.answers else ABLATIONS
    for title, parts in ablations.items() if args.ablate else ():
        without = [name for name in names if any(part in name for part in parts)]
        report(f"Without {title}", cross_validate(examples, without))
    if args.write:
        WEIGHTS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(fit(examples))) + b"\n")
        print(f"Wrote {WEIGHTS_FILE}", file=sys.stderr)
    return 0


def fit(examples: Sequence[Example], without: Collection[str] = ()) -> Ranker:
    """The shipped ranker, with new weights where these examples bear on it."""
    if examples[0].unit == "step":
        return msgspec.structs.replace(default_ranker(), answers=fit_answers(examples, without))
    certainty, bias = fit_certainty([e for e in examples if e.task not in _RANKING_ONLY])
    steps, sessions = (
        fit_ranking([example for example in examples if example.unit == unit], without)
        for unit in ("turn", "session")
    )
    return Ranker(
        steps=steps,
        sessions=sessions,
        answers=default_ranker().answers,
        certainty=certainty,
        bias=bias,
        silent_below=SILENT_BELOW,
    )


def cross_validate(examples: Sequence[Example], without: Collection[str] = ()) -> Figures:
    """Each question's figures, from a ranker that was fitted on the other folds."""
    figures: Figures = defaultdict(lambda: defaultdict(list))
    for fold in sorted({example.fold for example in examples}):
        ranker = fit([example for example in examples if example.fold != fold], without)
        for example in examples:
            if example.fold == fold:
                for name, value in _judge(ranker, example).items():
                    figures[example.task, example.vectors][name].append(value)
    return figures


def report(title: str, figures: Figures) -> None:
    print(f"{title}, cross-validated:")
    for (task, vectors), measures in figures.items():
        cells = [f"{name} {fmean(values):.3f}" for name, values in measures.items()]
        count = max(map(len, measures.values()))
        print(f"  {task}{'' if vectors else ', no vectors'} (n={count}): {', '.join(cells)}")


def _judge(ranker: Ranker, example: Example) -> dict[str, float]:
    silent = not example.certainty or ranker.confidence(example.certainty) < ranker.silent_below
    if not example.answerable:
        return {"silent on strangers": float(silent)}
    ranking = []
    if not silent:
        tables = {"session": ranker.sessions, "step": ranker.answers}
        weights = tables.get(example.unit, ranker.steps)
        scores = example.signals @ np.array([weights[name] for name in example.names])
        ranking = example.items[best_of_items(scores, example.items)].tolist()
    benchmark = BENCHMARKS[_SCORED_AS.get(example.task, example.task)]
    measured = {
        name: metric(ranking, example.question) for name, metric in benchmark.metrics.items()
    }
    return {name: value for name, value in measured.items() if value is not None} | {
        "silent": float(silent)
    }


def _examples(data: Path, task: str, vectors: bool, reuse: bool) -> list[Example]:
    saved = files.CACHE / f"signals-{task}-{'vectors' if vectors else 'words'}.pickle"
    if reuse and saved.exists():
        examples: list[Example] = pickle.loads(saved.read_bytes())
        return examples
    print(f"Measuring {task} {'with' if vectors else 'without'} vectors", file=sys.stderr)
    examples = collect_answers(data, vectors) if task == ANSWERED else collect(data, task, vectors)
    saved.write_bytes(pickle.dumps(examples))
    return examples
