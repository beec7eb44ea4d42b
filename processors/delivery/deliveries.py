"""Reads from the log what agents were told."""

from datetime import datetime

import msgspec

from yesterlog.events.bodies.deliveries import ContextDelivered, Delivered
from yesterlog.events.bodies.guards import CallRefused
from yesterlog.events.bodies.sessions import SessionCompacted
from yesterlog.events.log.store import Log
from yesterlog.events.model import Event


class Delivery(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    at: datetime
    project: str
    agent: str | None
    occasion: str
    """`refusal` for a guard's, and `erased` once something that it quoted is forgotten."""
    query: str | None = None
    text: str = ""
    items: tuple[Delivered, ...] = ()


def in_context(log: Log, session: str | None) -> list[Delivery]:
    """What the session was told since its last compaction."""
    if session is None:
        return []
    types = [ContextDelivered.TYPE, SessionCompacted.TYPE]
    events = list(log.read(session=session, types=types))
    deliveries = [read_delivery(e) for e in events if e.envelope.type == ContextDelivered.TYPE]
    compactions = [d.at for d in deliveries if d.occasion == "compaction"]
    compactions += [e.envelope.at for e in events if e.envelope.type == SessionCompacted.TYPE]
    since = max(compactions, default=None)
    return [delivery for delivery in deliveries if since is None or delivery.at >= since]


def read_delivery(event: Event) -> Delivery:
    envelope, body = event.envelope, _body(event)
    return Delivery(
        id=envelope.id,
        at=envelope.at,
        project=envelope.project,
        agent=envelope.agent,
        **msgspec.structs.asdict(body),
    )


def _body(event: Event) -> ContextDelivered:
    if event.body is None:
        return ContextDelivered("erased", "")
    if event.envelope.type == CallRefused.TYPE:
        refusal = event.read(CallRefused)
        rules = tuple(Delivered(id, reason="guarded") for id in event.envelope.targets)
        return ContextDelivered("refusal", refusal.text, refusal.query, rules)
    return event.read(ContextDelivered)
