"""What each memory setting brings to a question, and how good that was."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from evals.experiments.chat import BYTES_PER_TOKEN
from evals.experiments.config import MemorySetting, Options
from evals.model import Benchmark, History, Turn, Unit
from evals.systems import baselines
from evals.systems.documents import text_of
from evals.systems.product import PROJECT, filled_memory
from yesterlog.processors.delivery.render import inert

Recollect = Callable[[str, datetime], list[Turn]]
TOO_LONG = "the history does not fit"


@contextmanager
def searcher(
    memory: MemorySetting, history: History, unit: Unit, options: Options
) -> Iterator[Recollect]:
    """For grep or Yesterlog. Both get the same number of items and of tokens."""
    if memory == "grep":
        yield lambda text, now: grep(history.turns, text, now, options)
        return
    dream = memory == "yesterlog"
    with filled_memory(history, unit, vectors=options.vectors, dream=dream) as filled:

        def recollect(text: str, now: datetime) -> list[Turn]:
            depth, budget = options.depth, options.memory_tokens
            hits = filled.recall(text, project=PROJECT, k=depth, budget=budget, now=now).hits
            return [
                Turn(h.ref or "", h.session or "", h.text, h.at, h.role or "user", h.author)
                for h in hits
            ]

        yield recollect


def grep(turns: Sequence[Turn], text: str, now: datetime, options: Options) -> list[Turn]:
    """A turn longer than its share of the tokens is cut down to its matching lines."""
    by_turn = Benchmark("grep", "", "turn", lambda data: [], {}, options.depth)
    with baselines.grep(History("", tuple(turns), ()), by_turn) as search:
        refs = search(text, now)
    by_ref, words = {turn.ref: turn for turn in turns}, baselines.keywords(text)
    left, found = options.memory_tokens * BYTES_PER_TOKEN, []
    for place, ref in enumerate(refs):
        turn, share = by_ref[ref], left // (len(refs) - place)
        if len(turn.text) > share:
            lines = (row for row in turn.text.splitlines() if any(w in row.lower() for w in words))
            turn = replace(turn, text="\n".join(lines)[:share])
        left -= len(turn.text)
        found.append(turn)
    return found


def quoted(turns: Sequence[Turn]) -> str:
    """The same form for every setting. Recorded text cannot close the block."""
    lines = (f"[{stamp(turn.at)}] {_speaker(turn)}{inert(text_of(turn))}" for turn in turns)
    return "\n".join(["<records>", *lines, "</records>"]) if turns else ""


def stamp(at: datetime) -> str:
    return f"{at.astimezone():%Y-%m-%d %H:%M}"


def retrieval_scores(found: Sequence[str], evidence: Sequence[str]) -> dict[str, float]:
    """`found` is best first, and `evidence` oldest first. Without evidence there is no score."""
    if not evidence:
        return {}
    return {
        "relevancy": sum(item in evidence for item in found) / max(len(found), 1),
        "recency": float(bool(found) and found[0] == evidence[-1]),
    }


def _speaker(turn: Turn) -> str:
    return "" if turn.author or turn.role == "user" else f"{turn.role}: "
