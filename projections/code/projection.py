"""Each step's changes to files, as paths and fingerprints. It holds no code, and reads no git."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import apsw

from yesterlog.events.bodies.sessions import SessionStarted, Step, Tool
from yesterlog.events.clock import to_micros
from yesterlog.events.model import Event
from yesterlog.projections.code.edit import Edit
from yesterlog.projections.code.mentions import mentions
from yesterlog.projections.code.parsing import edits_of
from yesterlog.projections.protocol import digest_rows

# A change's fingerprints are one value: a row for each line would make import much slower.
_SCHEMA = """
CREATE TABLE steps(
    position INTEGER PRIMARY KEY, id TEXT NOT NULL, project TEXT NOT NULL, session TEXT,
    parent TEXT, at INTEGER NOT NULL, seq INTEGER NOT NULL, private INTEGER NOT NULL, folder TEXT
);
CREATE INDEX steps_of_session ON steps(session, at);
CREATE INDEX folders ON steps(session, folder) WHERE folder IS NOT NULL;
CREATE TABLE changes(
    position INTEGER, path TEXT, name TEXT NOT NULL, action TEXT NOT NULL, moved_from TEXT,
    written BLOB NOT NULL, removed BLOB NOT NULL, PRIMARY KEY(position, path)
);
CREATE INDEX changes_by_name ON changes(name);
CREATE TABLE mentions(
    position INTEGER, key TEXT, kind TEXT NOT NULL, PRIMARY KEY(position, key)
) WITHOUT ROWID;
CREATE INDEX mentions_by_key ON mentions(key);
"""
_TABLES = ("steps", "changes", "mentions")


class Code:
    name = "code"
    version = 2

    def create(self, db: apsw.Connection) -> None:
        db.execute(_SCHEMA)

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        steps, changes, keys = [], [], []
        for event in events:
            if event.envelope.type == SessionStarted.TYPE:
                folder = event.read(SessionStarted).cwd or ""
                steps.append(_step(event, folder.replace("\\", "/").rstrip("/")))
            elif event.envelope.type == Step.TYPE and (step := event.read(Step)).tool:
                changed = [(event.position, *row) for row in _changes(step.tool)]
                kind, named = mentions(step.tool, step.text)
                if changed or named:
                    steps.append(_step(event, None))
                    changes += changed
                    keys += [(event.position, key, kind) for key in named]
        db.executemany("INSERT INTO steps VALUES(?,?,?,?,?,?,?,?,?)", steps)
        db.executemany("INSERT INTO changes VALUES(?,?,?,?,?,?,?)", changes)
        db.executemany("INSERT INTO mentions VALUES(?,?,?)", keys)

    def erase(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        positions = [(event.position,) for event in events]
        for table in _TABLES:
            db.executemany(f"DELETE FROM {table} WHERE position = ?", positions)

    def digest(self, db: apsw.Connection) -> str:
        joined = (f"steps JOIN {table} USING(position)" for table in _TABLES[1:])
        tables = (db.execute(f"SELECT * FROM {source}") for source in ("steps", *joined))
        return digest_rows(*((row[1:] for row in table) for table in tables))


def packed(fingerprints: Iterable[int]) -> bytes:
    return array("I", sorted(set(fingerprints))).tobytes()


def _step(event: Event, folder: str | None) -> tuple[Any, ...]:
    envelope = event.envelope
    return (
        *(event.position, envelope.id, envelope.project, envelope.session),
        *(envelope.parent_session, to_micros(envelope.at), envelope.seq),
        *(envelope.privacy != "open", folder),
    )


def _changes(tool: Tool) -> Iterator[tuple[Any, ...]]:
    by_path: dict[str, list[Edit]] = {}
    for edit in edits_of(tool):
        by_path.setdefault(edit.path, []).append(edit)
    for path, edits in by_path.items():
        written, removed = zip(*(edit.fingerprints() for edit in edits), strict=True)
        moved_from = next((edit.moved_from for edit in edits if edit.moved_from), None)
        lines = (packed(line for part in parts for line in part) for parts in (written, removed))
        yield path, path.rpartition("/")[2], _action(edits), moved_from, *lines


def _action(edits: list[Edit]) -> str:
    if edits[-1].restores:
        return "restore"
    if edits[-1].deletes_file:
        return "delete"
    return "write" if any(edit.whole for edit in edits) else "edit"
