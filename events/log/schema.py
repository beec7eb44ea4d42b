"""The tables of log.db, and the migrations between its formats."""

from collections.abc import Callable

import apsw

from yesterlog.events.database import Database
from yesterlog.events.errors import StorageError
from yesterlog.events.ids import random_id

PAGE_BYTES = 16384
APPLICATION_ID = int.from_bytes(b"YLOG")

READING_STATE = "reading"
READING = b"1"
"""Raise it when readers or extraction would give other steps or memories: `doctor` then asks for
a `repair`. A log is marked with it by its first event, and by each repair."""

_FORMAT_1 = """
CREATE TABLE events(
    position    INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    type        TEXT NOT NULL,
    project     TEXT NOT NULL,
    session     TEXT,
    envelope    TEXT NOT NULL,
    body_digest BLOB NOT NULL,
    hash        BLOB NOT NULL,
    salt        BLOB,
    body        TEXT
);
CREATE INDEX events_by_project ON events(project);
CREATE INDEX events_by_session ON events(session) WHERE session IS NOT NULL;
CREATE INDEX events_by_type ON events(type);

CREATE TABLE erasures(target TEXT, project TEXT, PRIMARY KEY(target, project)) WITHOUT ROWID;
CREATE TABLE state(name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

CREATE TRIGGER envelopes_never_change
BEFORE UPDATE OF position, id, type, project, session, envelope, body_digest, hash ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

CREATE TRIGGER bodies_are_only_erased BEFORE UPDATE OF salt, body ON events
WHEN new.body IS NOT NULL OR new.salt IS NOT NULL
    OR NOT EXISTS(SELECT 1 FROM erasures WHERE target = old.id AND project = old.project)
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
"""

# Made with the first amendment. They only speed up reads, so they are no part of the format, and
# a home that cannot be written to needs no migration.
IS_AMENDMENT = "type = 'step.amended'"
IS_MOVE = f"{IS_AMENDMENT} AND body ->> '$.project' IS NOT NULL"
TARGET = "envelope ->> '$.targets[0]'"
AMENDMENT_INDEXES = f"""
CREATE INDEX IF NOT EXISTS amendments ON events(type, {TARGET}) WHERE {IS_AMENDMENT};
CREATE INDEX IF NOT EXISTS moves ON events(type, project, session) WHERE {IS_MOVE};
"""


def _create_format_1(connection: apsw.Connection) -> None:
    connection.execute(_FORMAT_1)
    connection.execute("INSERT INTO state VALUES('replica', ?)", (random_id().encode(),))
    connection.pragma("application_id", APPLICATION_ID)


# Item N turns format N into format N + 1. A released one is never edited, and none may change
# an envelope or a body: the hash chain covers their bytes.
MIGRATIONS: list[Callable[[apsw.Connection], None]] = [_create_format_1]


def prepare(connection: apsw.Connection) -> None:
    """Refuse, before anything is written, a file that this release must not touch."""
    connection.pragma("page_size", PAGE_BYTES)
    is_foreign = connection.execute(
        "SELECT application_id != ? AND EXISTS(SELECT 1 FROM sqlite_schema)"
        " FROM pragma_application_id",
        (APPLICATION_ID,),
    ).get
    if is_foreign:
        raise StorageError(f"{connection.filename} is not a Yesterlog log")
    format_of(connection)


def format_of(connection: apsw.Connection) -> int:
    version = int(connection.pragma("user_version"))
    if version > len(MIGRATIONS):
        raise StorageError(
            f"{connection.filename} has format {version}, and this release reads up to"
            f" {len(MIGRATIONS)}. Upgrade Yesterlog; the file was not changed."
        )
    return version


def migrate(database: Database) -> None:
    """Each step commits with its version, so a kill leaves the log in one format or the next."""
    while format_of(database.connection) < len(MIGRATIONS):
        with database.transaction() as connection:
            version = format_of(connection)  # another process may have been quicker
            if version < len(MIGRATIONS):
                MIGRATIONS[version](connection)
                connection.pragma("user_version", version + 1)
