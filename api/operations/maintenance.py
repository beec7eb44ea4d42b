"""Keeping the projections in step with the log, and checking both."""

import os
import re
import time
from collections.abc import Iterable

import msgspec

from yesterlog.api.home import VECTOR, guarded
from yesterlog.api.operations.arguments import strings
from yesterlog.api.operations.extraction import Extracting, ExtractionStatus
from yesterlog.events.errors import InvalidInput
from yesterlog.events.log.chain import Break
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors import projector
from yesterlog.processors.llm.model import ModelStatus
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.projections.store import Generation, SetAside

_MOST_WORKERS = 4


class Embedding(msgspec.Struct, frozen=True):
    embedded: int
    remaining: int
    missing: str | None
    """One line on why nothing could be embedded."""


class ProjectionStatus(msgspec.Struct, frozen=True):
    position: int
    lag: int
    """Events not yet applied; for the vectors, also texts not yet embedded."""
    digest: str | None
    set_aside: list[SetAside]


class Status(msgspec.Struct, frozen=True):
    home: str
    events: int
    head: str | None
    """The hash of the last event. Kept elsewhere, it lets `verify` notice a shortened log."""
    projects: dict[str, int]
    projections: dict[str, ProjectionStatus]
    extraction: ExtractionStatus
    model: ModelStatus | None
    problems: list[str]
    """What has stopped working, each in one line with its cause."""


class Verification(msgspec.Struct, frozen=True):
    ok: bool
    events: int
    head: str | None
    broken: Break | None
    differing: list[str]
    """The projections that are not what a replay of the log gives."""


class Upkeep(Extracting):
    @guarded
    def catch_up(self, *, vectors: bool = True, progress: Progress = no_progress) -> None:
        """Extract memories from new steps, and bring every projection up to date."""
        self.extract(progress=progress)
        self.index(progress=progress)
        if vectors:
            self.embed(workers=None, progress=progress)

    @guarded
    def index(self, *, progress: Progress = no_progress) -> None:
        """Bring every projection up to date, but append nothing and embed nothing."""
        self._current(self._projection_names(), progress)

    @guarded
    def embed(
        self,
        *,
        seconds: float | None = None,
        workers: int | None = 1,
        progress: Progress = no_progress,
    ) -> Embedding:
        """Embed queued texts, newest first, downloading the model if need be.

        Stops after about `seconds`, if given. `workers` is the number of cores to use; None
        takes what the machine has.
        """
        if not self._vectors.enabled:
            return Embedding(0, 0, self._vectors.missing)
        return self._fill(self._current([VECTOR])[VECTOR], seconds, workers, progress)

    @guarded
    def status(self, project: ProjectRef = None, *, digests: bool = True) -> Status:
        """Catch up all but the vectors, and report. Digests read each projection whole."""
        projects = self._log.projects()
        if project is not None:
            scope = self._projects.scope(project)
            projects = {key: count for key, count in projects.items() if key in scope}
        live = self._current(self._projection_names())
        head, model = self._log.head(), self.model_status()
        return Status(
            home=str(self.home),
            events=sum(projects.values()),
            head=self._hash_at(head),
            projects=projects,
            projections={name: self._status_of(live[name], head, digests) for name in live},
            extraction=self.extraction_status(),
            model=model,
            problems=[model.warning] if model and model.cause and model.warning else [],
        )

    @guarded
    def replay(
        self, names: Iterable[str] = (), *, progress: Progress = no_progress
    ) -> dict[str, ProjectionStatus]:
        """Rebuild these projections (default: all) from the log, while the old ones serve."""
        names = strings("names", names)
        stores = {name: self._store(name) for name in names or self._projection_names()}

        def fill(generation: Generation) -> None:
            self._fill(generation, None, None, progress)

        for name, store in stores.items():
            finish = fill if name == VECTOR else None
            projector.rebuild(self._log, store, progress=progress, finish=finish)
        head = self._log.head()
        return {name: self._status_of(store.live(), head, True) for name, store in stores.items()}

    @guarded
    def verify(self, *, head: str | None = None, progress: Progress = no_progress) -> Verification:
        """Check the hash chain, and each projection against a fresh replay.

        `head` is a hash that `status` or `verify` gave earlier; the log must still contain it.
        """
        # An empty one, as from an unset variable, would otherwise check nothing and pass.
        if head is not None and not re.fullmatch("[0-9a-f]{64}", head.strip().lower()):
            raise InvalidInput(f"{head!r} is not a head hash, which has 64 hexadecimal digits")
        events = self._log.head()
        broken = self._log.find_break(head)
        differing = [
            name
            for name in ([] if broken else self._projection_names())
            if not projector.matches_log(self._log, self._store(name), progress)
        ]
        ok = not broken and not differing
        return Verification(ok, events, self._hash_at(events), broken, differing)

    def _fill(
        self, generation: Generation, seconds: float | None, workers: int | None, progress: Progress
    ) -> Embedding:
        vectors, embedded = self._vectors, 0
        workers = workers or min(os.cpu_count() or 1, _MOST_WORKERS)
        done, total = vectors.coverage(generation)
        if total and vectors.download():
            started = time.monotonic()
            while taken := vectors.fill(generation, self._log, workers):
                embedded += taken
                done, total = vectors.coverage(generation)
                progress("Embedding", done, total)
                if seconds is not None and time.monotonic() - started >= seconds:
                    break
        return Embedding(embedded, total - done, vectors.missing if total > done else None)

    def _status_of(self, generation: Generation, head: int, digests: bool) -> ProjectionStatus:
        position = generation.position
        lag = max(0, head - position)
        if generation.projection.name == VECTOR:
            done, total = self._vectors.coverage(generation)
            lag += total - done
        digest = generation.digest() if digests else None
        return ProjectionStatus(position, lag, digest, generation.set_aside())

    def _hash_at(self, position: int) -> str | None:
        hash = self._log.hash_at(position)
        return hash.hex() if hash else None
