"""Asking each system a benchmark's questions, and summing up the answers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from evals.model import Benchmark, History, Metric, Question, System

REFERENCE = "fts5"
_RESAMPLES = 2000


class Estimate(msgspec.Struct, frozen=True):
    """A mean over `n` questions, with its 95% bootstrap interval."""

    mean: float
    low: float
    high: float
    n: int


class Scores(msgspec.Struct, frozen=True):
    metrics: dict[str, Estimate]
    by_type: dict[str, dict[str, Estimate]]
    slices: dict[str, dict[str, Estimate]]
    silence: dict[str, Estimate]
    """How often there was no hit, for `answerable` questions and those of the `wrong history`."""
    gain_over_fts5: Estimate | None
    """The difference in the headline metric, paired by question."""


class Report(msgspec.Struct, frozen=True):
    benchmark: str
    headline: str
    histories: int
    n: int
    systems: dict[str, Scores]


class Answer(NamedTuple):
    question: Question
    ranking: list[str]


def run(
    benchmark: Benchmark,
    histories: Sequence[History],
    systems: Mapping[str, System],
    progress: Callable[[str], None] = lambda message: None,
) -> Report:
    answers: dict[str, list[Answer]] = {name: [] for name in systems}
    to_strangers: dict[str, list[Answer]] = {name: [] for name in systems}
    for number, history in enumerate(histories, 1):
        for name, system in systems.items():
            progress(f"history {number} of {len(histories)}: {name}")
            with system(history, benchmark) as search:
                answers[name] += (Answer(q, search(q.text, q.now)) for q in history.questions)
                # At this history's own time, or dates alone would reveal a foreign question.
                now = history.questions[0].now
                to_strangers[name] += (Answer(q, search(q.text, now)) for q in history.strangers)
    return Report(
        benchmark=benchmark.name,
        headline=next(iter(benchmark.metrics)),
        histories=len(histories),
        n=sum(len(history.questions) for history in histories),
        systems={
            name: _scores(
                benchmark.metrics,
                answers[name],
                to_strangers[name],
                None if name == REFERENCE else answers.get(REFERENCE),
            )
            for name in systems
        },
    )


def estimate(values: Sequence[float]) -> Estimate:
    """Seeded, so that the same answers give the same interval."""
    means = np.random.default_rng(0).choice(values, (_RESAMPLES, len(values))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return Estimate(float(np.mean(values)), float(low), float(high), len(values))


def _scores(
    metrics: Mapping[str, Metric],
    answers: list[Answer],
    to_strangers: list[Answer],
    reference: list[Answer] | None,
) -> Scores:
    silence = {"answerable": answers, "wrong history": to_strangers}
    return Scores(
        metrics=_estimates(metrics, answers),
        by_type=_grouped(metrics, answers, lambda question: [question.type]),
        slices=_grouped(metrics, answers, lambda question: question.slices),
        silence={
            name: estimate([float(not answer.ranking) for answer in group])
            for name, group in silence.items()
            if group
        },
        gain_over_fts5=_gain(next(iter(metrics.values())), answers, reference)
        if reference
        else None,
    )


def _values(metric: Metric, answers: list[Answer]) -> list[float]:
    values = (metric(answer.ranking, answer.question) for answer in answers)
    return [value for value in values if value is not None]


def _estimates(metrics: Mapping[str, Metric], answers: list[Answer]) -> dict[str, Estimate]:
    columns = {name: _values(metric, answers) for name, metric in metrics.items()}
    return {name: estimate(values) for name, values in columns.items() if values}


def _grouped(
    metrics: Mapping[str, Metric],
    answers: list[Answer],
    groups_of: Callable[[Question], Iterable[str]],
) -> dict[str, dict[str, Estimate]]:
    groups = defaultdict(list)
    for answer in answers:
        for group in groups_of(answer.question):
            groups[group].append(answer)
    return {group: _estimates(metrics, groups[group]) for group in sorted(groups)}


def _gain(metric: Metric, answers: list[Answer], reference: list[Answer]) -> Estimate:
    pairs = zip(_values(metric, answers), _values(metric, reference), strict=True)
    return estimate([ours - theirs for ours, theirs in pairs])
