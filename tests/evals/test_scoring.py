import math
from collections import Counter
from contextlib import nullcontext

import pytest

from evals import metrics, runner
from evals.benchmarks import BENCHMARKS
from evals.model import History, Question
from evals.sampling import subset
from tests.support import START


def question(*gold, id="q", type="plain", **fields):
    return Question(id, id, START, type, frozenset(gold), **fields)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (metrics.recall(3), 0.5),
        (metrics.recall(4), 1),
        (metrics.recall_all(3), 0),
        (metrics.recall_all(4), 1),
        (metrics.recall_any(1), 0),
        (metrics.recall_any(2), 1),
        (metrics.reciprocal_rank(1), 0),
        (metrics.reciprocal_rank(4), 0.5),
        (metrics.ndcg(3), 1 / 2),
        (metrics.ndcg(4), (1 + 1 / math.log2(4)) / 2),
    ],
)
def test_metrics_on_a_worked_example(metric, expected):
    assert metric(["x", "a", "y", "b"], question("a", "b")) == pytest.approx(expected)
    assert metric([], question("a", "b")) == 0


def test_an_answer_matches_whatever_its_case_articles_and_punctuation():
    texts, asked = ["It is in Tarn.", "She wrote Salt Road!"], question("The salt, road")
    assert [metrics.holds_answer(k)(texts, asked) for k in (1, 2)] == [0, 1]


def test_official_gold_replaces_the_gold_and_skips_questions_without_any():
    metric = metrics.on_official_gold(metrics.recall_all(1))
    assert metric(["a"], question("a", "b", official_gold=frozenset("a"))) == 1
    assert metric(["a"], question("a")) is None


def test_the_interval_agrees_with_the_normal_approximation_and_repeats():
    estimate = runner.estimate([0.0, 1.0] * 200)
    assert (estimate.mean, estimate.n) == (0.5, 400)
    assert (estimate.low, estimate.high) == pytest.approx((0.451, 0.549), abs=0.006)
    assert estimate == runner.estimate([0.0, 1.0] * 200)


def test_a_report_breaks_scores_down_and_counts_silence():
    questions = (
        question("a", id="easy", type="first", slices=("clean",)),
        question("b", id="hard", type="second"),
    )
    history = History("h", (), questions, strangers=(question("z", id="foreign"),))
    systems = {
        "choosy": lambda *_: nullcontext(lambda text, now: ["a"] if text == "easy" else []),
        "fts5": lambda *_: nullcontext(lambda text, now: ["a", "b"]),
    }
    choosy, fts5 = runner.run(BENCHMARKS["locomo"], [history], systems).systems.values()
    assert {t: row["recall@10"].mean for t, row in choosy.by_type.items()} == {
        "first": 1,
        "second": 0,
    }
    assert (choosy.metrics["recall@10"].mean, choosy.gain_over_fts5.mean) == (0.5, -0.5)
    assert choosy.slices["clean"]["recall@10"].n == 1
    assert [rate.mean for rate in choosy.silence.values()] == [0.5, 1]
    assert [rate.mean for rate in fts5.silence.values()] == [0, 0]


def test_a_subset_is_stratified_nested_and_independent_of_file_order():
    types = ["common"] * 60 + ["rare"] * 20
    histories = [
        History(str(n), (), (question("a", id=str(n), type=type),)) for n, type in enumerate(types)
    ]
    eight = subset(histories, 8)
    assert Counter(h.questions[0].type for h in eight) == {"common": 6, "rare": 2}
    assert set(eight) == set(subset(histories[::-1], 8)) < set(subset(histories, 20))
    assert subset(histories, 1000) == histories
