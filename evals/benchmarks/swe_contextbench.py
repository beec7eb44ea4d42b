"""SWE-ContextBench Lite: given a new issue, find the past coding session that relates to it."""

import re
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evals import metrics
from evals.files import matches, read_table, unpacked
from evals.model import Benchmark, EvalError, History, Question, Turn, opaque

OTHER_PULL_REQUEST = "without own pull request"


class _Session(NamedTuple):
    id: str
    task: str
    at: datetime


def load(data: Path) -> list[History]:
    transcripts = transcripts_in(data)
    sessions = sorted(map(read_session, transcripts), key=lambda session: session.at)
    pool = read_table(data, "swecontextbench_lite_experience*")
    issues = {row["instance_id"]: row["problem_statement"] for row in pool}
    turns = tuple(Turn(opaque(s.id), s.id, issues[s.task], s.at) for s in sessions)
    session_of = {session.task: session.id for session in sessions}
    links = defaultdict(list)
    for link in read_table(data, "swecontextbench_relationship*"):
        if link["experience_instance_id"] in session_of:
            links[link["related_instance_id"]].append(link)
    now = sessions[-1].at + timedelta(days=1)
    questions = tuple(
        _question(row, links[row["instance_id"]], session_of, now)
        for row in read_table(data, "swecontextbench_related_lite*")
        if row["instance_id"] in links
    )
    return [History("lite", turns, questions, transcripts=transcripts)]


def _question(
    row: dict[str, Any], links: list[dict[str, Any]], session_of: dict[str, str], now: datetime
) -> Question:
    own = any(link["related_pr_url"] == link["experience_pr_url"] for link in links)
    return Question(
        id=row["instance_id"],
        text=row["problem_statement"],
        now=now,
        type=row["repo"],
        gold=frozenset(session_of[link["experience_instance_id"]] for link in links),
        slices=() if own else (OTHER_PULL_REQUEST,),
    )


def transcripts_in(data: Path) -> tuple[Path, ...]:
    for path in matches(data, "*lite?past?experience*"):
        folder = unpacked(path) if ".tar" in path.suffixes else path
        if files := tuple(sorted(folder.rglob("*.jsonl"))):
            return files
    raise EvalError(f"found no Lite Past Experience transcripts (folder or .tar.xz) under {data}")


def read_session(transcript: Path) -> _Session:
    """The first prompt of each transcript names its task."""
    with transcript.open("rb") as lines:
        for line in lines:
            try:
                row = msgspec.json.decode(line)
            except msgspec.DecodeError:
                continue  # a torn line
            task = re.search(r"instance_id: ([\w.-]+)", str(row.get("message")))
            if task and row.get("type") == "user":
                return _Session(row["sessionId"], task[1], datetime.fromisoformat(row["timestamp"]))
    raise EvalError(f"no prompt in {transcript} names an instance_id")


BENCHMARK = Benchmark(
    name="swe-contextbench",
    summary="SWE-ContextBench Lite: the related coding session in the top 5",
    unit="session",
    load=load,
    metrics={
        "hit@5": metrics.recall_any(5),
        "hit@1": metrics.recall_any(1),
        "hit@10": metrics.recall_any(10),
        "mrr@10": metrics.reciprocal_rank(10),
    },
)
