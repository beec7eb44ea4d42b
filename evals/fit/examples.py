"""Turns benchmark questions into examples for fitting: candidates, their signals, what is right.

Unlike a benchmark run, this reaches behind the facade, since it needs what the ranker sees.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evals.benchmarks import BENCHMARKS
from evals.model import History, Question, Turn, Unit, opaque
from evals.sampling import subset
from evals.systems.product import PROJECT, filled_memory
from yesterlog.api import Memory
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.model import Event
from yesterlog.projections.lexical.documents import document_of
from yesterlog.projections.recall.candidates import DEPTH, gather
from yesterlog.projections.recall.filters import Filters
from yesterlog.projections.recall.plan import make_plan
from yesterlog.projections.recall.signals import measure

FOLDS = 5
ANSWERED = "histories-tuning"
EMBEDDED_HAYSTACKS = 24
"""LongMemEval has a history for each question, and embedding them all takes hours."""

_NOTES = Path(__file__).with_name("notes.jsonl")
_QUOTE = "quote"
_QUOTED_STEPS = 180
_FEW_SESSIONS = 12
_OUTCOMES = 75
_WORD = re.compile(r"[A-Za-z]{3,}")
_SMALL_SIZES = (3,) * 16 + (8,) * 4 + (24,) * 2
_NOW = datetime(2026, 6, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Example:
    task: str
    unit: Unit
    vectors: bool
    fold: int
    question: Question
    answerable: bool
    certainty: dict[str, float] = field(default_factory=dict)
    """Empty if there was no candidate."""
    names: tuple[str, ...] = ()
    signals: NDArray[np.float32] = field(default_factory=lambda: np.empty((0, 0), np.float32))
    """A row for each candidate, and a column for each of `names`."""
    items: NDArray[np.str_] = field(default_factory=lambda: np.empty(0, str))
    """What each candidate counts as in a ranking: its ref, or its session."""


def collect(data: Path, task: str, vectors: bool) -> list[Example]:
    unit, histories = _histories(data, task, vectors)
    examples = []
    for number, history in enumerate(histories):
        with filled_memory(history, unit, vectors=vectors) as memory:
            for index, question in enumerate((*history.questions, *history.strangers)):
                # A conversation is held out whole; in the other tasks, a question or a note is.
                conversation = task in ("locomo", "longmemeval")
                fold = number % FOLDS if conversation else _fold(question)
                blank = Example(task, unit, vectors, fold, question, index < len(history.questions))
                examples.append(_measured(memory, blank))
            if task == "locomo":
                examples += _by_session(memory, history, vectors, number % FOLDS)
                examples += _off_topic(memory, history, vectors, number % FOLDS)
            if history.transcripts:
                examples += _coding_examples(memory, history, vectors)
        if history.transcripts:
            few = _few_sessions(history)
            with filled_memory(few, unit, vectors=vectors) as memory:
                examples += _remark_examples(memory, few, vectors, "remarks, few sessions")
    return examples


def collect_answers(data: Path, vectors: bool) -> list[Example]:
    """The tuning histories' questions, a fold for each history. The notes' questions keep a
    brief remark, or an answer in tool output, from counting for nothing."""
    examples = []
    for fold, history in enumerate(BENCHMARKS[ANSWERED].load(data)):
        with filled_memory(history, "step", vectors=vectors) as memory:
            examples += _answer_examples(memory, history, vectors, fold)
    return examples


def _answer_examples(memory: Memory, history: History, vectors: bool, fold: int) -> list[Example]:
    blanks = [Example(ANSWERED, "step", vectors, fold, asked, True) for asked in history.questions]
    examples = [_measured(memory, blank) for blank in blanks]
    notes = list(_notes().items())[fold::3]
    hosts = cycle(history.turns[:: len(history.turns) // len(notes) or 1])
    remarks = [_remark(note, next(hosts), number) for number, (note, _) in enumerate(notes)]
    ids = memory.record([remark.as_step() for remark in remarks], project=PROJECT)
    memory.catch_up()
    for id, (_, questions) in zip(ids, notes, strict=True):
        for question in questions:
            asked = replace(question, gold=frozenset([id]), now=history.questions[0].now)
            examples.append(
                _measured(memory, Example("asides", "step", vectors, fold, asked, True))
            )
    return [example for example in examples if example.names]


def _by_session(memory: Memory, history: History, vectors: bool, fold: int) -> Iterator[Example]:
    """Some of the same questions, asking for the sessions that hold their evidence."""
    sessions = {turn.ref: turn.session for turn in history.turns}
    for question in history.questions[::4]:
        asked = replace(question, gold=frozenset(sessions[ref] for ref in question.gold))
        yield _measured(memory, Example("locomo sessions", "session", vectors, fold, asked, True))


def _off_topic(memory: Memory, history: History, vectors: bool, fold: int) -> Iterator[Example]:
    """Naming someone who is known must not be enough for an answer."""
    for (question, *_), turn in zip(_notes().values(), history.turns, strict=False):
        text = f"according to {turn.author}, {question.text}"
        asked = replace(question, text=text, now=history.questions[0].now)
        yield _measured(memory, Example("off topic", "turn", vectors, fold, asked, False))


def _coding_examples(memory: Memory, history: History, vectors: bool) -> Iterator[Example]:
    """People also ask in one line: about past work, a text that they saw, or a remark."""
    ask = partial(_ask, memory, history, vectors)
    for question in history.questions:
        title = replace(question, text=question.text.strip().partition("\n")[0])
        yield ask("issue titles", title, True, "session")
    for number, quote in enumerate(_quotes(memory)):
        if number % 3:
            yield ask("quotes", quote, True, "turn")
        else:
            yield ask("quote sessions", quote, True, "session")
    yield from (ask("outcomes", asked, True, "turn") for asked in _outcomes(memory, history))
    yield from _remark_examples(memory, history, vectors, "remarks")


def _remark_examples(
    memory: Memory, history: History, vectors: bool, task: str
) -> Iterator[Example]:
    """The notes' questions, before and after the notes are slipped into the history."""
    ask, notes = partial(_ask, memory, history, vectors), _notes()
    questions = [question for asked in notes.values() for question in asked]
    yield from (ask(task, question, False, "turn") for question in questions)
    texts = [note.text for note in notes]
    for first in range(0, len(texts), 2):
        pasted = "\n".join((texts + texts)[first : first + 4])
        yield ask("pasted notes", replace(questions[2 * first], text=pasted), False, "turn")
    hosts = cycle(history.turns[:: len(history.turns) // len(notes) or 1])
    remarks = [_remark(note, next(hosts), number) for number, note in enumerate(notes)]
    memory.record([remark.as_step() for remark in remarks], project=PROJECT)
    memory.catch_up()
    yield from (ask(task, question, True, "turn") for question in questions)


def _ask(
    memory: Memory,
    history: History,
    vectors: bool,
    task: str,
    question: Question,
    answerable: bool,
    unit: Unit,
) -> Example:
    question = replace(question, now=history.questions[0].now)
    return _measured(memory, Example(task, unit, vectors, _fold(question), question, answerable))


def _few_sessions(history: History) -> History:
    """A project that is a week or two old."""
    step = len(history.turns) // _FEW_SESSIONS or 1
    turns, transcripts = history.turns[::step], history.transcripts[::step]
    return replace(history, id=f"{history.id}/few", turns=turns, transcripts=transcripts)


def _quotes(memory: Memory) -> Iterator[Question]:
    """A line, or a passage, out of a step. Any step that holds it is the answer."""
    steps = sorted(memory.events(types=[Step.TYPE]), key=lambda event: event.envelope.id)
    for number, event in enumerate(steps[:_QUOTED_STEPS]):
        lines = event.read(Step).text.splitlines()
        wordy = [at for at, line in enumerate(lines) if 4 <= len(_WORD.findall(line)) <= 12]
        if wordy:
            first = min(wordy, key=opaque)
            text = "\n".join(lines[first : first + (1 if number % 4 else 15)]).strip()
            yield Question(event.envelope.id, text, _NOW, _QUOTE, frozenset([_QUOTE]))


def _outcomes(memory: Memory, history: History) -> Iterator[Question]:
    """A task's title. Its prompt and its closing report should beat the many steps in between."""
    for turn in history.turns[:: len(history.turns) // _OUTCOMES or 1]:
        steps = memory.events(types=[Step.TYPE], session=turn.session)
        said = [e for e in steps if e.read(Step).role != "tool" and len(e.read(Step).text) > 300]
        gold = frozenset(e.read(Step).ref or e.envelope.id for e in said[:1] + said[-1:])
        yield Question(turn.ref, turn.text.strip().partition("\n")[0], _NOW, "outcome", gold)


def _remark(note: Turn, host: Turn, number: int) -> Turn:
    """The note as an aside in another task's session: from any speaker, at times in a long text."""
    role = ("user", "assistant", "user", "assistant", "tool")[number % 5]
    text = (
        f"{host.text[:1200]}\n{note.text}\n{host.text[1200:2400]}" if number % 3 == 0 else note.text
    )
    return Turn(note.ref, host.session, text, host.at + timedelta(seconds=30), role)


def _fold(question: Question) -> int:
    return int(opaque(question.id), 16) % FOLDS


def _histories(data: Path, task: str, vectors: bool) -> tuple[Unit, list[History]]:
    if task == "notes":
        return "turn", list(_small_histories())
    histories = BENCHMARKS[task].load(data)
    if task == "longmemeval" and vectors:
        histories = subset(histories, EMBEDDED_HAYSTACKS)
    return BENCHMARKS[task].unit, histories


def _notes() -> dict[Turn, list[Question]]:
    """Model-written notes on unrelated subjects, each with the questions that it answers."""
    notes = {}
    for number, line in enumerate(_NOTES.read_text().splitlines()):
        row, ref = json.loads(line), opaque(number)
        note = Turn(ref, "notes", row["note"], _NOW - timedelta(days=number + 1))
        notes[note] = [Question(ref, q, _NOW, "note", frozenset([ref])) for q in row["questions"]]
    return notes


def _small_histories() -> Iterator[History]:
    """A few notes, as a new user has. Questions about the other notes have no answer there."""
    notes = _notes()
    for number, size in enumerate(_SMALL_SIZES):
        shuffled = sorted(notes, key=lambda note: opaque(number, note.ref))
        known, unknown = (
            tuple(question for note in part for question in notes[note])
            for part in (shuffled[:size], shuffled[size : 2 * size])
        )
        yield History(f"notes/{number}", tuple(shuffled[:size]), known, unknown)


def _measured(memory: Memory, example: Example) -> Example:
    question, unit = example.question, example.unit
    with memory._home.projections.recall_scope([PROJECT], Filters(), question.now) as scope:
        plan = make_plan(question.text, question.now, by_session=unit == "session")
        candidates = gather(scope, plan, DEPTH)
        if not len(candidates.rows):
            return example
        evidence = measure(scope, plan, candidates)
        positions = scope.corpus["position"][evidence.rows[evidence.supported]].tolist()
        if positions:
            example = replace(example, certainty=evidence.certainty)
        columns = evidence.answers if unit == "step" else evidence.signals
        if not (positions and columns and example.answerable):
            return example
        events = scope.log.by_positions(positions)
    items = [_item(events[position], example) for position in positions]
    signals = np.array(list(columns.values()), np.float32).T[evidence.supported]
    return replace(example, names=tuple(columns), signals=signals, items=np.array(items, str))


def _item(event: Event, example: Example) -> str:
    document = document_of(event)
    if document and example.question.type == _QUOTE and example.question.text in document.text:
        return _QUOTE
    if example.unit == "step":
        return event.envelope.id
    if example.unit == "session":
        return event.envelope.session or event.envelope.id
    return (document and document.ref) or event.envelope.id
