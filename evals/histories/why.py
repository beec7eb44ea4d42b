"""How often `why` names the right session, with every fifth session withheld.

The truth is each commit's checkpoint trailer, which the product does not read.
"""

import argparse
import functools
import json
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from evals.histories.history import History, histories
from evals.tables import table
from yesterlog.api import Memory

_SHORTEST_LINE = 20
_LINES_PER_COMMIT = 5
_GENERATED = ("lock.json", "lock.yaml", ".lock", ".snap", ".svg", ".pbxproj")


class Commit(NamedTuple):
    at: datetime
    subject: str
    sessions: frozenset[str]
    is_credible: bool
    """One of the sessions names one of its files. A trailer may name a session that lay idle."""


class Question(NamedTuple):
    target: str
    text: str
    commit: Commit


System = Callable[[Question], tuple[str | None, str]]
"""Gives a session or None, and the kind of its evidence."""


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals why", description=__doc__)
    parser.add_argument("names", nargs="*", help="histories (default: the held-out ones)")
    parser.add_argument("--lines", type=int, default=150, help="for each history")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    counts: dict[str, Counter[str]] = {}
    for history in histories(args.names):
        if not _commits(history):
            print(f"{history.name} is left out: no commit names its sessions.", file=sys.stderr)
            continue
        kept = [path for number, path in enumerate(history.transcripts, 1) if number % 5]
        asked = {"lines": sample_lines(history, args.lines), "commits": list(all_commits(history))}
        with history.imported(kept) as memory:
            for kind, questions in asked.items():
                for name, system in _systems(memory, history).items():
                    system, ids = functools.cache(system), {path.stem for path in kept}
                    found = score(system, questions, ids)
                    counts.setdefault(f"{kind}: {name}", Counter()).update(found)
                    if name == "why":
                        counts[f"{kind}: why, {history.name}"] = found
                        credible = score(
                            system, [q for q in questions if q.commit.is_credible], ids
                        )
                        counts.setdefault(f"{kind}: why, trailer credible", Counter()).update(
                            credible
                        )
    if args.json:
        print(json.dumps(counts))
    else:
        header = [
            "",
            "Right session",
            "Precision",
            "Answered although withheld",
            "Right, by evidence",
        ]
        print(table([header, *([name, *cells(counts[name])] for name in sorted(counts))]))
    return 0


def score(system: System, questions: list[Question], kept: set[str]) -> Counter[str]:
    """Precision counts every answer, also those to questions whose sessions were all withheld."""
    counts = Counter[str]()
    for question in questions:
        session, evidence = system(question)
        is_right = session in question.commit.sessions
        is_kept = bool(question.commit.sessions & kept)
        counts["kept" if is_kept else "withheld"] += 1
        if session:
            counts.update(["answered", f"answered {evidence}"])
            counts.update(["right", f"right {evidence}"] if is_right else [])
            counts["answered withheld"] += not is_kept
    return counts


def cells(counts: Counter[str]) -> list[str]:
    def share(part: str, whole: str) -> str:
        return f"{counts[part]} of {counts[whole]} ({counts[part] / (counts[whole] or 1):.0%})"

    kinds = [kind for kind in ("edit", "vote", "commit", "subagent") if counts[f"answered {kind}"]]
    return [
        share("right", "kept"),
        share("right", "answered"),
        share("answered withheld", "withheld"),
        ", ".join(f"{k} {counts[f'right {k}']}/{counts[f'answered {k}']}" for k in kinds),
    ]


def all_commits(history: History) -> Iterator[Question]:
    for id, commit in _commits(history).items():
        yield Question(id[:10], commit.subject, commit)


def sample_lines(history: History, count: int) -> list[Question]:
    """Surviving lines of 20 characters or more; few of each commit, lest one fill the sample."""
    commits, dice = _commits(history), random.Random(0)
    tracked = set(git(history.checkout, "ls-files").splitlines())
    touched = git(history.checkout, "show", "--name-only", "--format=", *commits).splitlines()
    paths = sorted(path for path in tracked.intersection(touched) if not path.endswith(_GENERATED))
    by_commit: dict[str, list[Question]] = {}
    for path in dice.sample(paths, min(len(paths), count)):
        for row in git(history.checkout, "blame", "-l", "-s", "--root", "--", path).split("\n"):
            facts, _, text = row.partition(") ")
            if (
                (id := facts[:40]) in commits
                and len(text.strip()) >= _SHORTEST_LINE
                and "\0" not in text
            ):
                question = Question(f"{path}:{facts.split()[-1]}", text.strip(), commits[id])
                by_commit.setdefault(id, []).append(question)
    each = max(_LINES_PER_COMMIT, -(-count // max(1, len(by_commit))))
    pool = [q for own in by_commit.values() for q in dice.sample(own, min(len(own), each))]
    return dice.sample(pool, min(len(pool), count))


def git(checkout: Path, *arguments: str) -> str:
    run = subprocess.run(["git", "-C", checkout, *arguments], capture_output=True, check=True)
    return run.stdout.decode(errors="replace")


@functools.cache
def _commits(history: History) -> dict[str, Commit]:
    """Those whose trailers all name checkpoints that are at hand."""
    log = git(history.checkout, "log", "--format=%H%x00%at%x00%s%x00%b%x01")
    found = {}
    for entry in log.split("\x01")[:-1]:
        id, at, subject, body = entry.strip().split("\0")
        lines = (line.partition("Entire-Checkpoint:")[2].strip() for line in body.splitlines())
        named = [history.checkpoints.get(checkpoint) for checkpoint in lines if checkpoint]
        if named and all(named):
            sessions = frozenset(session for own in named for session in own or ())
            files = git(history.checkout, "show", "--name-only", "--format=", id).splitlines()
            names = {Path(file).name.encode() for file in files}
            texts = (history.folder / "sessions" / f"{each}.jsonl" for each in sessions)
            is_credible = any(any(map(t.read_bytes().__contains__, names)) for t in texts)
            found[id] = Commit(datetime.fromtimestamp(int(at), UTC), subject, sessions, is_credible)
    return found


def _systems(memory: Memory, history: History) -> dict[str, System]:
    key = memory.project_key(history.checkout)
    sessions = memory.sessions(project=key, limit=None)
    top = {session.id: session.parent or session.id for session in sessions}

    def why(question: Question) -> tuple[str | None, str]:
        answers = memory.why(
            question.target, project=key, checkout=history.checkout, limit=1
        ).answers
        return (answers[0].session, answers[0].evidence) if answers else (None, "")

    def recall(question: Question) -> tuple[str | None, str]:
        hits = memory.recall(question.text, project=key, k=1).hits
        return top.get(hits[0].session or "") if hits else None, "text"

    def nearest(question: Question) -> tuple[str | None, str]:
        at = question.commit.at
        zero = at - at
        best = min(
            sessions,
            key=lambda s: (max(s.first_at - at, at - s.last_at, zero), abs(s.last_at - at)),
        )
        return top[best.id], "time"

    return {"why": why, "recall of the text": recall, "nearest session in time": nearest}
