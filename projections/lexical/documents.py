"""Which events can be recalled, and the text by which each is found."""

from collections.abc import Iterator
from enum import IntFlag
from functools import cache
from typing import Any

import msgspec

from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Checkpoint, Step, Tool
from yesterlog.events.model import Event
from yesterlog.projections.episodic.requests import carries_on, plan_title

KINDS = ("user", "assistant", "tool", "checkpoint", "memory")
ORIGINS = ("user", "agent", "tool", "yesterlog")

_TRAIT_CHARS = 1000


class Trait(IntFlag):
    """What a ranker wants to know of a text without reading it."""

    PRIVATE = 1
    ASKS = 2
    ENDS_ASKING = 4
    TELLS_TIME = 8
    FIRST_PERSON = 16
    GIVES_REASON = 32
    NUMBERS = 64
    NAMES = 128
    REPORTS = 256
    ABANDONED = 512
    REQUEST = 1024
    """It begins an episode."""
    MACHINE_WRITTEN = 2048
    """A program's text in a user's row, or what one agent told another."""
    DIAGNOSES = 4096
    """Somewhere, it says what was wrong or why."""


# RE2 finds all that a step has in one pass.
_SIGNS = {
    Trait.ASKS: r"[?？]",
    Trait.ENDS_ASKING: r"[?？]\s*$",
    Trait.TELLS_TIME: (
        r"(?i)\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:19|20)\d\d"
        r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
        r"|(?:last|next|this) (?:night|week|month|year|summer|winter|spring|fall|autumn))"
    ),
    Trait.FIRST_PERSON: r"(?i)\b(?:i|my|we|our)\b",
    Trait.GIVES_REASON: r"(?i)\b(?:because|since|so that|due to|reason|caused?|otherwise)\b",
    Trait.NUMBERS: r"(?i)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice)\b",
    Trait.NAMES: r'[a-z] "?[A-Z][a-zA-Z]',
    Trait.REPORTS: (
        r"(?i)\b(?:i|we)(?:'ve| just| have| also| recently| finally)*"
        r" (?:\w+ed|went|got|had|took|made|saw|did|met|found|bought|been)\b"
    ),
}
_BITS = [trait.value for trait in _SIGNS]
_DIAGNOSIS = (
    r"(?i)\b(?:because|caused?|why|the (?:issue|problem|bug|fix) (?:is|was))\b"
    r"|原因|因[為为]|根源|[導导]致"
)


class Document(msgspec.Struct, frozen=True):
    """`kind` is one of KINDS."""

    kind: str
    text: str
    tags: tuple[str, ...]
    ref: str | None = None
    tool: Tool | None = None
    memory_kind: str | None = None

    def searched_text(self) -> str:
        call = (self.tool.name, *_values(self.tool.input), *self.tool.files) if self.tool else ()
        return "\n".join((*call, self.text, *self.tags))

    def call(self) -> str:
        """The tool's name and input, as a person would read them."""
        return " ".join((self.tool.name, *_values(self.tool.input))) if self.tool else ""

    def traits(self) -> int:
        if self.kind == "tool":
            return 0
        found = _signs(*_SIGNS.values()).Match(self.text[:_TRAIT_CHARS])
        diagnoses = Trait.DIAGNOSES.value * bool(_signs(_DIAGNOSIS).Match(self.text))
        return sum(_BITS[index] for index in found or ()) | diagnoses


def traits_of(event: Event, document: Document) -> int:
    envelope, traits = event.envelope, document.traits()
    if envelope.privacy != "open":
        traits |= Trait.PRIVATE.value
    if event.abandoned:
        traits |= Trait.ABANDONED.value
    if document.kind == "user":
        typed = envelope.origin == "user"
        if plan_title(document.text) or (typed and not carries_on(document.text, "")):
            traits |= Trait.REQUEST.value
        elif not typed:
            traits |= Trait.MACHINE_WRITTEN.value
    elif document.kind == "assistant" and envelope.parent_session:
        traits |= Trait.MACHINE_WRITTEN.value
    return traits


def document_of(event: Event) -> Document | None:
    """None for an event that is never recalled, such as context that we injected ourselves."""
    type = event.envelope.type
    if event.body is None:
        return None
    if type == Step.TYPE and event.envelope.origin != "yesterlog":
        step = event.read(Step)
        return Document(step.role, step.text, step.tags, step.ref, step.tool)
    if type == MemoryNoted.TYPE:
        note = event.read(MemoryNoted)
        return Document("memory", note.text, note.tags, note.ref, memory_kind=note.kind)
    if type == Checkpoint.TYPE:
        checkpoint = event.read(Checkpoint)
        text = f"{checkpoint.title}\n{checkpoint.text}".strip()
        return Document("checkpoint", text, checkpoint.tags)
    return None


@cache
def _signs(*patterns: str) -> Any:
    import re2

    signs = re2.Set.SearchSet()
    for pattern in patterns:
        signs.Add(pattern)
    signs.Compile()
    return signs


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _values(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
