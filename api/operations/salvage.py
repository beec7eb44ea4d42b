"""Starting a new home from what a damaged log still holds."""

import os
from itertools import islice
from pathlib import Path

import msgspec

from yesterlog.api.home import Home
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Envelope
from yesterlog.processors.erasure.selection import erasures

_BATCH = 500


class Salvage(msgspec.Struct, frozen=True):
    recovered: int
    lost: int
    """Gaps before the last recovered event. Events lost after it leave no trace."""


def salvage(home: Home, damaged_home: str | os.PathLike[str]) -> Salvage:
    """Copy every intact event of another home's log into this one. That log is only read."""
    from yesterlog.events.log.salvage import readable_events

    path = Path(damaged_home).expanduser() / "log.db"
    if path.resolve() == home.log.database.path.resolve():
        raise InvalidInput("salvage into a new home, not into the damaged one")
    events = readable_events(path)
    recovered = last = 0
    blank: list[Envelope] = []
    while batch := list(islice(events, _BATCH)):
        home.recorder.append(batch)
        blank += [event.envelope for event in batch if event.body is None]
        recovered, last = recovered + len(batch), batch[-1].position
    # A blank body whose erasure was lost would fail `verify`.
    covered = home.log.erased([envelope.id for envelope in blank])
    orphans = [e for e in blank if (e.id, e.project) not in covered]
    home.recorder.append(erasures(orphans, "retention", home.clock()))
    return Salvage(recovered, last - recovered)
