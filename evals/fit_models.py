"""Fits the two linear models of the ranker by Newton's method."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from evals.fit_examples import Example
from yesterlog.projections.recall.confidence import EVIDENT

Floats = NDArray[np.float64]

FIXED = {
    "memory": 1.0,
    "user": 0.4,
    "tool": -0.8,
    "verbose": -0.3,
    "recency": 0.05,
    "asked_link": 4.0,
    "hop": 0.5,
    "in_period": 3.0,
    "tells_why": 0.5,
}
"""Not fitted, since no benchmark here has much of what they are for."""

TASK_SHARES = {
    "locomo": 1.2,
    "remarks": 0.15,
    "remarks, few sessions": 0.1,
    "quotes": 0.15,
    "outcomes": 0.1,
    "quote sessions": 0.1,
    "notes": 0.1,
    "longmemeval": 0.55,
    "swe-contextbench": 0.2,
    "issue titles": 0.15,
    "locomo sessions": 0.1,
}
MAY_BE_NEGATIVE = ("pasted_", "at_work_", "asks", "tool", "verbose")
"""Every other signal is evidence of relevance, and must never count against a candidate."""

LEAST = {"words": 0.6, "all_words": 0.6}
"""Questions seldom quote their answer, but people do: a match must beat its own neighbours."""

SILENCE_COSTS = {"locomo": 6, "longmemeval": 12, "remarks": 2, "remarks, few sessions": 2}
"""These ask in other words than the answer's, and a wrong silence is worse than a wrong page."""
SILENT_BELOW = 0.12

_RANKING_PENALTY = 1.5e-3
_CERTAINTY_PENALTY = 1e-5
_ROUNDS = 8


def fit_ranking(examples: Sequence[Example], without: Collection[str] = ()) -> dict[str, float]:
    """Minimises the cross-entropy between a softmax over items and the right items."""
    examples = [e for e in examples if e.question.gold & set(e.items)]
    sizes = Counter(example.task for example in examples)
    names = examples[0].names
    weights = np.array([FIXED.get(n, float("words" in n) / 4) * (n not in without) for n in names])
    fitted = np.array([name not in FIXED and name not in without for name in names])
    least = np.array([-np.inf if n.startswith(MAY_BE_NEGATIVE) else LEAST.get(n, 0) for n in names])
    prepared = [
        (
            e.signals,
            np.unique(e.items, return_inverse=True)[1],
            np.isin(e.items, [*e.question.gold]),
        )
        for e in examples
    ]
    for number in range(_ROUNDS):
        gradient, hessian = _RANKING_PENALTY * weights, _RANKING_PENALTY * np.eye(len(names))
        for example, (signals, items, right) in zip(examples, prepared, strict=True):
            scores = signals @ weights.astype(np.float32)
            best = best_of_items(scores, items)
            chances = np.exp(scores[best] - scores.max())
            chances /= chances.sum()
            centred = signals[best] - chances @ signals[best]
            share = TASK_SHARES[example.task] / sizes[example.task]
            gradient -= share * centred[right[best]].mean(axis=0)
            hessian += share * (centred.T * chances) @ centred
        free = fitted & ((weights > least) | (gradient < 0))
        step = np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        weights[free] -= step * (0.5 if number < 2 else 0.8)
        weights[fitted] = np.maximum(weights, least)[fitted]
    return _named(names, weights)


def best_of_items(scores: NDArray[np.floating], items: NDArray[np.generic]) -> NDArray[np.intp]:
    """The best candidate of each item, best first: a session scores as its best step does."""
    order = np.argsort(-scores, kind="stable")
    return order[np.sort(np.unique(items[order], return_index=True)[1])]


def fit_certainty(examples: Sequence[Example]) -> tuple[dict[str, float], float]:
    """Logistic regression on "is this history the right one?": the weights and the bias."""
    examples = [example for example in examples if example.certainty]
    names = [name for name in examples[0].certainty if name != EVIDENT]
    groups = [(e.task, e.vectors, e.answerable) for e in examples]
    sizes = Counter(groups)
    shares = np.array([sizes[group] ** -0.5 for group in groups])
    shares *= [SILENCE_COSTS.get(e.task, 1) if e.answerable else 1 for e in examples]
    shares /= shares.sum()
    inputs = np.array([[*map(example.certainty.get, names), 1] for example in examples])
    answerable = np.array([example.answerable for example in examples])
    weights = np.zeros(inputs.shape[1])
    for _ in range(_ROUNDS):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        gradient = inputs.T @ (shares * (chances - answerable)) + _CERTAINTY_PENALTY * weights
        hessian = (inputs.T * shares * chances * (1 - chances)) @ inputs
        weights -= np.linalg.solve(hessian + _CERTAINTY_PENALTY * np.eye(len(weights)), gradient)
    return _named(names, weights[:-1]), round(float(weights[-1]), 3)


def _named(names: Sequence[str], weights: Floats) -> dict[str, float]:
    return dict(zip(names, weights.round(3).tolist(), strict=True))
