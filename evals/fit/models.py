"""The losses of the ranker's two linear models, which SciPy minimises."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

from evals.fit.examples import Example
from yesterlog.projections.recall.confidence import EVIDENT

Floats = NDArray[np.float64]

FIXED = {
    "memory": 1.0,
    "machine_written": -0.5,
    "abandoned": -1.5,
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
"""These ask in other words than the answer's, and a wrong abstention is worse than a wrong hit."""
SILENT_BELOW = 0.12

ANSWERS_FIXED = {
    "memory": 2.5,
    "machine_written": -0.8,
    "abandoned": -1.5,
    "named_author": 2.5,
    "answers_words": 1.3,
    "in_period": 3.0,
    "soon_after_period": 2.0,
    "recency": 0.05,
    "link": 1.0,
    "hop": 0.3,
}
"""The questions have few of these. A memory must be a match for a concluding reply."""
ANSWER_SHARES = {"histories-tuning": 1.0, "asides": 0.2}

_ANSWERS_PENALTY = 1e-2
_RANKING_PENALTY = 1.5e-3
_CERTAINTY_PENALTY = 1e-5


def fit_ranking(examples: Sequence[Example], without: Collection[str] = ()) -> dict[str, float]:
    """Minimises the cross-entropy between a softmax over items and the right items."""
    examples = [e for e in examples if e.question.gold & set(e.items)]
    sizes = Counter(example.task for example in examples)
    names = examples[0].names
    start = np.array([FIXED.get(n, float("words" in n) / 4) * (n not in without) for n in names])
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

    def loss(weights: Floats) -> tuple[float, Floats]:
        total, gradient = 0.0, np.zeros(len(names))
        for example, (signals, items, right) in zip(examples, prepared, strict=True):
            scores = signals @ weights
            best = best_of_items(scores, items)
            gold = best[right[best]]
            share = TASK_SHARES[example.task] / sizes[example.task]
            total += share * (logsumexp(scores[best]) - scores[gold].mean())
            gradient += share * (softmax(scores[best]) @ signals[best] - signals[gold].mean(axis=0))
        return total, gradient

    bounds = np.column_stack([np.where(fitted, least, start), np.where(fitted, np.inf, start)])
    return _named(names, _minimise(loss, start, _RANKING_PENALTY, bounds))


def fit_answers(examples: Sequence[Example], without: Collection[str] = ()) -> dict[str, float]:
    """As `fit_ranking`, but any one of a question's right steps will do."""
    examples = [e for e in examples if e.question.gold & set(e.items)]
    sizes = Counter(example.task for example in examples)
    names = examples[0].names
    start = np.array([ANSWERS_FIXED.get(name, 0.0) * (name not in without) for name in names])
    fitted = np.array([name not in ANSWERS_FIXED and name not in without for name in names])
    least = np.array([-np.inf if name == "narration" else LEAST.get(name, 0) for name in names])
    shares = np.array([ANSWER_SHARES[e.task] / sizes[e.task] for e in examples])
    signals = np.concatenate([e.signals for e in examples]).astype(float)
    right = np.concatenate([np.isin(e.items, [*e.question.gold]) for e in examples])
    asked = np.repeat(np.arange(len(examples)), [len(e.items) for e in examples])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(signals @ weights)
        everything, gold = np.bincount(asked, odds), np.bincount(asked, odds * right)
        slopes = shares[asked] * odds * (1 / everything[asked] - right / gold[asked])
        return shares @ np.log(everything / gold), slopes @ signals

    bounds = np.column_stack([np.where(fitted, least, start), np.where(fitted, np.inf, start)])
    return _named(names, _minimise(loss, start, _ANSWERS_PENALTY, bounds))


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

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = inputs @ weights
        total = shares @ (np.logaddexp(0, logits) - answerable * logits)
        return total, inputs.T @ (shares * (expit(logits) - answerable))

    weights = _minimise(loss, np.zeros(inputs.shape[1]), _CERTAINTY_PENALTY)
    return _named(names, weights[:-1]), round(float(weights[-1]), 3)


def _minimise(
    loss: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    penalty: float,
    bounds: Floats | None = None,
) -> Floats:
    """The weights that minimise `loss`, which also gives its gradient, plus an L2 penalty."""

    def penalised(weights: Floats) -> tuple[float, Floats]:
        value, gradient = loss(weights)
        return value + penalty * float(weights @ weights) / 2, gradient + penalty * weights

    # The default tolerances stop early along directions that only the small penalty curves.
    tolerances = {"ftol": 1e-12, "gtol": 1e-8}
    result = minimize(
        penalised, start, jac=True, method="L-BFGS-B", bounds=bounds, options=tolerances
    )
    return np.asarray(result.x)


def _named(names: Sequence[str], weights: Floats) -> dict[str, float]:
    return dict(zip(names, weights.round(3).tolist(), strict=True))
