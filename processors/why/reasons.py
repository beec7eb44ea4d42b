"""The words of an episode that best say why one of its steps changed what it did. Pure."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from yesterlog.events.bodies.sessions import Step
from yesterlog.processors.learning.sentences import paragraphs, shorten
from yesterlog.projections.episodic.steps import SessionStep

REASON_CHARS = 400

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{3,}")
_PART = re.compile(r"[A-Z]?[a-z]{4,}")
_EXPLAINS = re.compile(
    r"""\b(?:because|since|so\ (?:that|it|we|the|they)|otherwise|instead\ of|rather\ than|due\ to
    |in\ order\ to|to\ (?:avoid|prevent|keep|ensure|match|allow|stop)|prevents?|avoids?
    |caus(?:e[sd]?|ing)
    |the\ (?:\w+\ )?(?:issue|problem|bug|reason|fix)\ (?:is|was)|which\ means|needs?\ to|must
    |does(?:n't|\ not)|can(?:'t|not)|no\ longer|fails?|breaks?)\b
    |因為|因为|所以|避免|原因|導致|导致|為了|为了|ため|때문""",
    re.VERBOSE | re.IGNORECASE,
)
_ANNOUNCES = re.compile(r"(?i)\b(?:let me|let's|i'll|i will)\b|^(?:now|next)\b|[:：]$")
_LOOKS_AHEAD = re.compile(
    r"(?i):$|(?:now,? |first,? )?(?:let me|i'll) (?:\w+ )?(?:check|read|look|see|run|verify)|.*\?$"
)
_JUST_BEFORE = 4
_SHORTEST = 20
_MOST_MESSAGES = 24
_ENOUGH = 2.0


class Reason(NamedTuple):
    text: str
    step: SessionStep


def reason_for(
    steps: Sequence[SessionStep], index: int, *, about: str, change: str, request: str
) -> Reason | None:
    """`about` is what was asked about, and `change` what the step at `index` did, if known."""
    passages = list(_passages(steps, index, request))
    each_ones_terms = [terms(text) for text, _ in passages]
    common = Counter(term for each in each_ones_terms for term in each)
    in_question, in_change = terms(about), terms(change)
    said = (n for n in range(index - 1, -1, -1) if steps[n].step.role != "tool")
    lead_in = next((n for n in said if change and index - n <= _JUST_BEFORE), None)

    def rarity(shared: set[str]) -> float:
        return sum(1 / math.sqrt(common[term]) for term in sorted(shared))

    best, most = None, _ENOUGH
    for (text, number), own in zip(passages, each_ones_terms, strict=True):
        score = min(rarity(own & in_question), 2.5) + min(rarity(own & in_change) / 2, 1.5)
        score += 2.0 if number == lead_in else 0
        if _EXPLAINS.search(text):
            score += 2.0 if score >= 0.7 else 1.0
        elif _ANNOUNCES.search(text):
            score -= 1.5
        if score >= most:
            best, most = Reason(text, steps[number]), score
    return best


def terms(text: str) -> set[str]:
    """Names, whole and in parts."""
    return {word.lower() for word in (*_NAME.findall(text), *_PART.findall(text))}


def _passages(steps: Sequence[SessionStep], index: int, request: str) -> Iterator[tuple[str, int]]:
    """What people and agents said, the latest first. Tool output gives no reasons."""
    said = [n for n, each in enumerate(steps) if each.step.role != "tool"]
    nearest = sorted(said, key=lambda n: abs(n - index))[:_MOST_MESSAGES]
    for number in sorted({*nearest, *said[:1], *said[-1:], index}, reverse=True):
        text = _words_of(steps[number].step)
        found = paragraphs(text)
        for sentences in [list(chain(*found))] if len(text) <= REASON_CHARS else found:
            # Neither the request again nor what is about to be done is a reason.
            kept = [
                sentence
                for sentence in sentences
                if _EXPLAINS.search(sentence)
                or not (sentence[:_SHORTEST] in request or _LOOKS_AHEAD.match(sentence))
            ]
            if len(passage := " ".join(kept)) >= _SHORTEST:
                yield shorten(passage, REASON_CHARS), number


def _words_of(step: Step) -> str:
    """Of a call that starts a subagent, the task."""
    if step.role != "tool":
        return step.text
    task = step.tool and isinstance(step.tool.input, dict) and step.tool.input.get("prompt")
    return task if isinstance(task, str) else ""
