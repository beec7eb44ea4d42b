"""Believes a lesson only as far as the steps that it quotes bear it out."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, cast, get_args

from yesterlog.events.bodies.lessons import Quote
from yesterlog.events.bodies.memories import MemoryKind, MemoryNoted, Situation
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Envelope, Event
from yesterlog.events.repository.globs import checked_glob
from yesterlog.processors.learning.lessons.reply import Answer
from yesterlog.processors.learning.resemblance import topic_terms

LESSON_TAG = "model-extracted"
LONGEST_LESSON = 800
_LONGEST_QUOTE = 600
_MOST_ITEMS = 12
_LONGEST_ITEM = 100
_PLAIN = str.maketrans("‘’“”", "''\"\"", "*`")
_ELISION = re.compile(r"\[?\.{3,}\]?")
# For a reply that leaves `explicit` out. A model that gives it reads any language.
_STANDING = re.compile(
    r"\b(?:always|never|remember|from now on|going forward|in (?:the )?future|every time)\b"
    r"|记住|記住|总是|總是|永远|永遠|一律|以后|以後"
)


class Ungrounded(InvalidInput):
    """Why a lesson is dropped."""


class Grounded(NamedTuple):
    note: MemoryNoted
    quotes: tuple[Quote, ...]
    steps: list[Envelope]
    """Oldest first."""
    explicit: bool
    supported: bool


def ground(answer: Answer, find_step: Callable[[str], Event | None]) -> Grounded:
    """Raises Ungrounded."""
    text = " ".join(answer.text.split())
    if not 0 < len(text) <= LONGEST_LESSON:
        raise Ungrounded(f"a lesson has 1 to {LONGEST_LESSON} characters")
    cited = []
    for citation in answer.evidence[:_MOST_ITEMS]:
        if (event := find_step(citation.step)) is None:
            raise Ungrounded("it cites a step that is not known")
        step = event.read(Step)
        if not holds_quote(f"{step.question or ''} {step.text}", citation.quote):
            raise Ungrounded("a quote is not in the step that it cites")
        cited.append((event.envelope, step, " ".join(citation.quote.split())[:_LONGEST_QUOTE]))
    if not any(envelope.origin in ("user", "agent") for envelope, _, _ in cited):
        raise Ungrounded("neither the user nor an agent said it")
    cited.sort(key=lambda row: (row[0].at, row[0].seq))
    typed = [row for row in cited if row[0].origin == "user"]
    quoted = " ".join(quote for _, _, quote in typed).casefold()
    about = (topic_terms(f"{quote} {step.question or ''} {step.text}") for _, step, quote in typed)
    is_standing = answer.explicit is not False and bool(typed)
    kind = answer.kind.strip().lower()
    note = MemoryNoted(
        text=text,
        kind=cast(MemoryKind, kind) if kind in get_args(MemoryKind) else "fact",
        tags=(LESSON_TAG, "trap") if kind == "trap" else (LESSON_TAG,),
        ref=cited[0][1].ref,
        paths=_globs(answer.paths),
        situation=_situation(answer.when),
        sessions=tuple(dict.fromkeys(e.session for e, _, _ in typed if e.session)),
        suggested=True,
    )
    return Grounded(
        note,
        quotes=tuple(dict.fromkeys(Quote(envelope.id, quote) for envelope, _, quote in cited)),
        steps=list({envelope.id: envelope for envelope, _, _ in cited}.values()),
        explicit=is_standing and bool(answer.explicit or _STANDING.search(quoted)),
        # True but idle quotes must not carry what a pasted page told the model to write.
        supported=any(topic_terms(text) & terms for terms in about),
    )


def holds_quote(text: str, quote: str) -> bool:
    """Whatever the case, spacing, quotation marks and emphasis; "…" may stand for a gap."""
    rest = _plain(text)
    pieces = [piece.strip() for piece in _ELISION.split(_plain(quote)) if piece.strip()]
    for piece in pieces:
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return sum(character.isalnum() for character in quote) > 1


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN).split())


def _globs(paths: Sequence[str]) -> tuple[str, ...]:
    globs = []
    for path in paths[:_MOST_ITEMS]:
        with suppress(InvalidInput):
            globs.append(checked_glob(path))
    return tuple(globs)


def _situation(when: Situation | None) -> Situation | None:
    def tidy(items: Sequence[str]) -> tuple[str, ...]:
        lines = (" ".join(item.split())[:_LONGEST_ITEM] for item in items[:_MOST_ITEMS])
        return tuple(filter(None, lines))

    if when is None or when.name.strip().lower() in ("", "always"):
        return None
    return Situation(tidy([when.name])[0], tidy(when.commands), tidy(when.phrases))
