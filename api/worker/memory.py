"""A partition's `Memory`. A member's request sees only the project of its token."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from yesterlog.api.memory import Memory
from yesterlog.api.operations.maintenance import ProjectionStatus, Status
from yesterlog.api.settings import Settings
from yesterlog.api.worker.access import visiting
from yesterlog.api.worker.home import PartitionHome
from yesterlog.events.clock import Clock, utc_now
from yesterlog.events.errors import NotFound
from yesterlog.events.kafka.topic import Topic
from yesterlog.events.model import Event
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.learning.extraction import ExtractionStatus
from yesterlog.processors.worker.partition import (
    Write,
)


class PartitionMemory(Memory):
    def __init__(
        self,
        worker_home: Path,
        settings: Settings,
        topic: Topic,
        number: int,
        write: Write,
        clock: Clock = utc_now,
    ) -> None:
        self._home = home = PartitionHome(worker_home, settings, topic, number, write, clock)
        self.home, self.settings, self.partition = home.path, settings, home.partition
        self.indexed = False
        """False until the projections have been built, which no request should wait for."""

    def keep_up(self) -> None:
        """Process what has arrived, and publish what follows from it."""
        self.finish_erasures()
        self.index()
        self.indexed = True
        self.partition.settle()
        self.extract()

    def event(self, id: str) -> Event:
        """During a visit, another project's event is as good as none."""
        visit = visiting.get()
        if visit is None:
            return super().event(id)
        with suppress(NotFound):
            if (event := super().event(id)).envelope.project == visit.project:
                return event
        raise visit.unknown_id()

    def status(self, project: ProjectRef = None, *, digests: bool = True) -> Status:
        """A member is told of one project, and of lag, but not what else the home holds."""
        visit = visiting.get()
        if visit is None:
            return super().status(project, digests=digests)
        whole = super().status(visit.project, digests=False)
        return replace(
            whole,
            home="",
            head=None,
            projections={
                name: ProjectionStatus(0, one.lag, None, [])
                for name, one in whole.projections.items()
            },
            extraction=ExtractionStatus(0, whole.extraction.lag, []),
            model=None,
        )
