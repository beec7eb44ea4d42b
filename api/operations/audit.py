"""The record of what agents were told."""

from datetime import datetime

import msgspec

from yesterlog.api.home import guarded
from yesterlog.api.operations.capture import Capturing
from yesterlog.events.bodies.deliveries import ContextDelivered, Delivered
from yesterlog.events.bodies.sessions import SessionCompacted
from yesterlog.events.errors import NotFound
from yesterlog.events.ids import random_id
from yesterlog.events.model import Draft, Event
from yesterlog.processors.delivery.context import Context


class Delivery(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    at: datetime
    project: str
    agent: str | None
    occasion: str
    """`erased` if something that it quoted has been forgotten since."""
    query: str | None = None
    text: str = ""
    items: tuple[Delivered, ...] = ()


class Auditing(Capturing):
    @guarded
    def record_delivery(self, context: Context, *, agent: str | None = None) -> str | None:
        """Append that an agent was told this. Returns the event's id; None if it was empty."""
        if not context.text:
            return None
        items = tuple(Delivered(item.id, item.score, item.reason) for item in context.items)
        draft = Draft(
            id=random_id(),
            body=ContextDelivered(context.occasion, context.text, context.query, items),
            project=context.project,
            origin="yesterlog",
            at=self._clock(),
            session=context.session,
            agent=agent,
            causes=tuple(dict.fromkeys(id for item in context.items for id in item.sources)),
            targets=tuple(dict.fromkeys(item.id for item in items)),
            privacy_tags=tuple(
                event.envelope.privacy for event in self._log.by_ids(i.id for i in items).values()
            ),
        )
        self._recorder.append([draft])
        return draft.id

    @guarded
    def audit(self, session: str, *, include_private: bool = False) -> list[Delivery]:
        """Exactly what the session was told, in order, with scores and reasons."""
        session = self._recorder.admission.clean_text(session)
        if next(self._log.read(session=session), None) is None:
            raise NotFound(f"no session has the id {session!r}")
        events = self._log.read(session=session, types=[ContextDelivered.TYPE])
        return [_delivery(e) for e in events if include_private or e.envelope.privacy == "open"]

    def _told(self, session: str | None, occasion: str | None = None) -> set[str]:
        """What the session was told since its last compaction."""
        if session is None:
            return set()
        types = [ContextDelivered.TYPE, SessionCompacted.TYPE]
        events = list(self._log.read(session=session, types=types))
        deliveries = [_delivery(e) for e in events if e.envelope.type == ContextDelivered.TYPE]
        compactions = [d.at for d in deliveries if d.occasion == "compaction"]
        compactions += [e.envelope.at for e in events if e.envelope.type == SessionCompacted.TYPE]
        since = max(compactions, default=None)
        return {
            item.id
            for delivery in deliveries
            if (since is None or delivery.at >= since) and occasion in (None, delivery.occasion)
            for item in delivery.items
        }


def _delivery(event: Event) -> Delivery:
    envelope = event.envelope
    body = event.read(ContextDelivered) if event.body else ContextDelivered("erased", "")
    return Delivery(
        id=envelope.id,
        at=envelope.at,
        project=envelope.project,
        agent=envelope.agent,
        **msgspec.structs.asdict(body),
    )
