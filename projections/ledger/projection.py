"""The ledger: each memory's status, validity and lineage.

It stores events as they come, then works out again the state of the memories that they touch.
Only a memory's own words are read from a body, so an erased event keeps its effect.
"""

import hashlib
from collections.abc import Sequence

import apsw
import msgspec

from yesterlog.events.bodies.dreams import DreamCompleted, DreamExamined
from yesterlog.events.bodies.maintenance import ProjectLinked, ProjectUnlinked
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.clock import to_micros
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import Envelope, Event
from yesterlog.projections.ledger import checkouts, claim_keys, rules
from yesterlog.projections.ledger.transitions import Transitions
from yesterlog.projections.protocol import digest_rows

DELIVERED = "context.delivered"

_ON_PAIRS = {rules.MERGED, rules.SUPERSEDED, rules.CONFLICT}
_ON_ONE = {rules.ACCEPTED, rules.EXPIRED, rules.RETRACTED, rules.PINNED, rules.UNPINNED}
_MENTIONING = {DELIVERED, DreamExamined.TYPE, DreamCompleted.TYPE}
_OVERRIDING = {*_ON_PAIRS, *_ON_ONE, rules.REVERTED, DreamCompleted.TYPE}
_LINKING = (ProjectLinked.TYPE, ProjectUnlinked.TYPE)
STANDING_TYPES = (MemoryNoted.TYPE, *_LINKING, *_ON_PAIRS, *_ON_ONE, rules.REVERTED)
"""The types of event that can change a memory's state."""

_TABLES = """
CREATE TABLE memories(
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, project TEXT NOT NULL,
    at INTEGER NOT NULL, recorded_at INTEGER NOT NULL, origin TEXT NOT NULL, privacy TEXT NOT NULL,
    branch TEXT, session TEXT, agent TEXT, author TEXT, causes TEXT NOT NULL,
    -- From the body, and NULL once it is erased.
    text TEXT, kind TEXT, tags TEXT, ref TEXT, wording INTEGER,
    paths TEXT, situation TEXT, sessions TEXT, suggested INTEGER,
    -- Its state, which no event after the position `settled` has changed.
    status TEXT NOT NULL DEFAULT 'current', retired_at INTEGER, successor TEXT, previous TEXT,
    pinned INTEGER NOT NULL DEFAULT 0, authority TEXT NOT NULL, forks TEXT, settled INTEGER NOT NULL
);
CREATE INDEX memories_by_project ON memories(project);
CREATE INDEX memories_by_settled ON memories(settled);
CREATE INDEX memories_by_wording ON memories(wording);
CREATE INDEX memories_retired ON memories(project, retired_at) WHERE retired_at IS NOT NULL;
CREATE INDEX memories_pinned ON memories(project) WHERE pinned;
CREATE INDEX memories_forked ON memories(project) WHERE forks IS NOT NULL;
CREATE INDEX memories_by_age ON memories(project, kind, authority, recorded_at)
    WHERE retired_at IS NULL;

CREATE TABLE sources(source TEXT, memory TEXT, PRIMARY KEY(source, memory)) WITHOUT ROWID;
CREATE TABLE claim_keys(
    key INTEGER, project TEXT, at INTEGER, position INTEGER,
    PRIMARY KEY(key, project, at, position)
) WITHOUT ROWID;

CREATE TABLE acts(
    target TEXT, id TEXT, position INTEGER NOT NULL, type TEXT NOT NULL, project TEXT NOT NULL,
    at INTEGER NOT NULL, other TEXT, overrides TEXT, PRIMARY KEY(target, id)
) WITHOUT ROWID;
CREATE INDEX acts_by_id ON acts(id);
CREATE INDEX acts_by_other ON acts(other) WHERE other IS NOT NULL;
CREATE INDEX acts_by_type ON acts(type, project, position);
CREATE TABLE overrides(
    overridden TEXT, position INTEGER, type TEXT NOT NULL, project TEXT NOT NULL,
    PRIMARY KEY(overridden, position)
) WITHOUT ROWID;
CREATE INDEX overrides_by_project ON overrides(project);

-- What deliveries and the records of dream runs name.
CREATE TABLE mentions(
    target TEXT, position INTEGER, type TEXT NOT NULL, at INTEGER NOT NULL,
    PRIMARY KEY(target, position)
) WITHOUT ROWID;
CREATE TABLE links(
    position INTEGER PRIMARY KEY, project TEXT NOT NULL, earlier TEXT NOT NULL, id TEXT NOT NULL
);
CREATE TABLE unlinks(link TEXT, position INTEGER, PRIMARY KEY(link, position)) WITHOUT ROWID;
CREATE TABLE latest(position INTEGER NOT NULL);
INSERT INTO latest VALUES(0);
"""


