"""Reading the log as it is."""

from collections.abc import Collection, Iterator

import apsw

from yesterlog.api.home import Core, guarded, storage_error
from yesterlog.api.operations.arguments import strings
from yesterlog.events.model import Event
from yesterlog.events.repository.projects import ProjectRef


class Reading(Core):
    def events(
        self,
        after: int = 0,
        *,
        project: ProjectRef = None,
        session: str | None = None,
        types: Collection[str] | None = None,
        newest_first: bool = False,
    ) -> Iterator[Event]:
        """The events past a position, private ones too; of all projects unless given one."""
        types = None if types is None else strings("types", types)
        try:
            projects = None if project is None else self._projects.scope(project)
            yield from self._log.read(
                after, projects=projects, session=session, types=types, newest_first=newest_first
            )
        except apsw.Error as error:
            raise storage_error(self.home, error) from error

    @guarded
    def event(self, id: str) -> Event:
        """The event with this id. Any unique start of an id will do."""
        return self._log.find(id)
