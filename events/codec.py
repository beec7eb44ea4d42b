"""A whole event as one line of JSON: what `log --json` and `export` write, and `import` reads."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from yesterlog.events.bodies import known_bodies
from yesterlog.events.errors import InvalidInput
from yesterlog.events.limits import MAX_BODY_BYTES, MAX_ENVELOPE_BYTES
from yesterlog.events.model import Envelope, Event

_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)


def encode_event(event: Event) -> bytes:
    body = None if event.body is None else msgspec.Raw(event.body)
    envelope = msgspec.structs.asdict(event.envelope)
    return msgspec.json.encode({"position": event.position, **envelope, "body": body})


def with_switches(line: bytes, switched_off: list[str]) -> bytes:
    """An export's first event also names the projects that are off. Earlier releases ignore it."""
    return b'%s,"switched_off":%s}' % (line[:-1], msgspec.json.encode(switched_off))


def switches_in(row: Mapping[str, Any]) -> list[str]:
    try:
        return msgspec.convert(row.get("switched_off", []), list[str])
    except msgspec.ValidationError as error:
        raise InvalidInput(f"not a valid `switched_off`: {error}") from error


def is_whole_event(row: Mapping[str, Any]) -> bool:
    return "replica" in row and "type" in row and "body" in row


def decode_event(row: Mapping[str, Any]) -> Event:
    """Validate an event that another home admitted. It is never rewritten."""
    try:
        envelope = msgspec.convert(row, Envelope)
        envelope_bytes = len(msgspec.json.encode(envelope))
        body = None if row["body"] is None else msgspec.json.encode(row["body"])
        shape = known_bodies().get(envelope.type)
        if body is not None and shape is not None and envelope.version <= shape.VERSION:
            msgspec.json.decode(body, type=shape)
    except (msgspec.MsgspecError, KeyError, UnicodeError, RecursionError) as error:
        raise InvalidInput(f"not a valid event: {error}") from error
    if not _ID.fullmatch(envelope.id):
        raise InvalidInput("not a valid event: an id is 1 to 128 letters, digits or _.:-")
    if envelope_bytes > MAX_ENVELOPE_BYTES:
        raise InvalidInput(f"the event's envelope is over {MAX_ENVELOPE_BYTES:,} bytes")
    if body is not None and len(body) > MAX_BODY_BYTES:
        raise InvalidInput(f"the event's body is over {MAX_BODY_BYTES:,} bytes")
    return Event(envelope, body)
