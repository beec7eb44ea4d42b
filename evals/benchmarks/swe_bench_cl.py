"""SWE-Bench-CL without an agent: given an issue, find earlier tasks that changed the same files."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from evals import metrics
from evals.files import read_table
from evals.model import Benchmark, History, Question, Turn, opaque

_START = datetime(2025, 1, 1, tzinfo=UTC)


class Task(NamedTuple):
    id: str
    repo: str
    commit: str
    issue: str
    files: tuple[str, ...]
    related: frozenset[str]
    """Older tasks that changed one of its files, and come before it in its sequence."""


def sequences(data: Path) -> list[list[Task]]:
    (curriculum,) = read_table(data, "swe-bench-cl-curriculum*")
    return [_tasks(sequence["tasks"]) for sequence in curriculum["sequences"]]


def load(data: Path) -> list[History]:
    return [
        _history(task, tasks[:place])
        for tasks in sequences(data)
        for place, task in enumerate(tasks)
        if task.related
    ]


def _tasks(rows: list[dict[str, Any]]) -> list[Task]:
    tasks: list[Task] = []
    for row in rows:
        about, links = row["metadata"], row["continual_learning"]
        # Dependencies go by date and sequences by difficulty, so some are not earlier.
        related = frozenset(task.id for task in tasks if task.id in links["dependencies"])
        issue, files = row["task"]["problem_statement"], tuple(links["modified_files"])
        tasks.append(
            Task(about["instance_id"], about["repo"], about["base_commit"], issue, files, related)
        )
    return tasks


def _history(task: Task, earlier: list[Task]) -> History:
    now = _START + timedelta(days=len(earlier))
    question = Question(task.id, task.issue, now, task.repo, frozenset(map(opaque, task.related)))
    return History(task.id, tuple(_turns(earlier)), (question,))


def _turns(tasks: list[Task]) -> Iterator[Turn]:
    for day, task in enumerate(tasks):
        session, at = opaque(task.id), _START + timedelta(days=day)
        yield Turn(opaque(task.id, "issue"), session, task.issue, at)
        done = f"Changed {', '.join(task.files)}"
        yield Turn(opaque(task.id, "done"), session, done, at + timedelta(hours=1), "assistant")


BENCHMARK = Benchmark(
    name="swe-bench-cl",
    summary="SWE-Bench-CL: earlier tasks that changed the same files, in the top 5",
    unit="session",
    load=load,
    metrics={
        "recall@5": metrics.recall(5),
        "hit@1": metrics.recall_any(1),
        "hit@5": metrics.recall_any(5),
        "recall@10": metrics.recall(10),
        "mrr@10": metrics.reciprocal_rank(10),
    },
)
