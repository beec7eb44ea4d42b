"""Rewrites a home's files after an erasure, since SQLite keeps deleted text in free pages."""

from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.log.store import Log
from yesterlog.processors.live_projections import VECTOR, LiveProjections
from yesterlog.projections.store import remove_strays

_SCRUBBED = "erasure:scrubbed"


def scrub(log: Log, projections: LiveProjections) -> None:
    scrubbed = int(log.state(_SCRUBBED) or 0)
    last = max((e.position for e in log.read(scrubbed, types=[EventErased.TYPE])), default=0)
    if not last:
        return
    live = projections.current(projections.names())
    for generation in live.values():
        generation.database.compact()
    in_use = [generation.database.path for generation in live.values()]
    if VECTOR in live:
        in_use.append(projections.vectors.prune_cache(live[VECTOR]))
    remove_strays(projections.folder, in_use)
    log.database.compact()
    log.set_state(_SCRUBBED, str(last).encode())
