"""The tables of log.db, and its format version."""

import apsw

from yesterlog.events.errors import StorageError
from yesterlog.events.ids import random_id

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"YLOG")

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


def check_format(connection: apsw.Connection) -> None:
    """Refuse a file that this release must not write to. Reads only."""
    application, version, tables = connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchall()[0]
    if tables and application != APPLICATION_ID:
        raise StorageError(f"{connection.filename} is not a Yesterlog log")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise StorageError(
            f"{connection.filename} has format {version}, and this release reads up to"
            f" {FORMAT_VERSION}. Upgrade Yesterlog; the file was not changed."
        )


def is_current(connection: apsw.Connection) -> bool:
    return bool(connection.pragma("user_version") == FORMAT_VERSION)


def create(connection: apsw.Connection) -> None:
    connection.execute(_FORMAT_1)
    connection.execute("INSERT INTO state VALUES('replica', ?)", (random_id().encode(),))
    connection.pragma("application_id", APPLICATION_ID)
    connection.pragma("user_version", FORMAT_VERSION)
