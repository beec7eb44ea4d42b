"""The word index: a contentless FTS5 table for each project, and a record for each document."""

import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import apsw

from yesterlog.events.clock import to_micros
from yesterlog.events.model import Event
from yesterlog.projections.lexical.documents import KINDS, ORIGINS, document_of, traits_of
from yesterlog.projections.lexical.terms import index_text
from yesterlog.projections.protocol import digest_rows

# What filters and ranking need of a document, packed so that a project loads straight into NumPy.
# Fields from `project` to `branch` are numbers in `labels`, or 0 for none.
RECORD_FIELDS = {
    **dict.fromkeys(("position", "recorded_at", "at", "seq"), "q"),
    **dict.fromkeys(("project", "session", "agent", "author", "branch", "length"), "i"),
    "fingerprint": "I",
    **dict.fromkeys(("kind", "origin"), "B"),
    "traits": "H",
}
_RECORD = struct.Struct("<" + "".join(RECORD_FIELDS.values()))

# A label comes from an envelope, which outlives erasure. A tag comes from a body, which does not.
_SCHEMA = """
CREATE TABLE labels(
    number INTEGER PRIMARY KEY, field TEXT NOT NULL, name TEXT NOT NULL, UNIQUE(field, name)
);
CREATE TABLE documents(
    project INTEGER, position INTEGER, id TEXT NOT NULL, record BLOB NOT NULL,
    PRIMARY KEY(project, position)
) WITHOUT ROWID;
CREATE TABLE tags(position INTEGER, tag TEXT, PRIMARY KEY(position, tag)) WITHOUT ROWID;
CREATE TABLE erasures(count INTEGER NOT NULL);
INSERT INTO erasures VALUES(0);
"""
_PROJECT_SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS words_{0} USING fts5(
    terms, content='', contentless_delete=1, tokenize="ascii tokenchars '+#'"
);
CREATE VIRTUAL TABLE IF NOT EXISTS postings_{0} USING fts5vocab(words_{0}, instance);
INSERT INTO words_{0}(words_{0}, rank) VALUES('hashsize', 8388608);
"""


class Lexical:
    name = "lexical"
    version = 9

    def create(self, db: apsw.Connection) -> None:
        db.execute(_SCHEMA)

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        label = cache(partial(_intern, db))
        documents, tags = [], []
        words: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for event in events:
            if (document := document_of(event)) is None:
                continue
            envelope, position = event.envelope, event.position
            project = label("project", envelope.project)
            searched = document.searched_text()
            text = index_text(searched)
            record = _RECORD.pack(
                *(position, to_micros(envelope.recorded_at), to_micros(envelope.at), envelope.seq),
                *(project, label("session", envelope.session), label("agent", envelope.agent)),
                *(label("author", envelope.author), label("branch", envelope.branch)),
                *(text.count(" ") + 1, zlib.crc32(searched.encode())),
                *(KINDS.index(document.kind), ORIGINS.index(envelope.origin)),
                traits_of(event, document),
            )
            documents.append((project, position, envelope.id, record))
            words[project].append((position, text))
            tags += [(position, tag) for tag in document.tags]
        db.executemany("INSERT INTO documents VALUES(?, ?, ?, ?)", documents)
        db.executemany("INSERT OR IGNORE INTO tags VALUES(?, ?)", tags)
        for project, rows in words.items():
            db.executemany(f"INSERT INTO words_{project}(rowid, terms) VALUES(?, ?)", rows)

    def erase(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        for event in events:
            project = label_number(db, "project", event.envelope.project)
            key = (project, event.position)
            db.execute("DELETE FROM documents WHERE project = ? AND position = ?", key)
            if db.changes():
                db.execute(f"DELETE FROM words_{project} WHERE rowid = ?", (event.position,))
                db.execute("DELETE FROM tags WHERE position = ?", (event.position,))
        # Even if none was indexed: an amended step comes back at its old position.
        db.execute("UPDATE erasures SET count = count + 1")

    def purge(self, db: apsw.Connection) -> None:
        """Until its segments are merged, a contentless table keeps the words of deleted rows."""
        tables = "SELECT name FROM pragma_table_list WHERE type = 'virtual' AND name GLOB 'words_*'"
        for (table,) in db.execute(tables).fetchall():
            db.execute(f"INSERT INTO {table}({table}) VALUES('optimize')")

    def digest(self, db: apsw.Connection) -> str:
        names: dict[Any, Any] = dict(db.execute("SELECT number, name FROM labels"))
        projects = [number for (number,) in db.execute("SELECT DISTINCT project FROM documents")]
        return digest_rows(_documents(db, names), _vocabulary(db, projects, names))


def label_number(db: apsw.Connection, field: str, name: str) -> int | None:
    query = "SELECT number FROM labels WHERE field = ? AND name = ?"
    number: int | None = db.execute(query, (field, name)).get
    return number


def _intern(db: apsw.Connection, field: str, name: str | None) -> int:
    if name is None:
        return 0
    if number := label_number(db, field, name):
        return number
    db.execute("INSERT INTO labels(field, name) VALUES(?, ?)", (field, name))
    number = db.last_insert_rowid()
    if field == "project":
        db.execute(_PROJECT_SCHEMA.format(number))
    return number


def _documents(db: apsw.Connection, names: dict[int, str]) -> Iterator[object]:
    for id, record, tags in db.execute(
        "SELECT id, record, (SELECT json_group_array(tag) FROM tags"
        " WHERE tags.position = documents.position) FROM documents"
    ):
        fields = _RECORD.unpack(record)
        yield id, fields[2:4], [names.get(number) for number in fields[4:9]], fields[9:], tags


def _vocabulary(
    db: apsw.Connection, projects: list[int], names: dict[int, str]
) -> Iterator[object]:
    for project in projects:
        counts = f"SELECT term, count(*) FROM postings_{project} GROUP BY term"
        yield names[project], digest_rows(db.execute(counts))
