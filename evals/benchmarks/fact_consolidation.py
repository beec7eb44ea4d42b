"""MemoryAgentBench FactConsolidation: numbered facts, of which the later wins a conflict."""

import re
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from evals import metrics
from evals.files import read_table
from evals.model import Benchmark, History, Question, Turn, opaque

_START = datetime(2025, 1, 1, tzinfo=UTC)


def load(data: Path, hops: str) -> list[History]:
    """`hops` is `sh` or `mh`, as in the names of the sets."""
    rows = read_table(data, "conflict_resolution*")
    return [history_of(row) for row in rows if f"_{hops}_" in row["metadata"]["source"]]


def history_of(row: dict[str, Any]) -> History:
    name = row["metadata"]["source"].removeprefix("factconsolidation_")
    # The number becomes the fact's time, and is no part of its text.
    turns = tuple(
        Turn(opaque(number), opaque("facts"), text, _START + timedelta(minutes=int(number)))
        for number, text in re.findall(r"^(\d+)\. (.+)$", row["context"], re.MULTILINE)
    )
    now = max(turn.at for turn in turns) + timedelta(hours=1)
    pairs = zip(row["questions"], row["answers"], strict=True)
    questions = tuple(
        Question(f"{name}/{number}", text, now, name, frozenset(answers))
        for number, (text, answers) in enumerate(pairs)
    )
    return History(name, turns, questions)


SINGLE_HOP = Benchmark(
    name="factconsolidation",
    summary="MemoryAgentBench FactConsolidation, single-hop: the top hit holds the answer",
    unit="fact",
    load=partial(load, hops="sh"),
    metrics={"answer@1": metrics.holds_answer(1), "answer@10": metrics.holds_answer(10)},
)
MULTI_HOP = Benchmark(
    name="factconsolidation-multihop",
    summary="MemoryAgentBench FactConsolidation, multi-hop: the answer is in the top 10",
    unit="fact",
    load=partial(load, hops="mh"),
    metrics={"answer@10": metrics.holds_answer(10), "answer@1": metrics.holds_answer(1)},
)
