"""What comes up again and again in a project. None of it needs a model."""

from datetime import datetime
from typing import TYPE_CHECKING

from yesterlog.api.home import Home
from yesterlog.events.clock import require_aware
from yesterlog.events.errors import InvalidInput
from yesterlog.events.repository.projects import ProjectRef

if TYPE_CHECKING:
    from yesterlog.processors.learning.fixes.recurring import RecurringError
    from yesterlog.processors.learning.repeats import RepeatedRequest
    from yesterlog.projections.commands.working import ProjectCommand


def project_commands(
    home: Home, *, project: ProjectRef = None, as_of: datetime | None = None
) -> "list[ProjectCommand]":
    """The commands that build, test, check and run the project, and those that stopped working."""
    from yesterlog.projections.commands import working

    require_aware("as_of", as_of)
    db = home.projections.get("commands").db
    return working.project_commands(db, home.projects.scope(project), as_of=as_of)


def recurring_errors(
    home: Home, *, project: ProjectRef = None, limit: int = 20
) -> "list[RecurringError]":
    """The kinds of error that two sessions or more ran into, each with its fix if one is known."""
    from yesterlog.processors.learning.fixes import recurring

    _require_positive(limit)
    db, scope = home.projections.get("commands").db, home.projects.scope(project)
    with home.projections.ledger() as view:
        return recurring.recurring_errors(home.log, db, view, scope, limit)


def repeated_requests(
    home: Home, *, project: ProjectRef = None, limit: int = 20
) -> "list[RepeatedRequest]":
    """What the user asked for in two sessions or more, unless a lesson covers it."""
    from yesterlog.processors.learning.lessons.known import KnownLessons
    from yesterlog.processors.learning.repeats import Requests

    _require_positive(limit)
    db, scope = home.projections.get("episodic").db, home.projects.scope(project)
    with home.projections.ledger() as view:
        known = KnownLessons(home.log, view, scope)
        return Requests(home.log).most_repeated(db, scope, known, limit)


def _require_positive(limit: int) -> None:
    if limit < 1:
        raise InvalidInput("limit must be at least 1")
