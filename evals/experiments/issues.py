"""SWE-Bench-CL, SWE-ContextBench and ContextBench as sequences of coding tasks."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evals.benchmarks import swe_bench_cl, swe_contextbench
from evals.files import read_table

_CONTAINER = re.compile(r"^(/workspace/[^/]+__[^/]+/|/testbed/|/app/|\./)")


class Span(NamedTuple):
    file: str
    first: int
    last: int


@dataclass(frozen=True)
class Issue:
    """An agent is shown `text`, and the repository at `commit`."""

    id: str
    type: str
    commit: str
    text: str
    related: frozenset[str] = frozenset()
    """The tasks that memory ought to bring."""
    gold_context: tuple[Span, ...] = ()


class Experience(NamedTuple):
    """A task that was solved before the sequence begins."""

    task: str
    session: str
    transcript: Path


@dataclass(frozen=True)
class Series:
    """The tasks of one repository, in the order of solving."""

    repo: str
    issues: tuple[Issue, ...]
    experience: tuple[Experience, ...] = ()
    retested: bool = False


def load_swe_bench_cl(data: Path) -> list[Series]:
    return [
        Series(
            tasks[0].repo,
            tuple(Issue(t.id, t.repo, t.commit, t.issue, t.related) for t in tasks),
            retested=True,
        )
        for tasks in swe_bench_cl.sequences(data)
    ]


def load_swe_contextbench(data: Path) -> list[Series]:
    pool = read_table(data, "swecontextbench_lite_experience*")
    repo_of = {row["instance_id"]: row["repo"] for row in pool}
    sessions = {swe_contextbench.read_session(p): p for p in swe_contextbench.transcripts_in(data)}
    experience, related, issues = defaultdict(list), defaultdict(set), defaultdict(list)
    for session in sorted(sessions, key=lambda session: session.at):
        solved = Experience(session.task, session.id, sessions[session])
        experience[repo_of[session.task]].append(solved)
    for link in read_table(data, "swecontextbench_relationship*"):
        related[link["related_instance_id"]].add(link["experience_instance_id"])
    rows = read_table(data, "swecontextbench_related_lite*")
    for row in sorted(rows, key=lambda row: (str(row.get("created_at")), row["instance_id"])):
        id, repo, text = row["instance_id"], row["repo"], row["problem_statement"]
        issues[repo].append(Issue(id, repo, row["base_commit"], text, frozenset(related[id])))
    return [Series(repo, (*issues[repo],), (*experience[repo],)) for repo in sorted(issues)]


def load_contextbench(data: Path) -> list[Series]:
    issues = defaultdict(list)
    rows = read_table(data, "contextbench_*")
    for row in sorted(rows, key=lambda row: (str(row.get("created_at")), row["instance_id"])):
        id, text, gold = row["instance_id"], row["problem_statement"], _gold_context(row)
        issue = Issue(id, row["language"], row["base_commit"], text, gold_context=gold)
        issues[_repository(row)].append(issue)
    return [Series(repo, (*issues[repo],)) for repo in sorted(issues)]


def _repository(row: dict[str, Any]) -> str:
    """Some rows leave out the owner, which their original id has."""
    repo: str = row["repo"]
    return repo if "/" in repo else f"{row['original_inst_id'].partition('__')[0]}/{repo}"


def _gold_context(row: dict[str, Any]) -> tuple[Span, ...]:
    spans = (
        Span(_CONTAINER.sub("", span["file"]), span["start_line"], span["end_line"])
        for span in msgspec.json.decode(row["gold_context"])
    )
    # What is still absolute lay outside the repository, where no checkout has it.
    return tuple(span for span in spans if not span.file.startswith("/"))
