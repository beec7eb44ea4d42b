"""The append-only log in SQLite."""

import io
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import apsw
import msgspec

from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.database import Database
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.json_values import IN_LIST, as_list, encode_json
from yesterlog.events.log import chain, schema
from yesterlog.events.model import Envelope, Event

_SELECT = "SELECT CAST(envelope AS BLOB), CAST(body AS BLOB), position FROM events"
_PAGE = 500
_decode_envelope = msgspec.json.Decoder(Envelope).decode


class Log:
    """Any number of threads and processes may append and read at once."""

    def __init__(self, path: Path) -> None:
        self.database = Database(path, durable=True, prepare=schema.prepare)
        schema.migrate(self.database)
        self.replica = (self.state("replica") or b"").decode()

    def close(self) -> None:
        self.database.close()

    def transaction(self) -> AbstractContextManager[apsw.Connection]:
        """Appends and state changes inside the block commit together, or not at all."""
        return self.database.transaction()

    def append(self, events: Iterable[Event]) -> list[Event]:
        """Store the events whose ids are new, durably, and return them with their positions."""
        events = list(events)
        if not events:
            return []
        with self.transaction() as connection:
            schema.format_of(connection)  # a newer release may have migrated the file since
            ids = [event.envelope.id for event in events]
            stored_ids = self._rows(f"SELECT id FROM events WHERE id {IN_LIST}", as_list(ids))
            known, erased = {id for (id,) in stored_ids}, self.erased(ids)
            position = self.head()
            previous = self.hash_at(position) or chain.GENESIS
            stored, rows = [], []
            salts = io.BytesIO(os.urandom(chain.SALT_BYTES * len(events)))
            for event in events:
                envelope = event.envelope
                if envelope.id in known:
                    continue
                known.add(envelope.id)
                position += 1
                body = None if (envelope.id, envelope.project) in erased else event.body
                raw = encode_json(envelope)
                salt = salts.read(chain.SALT_BYTES)
                digest = chain.body_digest(salt, body or b"")
                previous = chain.link(previous, raw, digest)
                labels = (envelope.id, envelope.type, envelope.project, envelope.session)
                rows.append((position, *labels, raw, digest, previous, body and salt, body))
                stored.append(Event(envelope, body, position))
            connection.executemany(
                "INSERT INTO events VALUES(?,?,?,?,?,CAST(? AS TEXT),?,?,?,CAST(? AS TEXT))", rows
            )
            self._blank([key for event in stored for key in _erased_by(event)])
        return stored

    def head(self) -> int:
        """The last position, which is also the number of events."""
        return int(self._rows("SELECT coalesce(max(position), 0) FROM events")[0][0])

    def hash_at(self, position: int) -> bytes | None:
        rows = self._rows("SELECT hash FROM events WHERE position = ?", position)
        return rows[0][0] if rows else None

    def read(
        self,
        after: int = 0,
        *,
        until: int | None = None,
        projects: Collection[str] | None = None,
        types: Collection[str] | None = None,
        session: str | None = None,
        newest_first: bool = False,
    ) -> Iterator[Event]:
        """Events in log order, a page at a time, up to `until` (default: the present head)."""
        until = self.head() if until is None else until
        where, values = "position > ? AND position <= ?", []
        if session is not None:
            where += " AND session = ?"
            values.append(session)
        for column, wanted in (("type", types), ("project", projects)):
            if wanted is not None:
                # A leading + keeps SQLite off all indexes but the most selective one.
                where += f" AND {'+' if values else ''}{column} IN ({','.join('?' * len(wanted))})"
                values += wanted
        query = f"{_SELECT} WHERE {where} ORDER BY position {'DESC' if newest_first else ''}"
        while page := self._events(f"{query} LIMIT {_PAGE}", after, until, *values):
            yield from page
            if newest_first:
                until = page[-1].position - 1
            else:
                after = page[-1].position

    def by_ids(self, ids: Iterable[str]) -> dict[str, Event]:
        """Those of the events that the log holds."""
        found = self._events(f"{_SELECT} WHERE id {IN_LIST}", as_list(ids))
        return {event.envelope.id: event for event in found}

    def by_positions(self, positions: Iterable[int]) -> dict[int, Event]:
        found = self._events(f"{_SELECT} WHERE position {IN_LIST}", as_list(positions))
        return {event.position: event for event in found}

    def find(self, id: str) -> Event:
        """The event with this id, or with an id that starts so, if there is only one."""
        found = []
        if id and id.isascii():
            found = self._events(
                f"{_SELECT} WHERE id >= ?1 AND id < ?1 || char(127) ORDER BY id LIMIT 2", id
            )
        if not found:
            raise NotFound(f"no event has the id {id!r}")
        if len(found) > 1 and found[0].envelope.id != id:
            raise InvalidInput(f"several ids start with {id!r}; give more of it")
        return found[0]

    def erased(self, ids: list[str]) -> set[tuple[str, str]]:
        """The (id, project) pairs that erasures name, among these ids."""
        return set(self._rows(f"SELECT * FROM erasures WHERE target {IN_LIST}", as_list(ids)))

    def projects(self) -> dict[str, int]:
        """Each project key, with its number of events."""
        return dict(self._rows("SELECT project, count(*) FROM events GROUP BY project"))

    def state(self, name: str) -> bytes | None:
        """A consumer's checkpoint, or a lease. Never recorded text."""
        rows = self._rows("SELECT value FROM state WHERE name = ?", name)
        return rows[0][0] if rows else None

    def set_state(self, name: str, value: bytes) -> None:
        with self.transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO state VALUES(?, ?)", (name, value))

    def find_break(self, head: str | None = None) -> chain.Break | None:
        return chain.find_break(self.database.connection, head)

    def _blank(self, keys: list[tuple[str, str]]) -> None:
        if not keys:
            return
        connection = self.database.connection
        connection.executemany("INSERT OR IGNORE INTO erasures VALUES(?, ?)", keys)
        connection.executemany(
            "UPDATE events SET body = NULL, salt = NULL WHERE id = ? AND +project = ?", keys
        )

    def _rows(self, query: str, *values: Any) -> list[Any]:
        return self.database.connection.execute(query, values).fetchall()

    def _events(self, query: str, *values: Any) -> list[Event]:
        rows = self._rows(query, *values)
        try:
            return [Event(_decode_envelope(raw), body, position) for raw, body, position in rows]
        except (msgspec.MsgspecError, UnicodeError, TypeError) as error:
            raise apsw.CorruptError("an envelope is unreadable") from error


def _erased_by(event: Event) -> list[tuple[str, str]]:
    envelope = event.envelope
    if envelope.type != EventErased.TYPE:
        return []
    return [(target, envelope.project) for target in envelope.targets]
