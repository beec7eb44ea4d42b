"""The append-only log in SQLite. Reads give each step as amended, unless they ask for `raw`."""

import heapq
import io
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from operator import attrgetter
from pathlib import Path
from typing import Any

import apsw
import msgspec

from yesterlog.events.amendments import AMENDABLE, amended
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.database import Database
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.json_values import IN_LIST, as_list, encode_json
from yesterlog.events.log import chain, schema
from yesterlog.events.model import Envelope, Event

_SELECT = (
    "SELECT CAST(envelope AS BLOB), CAST(body AS BLOB), position, CAST(salt AS BLOB), body_digest"
    " FROM events"
)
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
            if amendments := [e for e in events if e.envelope.type == StepAmended.TYPE]:
                connection.execute(schema.AMENDMENT_INDEXES)
                erased.update(self._of_erased_steps(amendments))
            position = self.head()
            if not position:
                self.set_state(schema.READING_STATE, schema.READING)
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
            keys = [key for event in stored for key in _erased_by(event)]
            self._blank(keys)
            if gone := [id for id, _ in (*keys, *erased)]:
                held = self.amendments(gone).values()
                self._blank(self._of_erased_steps([e for group in held for e in group]))
        return stored

    def head(self) -> int:
        """The last position, which is also the number of events."""
        return int(self._rows("SELECT coalesce(max(position), 0) FROM events")[0][0])

    def last_envelopes(self, count: int) -> list[Envelope]:
        query = "SELECT CAST(envelope AS BLOB) FROM events ORDER BY position DESC LIMIT ?"
        return [_envelope(raw) for (raw,) in self._rows(query, count)]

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
        raw: bool = False,
    ) -> Iterator[Event]:
        """Events in log order, a page at a time, up to `until` (default: the present head)."""
        until = self.head() if until is None else until
        pages = self._pages(after, until, projects, types, session, newest_first)
        events = (event for page in pages for event in (page if raw else self._amended(page)))
        if raw or projects is None or (types is not None and AMENDABLE.isdisjoint(types)):
            yield from events
            return
        moved_in = [
            event
            for event in self._moved_to(projects, session)
            if after < event.position <= until and (types is None or event.envelope.type in types)
        ]
        order = attrgetter("position")
        moved_in.sort(key=order, reverse=newest_first)
        merged = heapq.merge(events, moved_in, key=order, reverse=newest_first)
        yield from (event for event in merged if event.envelope.project in projects)

    def steps(
        self,
        *,
        projects: Collection[str] | None = None,
        session: str | None = None,
        until: int | None = None,
        newest_first: bool = False,
    ) -> Iterator[Event]:
        """The steps to learn from, in log order: as amended, and none erased or abandoned."""
        found = self.read(
            until=until,
            projects=projects,
            types=[Step.TYPE],
            session=session,
            newest_first=newest_first,
        )
        return (event for event in found if event.body is not None and not event.abandoned)

    def amendments(self, ids: Iterable[str]) -> dict[str, list[Event]]:
        """The amendments of each of these steps that has any."""
        where = f"{schema.IS_AMENDMENT} AND {schema.TARGET} {IN_LIST}"
        found = defaultdict(list)
        for event in self._events(f"{_SELECT} WHERE {where}", as_list(ids)):
            found[event.envelope.targets[0]].append(event)
        return dict(found)

    def ids(self, types: Collection[str], projects: Collection[str]) -> list[str]:
        """Those of the events of these types that were stored in these projects."""
        query = f"SELECT id FROM events WHERE type {IN_LIST} AND +project {IN_LIST}"
        return [id for (id,) in self._rows(query, as_list(types), as_list(projects))]

    def by_ids(self, ids: Iterable[str], *, raw: bool = False) -> dict[str, Event]:
        """Those of the events that the log holds."""
        found = self._events(f"{_SELECT} WHERE id {IN_LIST}", as_list(ids))
        return {event.envelope.id: event for event in (found if raw else self._amended(found))}

    def by_positions(self, positions: Iterable[int]) -> dict[int, Event]:
        found = self._events(f"{_SELECT} WHERE position {IN_LIST}", as_list(positions))
        return {event.position: event for event in self._amended(found)}

    def find(self, id: str, *, raw: bool = False) -> Event:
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
        return found[0] if raw else self._amended(found)[0]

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

    def states(self, prefix: str) -> dict[str, bytes]:
        """Those whose names start so, by the rest of the name."""
        query = "SELECT name, value FROM state WHERE name >= ?1 AND name < ?1 || char(1114111)"
        return {name.removeprefix(prefix): value for name, value in self._rows(query, prefix)}

    def set_state(self, name: str, value: bytes) -> None:
        with self.transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO state VALUES(?, ?)", (name, value))

    def find_break(self, head: str | None = None) -> chain.Break | None:
        return chain.find_break(self.database.connection, head)

    def _pages(
        self,
        after: int,
        until: int,
        projects: Collection[str] | None,
        types: Collection[str] | None,
        session: str | None,
        newest_first: bool,
    ) -> Iterator[list[Event]]:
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
            yield page
            if newest_first:
                until = page[-1].position - 1
            else:
                after = page[-1].position

    def _amended(self, events: list[Event]) -> list[Event]:
        ids = [event.envelope.id for event in events if event.envelope.type in AMENDABLE]
        if not ids or not (found := self.amendments(ids)):
            return events
        return [amended(e, found[e.envelope.id]) if e.envelope.id in found else e for e in events]

    def _moved_to(self, projects: Collection[str], session: str | None) -> list[Event]:
        """The steps that were stored in other projects, and amended into these."""
        moves = f"SELECT {schema.TARGET} FROM events WHERE {schema.IS_MOVE} AND project {IN_LIST}"
        keys, values = as_list(projects), []
        if session is not None:
            moves += " AND session = ?"
            values.append(session)
        query = f"{_SELECT} WHERE id IN ({moves}) AND project NOT {IN_LIST}"
        return self._amended(self._events(query, keys, *values, keys))

    def _of_erased_steps(self, amendments: list[Event]) -> list[tuple[str, str]]:
        """The keys of those amendments whose step is erased, or will be when it arrives."""
        targets = [id for event in amendments for id in event.envelope.targets[:1]]
        if not (erased := self.erased(targets)):
            return []
        steps = self.by_ids((id for id, _ in erased), raw=True)
        return [
            (event.envelope.id, event.envelope.project)
            for event in amendments
            for id in event.envelope.targets[:1]
            if (id, steps.get(id, event).envelope.project) in erased
        ]

    def _blank(self, keys: list[tuple[str, str]]) -> None:
        if not keys:
            return
        connection = self.database.connection
        connection.executemany("INSERT OR IGNORE INTO erasures VALUES(?, ?)", keys)
        connection.executemany(
            "UPDATE events SET body = NULL, salt = NULL WHERE id = ? AND +project = ?", keys
        )

    def _rows(self, query: str, *values: Any) -> list[Any]:
        try:
            return self.database.connection.execute(query, values).fetchall()
        except UnicodeDecodeError as error:
            raise apsw.CorruptError("a name is unreadable") from error

    def _events(self, query: str, *values: Any) -> list[Event]:
        events = []
        for raw, body, position, salt, digest in self._rows(query, *values):
            if body is not None and chain.body_digest(salt or b"", body) != digest:
                raise apsw.CorruptError(f"the body at position {position} was altered")
            events.append(Event(_envelope(raw), body, position))
        return events


def _envelope(raw: bytes) -> Envelope:
    try:
        return _decode_envelope(raw)
    except (msgspec.MsgspecError, UnicodeError, TypeError) as error:
        raise apsw.CorruptError("an envelope is unreadable") from error


def _erased_by(event: Event) -> list[tuple[str, str]]:
    envelope = event.envelope
    if envelope.type != EventErased.TYPE:
        return []
    return [(target, envelope.project) for target in envelope.targets]
