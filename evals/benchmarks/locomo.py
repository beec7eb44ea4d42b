"""LoCoMo: long conversations between two people, with the turns that answer each question."""

import re
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from evals import metrics
from evals.files import read_table
from evals.model import Benchmark, History, Question, Turn, local_time, opaque
from evals.sampling import with_strangers

# Category 5 is adversarial: the conversation does not hold the answer.
TYPES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


def load(data: Path) -> list[History]:
    return with_strangers([history_of(row) for row in read_table(data, "locomo*")])


def history_of(row: dict[str, Any]) -> History:
    name = row["sample_id"]
    turns = tuple(_turns(name, row["conversation"]))
    refs = frozenset(turn.ref for turn in turns)
    now = max(turn.at for turn in turns) + timedelta(days=1)
    questions = []
    for number, item in enumerate(row["qa"]):
        # Some evidence strings hold several ids, or ids of no turn.
        cited = re.findall(r"D\d+:\d+", " ".join(item.get("evidence", ())))
        gold = refs & {opaque(name, turn) for turn in cited}
        if gold and (type := TYPES.get(item["category"])):
            questions.append(Question(f"{name}/{number}", item["question"], now, type, gold))
    return History(name, turns, tuple(questions))


def _turns(name: str, conversation: dict[str, Any]) -> Iterator[Turn]:
    sessions = [key for key in conversation if re.fullmatch(r"session_\d+", key)]
    for session in sorted(sessions, key=lambda key: int(key.removeprefix("session_"))):
        start = local_time(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for index, turn in enumerate(conversation[session]):
            caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            yield Turn(
                ref=opaque(name, turn["dia_id"]),
                session=opaque(name, session),
                text=turn["text"] + caption,
                at=start + timedelta(seconds=index),
                author=turn["speaker"],
            )


BENCHMARK = Benchmark(
    name="locomo",
    summary="LoCoMo: the share of a question's evidence turns in the top 10",
    unit="turn",
    load=load,
    metrics={
        "recall@10": metrics.recall(10),
        "recall@5": metrics.recall(5),
        "hit@10": metrics.recall_any(10),
        "mrr@10": metrics.reciprocal_rank(10),
    },
)
