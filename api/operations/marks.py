"""What the viewer notes beside a step, a memory or a session, beyond the item's own fields."""

from collections.abc import Iterable

import msgspec

from yesterlog.api.home import Home
from yesterlog.events.amendments import may_amend
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.log.ownership import own
from yesterlog.events.model import Event
from yesterlog.processors.delivery.guards import Guard, in_force
from yesterlog.projections.ledger.track_records import TrackRecord, track_records


class Marks(msgspec.Struct, frozen=True, kw_only=True):
    received: bool
    """Another home recorded it, and it came by sync, from a teammate or in an export."""
    amended: list[str] = []
    """Which of `origin`, `author`, `project` and `step` are no longer read as they were stored."""
    guard: Guard | None = None
    track_record: TrackRecord | None = None


def marks(home: Home, ids: Iterable[str] = (), sessions: Iterable[str] = ()) -> dict[str, Marks]:
    """The marks of these events and sessions, by id. A session has those of its first event."""
    events = home.log.by_ids(ids, raw=True)
    amendments = home.log.amendments(events)
    ours = {event.envelope.id for event in own(home.log, events.values())}
    with home.projections.ledger() as view:
        memories = [e for e in view.by_ids(events).values() if e.status == "current"]
        guards = {guard.memory: guard for guard in in_force(home.log, view)} if memories else {}
        records = {record.id: record for record in track_records(home.log, view, memories)}
    found = {
        id: Marks(
            received=id not in ours,
            amended=_amended_fields(event, amendments.get(id, [])),
            guard=guards.get(id),
            track_record=records.get(id),
        )
        for id, event in events.items()
    }
    for session in sessions:
        if first := next(home.log.read(session=session), None):
            found[session] = Marks(received=not own(home.log, [first]))
    return found


def _amended_fields(step: Event, amendments: list[Event]) -> list[str]:
    changes = [a.read(StepAmended) for a in amendments if a.body and may_amend(a, step.envelope)]
    fields = ("origin", "author", "project", "step")
    return [field for field in fields if any(getattr(change, field) for change in changes)]
