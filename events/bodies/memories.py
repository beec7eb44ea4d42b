"""Bodies of memories and of decisions about them."""

from typing import ClassVar, Literal

from yesterlog.events.bodies.base import Body

MemoryKind = Literal["decision", "convention", "preference", "fix", "fact"]


class MemoryNoted(Body, frozen=True):
    """A memory. The envelope's `causes` are its source events."""

    TYPE: ClassVar[str] = "memory.noted"

    text: str
    kind: MemoryKind = "fact"
    tags: tuple[str, ...] = ()
    ref: str | None = None
