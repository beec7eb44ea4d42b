"""Bodies of what happens in an agent's session."""

from typing import Any, ClassVar, Literal

import msgspec

from yesterlog.events.bodies.base import Body

Role = Literal["user", "assistant", "tool"]


class Tool(msgspec.Struct, frozen=True):
    """The call behind a tool step. The step's text is its result."""

    name: str
    input: Any = None
    exit_code: int | None = None
    files: tuple[str, ...] = ()
    failed: bool = False
    """The client reported an error, which tools other than a shell do without an exit code."""

    @property
    def ok(self) -> bool:
        return not self.failed and not self.exit_code


class Step(Body, frozen=True):
    TYPE: ClassVar[str] = "step.recorded"

    role: Role
    text: str
    ref: str | None = None
    tool: Tool | None = None
    tags: tuple[str, ...] = ()


class SessionStarted(Body, frozen=True):
    TYPE: ClassVar[str] = "session.started"

    cwd: str | None = None
    client_version: str | None = None
    forked_from: str | None = None


class SessionCompacted(Body, frozen=True):
    """`summary` is the client's own recap: kept for audit, never searched or learned from."""

    TYPE: ClassVar[str] = "session.compacted"

    summary: str = ""


class SessionEnded(Body, frozen=True):
    TYPE: ClassVar[str] = "session.ended"

    reason: str = ""


class Checkpoint(Body, frozen=True):
    """A note that an agent or a user leaves about the state of the work."""

    TYPE: ClassVar[str] = "checkpoint.recorded"

    title: str
    text: str
    tags: tuple[str, ...] = ()
