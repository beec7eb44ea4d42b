"""A partition's `Home`. Whatever the route or tool, its writes pass these rules."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from yesterlog.api.home import Home
from yesterlog.api.settings import Settings
from yesterlog.api.worker.access import NOTHING_PERSONAL, Forbidden, NotReady, visiting
from yesterlog.api.worker.vectors import PartitionVectors
from yesterlog.events.clock import Clock
from yesterlog.events.errors import InvalidInput
from yesterlog.events.kafka.connection import StreamError
from yesterlog.events.kafka.topic import Topic
from yesterlog.events.model import PERSONAL, Draft, Event
from yesterlog.events.recorder import Recorder
from yesterlog.processors.learning.consultation import Consultation
from yesterlog.processors.learning.extraction import Extraction
from yesterlog.processors.relay.rules import NOTED, objection
from yesterlog.processors.worker.partition import (
    Partition,
    PublishingRecorder,
    Write,
    prepare_home,
)


class PartitionHome(Home):
    def __init__(
        self,
        worker_home: Path,
        settings: Settings,
        topic: Topic,
        number: int,
        write: Write,
        clock: Clock,
    ) -> None:
        path = partition_home(worker_home, topic, number)
        prepare_home(path, topic, number)
        self._open_partition = partial(Partition, topic=topic, number=number, write=write)
        super().__init__(path, settings, clock)
        self.policy_file = worker_home / self.policy_file.name

    @cached_property
    def extraction(self) -> Extraction:
        return _BackgroundExtraction(self.recorder)

    @cached_property
    def consultation(self) -> Consultation:
        return self._open_consultation(_BackgroundConsultation)

    def _open_recorder(self, clock: Clock) -> Recorder:
        local = super()._open_recorder(clock)
        self.partition = self._open_partition(local)
        return _MembersRecorder(
            self.log, self.partition, redact=self.settings.redact, clock=local.clock
        )

    def _open_vectors(self, folder: Path) -> PartitionVectors:
        return PartitionVectors(self.settings.embedder, folder)


class _BackgroundExtraction(Extraction):
    """A member's dream starts with extraction, which works on all projects of the home."""

    def extract(self, **options: Any) -> list[str]:
        with _in_the_background():
            return super().extract(**options)


class _BackgroundConsultation(Consultation):
    def run(self, **options: Any) -> list[str]:
        with _in_the_background():
            return super().run(**options)


class _MembersRecorder(PublishingRecorder):
    def admit(self, draft: Draft) -> Event | None:
        visit = visiting.get()
        if visit is None:
            event = super().admit(draft)
            # A memory that is not shared would differ from owner to owner, with all done to it.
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
            raise NotReady(f"the write is not confirmed: {error}") from error


def partition_home(worker_home: Path, topic: Topic, number: int) -> Path:
    return worker_home / "worker" / topic.name / f"partition-{number}"


@contextmanager
def _in_the_background() -> Iterator[None]:
    token = visiting.set(None)
    try:
        yield
    finally:
        visiting.reset(token)
