"""The words of an episode that best say why one of its steps changed what it did. Pure."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from yesterlog.processors.learning.sentences import paragraphs, shorten
from yesterlog.projections.episodic.steps import SessionStep

REASON_CHARS = 400

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{3,}")
_PART = re.compile(r"[A-Z]?[a-z]{4,}")
_EXPLAINS = re.compile(
    r"""\b(?:because|since|so\ (?:that|it|we|the|they)|otherwise|instead\ of|rather\ than|due\ to
    |in\ order\ to|to\ (?:avoid|prevent|keep|ensure|match|allow|stop)|prevents?|avoids?|caus(?:e[sd]?|ing)
    |the\ (?:\w+\ )?(?:issue|problem|bug|reason|fix)\ (?:is|was)|which\ means|needs?\ to|must
    |does(?:n't|\ not)|can(?:'t|not)|no\ longer|fails?|breaks?)\b
    |因為|因为|所以|避免|原因|導致|导致|為了|为了|ため|때문""",
    re.VERBOSE | re.IGNORECASE,
)
_ANNOUNCES = re.compile(r"(?i)\b(?:let me|let's|i'll|i will)\b|^(?:now|next)\b|[:：]$")
_JUST_BEFORE = 4
_SHORTEST = 20
_MOST_MESSAGES = 60
_ENOUGH = 2.0


class Reason(NamedTuple):
    text: str
    step: SessionStep


def reason_for(
    steps: Sequence[SessionStep], index: int, *, line: str, change: str, request: str
) -> Reason | None:
    """`line` is what was asked about, and `change` all that the step at `index` did there."""
    passages = list(_passages(steps, index))
    terms = [_terms(text) for text, _ in passages]
    common = Counter(term for each in terms for term in each)
    in_line, in_change = _terms(line), _terms(change)
    said = (n for n in range(index - 1, -1, -1) if steps[n].step.role != "tool")
    lead_in = next((n for n in said if index - n <= _JUST_BEFORE), None)

    def rarity(shared: set[str]) -> float:
        return sum(1 / math.sqrt(common[term]) for term in sorted(shared))

    best, most = None, _ENOUGH
    for (text, number), own in zip(passages, terms, strict=True):
        about = min(rarity(own & in_line), 2.5) + min(rarity(own & in_change) / 2, 1.5)
        explains = bool(_EXPLAINS.search(text))
        is_request = text[:_SHORTEST] in request
        if is_request and not explains:
            continue
        score = about + (2.0 if number == lead_in and not is_request else 0)
        if explains:
            score += 2.0 if score >= 0.7 else 1.0
        elif _ANNOUNCES.search(text):
            score -= 1.5
        if score >= most:
            best, most = Reason(text, steps[number]), score
    return best


def _passages(steps: Sequence[SessionStep], index: int) -> Iterator[tuple[str, int]]:
    """What people and agents said, the latest first. Tool output gives no reasons."""
    said = [n for n, each in enumerate(steps) if each.step.role != "tool"]
    nearest = sorted(said, key=lambda n: abs(n - index))[:_MOST_MESSAGES]
    for number in sorted({*nearest, *said[:1], *said[-1:]}, reverse=True):
        text = steps[number].step.text
        found = [" ".join(sentences) for sentences in paragraphs(text)]
        for passage in [" ".join(found)] if len(text) <= REASON_CHARS else found:
            if len(passage) >= _SHORTEST:
                yield shorten(passage, REASON_CHARS), number


def _terms(text: str) -> set[str]:
    return {word.lower() for word in (*_NAME.findall(text), *_PART.findall(text))}
