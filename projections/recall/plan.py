"""Turns a query into a plan: what to look up, and which projections to ask."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Literal

from yesterlog.projections.graph.projection import Entity, mentions
from yesterlog.projections.lexical.terms import Word, is_unspaced, terms, words
from yesterlog.projections.recall.dates import Period, find_period
from yesterlog.projections.recall.stop_words import (
    ACTIVITY_WORDS,
    ASKING_WORDS,
    COMMON_WORDS,
    STOP_WORDS,
)

MAX_QUERY_CHARS = 20_000
LONG_QUERY_WORDS = 40

_MAX_TERMS = 400
_MAX_PHRASES = 8
_MAX_ENTITIES = 12
_WEAK = 0.3
_COMMON = 0.6
_PAIR = 0.3
_FIRST_LINE = 2.0
_COMMON_TERMS = frozenset(terms(" ".join(COMMON_WORDS)))
_STOP_TERMS = frozenset(terms(" ".join(STOP_WORDS)))
_QUOTED = re.compile(r'"([^"\n]{1,200})"|`([^`\n]{1,200})`')
_COMPOUND = re.compile(r"\b\w{1,64}(?:[-./:\\@]{1,2}\w{1,64}){1,8}")
_ASKS_FOR_LINKS = re.compile(
    r"\b(?:touch|edit|chang|modif|wrote|creat|seen|saw|hit|ran|run|use[ds]|mention|where)", re.I
)
_QUESTION = re.compile(
    r"[?？]$|\b(?:why|how|what|which|who|where)\b|[什甚怎]麼|[什怎]么|多[少大]|如何|[哪幾几嗎吗]"
    r"|^(?:when|is|are|was|were|do|does|did|can|could|should|would|will|have|has)(?:n't)? ",
    re.I,
)
_ASKS_FOR = {
    "time": re.compile(r"\b(?:when|how long|(?:what|which) (?:year|month|day|date|time))\b", re.I),
    "reason": re.compile(r"\b(?:why|reason)\b", re.I),
    "cause": re.compile(r"\b(?:why|wrong|broke|caused?|problem)\b|[為为][什甚何]", re.I),
    "amount": re.compile(r"\bhow (?:many|much|long|old|often)\b", re.I),
    "name": re.compile(r"\b(?:which|where|who|name|what \w+s)\b", re.I),
}


@dataclass(frozen=True)
class Term:
    """An index term, or a phrase of several with spaces between."""

    text: str
    weight: float
    specific: float
    """How much of the question's subject it carries, from 0 to 1."""
    is_name: bool = False

    @property
    def is_telling(self) -> bool:
        """Whether two texts are unlikely to share it by chance."""
        return self.specific > 0 and self.text not in _COMMON_TERMS


@dataclass(frozen=True)
class Plan:
    kind: Literal["identifier", "time", "relation", "open"]
    text: str
    """The query without its date."""
    terms: list[Term]
    period: Period | None
    entities: list[Entity]
    is_long: bool
    """A pasted issue, trace or prompt, rather than a question."""
    by_session: bool
    asks: set[str]
    """What sorts of answer it wants: keys of _ASKS_FOR."""

    @property
    def is_question(self) -> bool:
        return bool(_QUESTION.search(self.text))


def make_plan(query: str, now: datetime, *, by_session: bool = False, dates: bool = True) -> Plan:
    if len(query) > MAX_QUERY_CHARS:
        query = f"{query[: MAX_QUERY_CHARS // 2]}\n{query[-MAX_QUERY_CHARS // 2 :]}"
    query = query.strip()
    written = words(query)
    is_long = len(written) > LONG_QUERY_WORDS
    # A date in pasted text is part of that text, not a time that the user has in mind.
    period = find_period(query, now) if dates and not (is_long and "\n" in query) else None
    text = period.rest if period else query
    subject = [word for word in (words(text) if period else written) if not _is_stop(word[0])]
    entities = mentions(text)[:_MAX_ENTITIES]
    asks = {kind for kind, cue in _ASKS_FOR.items() if not is_long and cue.search(query)}
    kind: Literal["identifier", "time", "relation", "open"] = "open"
    if period and all(word.lower() in ACTIVITY_WORDS | ASKING_WORDS for word, _ in subject):
        kind = "time"
    elif len(query.split()) == 1 and len(written) < 12 and not any(map(is_unspaced, query[6:])):
        kind = "identifier"
    elif not is_long and _ASKS_FOR_LINKS.search(text) and any(e.kind != "name" for e in entities):
        kind = "open" if "reason" in asks else "relation"  # an edit does not say why it was made
    if kind == "relation":
        subject = [word for word in subject if not _is_link_verb(word[0])] or subject
    found = _terms(subject or written, query, is_long)
    for _, (term, *_) in written if period else ():
        if term not in found and term not in _STOP_TERMS:
            found[term] = Term(term, _WEAK, 0)
    phrases = _phrases(text, written, whole=not subject, pairs=not is_long)
    return Plan(
        *(kind, text, [*list(found.values())[:_MAX_TERMS], *phrases], period, entities, is_long),
        by_session=by_session,
        asks=asks,
    )


def telling_terms(text: str) -> list[str]:
    """The text's terms, less those that any text might hold."""
    return [term for term in terms(text) if term not in _COMMON_TERMS and term not in _STOP_TERMS]


def _is_stop(word: str) -> bool:
    return word.lower() in STOP_WORDS


def _is_link_verb(word: str) -> bool:
    return word.lower() in ("touched", "touches", "touch", "edited", "modified", "changed", "seen")


def _terms(subject: list[Word], query: str, is_long: bool) -> dict[str, Term]:
    """A term weighs more for being repeated, and for standing in a pasted text's first line."""
    counts = Counter(term for _, found in subject for term in found)
    heading = set(terms(query.partition("\n")[0])) if is_long and "\n" in query else set()
    found: dict[str, Term] = {}
    for word, (whole, *parts) in subject:
        lone_character = len(word) == 1 and is_unspaced(word) and len(subject) > 1
        if lone_character or (word.lower() in ASKING_WORDS and len(subject) > 1):
            ranked = [(whole, _WEAK, 0.0)]
        elif whole in _COMMON_TERMS:
            ranked = [(whole, _COMMON, _WEAK)]
        else:
            ranked = [(whole, 1.0, 1.0)]
        ranked += [(part, _WEAK, 0.0 if is_unspaced(part) else _WEAK) for part in parts]
        for term, weight, specific in ranked:
            weight *= (1 + math.log(counts[term])) * (_FIRST_LINE if term in heading else 1)
            if term not in found or found[term].weight < weight:
                is_name = specific == 1 and word[0].isupper() and not query.startswith(word)
                found[term] = Term(term, weight, specific, is_name)
    return found


def _phrases(text: str, written: list[Word], *, whole: bool, pairs: bool) -> list[Term]:
    """Quotations, paths and dotted names, which mean more than their words; then pairs of words."""
    spans = [text] if whole else [a or b for a, b in _QUOTED.findall(text)]
    found = {" ".join(terms(span)): 1.0 for span in [*spans, *_COMPOUND.findall(text)]}
    for (first, a), (second, b) in pairwise(written if pairs else ()):
        if not (_is_stop(first) or _is_stop(second) or is_unspaced(first)):
            found.setdefault(" ".join([*a, *b]), _PAIR)
    phrases = [Term(phrase, weight, 0) for phrase, weight in found.items() if " " in phrase]
    return phrases[:_MAX_PHRASES]
