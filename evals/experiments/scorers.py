"""Each benchmark's own way to score an answer, from 0 to 1."""

import difflib
import functools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean

import apsw

from evals.metrics import normal

Judge = Callable[[str], bool]
"""Puts a question to a model, and says whether it answered yes."""
Marker = Callable[[str, Judge], float]

_RULES = {
    "temporal-reasoning": "A count of days, weeks or months that is off by one is still right.",
    "knowledge-update": "It may also mention older information, if its answer is the updated one.",
}
_ABSTAINS = ("not mentioned", "no information available")


def substring(answers: Sequence[str]) -> Marker:
    return lambda reply, judge: float(any(normal(answer) in normal(reply) for answer in answers))


def exact(answers: Sequence[str]) -> Marker:
    return lambda reply, judge: float(normal(reply) in map(normal, answers))


def locomo(answer: str, category: int) -> Marker:
    """F1 over word stems, with the rule of the question's category."""

    def mark(reply: str, judge: Judge) -> float:
        if category == 5:
            return float(any(words in reply.lower() for words in _ABSTAINS))
        if category == 1:
            parts = reply.split(",")
            return fmean(max(_f1(part, gold) for part in parts) for gold in answer.split(","))
        return _f1(reply, answer.partition(";")[0] if category == 3 else answer)

    return mark


def longmemeval(question: str, answer: str, type: str, *, unanswerable: bool) -> Marker:
    """The criteria of the official judge, in other words."""
    if unanswerable:
        ask = "The reference says why this cannot be answered. Does the reply say that it cannot?"
    elif type == "single-session-preference":
        ask = (
            "The reference is a rubric. Does the reply recall the user's personal details and use"
            " them rightly? It need not meet every point."
        )
    else:
        ask = (
            "Does the reply give the reference answer, something equivalent, or every step that"
            f" leads to it? A part of the answer is not enough. {_RULES.get(type, '')}"
        )
    return lambda reply, judge: float(
        judge(_case(ask, question=question, reference=answer, reply=reply))
    )


def summary(reference: str, key_points: Sequence[str]) -> Marker:
    """Fluency times the F1 of key points covered and sentences supported."""

    def mark(reply: str, judge: Judge) -> float:
        sentences = [part for part in re.split(r"(?<=[.!?])\s+", reply) if part.strip()]
        fluent = "Is the text coherent and grammatical, without needless repetition?"
        if not sentences or not judge(_case(fluent, text=reply)):
            return 0
        covers, supports = "Does the text make the point?", "Does the text support the claim?"
        recall = fmean(judge(_case(covers, text=reply, point=point)) for point in key_points)
        precision = fmean(judge(_case(supports, text=reference, claim=s)) for s in sentences)
        return harmonic_mean(precision, recall)

    return mark


def recommendations(wanted: Sequence[str], catalogue: Sequence[str]) -> Marker:
    """Recall@5, with each line of the reply taken for the nearest title."""

    def mark(reply: str, judge: Judge) -> float:
        lines = (title(re.sub(r"^\s*\d+[.)]", "", line)) for line in reply.splitlines())
        named = [line for line in lines if line][:5]
        nearest = {difflib.get_close_matches(line, catalogue, 1, 0)[0] for line in named}
        return fmean(film in nearest for film in wanted)

    return mark


def title(text: str) -> str:
    return " ".join(re.sub(r"\([^()]*\)|[-_>]", " ", text).lower().split())


def harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision and recall else 0.0


def _case(question_for_judge: str, **texts: str) -> str:
    parts = (f"<{name}>\n{text.replace('</', '< /')}\n</{name}>" for name, text in texts.items())
    return "\n\n".join([*parts, question_for_judge.strip()])


def _f1(reply: str, answer: str) -> float:
    said, gold = _stems(reply), _stems(answer)
    shared = (said & gold).total()
    return harmonic_mean(shared / said.total(), shared / gold.total()) if shared else 0.0


def _stems(text: str) -> Counter[str]:
    words = " ".join(word for word in normal(text).split() if word != "and")
    found = _porter()(words.encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None)
    return Counter(str(token[-1]) for token in found)


@functools.cache
def _porter() -> apsw.FTS5Tokenizer:
    return apsw.Connection(":memory:").fts5_tokenizer("porter", ["ascii"])
