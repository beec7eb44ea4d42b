"""Other tools' words for the kind of a memory."""

import re

from yesterlog.events.bodies.memories import MemoryKind

_WORDS: dict[MemoryKind, str] = {
    "decision": r"decision|adr",
    "fix": r"fix|fixe|bug|workaround|mistake|troubleshooting|gotcha|pitfall|known issue",
    "preference": r"preference|user|feedback",
    "convention": r"convention|invariant|strategy|rule|style|guideline|standard",
    "fact": r"fact|identity|project|reference|memory|overview|architecture|structure|layout",
}
_ORDER = re.compile(
    r"\b(?:always|never|must|should|do not|don['’]t|avoid|prefer)\b"
    r"|^\W*(?:use|run|keep|write|add|put|follow|make|ensure|name|ask|check|update|no)\b",
    re.IGNORECASE,
)


def kind_of(word: str | None) -> MemoryKind | None:
    for kind, words in _WORDS.items():
        if re.fullmatch(rf"(?:{words})s?", word or "", re.IGNORECASE):
            return kind
    return None


def guess_kind(heading: str, text: str) -> MemoryKind:
    named: tuple[MemoryKind, ...] = ("decision", "fix", "convention")
    for kind in named:
        if re.search(rf"\b(?:{_WORDS[kind]})s?\b", heading, re.IGNORECASE):
            return kind
    if "preference" in heading.lower():
        return "preference"
    return "convention" if _ORDER.search(text) else "fact"
