"""Which events a home admitted itself. It alone learns from them unasked."""

from collections.abc import Iterable

from yesterlog.events.log.store import Log
from yesterlog.events.model import Event


def is_own(log: Log, event: Event) -> bool:
    return event.envelope.replica == log.replica and log.state(_name(event)) is None


def disown(log: Log, received: Iterable[Event]) -> None:
    """One that arrives with this home's replica id was admitted by a copy of the home."""
    for event in received:
        if event.envelope.replica == log.replica:
            log.set_state(_name(event), b"1")


def _name(event: Event) -> str:
    return f"received:{event.envelope.id}"
