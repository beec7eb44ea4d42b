"""Which events can be recalled, and the text by which each is found."""

import re
from collections.abc import Iterator
from enum import IntFlag

import msgspec

from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Checkpoint, Step, Tool
from yesterlog.events.model import Event

KINDS = ("user", "assistant", "tool", "checkpoint", "memory")
ORIGINS = ("user", "agent", "tool", "yesterlog")

_TRAIT_CHARS = 2000
_TIME_WORD = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:19|20)\d\d"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:last|next|this) (?:night|week|month|year|summer|winter|spring|fall|autumn))"
)
_FIRST_PERSON = re.compile(r"\b(?:i|my|we|our)\b")
_REASON = re.compile(r"\b(?:because|since|so that|due to|reason|caused?|otherwise)\b")


class Trait(IntFlag):
    """What a ranker wants to know of a text without reading it."""

    PRIVATE = 1
    FAILED = 2
    ASKS = 4
    TELLS_TIME = 8
    FIRST_PERSON = 16
    GIVES_REASON = 32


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
            return Trait.FAILED.value if self.tool and not self.tool.ok else 0
        text = self.text[:_TRAIT_CHARS].lower()
        return (
            Trait.ASKS.value * ("?" in text or "？" in text)
            | Trait.TELLS_TIME.value * bool(_TIME_WORD.search(text))
            | Trait.FIRST_PERSON.value * bool(_FIRST_PERSON.search(text))
            | Trait.GIVES_REASON.value * bool(_REASON.search(text))
        )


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


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [value[key] for key in value]
    if isinstance(value, list):
        for item in value:
            yield from _values(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
