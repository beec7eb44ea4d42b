"""OpenCode's sessions, from its database (opened read-only) or from an export."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import apsw
import msgspec

from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Draft
from yesterlog.events.sources.opencode import messages, version2
from yesterlog.events.sources.opencode.messages import Info, Message, Session, Times, read_session
from yesterlog.events.sources.reader import FileReader, Part, RowReader
from yesterlog.events.sources.rows import Row, decode
from yesterlog.events.sources.wording import whole_number

_TABLES = {1: ("session", "message", "part"), 2: ("session_v2", "session_message")}
"""Of each major version. An upgrade copies the sessions, and leaves the old tables."""
_SESSIONS = """
WITH RECURSIVE chosen(id) AS (
    SELECT id FROM {table} WHERE ?1 IS NULL OR id = ?1
    UNION SELECT s.id FROM {table} AS s JOIN chosen ON s.parent_id = chosen.id
)
SELECT id, parent_id, directory, version, time_created, {original}
FROM {table} WHERE id IN chosen ORDER BY time_created, id
"""
_CHANGES = "SELECT count(*) || ':' || total(time_updated) FROM {} WHERE session_id = ?"
_PARTS = """
SELECT m.time_created, m.id, CAST(m.data AS BLOB), CAST(p.data AS BLOB)
FROM message AS m LEFT JOIN part AS p ON p.message_id = m.id
WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id
"""
_ENTRIES = """
SELECT time_created, id, type, CAST(data AS BLOB) FROM session_message WHERE session_id = ?
"""
# The copies are not word for word, so they would get other ids.
_NOT_COPIED = "AND NOT EXISTS (SELECT 1 FROM message WHERE message.id = session_message.id)"

Dated = tuple[int, Message]


class _Export(msgspec.Struct):
    info: Session
    messages: list[dict[str, Any]]


_EXPORT = msgspec.json.Decoder(_Export)
_INFO = msgspec.json.Decoder(Info)
_PART = msgspec.json.Decoder(messages.Part)
_FIELDS = msgspec.json.Decoder(dict[str, Any])


class OpenCodeExport(RowReader):
    NAME = "OpenCode export"

    @staticmethod
    def recognises(row: Mapping[str, Any]) -> bool:
        return isinstance(row.get("info"), dict) and "id" in row["info"] and "messages" in row

    @staticmethod
    def is_copy(head: bytes) -> bool:
        return b" (fork #" in head[:2000]

    def read(self, row: Row) -> Iterator[Draft]:
        export, found, problems = decode(row, _EXPORT), [], []
        for number, fields in enumerate(export.messages, 1):
            try:
                if "type" in fields:
                    found.append(version2.message(fields["type"], fields))
                else:
                    found.append(msgspec.convert(fields, Message))
            except (InvalidInput, msgspec.ValidationError) as error:
                problems.append(f"message {number}: {error}")
        yield from read_session(self.source, export.info, found)
        if problems:
            raise InvalidInput("; ".join(problems[:3]))


class OpenCodeDatabase(FileReader):
    NAME = "OpenCode database"

    @staticmethod
    def recognises(path: Path, head: bytes) -> bool:
        if not head.startswith(b"SQLite format 3\0"):
            return False
        try:
            with closing(_connect(path)) as database:
                return bool(_majors(database))
        except apsw.Error:
            return False

    def parts(self, session: str | None) -> Iterator[Part]:
        assert self.source.path is not None
        try:
            with closing(_connect(self.source.path)) as database:
                majors = _majors(database)
                tables = [table for major in majors for table in _TABLES[major][1:]]
                for found in _sessions(database, majors, session):
                    changes = (database.execute(_CHANGES.format(t), (found.id,)) for t in tables)
                    version = ":".join(cursor.get for cursor in changes)
                    yield Part(found.id, version, partial(self._read, database, majors, found))
        except apsw.Error as error:
            raise InvalidInput(f"the database cannot be read: {error}") from error

    def _read(
        self, database: apsw.Connection, majors: list[int], session: Session
    ) -> Iterator[Draft | str]:
        problems: list[str] = []
        streams = []
        try:
            if 1 in majors:
                streams.append(_messages(database.execute(_PARTS, (session.id,)), problems))
            if 2 in majors:
                query = f"{_ENTRIES} {_NOT_COPIED * (1 in majors)} ORDER BY seq"
                streams.append(_entries(database.execute(query, (session.id,)), problems))
            merged = heapq.merge(*streams, key=lambda dated: dated[0])
            yield from read_session(self.source, session, (message for _, message in merged))
        except (apsw.Error, InvalidInput) as error:
            problems.append(str(error))
        yield from (f"session {session.id}: {problem}" for problem in problems)


def last_message(path: Path) -> tuple[float, str] | None:
    """Its time and session. Any table of messages counts, as a new version may bring its own."""
    found = []
    with suppress(apsw.Error), closing(_connect(path)) as database:
        tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB '*message*'"
        for (name,) in database.execute(tables).fetchall():
            last = f"SELECT time_created, session_id FROM `{name}` ORDER BY rowid DESC LIMIT 1"
            with suppress(apsw.SQLError):
                rows = database.execute(last).fetchall() or [(0, "")]
                found += [((whole_number(at) or 0) / 1000, str(id)) for at, id in rows]
    return max(found, default=None)


def _majors(database: apsw.Connection) -> list[int]:
    exists = partial(database.table_exists, None)
    return [major for major, tables in _TABLES.items() if all(map(exists, tables))]


def _sessions(database: apsw.Connection, majors: list[int], chosen: str | None) -> list[Session]:
    found: dict[str | None, Session] = {}
    for major in majors:
        original = "fork_session_id" if major == 2 else "NULL"
        query = _SESSIONS.format(table=_TABLES[major][0], original=original)
        for row in database.execute(query, (chosen,)):
            id, parent, folder, version, created, forked = map(_text, row)
            fork = {"sessionID": forked}
            found[id] = Session(id or "", parent, folder, version, Times(created), fork=fork)
    return list(found.values())


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _connect(path: Path) -> apsw.Connection:
    database = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)
    database.set_busy_timeout(5000)
    try:
        database.pragma("schema_version")
    except (apsw.CantOpenError, apsw.ReadOnlyError):
        # A WAL database in a read-only folder, where its side files cannot be made.
        database.close()
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        return apsw.Connection(f"{path.as_uri()}?immutable=1", flags=flags)
    return database


def _messages(rows: Iterable[Any], problems: list[str]) -> Iterator[Dated]:
    for (created, id, info), group in groupby(rows, key=lambda row: row[:3]):
        try:
            message = Message(decode(Row(0, 0, info), _INFO), [])
        except InvalidInput as error:
            problems.append(f"message {id}: {error}")
            continue
        for data in filter(None, (row[3] for row in group)):
            try:
                message.parts.append(decode(Row(0, 0, data), _PART))
            except InvalidInput as error:
                problems.append(f"a part of message {id}: {error}")
        yield whole_number(created) or 0, message


def _entries(rows: Iterable[Any], problems: list[str]) -> Iterator[Dated]:
    for created, id, kind, data in rows:
        try:
            message = version2.message(kind, decode(Row(0, 0, data or b""), _FIELDS))
        except InvalidInput as error:
            problems.append(f"message {id}: {error}")
        else:
            yield whole_number(created) or 0, message
