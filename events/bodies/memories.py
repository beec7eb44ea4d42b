"""Bodies of memories and of decisions about them."""

from typing import ClassVar, Literal

import msgspec

from yesterlog.events.bodies.base import Body

MemoryKind = Literal["decision", "convention", "preference", "fix", "fact"]


class Situation(msgspec.Struct, frozen=True):
    """A kind of work, such as "opening a pull request", and the signs that it begins."""

    name: str
    commands: tuple[str, ...] = ()
    """The first words of shell commands."""
    phrases: tuple[str, ...] = ()
    """Words of a prompt."""


class MemoryNoted(Body, frozen=True):
    """A memory. The envelope's `causes` are its source events."""

    TYPE: ClassVar[str] = "memory.noted"

    text: str
    kind: MemoryKind = "fact"
    tags: tuple[str, ...] = ()
    ref: str | None = None
    paths: tuple[str, ...] = ()
    """Globs, relative to the repository, of the files that it is about."""
    situation: Situation | None = None
    sessions: tuple[str, ...] = ()
    """For a lesson: the sessions in which the user said it."""
    suggested: bool = False
    """It has no effect until it is accepted or pinned."""


# The bodies below are empty on purpose. An envelope's `targets` and `overrides` carry the whole
# meaning, so a decision holds no text to erase and is the same on every machine that makes it.


class MemoryMerged(Body, frozen=True):
    """The `targets`, (older, newer), say the same thing."""

    TYPE: ClassVar[str] = "memory.merged"


class MemorySuperseded(Body, frozen=True):
    """Of the `targets`, (older, newer), the newer replaces the older."""

    TYPE: ClassVar[str] = "memory.superseded"


class MemoryExpired(Body, frozen=True):
    """The retention of the `targets` ran out at the envelope's `at`."""

    TYPE: ClassVar[str] = "memory.expired"


class MemoryRetracted(Body, frozen=True):
    """The `targets` are withdrawn."""

    TYPE: ClassVar[str] = "memory.retracted"


class MemoryAccepted(Body, frozen=True):
    """The `targets`, which were suggested, are in effect from the envelope's `at`."""

    TYPE: ClassVar[str] = "memory.accepted"


class MemoryPinned(Body, frozen=True):
    """The `targets` stay current. It cancels the retirements in `overrides`."""

    TYPE: ClassVar[str] = "memory.pinned"


class MemoryUnpinned(Body, frozen=True):
    """Cancels the pins in `overrides`."""

    TYPE: ClassVar[str] = "memory.unpinned"


class ConflictNoted(Body, frozen=True):
    """The `targets`, (older, newer), may contradict each other. Both stay current."""

    TYPE: ClassVar[str] = "conflict.noted"


class DecisionReverted(Body, frozen=True):
    """Cancels, for good, the events in `overrides`."""

    TYPE: ClassVar[str] = "decision.reverted"
