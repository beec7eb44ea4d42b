"""Members' tokens. Their hashes live on a topic beside the team's, which every worker follows."""

import hashlib
import secrets
import time
from collections.abc import Iterable

import msgspec

from yesterlog.events.admission.admit import Admission
from yesterlog.events.clock import utc_now
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.kafka.connection import Connection, StreamError
from yesterlog.events.kafka.records import Record
from yesterlog.events.kafka.stream import Reader, Writer
from yesterlog.events.kafka.topic import check_topic, create_topic
from yesterlog.events.limits import MAX_LABEL_CHARS
from yesterlog.events.model import AwareTime

_PREFIX = "yl_"
_ID_CHARS = 12
_SECONDS_BETWEEN_CHECKS = 5
_SECONDS_TO_TRUST = 60


class Grant(msgspec.Struct, frozen=True, kw_only=True):
    """What a token allows."""

    id: str
    """The start of the token's hash."""
    member: str
    projects: tuple[str, ...]
    write: bool
    created_at: AwareTime


class Tokens:
    """The valid tokens, as of the last `refresh`."""

    def __init__(self, team: Connection) -> None:
        self._team = team
        self.connection = msgspec.structs.replace(team, topic=f"{team.topic}.tokens")
        self._grants: dict[bytes, Grant] = {}
        self._reader: Reader | None = None
        self._confirmed_at = -float("inf")

    @property
    def current(self) -> bool:
        """False once Kafka has been silent for so long that a revocation may have been missed."""
        return time.monotonic() - self._confirmed_at < _SECONDS_TO_TRUST

    def grant_of(self, token: str) -> Grant | None:
        return self._grants.get(_hash(token))

    def grants(self) -> list[Grant]:
        return sorted(self._grants.values(), key=lambda grant: grant.created_at)

    def refresh(self, seconds: float = 0) -> None:
        """Wait that long at most for a change. For one thread."""
        try:
            if self._reader is None:
                self._prepare_topic()
                grants: dict[bytes, Grant] = {}
                self._reader = Reader(self.connection, 0)
                self._read_to_end(self._reader, grants)
                self._grants = grants
            _apply(self._reader.read(seconds), self._grants)
            if time.monotonic() - self._confirmed_at > _SECONDS_BETWEEN_CHECKS:
                self._read_to_end(self._reader, self._grants)
        except BaseException:
            self.close()
            raise

    def create(self, member: str, projects: Iterable[str], *, write: bool) -> tuple[str, Grant]:
        """A new token, which cannot be shown again, and its grant."""
        names = tuple(dict.fromkeys(_name("project", project) for project in projects))
        if not names:
            raise InvalidInput("a token needs at least one project")
        # 256 random bits need no salt, and no slow hash.
        token = _PREFIX + secrets.token_urlsafe(32)
        key = _hash(token)
        grant = Grant(
            id=key[:_ID_CHARS].decode(),
            member=_name("member", member),
            projects=names,
            write=write,
            created_at=utc_now(),
        )
        self._prepare_topic()
        self._write([Record(key, msgspec.json.encode(grant))])
        return token, grant

    def revoke(self, id_or_member: str) -> list[Grant]:
        """One token by its id, or all of a member's."""
        self.refresh()
        found = {key: g for key, g in self._grants.items() if id_or_member in (g.id, g.member)}
        if not found:
            raise NotFound(f"no valid token has the id or the member {id_or_member!r}")
        # Not a tombstone, which compaction removes before a slow reader may have seen it.
        self._write([Record(key, b"revoked") for key in found])
        return list(found.values())

    def close(self) -> None:
        reader, self._reader = self._reader, None
        if reader:
            reader.close()

    def _prepare_topic(self) -> None:
        check_topic(self._team)  # so that a mistyped name creates nothing
        try:
            create_topic(self.connection, partitions=1)
        except StreamError:
            create_topic(self.connection, partitions=1)  # another worker may have been first

    def _read_to_end(self, reader: Reader, grants: dict[bytes, Grant]) -> None:
        asked_at = time.monotonic()
        for records in reader.read_until(reader.ask_end()):
            _apply(records, grants)
        self._confirmed_at = asked_at

    def _write(self, records: list[Record]) -> None:
        writer = Writer(self.connection)
        try:
            writer.write(0, records)
        finally:
            writer.close()


def _apply(records: Iterable[Record], grants: dict[bytes, Grant]) -> None:
    """Anything but a grant revokes."""
    for record in records:
        try:
            grants[record.key or b""] = msgspec.json.decode(record.value or b"", type=Grant)
        except (msgspec.MsgspecError, ValueError, RecursionError):
            grants.pop(record.key or b"", None)


def _hash(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest().encode()


def _name(kind: str, name: str) -> str:
    """A name that the log would change could pass for another."""
    is_plain = name.isprintable() and name == Admission("").clean_text(name).strip()
    if not is_plain or not 0 < len(name) <= MAX_LABEL_CHARS or name.startswith("/"):
        raise InvalidInput(f"a {kind} needs a plain name, and no path: {name[:80]!r} will not do")
    return name
