"""What the team's topic holds. Nothing here needs a Kafka client."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from yesterlog.events.codec import decode_event, encode_event
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import AwareTime, Event

# No event's id holds a slash, so these keys cannot compact an event away.
_MEMBER = b"member/"
_TICK = b"tick/"


class Record(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()
    offset: int = -1


class Member(msgspec.Struct, frozen=True, kw_only=True):
    """A member's description of itself. The broker does not authenticate it."""

    name: str
    replica: str
    seen_at: AwareTime
    steps: bool = False
    left: bool = False


TICK = Record(_TICK, b"")
"""Kafka compacts only closed segments, and closes one only when another record comes."""


def partition_of(project: str, partitions: int) -> int:
    """The same on every machine and in every release."""
    return int.from_bytes(hashlib.sha256(project.encode()).digest()[:8]) % partitions


def event_record(event: Event) -> Record:
    """Keyed by id, so that compaction keeps only the last copy: the blank one, once erased."""
    envelope = event.envelope
    headers = [("project", envelope.project.encode())]
    if envelope.traceparent:
        headers.append(("traceparent", envelope.traceparent.encode()))
    return Record(envelope.id.encode(), encode_event(Event(envelope, event.body)), headers)


def member_record(project: str, member: Member) -> Record:
    key = _MEMBER + f"{member.replica}/{project}".encode()
    return Record(key, msgspec.json.encode(member), [("project", project.encode())])


def project_of(record: Record) -> str | None:
    """None for a tick, and for what another program wrote."""
    for name, value in record.headers or ():
        if name == "project" and value:
            return value.decode(errors="replace")
    return None


def read_record(record: Record) -> Event | Member | None:
    """None for a tick, a tombstone, or a later release's own kind of record."""
    key = record.key or b""
    if record.value is None or (b"/" in key and not key.startswith(_MEMBER)):
        return None
    try:
        if key.startswith(_MEMBER):
            return msgspec.json.decode(record.value, type=Member)
        row = msgspec.json.decode(record.value, type=dict)
        event = decode_event(row)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        # The cause may quote the record, and a dead letter is out of erasure's reach.
        raise InvalidInput("it is not a valid event") from error
    if event.envelope.id.encode() != key:
        raise InvalidInput("its key is not its event's id")
    return event
