"""The facade of a partition's home. Whatever the route or tool, its writes pass these rules."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from yesterlog.api.memory import Memory
from yesterlog.api.operations.dreams import PolicyFile
from yesterlog.api.operations.extraction import ExtractionStatus
from yesterlog.api.operations.maintenance import ProjectionStatus, Status
from yesterlog.api.settings import Settings
from yesterlog.api.worker.access import NOTHING_PERSONAL, Forbidden, Unavailable, visiting
from yesterlog.api.worker.vectors import PartitionVectors
from yesterlog.events.clock import Clock, utc_now
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.kafka.connection import StreamError
from yesterlog.events.kafka.topic import Topic
from yesterlog.events.model import PERSONAL, Draft, Event
from yesterlog.events.repository.projects import ProjectRef, Projects
from yesterlog.processors.dreaming.policy import POLICY_FILE, Policy
from yesterlog.processors.relay.rules import NOTED, objection
from yesterlog.processors.worker.partition import (
    Partition,
    PublishingRecorder,
    Write,
    prepare_home,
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
        home = partition_home(worker_home, topic, number)
        prepare_home(home, topic, number)
        super().__init__(home, settings, clock)
        self.partition = Partition(self._recorder, topic, number, write)
        self._recorder = _MembersRecorder(
            self._log, self.partition, redact=settings.redact, clock=self._clock
        )
        self._projects = Projects(self._recorder)
        self._policy_file = worker_home / POLICY_FILE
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

    # A dream begins with these two, which work on all projects of the home.
    def extract(self, **options: Any) -> list[str]:
        with _in_the_background():
            return super().extract(**options)

    def consult_model(self, **options: Any) -> list[str]:
        with _in_the_background():
            return super().consult_model(**options)

    @cached_property
    def _vectors(self) -> PartitionVectors:
        return PartitionVectors(self.settings.embedder, self._projections_folder)

    def _policy(self, file: PolicyFile) -> Policy:
        return super()._policy(file or (self._policy_file if self._policy_file.exists() else None))


class _MembersRecorder(PublishingRecorder):
    def admit(self, draft: Draft) -> Event | None:
        visit = visiting.get()
        if visit is None:
            event = super().admit(draft)
            # A memory that cannot travel would differ from owner to owner, with all done to it.
            is_memory = event and event.envelope.type == NOTED
            return None if event and is_memory and objection(event) else event
        if draft.project == PERSONAL:
            raise Forbidden(NOTHING_PERSONAL)
        if draft.project != visit.project:
            raise Forbidden(f"this request can write only to the project {visit.project}")
        if draft.origin == "yesterlog":  # a delivery, a summary or a dream: not the member's words
            return super().admit(draft)
        event = super().admit(replace(draft, author=visit.grant.member))
        if reason := event and objection(event):
            raise InvalidInput(f"a worker stores only what the team shares, and {reason}")
        return event

    def append(self, items: Iterable[Draft | Event]) -> list[Event]:
        try:
            return super().append(items)
        except StreamError as error:
            raise Unavailable(f"the write is not confirmed: {error}") from error


def partition_home(worker_home: Path, topic: Topic, number: int) -> Path:
    return worker_home / "worker" / topic.name / f"partition-{number}"


@contextmanager
def _in_the_background() -> Iterator[None]:
    token = visiting.set(None)
    try:
        yield
    finally:
        visiting.reset(token)
