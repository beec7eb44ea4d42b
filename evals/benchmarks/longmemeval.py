"""LongMemEval-S: each question has some fifty chat sessions of its own to be found among."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from evals import metrics
from evals.files import read_table
from evals.model import Benchmark, History, Question, Turn, local_time, opaque
from evals.sampling import with_strangers

_DATE = "%Y/%m/%d (%a) %H:%M"


def load(data: Path) -> list[History]:
    rows = read_table(data, "longmemeval_s*")
    # Abstention questions have nothing to retrieve, and the official code skips them too.
    return with_strangers([history_of(r) for r in rows if not r["question_id"].endswith("_abs")])


def history_of(row: dict[str, Any]) -> History:
    name = row["question_id"]
    columns = row["haystack_session_ids"], row["haystack_dates"], row["haystack_sessions"]
    turns: list[Turn] = []
    answered_by_user = set()
    for place, (session_id, date, messages) in enumerate(zip(*columns, strict=True)):
        # The ids of evidence sessions contain "answer".
        session, start = opaque(name, session_id), local_time(date, _DATE)
        for index, message in enumerate(messages):
            if message.get("has_answer") and message["role"] == "user":
                answered_by_user.add(session)
            if message["content"].strip():
                ref, at = opaque(name, place, index), start + timedelta(seconds=index)
                turns.append(Turn(ref, session, message["content"], at, message["role"]))
    gold = frozenset(opaque(name, session_id) for session_id in row["answer_session_ids"])
    question = Question(
        id=name,
        text=row["question"],
        now=local_time(row["question_date"], _DATE),
        type=row["question_type"],
        gold=gold,
        official_gold=gold & answered_by_user,
    )
    return History(name, tuple(sorted(turns, key=lambda turn: turn.at)), (question,))


BENCHMARK = Benchmark(
    name="longmemeval",
    summary="LongMemEval-S: all of a question's gold sessions in the top 5",
    unit="session",
    load=load,
    metrics={
        "recall_all@5": metrics.recall_all(5),
        "recall_all@10": metrics.recall_all(10),
        "recall_any@5": metrics.recall_any(5),
        "ndcg_any@5": metrics.ndcg(5),
        "ndcg_any@10": metrics.ndcg(10),
        "recall_all@5, official gold": metrics.on_official_gold(metrics.recall_all(5)),
        "ndcg_any@5, official gold": metrics.on_official_gold(metrics.ndcg(5)),
    },
)
