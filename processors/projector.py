"""Feeds the log to projections. Any process may do so at any time, with an effect exactly once."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import apsw
from msgspec.structs import replace

from yesterlog.events.amendments import AMENDABLE
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.database import DAMAGE
from yesterlog.events.log.store import Log
from yesterlog.events.model import Event
from yesterlog.events.telemetry import tracing
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.projections.protocol import Projection
from yesterlog.projections.store import Generation, ProjectionStore

BATCH_SIZE = 1000

# These say nothing about the event at hand, so it must be retried, not dead-lettered.
_MACHINE_FAULTS = (
    *DAMAGE,
    apsw.BusyError,
    apsw.CantOpenError,
    apsw.ConnectionClosedError,
    apsw.FullError,
    apsw.InterruptError,
    apsw.IOError,
    apsw.NoMemError,
    apsw.ReadOnlyError,
    MemoryError,
    OSError,
)


def is_machine_fault(error: BaseException) -> bool:
    return isinstance(error, _MACHINE_FAULTS)


def catch_up(
    log: Log,
    generations: Sequence[Generation],
    *,
    until: int | None = None,
    batch_size: int = BATCH_SIZE,
    progress: Progress = no_progress,
    traced: bool = False,
) -> None:
    """Apply what each has not seen, up to `until` (default: the present head).

    `traced` is for live projections: a rebuild must not add to the traces of old events.
    """
    until = log.head() if until is None else until
    first = None
    while generations:
        positions = [generation.position for generation in generations]
        start = min(positions)
        if start >= until:
            return
        first = start if first is None else first
        end = min(start + batch_size, until)
        events = list(log.read(start, until=end))
        for generation, position in zip(generations, positions, strict=True):
            if position >= end:
                continue
            name = generation.projection.name
            with tracing.processing(
                f"project {name}", events[position - start :] if traced else ()
            ):
                _advance(log, generation, events, end)
            if traced and (active := tracing.telemetry()):
                active.lag.set(log.head() - end, {"yesterlog.projection": name})
        progress("Indexing", end - first, until - first)


def rebuild(
    log: Log,
    store: ProjectionStore,
    *,
    batch_size: int = BATCH_SIZE,
    progress: Progress = no_progress,
    finish: Callable[[Generation], object] | None = None,
) -> None:
    """Build a new generation beside the live one, and switch when it has caught up."""
    generation = store.building()

    def report(task: str, done: int, total: int) -> None:
        progress(f"Replaying {store.projection.name}", done, total)

    catch_up(log, [generation], batch_size=batch_size, progress=report)
    if finish:
        finish(generation)
    catch_up(log, [generation], batch_size=batch_size)
    store.promote(generation)


def matches_log(log: Log, store: ProjectionStore, progress: Progress = no_progress) -> bool:
    """Whether the log, replayed to the projection's checkpoint, gives the same digest."""
    name, live = store.projection.name, store.live()
    try:
        catch_up(log, [live])
        with live.snapshot() as db:
            if db.execute("PRAGMA quick_check(1)").get != "ok":
                return False
            position, digest = live.position, live.digest()
    except (*DAMAGE, apsw.SQLError):
        return False
    with tempfile.TemporaryDirectory(prefix="verify-", dir=live.database.path.parent) as folder:
        fresh = Generation(live.projection, Path(folder, f"{name}.db"))
        try:
            fresh.create()
            catch_up(
                log,
                [fresh],
                until=position,
                progress=lambda _, done, total: progress(f"Checking {name}", done, total),
            )
            if fresh.digest() == digest:
                return True
        finally:
            fresh.database.close()
    # An erasure or an amendment that arrived meanwhile has changed what a replay sees.
    changed_since = next(log.read(position, types=[EventErased.TYPE, StepAmended.TYPE]), None)
    return changed_since is not None and matches_log(log, store, progress)


def _advance(log: Log, generation: Generation, events: Sequence[Event], end: int) -> None:
    with generation.database.transaction() as db:
        # Read under the write lock: another process may have applied some of these since.
        position = generation.position
        if position >= end:
            return
        fresh = [event for event in events if event.position > position]
        if not _try(db, log, generation.projection, fresh, dead_letter=False):
            for event in fresh:
                _try(db, log, generation.projection, [event], dead_letter=True)
        db.execute("UPDATE _checkpoint SET position = ?, hash = ?", (end, log.hash_at(end)))


def _try(
    db: apsw.Connection, log: Log, projection: Projection, events: list[Event], *, dead_letter: bool
) -> bool:
    blank = _blanked(log, events)
    former, amended = _amended(log, events, blank)
    try:
        with db:
            if former:
                projection.erase(db, former)
            projection.apply(db, [event for event in (*events, *amended) if event.body is not None])
            if blank:
                projection.erase(db, blank)
                ids = [(event.envelope.id,) for event in blank]
                db.executemany("DELETE FROM _set_aside WHERE id = ?", ids)
    except Exception as error:
        if is_machine_fault(error):
            raise
        if dead_letter:
            row = (events[0].envelope.id, events[0].position, type(error).__name__)
            db.execute("INSERT OR REPLACE INTO _set_aside VALUES(?, ?, ?)", row)
        return False
    return True


def _blanked(log: Log, events: list[Event]) -> list[Event]:
    """The batch's blank events, and the earlier ones that its erasures name."""
    blank = [event for event in events if event.body is None]
    erasures = (event.envelope for event in events if event.envelope.type == EventErased.TYPE)
    if targets := [target for erasure in erasures for target in erasure.targets]:
        named = log.by_ids(targets).values()
        blank += [e for e in named if e.body is None and e.position < events[0].position]
    return blank


def _amended(log: Log, events: list[Event], blank: list[Event]) -> tuple[list[Event], list[Event]]:
    """The earlier steps that now read differently: blanks to erase, and the steps to apply again.

    A projection may hold such a step in any project that it has been in, so each has a blank.
    """
    amendments = (e.envelope for e in (*events, *blank) if e.envelope.type == StepAmended.TYPE)
    ids = {id for amendment in amendments for id in amendment.targets[:1]}
    ids.update(event.envelope.id for event in blank)
    if not ids:
        return [], []
    history = log.amendments(ids)
    former = [
        Event(replace(step.envelope, project=project), None, step.position)
        for id, step in log.by_ids(history, raw=True).items()
        if step.position < events[0].position and step.envelope.type in AMENDABLE
        for project in sorted({event.envelope.project for event in (step, *history[id])})
    ]
    now = log.by_positions(event.position for event in former)
    return former, [now[position] for position in sorted(now)]
