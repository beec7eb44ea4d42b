"""Retrieval metrics. Each function makes a `Metric` for a cut-off `k`."""

import dataclasses
import math
import re
import string

from evals.model import Metric

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def recall(k: int) -> Metric:
    """The share of the gold items in the top k."""
    return lambda ranking, asked: len(asked.gold.intersection(ranking[:k])) / len(asked.gold)


def recall_all(k: int) -> Metric:
    return lambda ranking, asked: float(asked.gold.issubset(ranking[:k]))


def recall_any(k: int) -> Metric:
    return lambda ranking, asked: float(not asked.gold.isdisjoint(ranking[:k]))


def reciprocal_rank(k: int) -> Metric:
    return lambda ranking, asked: next(
        (1 / rank for rank, item in enumerate(ranking[:k], 1) if item in asked.gold), 0.0
    )


def ndcg(k: int) -> Metric:
    """As LongMemEval computes it: ranks 1 and 2 are both undiscounted."""
    gains = [1 / math.log2(max(rank, 2)) for rank in range(1, k + 1)]
    return lambda ranking, asked: (
        sum(gain for gain, item in zip(gains, ranking, strict=False) if item in asked.gold)
        / sum(gains[: len(asked.gold)])
    )


def on_official_gold(metric: Metric) -> Metric:
    return lambda ranking, asked: (
        metric(ranking, dataclasses.replace(asked, gold=asked.official_gold))
        if asked.official_gold
        else None
    )


def holds_answer(k: int) -> Metric:
    """MemoryAgentBench's substring match, on each of the top k texts."""
    return lambda ranking, asked: float(
        any(normal(answer) in normal(text) for text in ranking[:k] for answer in asked.gold)
    )


def normal(text: str) -> str:
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split())
