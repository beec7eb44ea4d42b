"""Pairs of notes, of which the newer may replace the older, through remember, dream and recall.

The older note's text is the query: the hardest one for the newer note to win.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from evals import tables
from evals.model import EvalError
from evals.systems.product import default_vectors, scratch_home
from yesterlog.api import Memory, Settings

PAIRS = Path(__file__).with_name("pairs")
REPLACED, STILL_TRUE, SAME = "replaced", "still true", "same"

_OLDER_AT = datetime(2025, 1, 6, tzinfo=UTC)
_NEWER_AT = _OLDER_AT + timedelta(days=7)


@dataclass(frozen=True, slots=True)
class Pair:
    label: str
    older: str
    newer: str


@dataclass(frozen=True, slots=True)
class Outcome:
    pair: Pair
    retired: bool
    in_conflict: bool
    newer_first: bool


class _Line(msgspec.Struct):
    older: str
    newer: str
    replaces: bool


def read_pairs(path: Path) -> list[Pair]:
    """Read `older | newer` lines under `[label]` headings, or JSON lines with `replaces`."""
    try:
        text = path.read_text(encoding="utf-8")
        if path.suffix != ".jsonl":
            return list(_labelled_lines(text))
        lines = msgspec.json.Decoder(_Line).decode_lines(text)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise EvalError(f"cannot read pairs from {path}: {error}") from error
    return [Pair(REPLACED if x.replaces else STILL_TRUE, x.older, x.newer) for x in lines]


def _labelled_lines(text: str) -> Iterator[Pair]:
    label = ""
    for line in text.splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif line and not line.startswith("#"):
            notes = line.split(" | ")
            if len(notes) != 2 or label not in (REPLACED, STILL_TRUE, SAME):
                raise ValueError(f"not a pair under a known heading: {line!r}")
            yield Pair(label, *notes)


def run(pairs: Sequence[Pair], *, vectors: bool, together: bool = False) -> list[Outcome]:
    """Each pair has a project of its own, unless they are `together` in one."""
    if vectors:
        with default_vectors():
            pass  # It fails when there is no model, where Yesterlog would go on by words alone.
    settings = Settings() if vectors else Settings(embedder="none")
    with scratch_home() as home, Memory.open(home, settings=settings) as memory:
        groups = [pairs] if together else [[pair] for pair in pairs]
        return [
            outcome
            for number, group in enumerate(groups)
            for outcome in _try(memory, group, f"pairs-{number}")
        ]


def _try(memory: Memory, pairs: Sequence[Pair], project: str) -> Iterator[Outcome]:
    olders = [memory.remember(pair.older, project=project, at=_OLDER_AT) for pair in pairs]
    newers = [memory.remember(pair.newer, project=project, at=_NEWER_AT) for pair in pairs]
    memory.catch_up()
    memory.dream(project=project, now=_NEWER_AT)
    current = {record.id: record for record in memory.memories(project=project)}
    for pair, older, newer in zip(pairs, olders, newers, strict=True):
        hits = memory.recall(pair.older, project=project, now=_NEWER_AT).hits
        yield Outcome(
            pair,
            retired=older not in current,
            in_conflict=older in current and newer in current[older].conflicts,
            newer_first=bool(hits) and hits[0].text == pair.newer,
        )


def score(outcomes: Sequence[Outcome]) -> dict[str, tuple[int, int]]:
    """Give each measure as a count, and the number of pairs that it is out of."""
    replaced, true, same = (
        [outcome for outcome in outcomes if outcome.pair.label == label]
        for label in (REPLACED, STILL_TRUE, SAME)
    )
    measures = {
        "replaced facts retired": [outcome.retired for outcome in replaced],
        "new value first": [outcome.newer_first for outcome in replaced],
        "true facts retired": [outcome.retired for outcome in true],
        "true facts shown as a conflict": [outcome.in_conflict for outcome in true],
        "rewordings retired": [outcome.retired for outcome in same],
    }
    return {name: (sum(marks), len(marks)) for name, marks in measures.items() if marks}


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m evals changed-facts", description=__doc__)
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        default=[PAIRS / "held_out.txt"],
        help="pairs as text, or as JSON lines of older, newer, replaces (default: held-out pairs)",
    )
    parser.add_argument("--no-vectors", action="store_true", help="use no embedding model")
    parser.add_argument("--together", action="store_true", help="put all pairs in one project")
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.parse_args(argv)
    pairs = [pair for path in args.files for pair in read_pairs(path)]
    scores = score(run(pairs, vectors=not args.no_vectors, together=args.together))
    if args.json:
        counts = {name: {"count": count, "of": of} for name, (count, of) in scores.items()}
        print(msgspec.json.encode(counts).decode())
        return
    rows = [[name, f"{count} of {of}", f"{count / of:.1%}"] for name, (count, of) in scores.items()]
    print(tables.table([["", "pairs", "share"], *rows]))
