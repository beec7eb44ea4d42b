"""LongMemEval, LoCoMo and MemoryAgentBench as questions for a model, with their scorers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from evals.benchmarks import fact_consolidation, locomo, longmemeval
from evals.experiments import scorers
from evals.files import matches, read_rows, read_table
from evals.metrics import normal
from evals.model import EvalError, History, Question, Turn, Unit, opaque
from evals.systems.baselines import keywords

# These are part of every result's key: a changed prompt is never answered from the cache.
_CHATS = (
    "The records, if any, are from the user's earlier chats with you. Answer the question briefly."
    " If the information is missing, say so."
)
_CONVERSATIONS = (
    "The records, if any, are from a conversation. Answer the question in a few words, and give"
    ' dates as dates. If the information is missing, answer "Not mentioned".'
)
_FACTS = (
    "Answer the question from the records, even where the real world differs. If two records"
    " conflict, the later one is right. Give only the answer."
)
_DOCUMENTS = "Answer the question from the records, if there are any. Give only the answer."
_LABELS = "The records, if any, are labelled examples. Give only the number of the text's label."
_CHOICES = "Answer from the records, if there are any. Give only the option, with its letter."
_FILMS = "Recommend five films for this conversation, best first. Give only titles, one a line."
_SUMMARY = "Summarise the plot and characters of the book in the records, in about 1,000 words."

_SPLITS = "accurate_retrieval test_time_learning long_range_understanding conflict_resolution"
_START = datetime(2025, 1, 1, tzinfo=UTC)
_PASSAGE = re.compile(r"\S.{0,999}(?<=[.!?\n])(?=\s)|\S.{0,999}", re.DOTALL)
_EXAMPLE = re.compile(r"\S.*?\blabel: *\d+", re.DOTALL)


@dataclass(frozen=True)
class Item:
    question: Question
    """Its `gold` is the evidence, where that is known."""
    instructions: str
    mark: scorers.Marker
    judged: bool = False


@dataclass(frozen=True)
class Quiz:
    history: History
    unit: Unit
    items: tuple[Item, ...]


def load_longmemeval(data: Path, size: str) -> list[Quiz]:
    quizzes = []
    for row in read_table(data, f"longmemeval_{size}*"):
        history = longmemeval.history_of(row)
        (asked,), unanswerable = history.questions, history.id.endswith("_abs")
        mark = scorers.longmemeval(
            asked.text, str(row["answer"]), asked.type, unanswerable=unanswerable
        )
        if unanswerable:
            asked = replace(asked, type="abstention", gold=frozenset())
        quizzes.append(Quiz(history, "session", (Item(asked, _CHATS, mark, judged=True),)))
    return quizzes


def load_locomo(data: Path) -> list[Quiz]:
    quizzes = []
    for row in read_table(data, "locomo*"):
        history = locomo.history_of(row)
        evidence = {question.id: question.gold for question in history.questions}
        now, items = history.turns[-1].at + timedelta(days=1), []
        for number, qa in enumerate(row["qa"]):
            id, type = f"{history.id}/{number}", locomo.TYPES.get(qa["category"], "adversarial")
            question = Question(id, qa["question"], now, type, evidence.get(id, frozenset()))
            mark = scorers.locomo(str(qa.get("answer", "")), qa["category"])
            items.append(Item(question, _CONVERSATIONS, mark))
        quizzes.append(Quiz(history, "turn", tuple(items)))
    return quizzes


def load_facts(data: Path, hops: str) -> list[Quiz]:
    rows = read_table(data, "conflict_resolution*")
    return [_facts(row) for row in rows if f"_{hops}_" in row["metadata"]["source"]]


def load_memoryagentbench(data: Path) -> list[Quiz]:
    """Whichever of its four splits are there."""
    splits = [split for split in _SPLITS.split() if any(matches(data, f"{split}*"))]
    if not splits:
        raise EvalError(f"found no split of MemoryAgentBench under {data}")
    return [
        _facts(row) if split == "conflict_resolution" else _document(row, number, data)
        for split in splits
        for number, row in enumerate(read_table(data, f"{split}*"))
    ]


def _facts(row: dict[str, Any]) -> Quiz:
    history = fact_consolidation.history_of(row)
    facts = {turn.text: normal(turn.text) for turn in reversed(history.turns)}
    single_hop, items = history.id.startswith("sh_"), []
    for asked in history.questions:
        evidence = _source_fact(asked, facts) if single_hop else frozenset()
        items.append(Item(replace(asked, gold=evidence), _FACTS, scorers.substring([*asked.gold])))
    return Quiz(history, "fact", tuple(items))


def _source_fact(asked: Question, newest_first: dict[str, str]) -> frozenset[str]:
    """The data names no evidence: take the fact with the answer that best fits the question."""
    answers, words = [normal(answer) for answer in asked.gold], set(keywords(asked.text))
    holders = [fact for fact, text in newest_first.items() if any(a in text for a in answers)]
    holders.sort(key=lambda fact: -len(words.intersection(keywords(fact))))
    return frozenset(holders[:1])


def _document(row: dict[str, Any], number: int, data: Path) -> Quiz:
    source = row["metadata"]["source"]
    name = f"{source}/{number}"
    passages = (_EXAMPLE if source.startswith("icl_") else _PASSAGE).findall(row["context"])
    turns = tuple(
        Turn(opaque(name, place), opaque(name), text.strip(), _START + timedelta(minutes=place))
        for place, text in enumerate(passages)
    )
    now = _START + timedelta(minutes=len(turns), hours=1)
    pairs = enumerate(zip(row["questions"], _markers(row, data), strict=True))
    items = tuple(
        Item(Question(f"{name}/{place}", text, now, source, frozenset()), *marker)
        for place, (text, marker) in pairs
    )
    return Quiz(History(name, turns, ()), "turn", items)


def _markers(row: dict[str, Any], data: Path) -> Iterator[tuple[str, scorers.Marker, bool]]:
    about = row["metadata"]
    source = about["source"]
    films = _films(data) if source.startswith("recsys") else {}
    catalogue = sorted(set(films.values()))
    for place, (question, answers) in enumerate(zip(row["questions"], row["answers"], strict=True)):
        if source.startswith("longmemeval"):
            type, id = about["question_types"][place], about["question_ids"][place]
            unanswerable = id.endswith("_abs")
            mark = scorers.longmemeval(question, answers[0], type, unanswerable=unanswerable)
            yield _CHATS, mark, True
        elif source.startswith("infbench_sum"):
            yield _SUMMARY, scorers.summary(answers[0], about["keypoints"]), True
        elif source.startswith("recsys"):
            wanted = [films[int(id)] for id in answers]
            yield _FILMS, scorers.recommendations(wanted, catalogue), False
        elif source.startswith(("icl_", "detective")):
            yield _LABELS if source.startswith("icl_") else _CHOICES, scorers.exact(answers), False
        else:
            yield _DOCUMENTS, scorers.substring(answers), False


def _films(data: Path) -> dict[int, str]:
    for path in matches(data, "entity2id.json*"):
        (ids,) = read_rows(path)
        return {id: scorers.title(address.rpartition("/")[2]) for address, id in ids.items()}
    raise EvalError(f"the film recommendations need entity2id.json under {data}")