class Ledger:
    name = "ledger"
    version = f"6.{claim_keys.VERSION}"

    def create(self, db: apsw.Connection) -> None:
        db.execute(_TABLES + checkouts.TABLES)

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        touched: set[str] = set()
        for event in events:
            touched.update(_take(db, event))
        latest = max((event.position for event in events), default=0)
        db.execute("UPDATE latest SET position = max(position, ?)", (latest,))
        if touched:
            _settle(db, touched)

    def erase(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        self.apply(db, events)

    def digest(self, db: apsw.Connection) -> str:
        # Two homes may date one expiry differently, so that time is left out.
        memories = db.execute(
            "SELECT id, project, at, origin, privacy, branch, causes, text, kind, tags, ref,"
            " status, iif(status = 'expired', NULL, retired_at), successor, previous, pinned,"
            " authority, forks, paths, situation, sessions FROM memories"
        )
        conflicts = {
            (transition.target, transition.other)
            for transition in Transitions(db).of_type(rules.CONFLICT)
        }
        return digest_rows(memories, conflicts, checkouts.digested(db))


def hashed_keys(text: str) -> set[int]:
    """The text's claim keys as the index holds them."""
    return {_hash(key) for key in claim_keys.claim_keys(text)}


def wording(text: str) -> int:
    """Equal for texts that differ only in spacing or a final full stop."""
    return _hash(" ".join(text.split()).rstrip("."))


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _take(db: apsw.Connection, event: Event) -> list[str]:
    """Store the event, which may have been stored before; return the memories that it touches."""
    envelope = event.envelope
    if envelope.type == MemoryNoted.TYPE:
        return _take_memory(db, event)
    if envelope.type in _LINKING:
        return _take_link(db, event)
    if envelope.type in checkouts.TYPES:
        checkouts.take(db, event)
    if envelope.type in _MENTIONING:
        db.executemany(
            "INSERT OR IGNORE INTO mentions VALUES(?, ?, ?, ?)",
            [
                (id, event.position, envelope.type, to_micros(envelope.at))
                for id in envelope.targets
            ],
        )
    return _take_act(db, event) if envelope.type in _OVERRIDING else []


def _take_memory(db: apsw.Connection, event: Event) -> list[str]:
    envelope, position = event.envelope, event.position
    at = to_micros(envelope.at)
    db.execute(
        "INSERT OR IGNORE INTO memories(position, id, project, at, recorded_at, origin, privacy,"
        " branch, session, agent, author, causes, authority, settled)"
        " VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?6, ?1)",
        (
            *(position, envelope.id, envelope.project, at, to_micros(envelope.recorded_at)),
            *(envelope.origin, envelope.privacy, envelope.branch, envelope.session),
            *(envelope.agent, envelope.author, as_list(envelope.causes)),
        ),
    )
    db.executemany(
        "INSERT OR IGNORE INTO sources VALUES(?, ?)", [(id, envelope.id) for id in envelope.causes]
    )
    if event.body is None:
        text = db.execute("SELECT text FROM memories WHERE position = ?", (position,)).get or ""
        words: tuple[str | int | None, ...] = (None,) * 9
        index = "DELETE FROM claim_keys WHERE key = ? AND project = ? AND at = ? AND position = ?"
    else:
        body = event.read(MemoryNoted)
        text = body.text
        situation = msgspec.json.encode(body.situation).decode()
        words = (
            *(text, body.kind, as_list(body.tags), body.ref, wording(text)),
            *(as_list(body.paths), situation, as_list(body.sessions), body.suggested),
        )
        index = "INSERT OR IGNORE INTO claim_keys VALUES(?, ?, ?, ?)"
    db.execute(
        "UPDATE memories SET text = ?, kind = ?, tags = ?, ref = ?, wording = ?,"
        " paths = ?, situation = ?, sessions = ?, suggested = ? WHERE position = ?",
        (*words, position),
    )
    db.executemany(index, [(key, envelope.project, at, position) for key in hashed_keys(text)])
    # Decisions may have been waiting for it.
    waiting = db.execute("SELECT target FROM acts WHERE target = ?1 OR other = ?1", (envelope.id,))
    may_be_suggested = event.body is None or body.suggested
    return [id for (id,) in waiting] + [envelope.id] * may_be_suggested


def _take_link(db: apsw.Connection, event: Event) -> list[str]:
    if event.envelope.type == ProjectUnlinked.TYPE:
        undone = [(id, event.position) for id in event.envelope.overrides]
        db.executemany("INSERT OR IGNORE INTO unlinks VALUES(?, ?)", undone)
    elif event.body is None:
        db.execute("DELETE FROM links WHERE position = ?", (event.position,))
    else:
        row = (event.position, event.envelope.project, event.read(ProjectLinked).earlier)
        db.execute("INSERT OR IGNORE INTO links VALUES(?, ?, ?, ?)", (*row, event.envelope.id))
    return [id for (id,) in db.execute("SELECT DISTINCT target FROM acts")]


def _take_act(db: apsw.Connection, event: Event) -> list[str]:
    envelope = event.envelope
    labels = (event.position, envelope.type, envelope.project)
    overrides = as_list(envelope.overrides) if envelope.overrides else None
    edges = _edges(envelope)
    db.executemany(
        "INSERT OR IGNORE INTO acts VALUES(?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (target, envelope.id, *labels, to_micros(envelope.at), other, overrides)
            for target, other in edges
        ],
    )
    touched = [target for target, _ in edges]
    if overrides:
        rows = [(id, *labels) for id in envelope.overrides]
        db.executemany("INSERT OR IGNORE INTO overrides VALUES(?, ?, ?, ?)", rows)
        overridden = db.execute(f"SELECT target FROM acts WHERE id {IN_LIST}", (overrides,))
        touched += [id for (id,) in overridden]
    return touched


def _edges(envelope: Envelope) -> list[tuple[str, str | None]]:
    if envelope.type in _ON_PAIRS:
        return [(older, envelope.targets[-1]) for older in envelope.targets[:-1]]
    return [(target, None) for target in envelope.targets if envelope.type in _ON_ONE]


def _settle(db: apsw.Connection, ids: set[str]) -> None:
    db.executemany(
        "UPDATE memories SET status = ?, retired_at = ?, successor = ?, previous = ?, pinned = ?,"
        " authority = ?, forks = ?, settled = (SELECT position FROM latest) WHERE id = ?",
        [
            (*state[:-1], as_list(state.forks) if state.forks else None, id)
            for id, state in Transitions(db).states(ids).items()
        ],
    )
