"""Bodies of what happens in an agent's session."""

from typing import Any, ClassVar, Literal

import msgspec
from msgspec import UNSET, UnsetType

from yesterlog.events.bodies.base import Body
from yesterlog.events.bodies.outcomes import Outcome, Status, stated_status

Role = Literal["user", "assistant", "tool"]


class Tool(msgspec.Struct, frozen=True):
    """The call behind a tool step. The step's text is its result."""

    name: str
    input: Any = None
    exit_code: int | None = None
    files: tuple[str, ...] = ()
    """From a client, relative to the repository, with `/`. A file outside it is absolute."""
    failed: bool = False
    """The client reported an error, which tools other than a shell do without an exit code."""
    status: Status | UnsetType = UNSET
    """Set if the call has no result of its own: it was not allowed, or did not run to its end."""

    @property
    def outcome(self) -> Outcome:
        if self.status is not UNSET:
            return self.status
        return "failed" if self.failed or self.exit_code else "passed"

    @property
    def ok(self) -> bool:
        return self.outcome == "passed"


class Step(Body, frozen=True):
    TYPE: ClassVar[str] = "step.recorded"

    role: Role
    text: str
    ref: str | None = None
    tool: Tool | None = None
    tags: tuple[str, ...] = ()
    question: str | UnsetType = UNSET
    """The agent's question, if the step is the user's answer to one."""

    def __post_init__(self) -> None:
        # Steps that were stored without a status, and native ones, say it only in their text.
        if (tool := self.tool) and tool.status is UNSET:
            failed = tool.outcome == "failed"
            status = stated_status(self.text, failed=failed, exit_code=tool.exit_code)
            given = tool.input if isinstance(tool.input, dict) else {}
            detached = "command" in given and given.get("run_in_background")
            if status or (detached and not failed and tool.exit_code is None):
                tool = msgspec.structs.replace(tool, status=status or "unfinished")
                msgspec.structs.force_setattr(self, "tool", tool)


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
