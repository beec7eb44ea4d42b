"""Reading the log as it is."""

from collections.abc import Collection, Iterator

from yesterlog.api.home import Home
from yesterlog.api.operations.arguments import strings
from yesterlog.events.model import Event
from yesterlog.events.repository.projects import ProjectRef


def events(
    home: Home,
    after: int = 0,
    *,
    project: ProjectRef = None,
    session: str | None = None,
    types: Collection[str] | None = None,
    newest_first: bool = False,
) -> Iterator[Event]:
    """The events past a position, as stored, private ones too; of all projects by default."""
    types = None if types is None else strings("types", types)
    projects = None if project is None else home.projects.scope(project)
    yield from home.log.read(
        after, projects=projects, session=session, types=types, newest_first=newest_first, raw=True
    )


def event(home: Home, id: str) -> Event:
    """The event with this id. Any unique start of an id will do."""
    return home.log.find(id, raw=True)
