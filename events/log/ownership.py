"""Which events a home admitted itself. It alone learns from them unasked."""

from collections.abc import Iterable

from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.log.store import Log
from yesterlog.events.model import Event


def own(log: Log, events: Iterable[Event]) -> list[Event]:
    signed = {_name(event): event for event in events if event.envelope.replica == log.replica}
    query = f"SELECT name FROM state WHERE name {IN_LIST}"
    received = {name for (name,) in log.database.connection.execute(query, (as_list(signed),))}
    return [event for name, event in signed.items() if name not in received]


def disown(log: Log, received: Iterable[Event]) -> None:
    """One that arrives with this home's replica id was admitted by a copy of the home."""
    for event in received:
        if event.envelope.replica == log.replica:
            log.set_state(_name(event), b"1")


def _name(event: Event) -> str:
    return f"received:{event.envelope.id}"
