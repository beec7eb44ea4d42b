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
# What the user chose, and what no event could tell again. Checkpoints would skip the lost events.
_KEPT_TEXT = ("switch:", "author:", "captured:", "share:filed:", "share:received:")
_KEPT_JSON = ("team:memberships", "share:checkouts", "sync:choices", "folder:")


class Salvage(msgspec.Struct, frozen=True):
    recovered: int
    lost: int
    """Gaps before the last recovered event. Events lost after it leave no trace."""


def salvage(home: Home, damaged_home: str | os.PathLike[str]) -> Salvage:
    """Copy another home's intact events and `choices` into this one. That log is only read."""
    from yesterlog.events.log.salvage import readable_events, readable_state

    path = Path(os.path.expanduser(damaged_home)) / "log.db"
    if path.resolve() == home.log.database.path.resolve():
        raise InvalidInput("salvage into a new home, not into the damaged one")
    with home.log.transaction():
        for name, value in readable_state(path, _KEPT_TEXT + _KEPT_JSON).items():
            if home.log.state(name) is None and _is_sound(name, value):
                home.log.set_state(name, value)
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


def _is_sound(name: str, value: bytes) -> bool:
    """Unlike an event, a value has no digest."""
    try:
        if name.startswith(_KEPT_JSON):
            msgspec.json.decode(value)
        return value.decode().isprintable() or name.startswith(_KEPT_JSON)
    except (ValueError, msgspec.DecodeError):
        return False
