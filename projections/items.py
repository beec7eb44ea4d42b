"""The key-value store: which versions each item has. Their values stay in the log."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import apsw

from yesterlog.events.bodies.store_items import ItemWritten
from yesterlog.events.clock import to_micros
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import Event
from yesterlog.projections.protocol import digest_rows

Address = tuple[tuple[str, ...], str]


class Version(NamedTuple):
    id: str
    address: Address
    at: int
    created_at: int
    deleted: bool


class Items:
    name = "items"
    version = 1

    def create(self, db: apsw.Connection) -> None:
        db.execute("""
            CREATE TABLE versions(id PRIMARY KEY, project, namespace, key, at, created_at, deleted);
            CREATE INDEX versions_by_address ON versions(project, namespace, key);
            CREATE TABLE replaced(id, at, PRIMARY KEY(id, at)) WITHOUT ROWID
        """)

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        for event in _note_replacements(db, events):
            envelope, item = event.envelope, event.read(ItemWritten)
            address = (envelope.project, _path(item.namespace), item.key)
            times = (to_micros(envelope.at), to_micros(item.created_at))
            row = (envelope.id, *address, *times, item.value is None)
            db.execute("INSERT INTO versions VALUES(?, ?, ?, ?, ?, ?, ?)", row)

    def erase(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        ids = [(event.envelope.id,) for event in _note_replacements(db, events)]
        db.executemany("DELETE FROM versions WHERE id = ?", ids)

    def digest(self, db: apsw.Connection) -> str:
        return digest_rows(
            db.execute("SELECT * FROM versions"), db.execute("SELECT * FROM replaced")
        )


def versions(
    db: apsw.Connection,
    projects: Collection[str],
    namespace: Sequence[str],
    key: str | None = None,
    *,
    standing_at: int | None = None,
) -> list[Version]:
    """Those of one item or, with no key, of all at or below the namespace; oldest first.

    With `standing_at`, only those that had been written by then and not yet replaced.
    """
    where = "namespace = ? AND key = ?" if key is not None else "namespace BETWEEN ? AND ?"
    path = _path(namespace)
    values: list[str | int] = [path, f"{path}\U0010ffff" if key is None else key]
    if standing_at is not None:
        where += " AND at <= ? AND NOT EXISTS (SELECT 1 FROM replaced WHERE id = v.id AND at <= ?)"
        values += [standing_at, standing_at]
    rows = db.execute(
        "SELECT id, namespace, key, at, created_at, deleted FROM versions AS v"
        f" WHERE project {IN_LIST} AND {where} ORDER BY at, id",
        (as_list(projects), *values),
    )
    return [
        Version(id, (tuple(path.split(".")[:-1]), key), at, created_at, bool(deleted))
        for id, path, key, at, created_at, deleted in rows
    ]


def _note_replacements(db: apsw.Connection, events: Sequence[Event]) -> list[Event]:
    """Returns the store's own events. What one replaced stays so even after its erasure."""
    ours = [event for event in events if event.envelope.type == ItemWritten.TYPE]
    rows = [(id, to_micros(event.envelope.at)) for event in ours for id in event.envelope.overrides]
    db.executemany("INSERT OR IGNORE INTO replaced VALUES(?, ?)", rows)
    return ours


def _path(namespace: Sequence[str]) -> str:
    return "".join(f"{label}." for label in namespace)
