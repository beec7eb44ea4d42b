"""Turns benchmark questions into examples for fitting: candidates, their signals, what is right.

Unlike a benchmark run, this reaches behind the facade, since it needs what the ranker sees.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evals.benchmarks import BENCHMARKS
from evals.model import History, Question, Turn, Unit, opaque
from evals.sampling import subset
from evals.systems.product import PROJECT, filled_memory
from yesterlog.api import Memory
from yesterlog.api.recall.filters import Filters
from yesterlog.api.recall.gathering import DEPTH, gather
from yesterlog.api.recall.plan import make_plan
from yesterlog.api.recall.signals import measure
from yesterlog.projections.lexical_documents import document_of

FOLDS = 5
EMBEDDED_HAYSTACKS = 24
"""LongMemEval has a history for each question, and embedding them all takes hours."""

_TINY_HISTORIES = 150
_TINY_SIZES = (3, 3, 8, 30)
_CHAT_STRANGERS = 100


@dataclass(frozen=True)
class Example:
    task: str
    vectors: bool
    fold: int
    question: Question
    answerable: bool
    certainty: dict[str, float]
    """Empty if there was no candidate."""
    names: tuple[str, ...]
    signals: NDArray[np.float32]
    """A row for each candidate, and a column for each of `names`."""
    items: NDArray[np.str_]
    """What each candidate counts as in a ranking: its ref, or its session."""


def collect(data: Path, task: str, vectors: bool) -> list[Example]:
    unit, histories = _histories(data, task, vectors)
    examples = []
    for number, history in enumerate(histories):
        with filled_memory(history, unit, vectors=vectors) as memory:
            for index, question in enumerate((*history.questions, *history.strangers)):
                # Whole histories are held out together, unless there is only one.
                key = int(opaque(question.id), 16) if len(histories) == 1 else number
                key = int(history.id.partition("/")[0]) if task == "tiny" else key
                answerable = index < len(history.questions)
                kind = f"{task} titles" if "title" in question.slices else task
                blank = Example(
                    *(kind, vectors, key % FOLDS, question, answerable),
                    *({}, (), np.empty((0, 0), np.float32), np.empty(0, str)),
                )
                examples.append(_measured(memory, blank, unit))
    return examples


def _histories(data: Path, task: str, vectors: bool) -> tuple[Unit, list[History]]:
    if task == "tiny":
        return "turn", list(_tiny(BENCHMARKS["locomo"].load(data)))
    histories = BENCHMARKS[task].load(data)
    if task == "longmemeval" and vectors:
        histories = subset(histories, EMBEDDED_HAYSTACKS)
    if task == "swe-contextbench":
        histories = [_with_short_questions(histories[0], BENCHMARKS["longmemeval"].load(data))]
    return BENCHMARKS[task].unit, histories


def _with_short_questions(coding: History, chats: list[History]) -> History:
    """People also ask a coding history in one line, and about things that it never heard of."""
    titles = [
        replace(q, text=q.text.strip().partition("\n")[0], slices=("title",))
        for q in coding.questions
    ]
    now = coding.questions[0].now
    strangers = [replace(chat.questions[0], now=now) for chat in chats]
    chosen = sorted(strangers, key=lambda question: opaque(question.id))[:_CHAT_STRANGERS]
    return replace(coding, questions=(*coding.questions, *titles), strangers=tuple(chosen))


def _tiny(conversations: list[History]) -> Iterator[History]:
    """Histories of a few unconnected notes, as a new user has. One note answers the question."""
    for number, history in enumerate(conversations):
        single = [q for q in history.questions if len(q.gold) == 1 and q.type != "open-domain"]
        questions = _shuffled(single, "")[: _TINY_HISTORIES // len(conversations)]
        for index, question in enumerate(questions):
            size = _TINY_SIZES[index % len(_TINY_SIZES)]
            turns = sorted(
                history.turns, key=lambda t: (t.ref not in question.gold, opaque(index, t.ref))
            )
            notes = [Turn(t.ref, t.ref, f"{t.author}: {t.text}", t.at) for t in turns[:size]]
            strangers = _shuffled(history.strangers, question.id)[:3]
            yield History(f"{number}/{index}", tuple(notes), (question,), tuple(strangers))


def _shuffled(questions: Iterable[Question], salt: str) -> list[Question]:
    return sorted(questions, key=lambda question: opaque(salt, question.id))


def _measured(memory: Memory, example: Example, unit: Unit) -> Example:
    question = example.question
    with memory._recall_scope(PROJECT, False, Filters(), question.now) as scope:
        plan = make_plan(question.text, question.now)
        candidates = gather(scope, plan, DEPTH, unit == "session")
        if not len(candidates.rows):
            return example
        evidence = measure(scope, plan, candidates)
        positions = scope.corpus["position"][evidence.rows[evidence.supported]].tolist()
        if positions:
            example = replace(example, certainty=evidence.certainty)
        if not (positions and example.answerable):
            return example
        events = scope.log.by_positions(positions)
    found = [events[position] for position in positions]
    if unit == "session":
        items = [event.envelope.session for event in found]
    else:
        items = [document and document.ref for document in map(document_of, found)]
    signals = np.array(list(evidence.signals.values()), np.float32).T[evidence.supported]
    return replace(
        example, names=tuple(evidence.signals), signals=signals, items=np.array(items, str)
    )
