"""The ledger's record of what was seen in checkouts. `stale` and `branches` read it."""

from collections.abc import Iterable

import apsw

from yesterlog.events.bodies.checkouts import (
    BranchesSeen,
    BranchMerged,
    CheckoutChecked,
    CodeMissed,
)
from yesterlog.events.clock import to_micros
from yesterlog.events.json_values import as_list
from yesterlog.events.model import Event

TYPES = (CodeMissed.TYPE, CheckoutChecked.TYPE, BranchesSeen.TYPE, BranchMerged.TYPE)

TABLES = """
CREATE TABLE missed(id TEXT PRIMARY KEY, memory TEXT NOT NULL, names TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE checks(
    position INTEGER PRIMARY KEY, project TEXT NOT NULL, at INTEGER NOT NULL, id TEXT NOT NULL,
    branch TEXT, missed TEXT NOT NULL
);
CREATE INDEX checks_by_age ON checks(project, at, id);
CREATE TABLE branches(
    position INTEGER PRIMARY KEY, project TEXT NOT NULL, at INTEGER NOT NULL, id TEXT NOT NULL,
    default_branch TEXT, open TEXT NOT NULL
);
CREATE INDEX branches_by_age ON branches(project, at, id);
CREATE TABLE merged(
    memory TEXT, position INTEGER, project TEXT NOT NULL, at INTEGER NOT NULL,
    PRIMARY KEY(memory, position)
) WITHOUT ROWID;
"""


def take(db: apsw.Connection, event: Event) -> None:
    """Store the event, which may have been stored before, and erased since."""
    envelope = event.envelope
    labels = (event.position, envelope.project, to_micros(envelope.at))
    if envelope.type == BranchMerged.TYPE:
        rows = [(memory, *labels) for memory in envelope.targets]
        db.executemany("INSERT OR IGNORE INTO merged VALUES(?, ?, ?, ?)", rows)
    elif envelope.type == CheckoutChecked.TYPE:
        row = (*labels, envelope.id, envelope.branch, as_list(envelope.targets))
        db.execute("INSERT OR IGNORE INTO checks VALUES(?, ?, ?, ?, ?, ?)", row)
    elif event.body is None:
        db.execute("DELETE FROM missed WHERE id = ?", (envelope.id,))
        db.execute("DELETE FROM branches WHERE position = ?", (event.position,))
    elif envelope.type == BranchesSeen.TYPE:
        seen = event.read(BranchesSeen)
        row = (*labels, envelope.id, seen.default, as_list(seen.open))
        db.execute("INSERT OR IGNORE INTO branches VALUES(?, ?, ?, ?, ?, ?)", row)
    elif envelope.causes:
        missed = (envelope.id, envelope.causes[0], as_list(event.read(CodeMissed).names))
        db.execute("INSERT OR IGNORE INTO missed VALUES(?, ?, ?)", missed)


def digested(db: apsw.Connection) -> Iterable[object]:
    return db.execute(
        "SELECT id, memory, names FROM missed UNION ALL SELECT id, branch, missed FROM checks"
        " UNION ALL SELECT id, default_branch, open FROM branches"
        " UNION ALL SELECT memory, project, at FROM merged"
    )
