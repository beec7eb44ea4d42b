"""Small linear models that score candidates, and decide whether recall abstains."""

import math
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from yesterlog.projections.lexical.corpus import Floats
from yesterlog.projections.recall.confidence import EVIDENT
from yesterlog.projections.recall.signals import Signals

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Ranker(msgspec.Struct, frozen=True, kw_only=True):
    """`python -m evals fit` writes these. A signal that has no weight counts for nothing."""

    steps: dict[str, float]
    sessions: dict[str, float]
    """For one hit a session, which scores as its best step does."""
    certainty: dict[str, float]
    bias: float
    silent_below: float

    def scores(self, measured: Signals, by_session: bool) -> Floats:
        by_name = self.sessions if by_session else self.steps
        weights = np.array([by_name.get(name, 0.0) for name in measured.signals])
        # Rounded, so that equal candidates tie whatever the order of the additions.
        return np.asarray(weights @ np.array(list(measured.signals.values()))).round(9)

    def reasons(self, measured: Signals, by_session: bool, index: int) -> dict[str, float]:
        """What each signal added to one candidate's score, the largest part first."""
        by_name = self.sessions if by_session else self.steps
        parts = {
            name: round(by_name.get(name, 0.0) * float(values[index]), 2)
            for name, values in measured.signals.items()
        }
        return {
            name: parts[name] for name in sorted(parts, key=lambda n: -abs(parts[n])) if parts[name]
        }

    def confidence(self, certainty: dict[str, float]) -> float:
        odds = self.bias + sum(self.certainty.get(name, 0) * v for name, v in certainty.items())
        return max(1 / (1 + math.exp(-odds)), certainty[EVIDENT] / 2)


@cache
def default_ranker() -> Ranker:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Ranker)
