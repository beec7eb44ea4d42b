"""What a member's request may do. A partition's home holds other projects too."""

from contextvars import ContextVar
from typing import NamedTuple

from yesterlog.api.work_queue import Busy
from yesterlog.api.worker.tokens import Grant
from yesterlog.events.errors import InvalidInput, NotFound, YesterlogError

NOTHING_PERSONAL = "a worker keeps no personal memories; store them in a home of your own"
NO_FOLDERS = "a worker cannot see your folders; give the project's name"


class Forbidden(YesterlogError):
    """The token is valid, but not for this."""


class NotReady(Busy):
    """Another try, in a moment, may succeed."""


class Visit(NamedTuple):
    """A request reaches exactly one project."""

    grant: Grant
    project: str

    def require_write(self) -> None:
        if not self.grant.write:
            raise Forbidden("this token may only read")

    def unknown_id(self) -> NotFound:
        """The same for another project's id as for none, so that it gives nothing away."""
        return NotFound(f"no event of the project {self.project} has that id")


visiting: ContextVar[Visit | None] = ContextVar("visiting", default=None)
"""None in the worker's own background work."""


def visit_of(grant: Grant, named: object) -> Visit:
    """A token for one project need not name it."""
    if not named and len(grant.projects) == 1:
        named = grant.projects[0]
    if not named or not isinstance(named, str):
        raise InvalidInput(f"give `project`, one of: {', '.join(grant.projects)}")
    if named.startswith("/"):
        raise Forbidden(NO_FOLDERS)
    if named not in grant.projects:
        raise Forbidden(f"this token is only for: {', '.join(grant.projects)}")
    return Visit(grant, named)
