"""The record of what agents were told."""

from yesterlog.api.home import Home
from yesterlog.events.bodies.deliveries import ContextDelivered, Delivered
from yesterlog.events.bodies.guards import CallRefused
from yesterlog.events.errors import NotFound
from yesterlog.events.ids import random_id
from yesterlog.events.model import PERSONAL, Draft
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.delivery.context import Context
from yesterlog.processors.delivery.deliveries import Delivery, read_delivery
from yesterlog.projections.ledger import track_records as tracking
from yesterlog.projections.ledger.track_records import TrackRecord


def record_delivery(home: Home, context: Context, *, agent: str | None = None) -> str | None:
    """Append that an agent was told this. Returns the event's id; None if it was empty."""
    if not context.text:
        return None
    items = tuple(Delivered(item.id, item.score, item.reason) for item in context.items)
    draft = Draft(
        id=random_id(),
        body=ContextDelivered(context.occasion, context.text, context.query, items),
        project=context.project,
        origin="yesterlog",
        at=home.clock(),
        session=context.session,
        parent_session=context.parent_session,
        agent=agent,
        causes=tuple(dict.fromkeys(id for item in context.items for id in item.sources)),
        targets=tuple(dict.fromkeys(item.id for item in items)),
        privacy_tags=tuple(
            event.envelope.privacy for event in home.log.by_ids(i.id for i in items).values()
        ),
    )
    home.recorder.append([draft])
    return draft.id


def audit(home: Home, session: str, *, include_private: bool = False) -> list[Delivery]:
    """Exactly what the session was told, in order, with scores and reasons; refusals too."""
    session = home.recorder.admission.clean_text(session)
    if next(home.log.read(session=session), None) is None:
        raise NotFound(f"no session has the id {session!r}")
    events = home.log.read(session=session, types=[ContextDelivered.TYPE, CallRefused.TYPE])
    return [read_delivery(e) for e in events if include_private or e.envelope.privacy == "open"]


def track_records(home: Home, *, project: ProjectRef = None) -> list[TrackRecord]:
    """For each memory that was delivered: how often, and whether the user had to say it again."""
    scope = home.projects.scope(project) | {PERSONAL}
    with home.projections.ledger() as view:
        return tracking.track_records(home.log, view, tracking.delivered_memories(view, scope))
