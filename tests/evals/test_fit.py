from pathlib import Path

import numpy as np

from evals import files
from evals.fit.examples import Example, collect
from evals.fit.models import FIXED, fit_answers, fit_certainty, fit_ranking
from evals.model import Question
from tests.support import START
from yesterlog.projections.recall.ranker import default_ranker


def test_fitting_finds_the_signal_that_marks_the_answer():
    chance = np.random.default_rng(0)
    names = ("telling", "noise", "misleading", "memory")
    question = Question("q", "", START, "", frozenset(["0"]))
    examples = []
    for _ in range(60):
        signals = chance.random((20, len(names)), np.float32)
        signals[0] += (0.5, 0, -0.5, 0)
        items = np.arange(20).astype(str)
        examples.append(
            Example("locomo", "turn", False, 0, question, True, {}, names, signals, items)
        )
    weights = fit_ranking(examples)
    assert weights["telling"] > 4 * weights["noise"] >= 0
    assert (weights["misleading"], weights["memory"]) == (0, FIXED["memory"])
    assert fit_ranking(examples, without=["telling"])["telling"] == 0


def test_fitting_answers_needs_only_one_of_the_right_steps_to_stand_out():
    chance = np.random.default_rng(0)
    question = Question("q", "", START, "", frozenset(["0", "1"]))
    names, items = ("telling", "noise"), np.arange(20).astype(str)
    examples = []
    for _ in range(60):
        signals = chance.random((20, 2), np.float32)
        signals[:2, 0] = (2, -0.5)
        examples.append(
            Example("asides", "step", False, 0, question, True, {}, names, signals, items)
        )
    weights = fit_answers(examples)
    assert weights["telling"] > 4 * weights["noise"] >= 0


def test_the_shipped_weights_name_exactly_the_signals_that_are_measured(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "CACHE", tmp_path)
    examples = collect(Path(), "notes", vectors=False)
    ranker = default_ranker()
    names = next(example.names for example in examples if example.names)
    assert tuple(ranker.steps) == tuple(ranker.sessions) == names
    assert fit_certainty(examples)[0].keys() == ranker.certainty.keys()
