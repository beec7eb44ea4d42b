"""Memories through time: one memory's life, what changed, and going back."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from yesterlog.api.home import Home
from yesterlog.events.clock import require_aware
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.projections.ledger.changes import Changes, changes
from yesterlog.projections.ledger.view import View

if TYPE_CHECKING:
    from yesterlog.processors.dreaming.history import History


def history(home: Home, id: str, *, include_private: bool = False) -> History:
    """A memory's whole life. Given a step, it is that of the first memory learned from it."""
    from yesterlog.processors.dreaming.history import history

    envelope = home.log.find(id).envelope
    if envelope.privacy != "open" and not include_private:
        raise NotFound(f"{id} is {envelope.privacy}: ask for private events to see it")
    with home.projections.ledger() as view:
        found = view.select("id = ?", envelope.id) or view.select(
            "id IN (SELECT memory FROM sources WHERE source = ?) AND (? OR privacy = 'open')",
            envelope.id,
            include_private,
        )
        if not found:
            raise NotFound(f"{id} is not a memory or a memory's source, but a {envelope.type}")
        return history(home.log, view, min(found, key=lambda entry: entry.order))


def diff(
    home: Home,
    start: datetime,
    end: datetime | None = None,
    *,
    project: ProjectRef = None,
    dated: bool = False,
    include_private: bool = False,
) -> Changes:
    """How the project's memories changed between two times. `end` defaults to the present.

    The times are when the log learned of things or, if `dated`, when they became true.
    """
    _require_time("start", start)
    require_aware("end", end)
    if end is not None and end < start:
        raise InvalidInput("the period ends before it starts")
    projects = home.projects.scope(project)
    with home.projections.ledger() as view:
        before, after = (
            View(view.db, as_of=time)
            if dated
            else View(view.db, until=home.projections.position_at(time))
            for time in (start, end)
        )
        return changes(before, after, projects, include_private)


def restore(
    home: Home,
    to: datetime,
    *,
    project: ProjectRef = None,
    dry_run: bool = False,
    include_private: bool = False,
) -> Changes:
    """Bring the project's memories back to where the log had them then, by appending events.

    Later memories are retracted; what was erased stays erased. Private memories are restored
    too, but listed only with `include_private`.
    """
    from yesterlog.processors.dreaming.restore import draft_restore

    _require_time("to", to)
    projects = home.projects.scope(project)
    with home.projections.ledger() if dry_run else home.projections.changing_ledger() as now:
        then = View(now.db, until=home.projections.position_at(to))
        if not dry_run:
            home.recorder.append(draft_restore(then, now, projects, home.clock()))
        return changes(now, then, projects, include_private)


def _require_time(name: str, time: datetime | None) -> None:
    if time is None:
        raise InvalidInput(f"`{name}` must be a datetime with a time zone, not None")
    require_aware(name, time)
