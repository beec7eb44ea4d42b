"""A dream over new memories, among few and among many."""

import random
import re
import statistics
from collections.abc import Iterator
from contextlib import ExitStack

from evals.model import EvalError
from evals.speed.timing import Row, milliseconds
from evals.speed.workload import LARGE, WORDS_ONLY, Workload
from yesterlog.api import Memory

_NEW, _ROUNDS = 100, 5
_SENTENCE = re.compile(r"[\d→# ]*(?:[A-Za-z,']+ ){5}.*")


def incremental(workload: Workload) -> Iterator[Row]:
    many, few = workload.size // 5, workload.size // 50
    notes = _sentences(workload)
    new, old = notes[: _NEW * _ROUNDS], notes[_NEW * _ROUNDS :]
    if len(old) < many:
        raise EvalError(f"the transcripts hold only {len(old):,} sentences; lower --steps")
    times: dict[int, list[float]] = {many: [], few: []}
    with ExitStack() as stack:
        homes = {
            size: stack.enter_context(
                Memory.open(workload.scratch / f"dream-{size}", settings=WORDS_ONLY)
            )
            for size in times
        }
        for size, memory in homes.items():
            _remember_and_dream(memory, old[:size])
        for start in range(0, len(new), _NEW):
            for size, memory in homes.items():
                times[size].append(_remember_and_dream(memory, new[start : start + _NEW]))
    work = f"Dream over {_NEW} new memories among {many:,}, against among {few:,}"
    yield Row(work, "ms", statistics.median(times[many]), statistics.median(times[few]), 2)


def _remember_and_dream(memory: Memory, notes: list[str]) -> float:
    for note in notes:
        memory.remember(note, project=LARGE)
    return milliseconds(lambda: memory.dream(project=LARGE))


def _sentences(workload: Workload) -> list[str]:
    """Distinct sentences and lines of prose from the transcripts, in a fixed, mixed order."""
    pieces = {
        piece.strip()
        for step in workload.real_steps
        for piece in re.split(r"(?<=[.!?:])\s+|\n", step["text"])
        if step["role"] != "tool" or _SENTENCE.fullmatch(piece.strip())
    }
    notes = sorted(piece for piece in pieces if 20 < len(piece) < 300 and "<" not in piece)
    random.Random(0).shuffle(notes)
    return notes
