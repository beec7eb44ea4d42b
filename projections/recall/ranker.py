"""Small linear models that score candidates, and decide whether recall abstains."""

import math
from collections import defaultdict
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from yesterlog.projections.lexical.corpus import Floats
from yesterlog.projections.recall.candidates import place_in_group
from yesterlog.projections.recall.confidence import EVIDENT
from yesterlog.projections.recall.signals import Signals

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_SAME_EPISODE = -0.4
"""For each better step of a candidate's kind and episode, which tends to say the same."""

_Weighed = list[tuple[str, float, Floats]]


class Ranker(msgspec.Struct, frozen=True, kw_only=True):
    """`python -m evals fit` writes these. A signal that has no weight counts for nothing."""

    steps: dict[str, float]
    sessions: dict[str, float]
    """For one hit a session, which scores as its best step does."""
    answers: dict[str, float]
    """For a question put to a history of work."""
    certainty: dict[str, float]
    bias: float
    silent_below: float

    def scores(self, measured: Signals, by_session: bool) -> Floats:
        return _sum(self._weighed(measured, by_session))

    def reasons(self, measured: Signals, by_session: bool, index: int) -> dict[str, float]:
        """What each signal added to one candidate's score, the largest part first."""
        parts: dict[str, float] = defaultdict(float)
        for name, weight, values in self._weighed(measured, by_session):
            parts[name] += weight * float(values[index])
        largest_first = sorted(parts, key=lambda name: -abs(parts[name]))
        return {name: part for name in largest_first if (part := round(parts[name], 2))}

    def _weighed(self, measured: Signals, by_session: bool) -> _Weighed:
        usual, asking = self.sessions if by_session else self.steps, measured.asking
        parts = [(n, usual.get(n, 0.0) * (1 - asking), v) for n, v in measured.signals.items()]
        parts += [(n, self.answers.get(n, 0.0) * asking, v) for n, v in measured.answers.items()]
        if asking:
            order = np.lexsort((-measured.rows, -_sum(parts)))
            ahead = np.empty(len(order))
            ahead[order] = place_in_group(measured.episodes[order])
            parts.append(("same_episode", _SAME_EPISODE * asking, ahead))
        return parts

    def confidence(self, certainty: dict[str, float]) -> float:
        odds = self.bias + sum(self.certainty.get(name, 0) * v for name, v in certainty.items())
        return max(1 / (1 + math.exp(-odds)), certainty[EVIDENT] / 2)


def _sum(parts: _Weighed) -> Floats:
    _, weights, values = zip(*parts, strict=True)
    # Rounded, so that equal candidates tie whatever the order of the additions.
    return np.asarray(np.array(weights) @ np.array(values)).round(9)


@cache
def default_ranker() -> Ranker:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Ranker)
