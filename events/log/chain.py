"""The hash chain. It covers a salted digest of each body, so erasing one does not break it."""

from hashlib import sha256

import apsw
import msgspec

from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.model import Envelope

GENESIS = bytes(32)
SALT_BYTES = 16


class Break(msgspec.Struct, frozen=True):
    """The first place at which the log is not what was appended."""

    position: int
    id: str | None
    problem: str


def body_digest(salt: bytes, body: bytes) -> bytes:
    return sha256(salt + body).digest()


def link(previous: bytes, envelope: bytes, digest: bytes) -> bytes:
    return sha256(previous + envelope + digest).digest()


def find_break(connection: apsw.Connection, head: str | None = None) -> Break | None:
    """`head` is the hash, in hex, that some event of the log is known to have had."""
    try:
        return _find_break(connection, head)
    except (UnicodeDecodeError, TypeError) as error:
        raise apsw.CorruptError("a row is unreadable") from error


def _find_break(connection: apsw.Connection, head: str | None) -> Break | None:
    previous, expected = GENESIS, 1
    unseen = head and head.strip().lower()
    blank: dict[tuple[str, str], int] = {}
    erased: set[tuple[str, str]] = set()
    amended: dict[str, str] = {}
    for position, *columns, raw, digest, hash, salt, body in connection.execute(
        "SELECT position, id, type, project, session, CAST(envelope AS BLOB),"
        " CAST(body_digest AS BLOB), hash, CAST(salt AS BLOB), CAST(body AS BLOB)"
        " FROM events ORDER BY position"
    ):
        id = columns[0]
        if position != expected:
            return Break(expected, None, "the event is missing")
        if hash != link(previous, raw, digest):
            return Break(position, id, "the event was altered, or moved from another position")
        envelope = msgspec.json.decode(raw, type=Envelope)
        if columns != [envelope.id, envelope.type, envelope.project, envelope.session]:
            return Break(position, envelope.id, "the event's indexed columns were altered")
        if body is None:
            blank[envelope.id, envelope.project] = position
            if envelope.type == StepAmended.TYPE and envelope.targets:
                amended[envelope.id] = envelope.targets[0]
        elif digest != body_digest(salt or b"", body):
            return Break(position, id, "the event's body was altered")
        if envelope.type == EventErased.TYPE:
            erased.update((target, envelope.project) for target in envelope.targets)
        if unseen and hash.hex() == unseen:
            unseen = None
        previous, expected = hash, expected + 1
    named = {id for id, _ in erased}
    for key, position in blank.items():
        if key not in erased and amended.get(key[0]) not in named:  # it goes with its step
            return Break(position, key[0], "the event's body is blank, but no erasure names it")
    if unseen:
        return Break(expected, None, "no event has the given hash: the log was cut or rewritten")
    return None
