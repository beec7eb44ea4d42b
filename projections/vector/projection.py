"""The vector projection. Applying an event only queues it; `Vectors.fill` embeds it later."""

import hashlib
from collections.abc import Sequence

import apsw
import sqlite_vec

from yesterlog.events.clock import to_micros
from yesterlog.events.model import Event
from yesterlog.projections.protocol import digest_rows
from yesterlog.projections.vector.passages import MOST_PASSAGES, passages_of

# A passage's number is its event's position times MOST_PASSAGES, plus its place in the event.
_TABLES = """
CREATE TABLE texts(
    passage  INTEGER PRIMARY KEY,
    id       TEXT NOT NULL,
    project  TEXT NOT NULL,
    at       INTEGER NOT NULL,
    urgency  INTEGER NOT NULL,
    key      BLOB NOT NULL,
    pending  INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX queue ON texts(urgency, at DESC) WHERE pending;

-- Counted as rows come and go, because every recall reports coverage.
CREATE TABLE coverage(project TEXT PRIMARY KEY, total INTEGER NOT NULL, pending INTEGER NOT NULL);
CREATE TRIGGER text_added AFTER INSERT ON texts BEGIN
    INSERT INTO coverage VALUES(new.project, 1, 1)
    ON CONFLICT DO UPDATE SET total = total + 1, pending = pending + 1;
END;
CREATE TRIGGER text_changed AFTER UPDATE OF pending ON texts BEGIN
    UPDATE coverage SET pending = pending + new.pending - old.pending WHERE project = new.project;
END;
CREATE TRIGGER text_removed AFTER DELETE ON texts BEGIN
    UPDATE coverage SET total = total - 1, pending = pending - old.pending
    WHERE project = old.project;
END;

CREATE TABLE model(fingerprint TEXT NOT NULL, source TEXT NOT NULL);
CREATE TABLE vectors(
    serial   INTEGER PRIMARY KEY AUTOINCREMENT,
    passage  INTEGER NOT NULL UNIQUE,
    project  TEXT NOT NULL,
    vector   BLOB NOT NULL
);
CREATE INDEX vectors_by_project ON vectors(project);
"""
VECTORS_AT = (
    f"json_each(?) AS wanted CROSS JOIN vectors ON passage >= wanted.value * {MOST_PASSAGES}"
    f" AND passage < (wanted.value + 1) * {MOST_PASSAGES}"
)
"""For a FROM clause: the vectors of the events at a list of positions."""


class Vector:
    name = "vector"
    version = 2

    def prepare(self, db: apsw.Connection) -> None:
        load_sqlite_vec(db)

    def create(self, db: apsw.Connection) -> None:
        db.execute(_TABLES)

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        rows = []
        for event in events:
            about = (event.envelope.id, event.envelope.project, to_micros(event.envelope.at))
            for number, passage in enumerate(passages_of(event), event.position * MOST_PASSAGES):
                rows.append((number, *about, passage.urgency.value, key_of(passage.text)))
        db.executemany("INSERT INTO texts VALUES(?, ?, ?, ?, ?, ?, 1)", rows)

    def erase(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        ranges = [(e.position * MOST_PASSAGES, (e.position + 1) * MOST_PASSAGES) for e in events]
        within = "WHERE passage >= ? AND passage < ?"
        db.executemany(f"DELETE FROM texts {within}", ranges)
        embedded = list(db.executemany(f"DELETE FROM vectors {within} RETURNING passage", ranges))
        if embedded:
            db.executemany("DELETE FROM bits WHERE rowid = ?", embedded)

    def digest(self, db: apsw.Connection) -> str:
        return digest_rows(db.execute("SELECT id, project, key FROM texts"))


def load_sqlite_vec(db: apsw.Connection) -> None:
    db.enable_load_extension(True)
    db.load_extension(sqlite_vec.loadable_path())
    db.enable_load_extension(False)


def key_of(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]


def model_of(db: apsw.Connection) -> str | None:
    """The fingerprint of the model that made every vector in the file."""
    fingerprint: str | None = db.execute("SELECT fingerprint FROM model").get
    return fingerprint


def adopt_model(db: apsw.Connection, fingerprint: str, source: str, dimensions: int) -> None:
    """Drop another model's vectors and queue their texts again. Needs a transaction."""
    if model_of(db) == fingerprint:
        return
    db.execute(
        "DELETE FROM model; DELETE FROM vectors; DROP TABLE IF EXISTS bits;"
        " UPDATE texts SET pending = 1 WHERE NOT pending;"
        " CREATE VIRTUAL TABLE bits USING vec0("
        f"project TEXT PARTITION KEY, signs bit[{dimensions:d}], chunk_size=256)"
    )
    db.execute("INSERT INTO model VALUES(?, ?)", (fingerprint, source))


def store_vector(db: apsw.Connection, passage: int, vector: bytes) -> None:
    """Does nothing if the text was erased, or embedded by another process, meanwhile."""
    taken = "UPDATE texts SET pending = 0 WHERE passage = ? AND pending RETURNING project"
    for (project,) in db.execute(taken, (passage,)).fetchall():
        row = (passage, project, vector)
        db.execute("INSERT INTO vectors VALUES(NULL, ?, ?, ?)", row)
        db.execute(
            "INSERT INTO bits(rowid, project, signs)"
            " VALUES(?, ?, vec_quantize_binary(vec_int8(?)))",
            row,
        )
