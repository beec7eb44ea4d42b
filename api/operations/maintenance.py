"""Keeping the projections in step with the log, and checking both."""

import os
import re
import time
from collections.abc import Iterable

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.arguments import strings
from yesterlog.events.errors import InvalidInput
from yesterlog.events.log.chain import Break
from yesterlog.events.model import PERSONAL
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors import projector
from yesterlog.processors.learning.extraction import ExtractionStatus
from yesterlog.processors.live_projections import VECTOR
from yesterlog.processors.llm.model import ModelStatus
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.projections.ledger.track_records import (
    TrackRecord,
    delivered_memories,
    track_records,
)
from yesterlog.projections.store import DeadLetter, Generation

_MOST_WORKERS = 4


class Embedding(msgspec.Struct, frozen=True):
    embedded: int
    remaining: int
    missing: str | None
    """One line on why nothing could be embedded."""
    total: int = 0
    """How many passages the home has, embedded or not."""


class ProjectionStatus(msgspec.Struct, frozen=True):
    position: int
    lag: int
    """Events not yet applied; for the vectors, also passages not yet embedded."""
    digest: str | None
    set_aside: list[DeadLetter]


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
    track_records: list[TrackRecord] = []
    """Of the memories that were delivered."""


class Verification(msgspec.Struct, frozen=True):
    ok: bool
    events: int
    head: str | None
    broken: Break | None
    differing: list[str]
    """The projections that are not what a replay of the log gives."""


def catch_up(home: Home, *, vectors: bool = True, progress: Progress = no_progress) -> None:
    """Extract memories from new steps, and bring every projection up to date."""
    home.extraction.extract(progress=progress)
    home.projections.current(home.projections.names(), progress)
    if vectors:
        embed(home, workers=None, progress=progress)


def index(home: Home, *, progress: Progress = no_progress) -> None:
    """Bring the projections up to date, but append nothing and embed nothing.

    The graph is left to the few queries that need it.
    """
    home.projections.current([n for n in home.projections.names() if n != "graph"], progress)


def embed(
    home: Home,
    *,
    seconds: float | None = None,
    workers: int | None = 1,
    progress: Progress = no_progress,
) -> Embedding:
    """Embed queued passages, those that matter most first, downloading the model if need be.

    Stops after about `seconds`, if given. `workers` is the number of cores to use; None
    takes what the machine has.
    """
    if not home.projections.vectors.enabled:
        return Embedding(0, 0, home.projections.vectors.missing)
    return _fill(home, home.projections.get(VECTOR), seconds, workers, progress)


def status(home: Home, project: ProjectRef = None, *, digests: bool = True) -> Status:
    """Catch up all but the vectors, and report. Digests read each projection whole."""
    projects = home.log.projects()
    scope = None if project is None else home.projects.scope(project)
    if scope is not None:
        projects = {key: count for key, count in projects.items() if key in scope}
    live = home.projections.current(home.projections.names())
    head, model = home.log.head(), home.consultation.status()
    with home.projections.ledger() as view:
        delivered = delivered_memories(view, scope and scope | {PERSONAL})
        records = track_records(home.log, view, delivered)
    return Status(
        track_records=records,
        home=str(home.path),
        events=sum(projects.values()),
        head=_hash_at(home, head),
        projects=projects,
        projections={name: _status_of(home, live[name], head, digests) for name in live},
        extraction=home.extraction.status(),
        model=model,
        problems=[model.warning] if model and model.cause and model.warning else [],
    )


def replay(
    home: Home, names: Iterable[str] = (), *, progress: Progress = no_progress
) -> dict[str, ProjectionStatus]:
    """Rebuild these projections (default: all) from the log, while the old ones serve."""
    names = strings("names", names)
    stores = {name: home.projections.store(name) for name in names or home.projections.names()}

    def fill(generation: Generation) -> None:
        _fill(home, generation, None, None, progress)

    for name, store in stores.items():
        finish = fill if name == VECTOR else None
        projector.rebuild(home.log, store, progress=progress, finish=finish)
    head = home.log.head()
    return {name: _status_of(home, store.live(), head, True) for name, store in stores.items()}


def verify(
    home: Home, *, head: str | None = None, progress: Progress = no_progress
) -> Verification:
    """Check the hash chain, and each projection against a fresh replay.

    `head` is a hash that `status` or `verify` gave earlier; the log must still contain it.
    """
    # An empty one, as from an unset variable, would otherwise check nothing and pass.
    if head is not None and not re.fullmatch("[0-9a-f]{64}", head.strip().lower()):
        raise InvalidInput(f"{head!r} is not a head hash, which has 64 hexadecimal digits")
    events = home.log.head()
    broken = home.log.find_break(head)
    differing = [
        name
        for name in ([] if broken else home.projections.names())
        if not projector.matches_log(home.log, home.projections.store(name), progress)
    ]
    ok = not broken and not differing
    return Verification(ok, events, _hash_at(home, events), broken, differing)


def missing_for_vectors(home: Home) -> str | None:
    """One line on why search by meaning cannot work, or None. Downloads nothing."""
    return home.projections.vectors.missing


def _fill(
    home: Home,
    generation: Generation,
    seconds: float | None,
    workers: int | None,
    progress: Progress,
) -> Embedding:
    vectors, embedded = home.projections.vectors, 0
    workers = workers or min(os.cpu_count() or 1, _MOST_WORKERS)
    done, total = vectors.coverage(generation)
    if total and vectors.download():
        started = time.monotonic()
        while taken := vectors.fill(generation, home.log, workers):
            embedded += taken
            done, total = vectors.coverage(generation)
            progress("Embedding", done, total)
            if seconds is not None and time.monotonic() - started >= seconds:
                break
    return Embedding(embedded, total - done, vectors.missing if total > done else None, total)


def _status_of(home: Home, generation: Generation, head: int, digests: bool) -> ProjectionStatus:
    position = generation.position
    lag = max(0, head - position)
    if generation.projection.name == VECTOR:
        done, total = home.projections.vectors.coverage(generation)
        lag += total - done
    digest = generation.digest() if digests else None
    return ProjectionStatus(position, lag, digest, generation.dead_letters())


def _hash_at(home: Home, position: int) -> str | None:
    hash = home.log.hash_at(position)
    return hash.hex() if hash else None
