"""Rewrites a home's files after an erasure, since SQLite keeps stale copies of deleted text."""

import time
from contextlib import closing
from pathlib import Path

from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.database import Database
from yesterlog.events.log.store import Log
from yesterlog.events.model import Event
from yesterlog.processors.live_projections import VECTOR, LiveProjections
from yesterlog.projections.store import Generation, remove_strays

PATIENCE_SECONDS = 10

_COMPACTED = "erasure:compacted"  # the last erasure after which the files were rewritten
_SCRUBBED = "erasure:scrubbed"  # the last for which nothing is left to do
_EXPIRED_BYTES = "erasure:expired"  # since the files were rewritten
# Retention waits for this share of the log, which keeps its work in proportion to what expired.
_WORTH_A_REWRITE = 0.1


def scrub(log: Log, projections: LiveProjections, *, expired_too: bool = False) -> list[Path]:
    """Returns the files that still hold forgotten text, as another program is reading them.

    Only the first attempt waits for that reader. `expired_too` rewrites for retention at once.
    """
    compacted, scrubbed = _number(log, _COMPACTED), _number(log, _SCRUBBED)
    start = min(compacted, scrubbed) if expired_too else scrubbed
    pending = list(log.read(start, types=[EventErased.TYPE]))
    if not pending:
        return []
    last, patience = pending[-1].position, 0
    must_go = [erasure.position for erasure in pending if expired_too or _is_forget(erasure)]
    if last > compacted:
        live = projections.current(projections.names())
        worth = _number(log, _EXPIRED_BYTES) > _WORTH_A_REWRITE * log.database.path.stat().st_size
        if worth or max(must_go, default=0) > compacted:
            _compact(log, projections, live)
            with log.transaction():
                log.set_state(_COMPACTED, str(last).encode())
                log.set_state(_SCRUBBED, str(start).encode())
                log.set_state(_EXPIRED_BYTES, b"0")
            patience = PATIENCE_SECONDS
    held = _empty_wals([log.database.path, *projections.folder.glob("*.db")], patience)
    if held and must_go:
        return held
    log.set_state(_SCRUBBED, str(last).encode())
    return []


def note_expired(log: Log, size: int) -> None:
    with log.transaction():
        log.set_state(_EXPIRED_BYTES, str(_number(log, _EXPIRED_BYTES) + size).encode())


def _compact(log: Log, projections: LiveProjections, live: dict[str, Generation]) -> None:
    for generation in live.values():
        if purge := getattr(generation.projection, "purge", None):
            purge(generation.db)
        generation.database.compact()
    in_use = [generation.database.path for generation in live.values()]
    if VECTOR in live:
        in_use.append(projections.vectors.prune_cache(live[VECTOR]))
    remove_strays(projections.folder, in_use)
    log.database.compact()


def _empty_wals(paths: list[Path], patience: float) -> list[Path]:
    deadline = time.monotonic() + patience
    while (paths := list(filter(_is_held, paths))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return paths


def _is_held(path: Path) -> bool:
    path = path.resolve()
    if not (path.exists() and Path(f"{path}-wal").exists()):
        return False
    with closing(Database(path, durable=True)) as database:
        return not database.empty_wal()


def _is_forget(erasure: Event) -> bool:
    return erasure.body is None or erasure.read(EventErased).reason == "forget"


def _number(log: Log, name: str) -> int:
    return int(log.state(name) or 0)
