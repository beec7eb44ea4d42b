"""OpenCode's sessions, from its database (opened read-only) or from `opencode export`.

A fork copies messages under new ids but keeps their times, so ids come from the times.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import apsw
import msgspec

from yesterlog.events.bodies.outcomes import Status
from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Draft
from yesterlog.events.sources.reader import FileReader, Part, RowReader, Source
from yesterlog.events.sources.rows import Row, decode
from yesterlog.events.sources.side_files import side_file
from yesterlog.events.sources.transcript import Call, Result, Spot, abandoned_step, call_steps
from yesterlog.events.sources.wording import text_of, whole_number
from yesterlog.events.timestamps import parse_timestamp

_SESSIONS = """
WITH RECURSIVE chosen(id) AS (
    SELECT id FROM session WHERE ?1 IS NULL OR id = ?1
    UNION SELECT s.id FROM session AS s JOIN chosen ON s.parent_id = chosen.id
)
SELECT id, parent_id, directory, version, time_created,
    (SELECT count(*) || ':' || total(time_updated) FROM message WHERE session_id = s.id) || ':' ||
    (SELECT count(*) || ':' || total(time_updated) FROM part WHERE session_id = s.id)
FROM session AS s WHERE id IN chosen ORDER BY time_created, id
"""
_PARTS = """
SELECT m.id, CAST(m.data AS BLOB), CAST(p.data AS BLOB)
FROM message AS m LEFT JOIN part AS p ON p.message_id = m.id
WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id
"""


class _Times(msgspec.Struct):
    created: int | float | str | None = None
    completed: int | float | str | None = None
    start: int | float | str | None = None
    end: int | float | str | None = None


class _Session(msgspec.Struct):
    id: str
    parent: str | None = msgspec.field(default=None, name="parentID")
    directory: str | None = None
    version: str | None = None
    time: _Times | None = None


class _State(msgspec.Struct):
    status: str = ""
    input: Any = None
    output: Any = None
    error: Any = None
    metadata: dict[str, Any] | None = None
    time: _Times | None = None


class _Part(msgspec.Struct):
    type: str = ""
    text: str | None = None
    synthetic: bool | None = None
    ignored: bool | None = None
    time: _Times | None = None
    tool: str = "unknown"
    call_id: str | None = msgspec.field(default=None, name="callID")
    state: _State | None = None


class _Info(msgspec.Struct):
    role: str = ""
    time: _Times | None = None
    summary: Any = None


class _OpenCodeMessage(msgspec.Struct):
    info: _Info
    parts: list[_Part] = []


class _Export(msgspec.Struct):
    info: _Session
    messages: list[_OpenCodeMessage]


_EXPORT = msgspec.json.Decoder(_Export)
_INFO = msgspec.json.Decoder(_Info)
_PART = msgspec.json.Decoder(_Part)


class OpenCodeExport(RowReader):
    NAME = "OpenCode export"

    @staticmethod
    def recognises(row: Mapping[str, Any]) -> bool:
        return isinstance(row.get("info"), dict) and "id" in row["info"] and "messages" in row

    @staticmethod
    def is_copy(head: bytes) -> bool:
        return b" (fork #" in head[:2000]

    def read(self, row: Row) -> Iterator[Draft]:
        export = decode(row, _EXPORT)
        return _read_session(self.source, export.info, export.messages)


class OpenCodeDatabase(FileReader):
    NAME = "OpenCode database"

    @staticmethod
    def recognises(path: Path, head: bytes) -> bool:
        if not head.startswith(b"SQLite format 3\0"):
            return False
        try:
            with closing(_connect(path)) as database:
                return all(database.table_exists(None, t) for t in ("session", "message", "part"))
        except apsw.Error:
            return False

    def parts(self, session: str | None) -> Iterator[Part]:
        assert self.source.path is not None
        try:
            with closing(_connect(self.source.path)) as database:
                for row in database.execute(_SESSIONS, (session,)).fetchall():
                    id, parent, folder, version, created, changes = map(_text, row)
                    found = _Session(id or "", parent, folder, version, _Times(created))
                    yield Part(found.id, changes or "", partial(self._read, database, found))
        except apsw.Error as error:
            raise InvalidInput(f"the database cannot be read: {error}") from error

    def _read(self, database: apsw.Connection, session: _Session) -> Iterator[Draft | str]:
        problems: list[str] = []
        try:
            messages = _messages(database.execute(_PARTS, (session.id,)), problems)
            yield from _read_session(self.source, session, messages)
        except (apsw.Error, InvalidInput) as error:
            problems.append(str(error))
        yield from (f"session {session.id}: {problem}" for problem in problems)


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


def _messages(rows: Iterable[Any], problems: list[str]) -> Iterator[_OpenCodeMessage]:
    for (id, info), group in groupby(rows, key=lambda row: row[:2]):
        try:
            message = _OpenCodeMessage(decode(Row(0, 0, info), _INFO), [])
        except InvalidInput as error:
            problems.append(f"message {id}: {error}")
            continue
        for data in filter(None, (row[2] for row in group)):
            try:
                message.parts.append(decode(Row(0, 0, data), _PART))
            except InvalidInput as error:
                problems.append(f"a part of message {id}: {error}")
        yield message


def _read_session(
    source: Source, session: _Session, messages: Iterable[_OpenCodeMessage]
) -> Iterator[Draft]:
    created = session.time and session.time.created
    at = parse_timestamp(created) if created else source.modified
    project = source.project(session.directory)
    spot = Spot(
        "opencode",
        project,
        session.id,
        at,
        0,
        None,
        session.parent,
        source.workspace(session.directory),
    )
    yield spot.started(SessionStarted(session.directory, session.version))
    pending: list[Draft] = []
    for message in messages:
        role, times = message.info.role.strip().lower(), message.info.time or _Times()
        if role == "assistant":
            # What an earlier reply left unfinished will now stay so.
            yield from pending
            pending = []
        at = parse_timestamp(times.created) if times.created else spot.at
        stamp = at.isoformat() if times.created else f"{session.id}/{spot.seq}"
        for index, part in enumerate(message.parts):
            spot = spot._replace(at=at, seq=spot.seq + 1)
            drafts = _read_part(source, part, message.info, spot, stamp, index)
            if _is_finished(part) or times.completed:
                yield from drafts
            else:
                pending += drafts


def _is_finished(part: _Part) -> bool:
    if part.state:
        return part.state.status in ("completed", "error")
    return part.time is None or part.time.end is not None


def _read_part(
    source: Source, part: _Part, info: _Info, spot: Spot, stamp: str, index: int
) -> Iterator[Draft]:
    times = part.state.time if part.state else part.time
    if times and times.start:
        spot = spot._replace(at=parse_timestamp(times.start))
    if part.type == "tool" and (state := part.state):
        call = Call(part.call_id, (part.call_id or str(index), stamp), spot, part.tool, state.input)
        code = whole_number((state.metadata or {}).get("exit"))
        text = text_of(state.error if state.status == "error" else state.output)
        details = state.metadata or {}
        if source.path and isinstance(named := details.get("outputPath"), str):
            text = side_file(source.path.parent / "tool-output", named) or text
        # A process that was killed has a null exit code.
        stopped = details.get("interrupted") or ("exit" in details and code is None)
        status: Status | None = "unfinished" if stopped else None
        result = Result(text, code, state.status == "error", status=status, details=details)
        yield from call_steps(call, result) if _is_finished(part) else [abandoned_step(call)]
    elif part.type == "text" and part.text and not part.synthetic and not part.ignored:
        key = (stamp, part.text)
        if info.summary is True:
            yield spot.draft(key, SessionCompacted(part.text), "agent")
        elif info.role.strip().lower() == "user":
            yield from spot.prompt(("user", *key), part.text, by_agent=bool(spot.parent_session))
        else:
            yield from spot.reply(key, part.text)
