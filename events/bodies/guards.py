"""Bodies of guards: rules that stop a call. They hold only in the home where they were set."""

from typing import ClassVar

from yesterlog.events.bodies.base import Body


class GuardSet(Body, frozen=True):
    """Calls that match break the memory in `causes`. It replaces the guards in `overrides`."""

    TYPE: ClassVar[str] = "guard.set"

    command: str | None = None
    """An RE2 pattern, searched for in a shell command."""
    path: str | None = None
    """A glob, relative to the repository, of files that are not to be written."""


class GuardLifted(Body, frozen=True):
    """Ends the guards in `overrides`."""

    TYPE: ClassVar[str] = "guard.lifted"


class CallRefused(Body, frozen=True):
    """A guard stopped a call. The envelope's `targets` are the memory, its `causes` the guard."""

    TYPE: ClassVar[str] = "call.refused"

    text: str
    """The reason that the agent was given."""
    query: str
    """The command, or the file that was to be written."""
