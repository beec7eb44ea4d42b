"""Sessions, the order of their steps, and their totals. It holds no recorded text."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import apsw
import msgspec

from yesterlog.events.bodies.sessions import (
    Checkpoint,
    SessionCompacted,
    SessionEnded,
    SessionStarted,
    Step,
)
from yesterlog.events.clock import from_micros, to_micros
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import Event
from yesterlog.projections.episodic.split import is_request
from yesterlog.projections.episodic.steps import SessionStep
from yesterlog.projections.protocol import digest_rows

# `kind` is a step's role, or one of _MARKS. Totals are kept apart for private entries.
_SCHEMA = """
CREATE TABLE entries(
    position INTEGER PRIMARY KEY, id TEXT NOT NULL, project TEXT NOT NULL, session TEXT,
    parent TEXT, agent TEXT, branch TEXT, at INTEGER NOT NULL, seq INTEGER NOT NULL,
    kind TEXT NOT NULL, prompt INTEGER NOT NULL, failed INTEGER NOT NULL, private INTEGER NOT NULL,
    request INTEGER NOT NULL
);
CREATE INDEX entries_in_order ON entries(session, project, at, seq);
CREATE TABLE totals(
    project TEXT, session TEXT, private INTEGER, first_at INTEGER, last_at INTEGER,
    steps INTEGER, prompts INTEGER, tool_calls INTEGER, failures INTEGER, ended_at INTEGER,
    PRIMARY KEY(project, session, private)
) WITHOUT ROWID;
"""
_ADD_TO_TOTALS = """
INSERT INTO totals
SELECT project, session, private, min(at), max(at), sum(kind IN ('user', 'assistant', 'tool')),
    sum(prompt), sum(kind = 'tool'), sum(failed), max(iif(kind = 'ended', at, NULL))
FROM entries {} GROUP BY project, session, private
ON CONFLICT DO UPDATE SET
    first_at = min(first_at, excluded.first_at), last_at = max(last_at, excluded.last_at),
    steps = steps + excluded.steps, prompts = prompts + excluded.prompts,
    tool_calls = tool_calls + excluded.tool_calls, failures = failures + excluded.failures,
    ended_at = coalesce(max(ended_at, excluded.ended_at), ended_at, excluded.ended_at)
"""
_MARKS = {
    Checkpoint.TYPE: "checkpoint",
    SessionStarted.TYPE: "started",
    SessionCompacted.TYPE: "compacted",
    SessionEnded.TYPE: "ended",
}
_IN_PROJECTS = "(?1 IS NULL OR project IN (SELECT value FROM json_each(?1)))"


class Episodic:
    name = "episodic"
    version = 2

    def create(self, db: apsw.Connection) -> None:
        db.execute(_SCHEMA)

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        if rows := [row for event in events if (row := _entry(event))]:
            db.executemany("INSERT INTO entries VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?)", rows)
            fresh = f"NOT INDEXED WHERE position {IN_LIST} AND session IS NOT NULL"
            db.execute(_ADD_TO_TOTALS.format(fresh), (as_list([row[0] for row in rows]),))

    def erase(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        db.executemany("DELETE FROM entries WHERE position = ?", [(e.position,) for e in events])
        sessions = {(event.envelope.project, event.envelope.session) for event in events}
        db.executemany("DELETE FROM totals WHERE project = ? AND session = ?", sessions)
        db.executemany(_ADD_TO_TOTALS.format("WHERE project = ? AND session = ?"), sessions)

    def digest(self, db: apsw.Connection) -> str:
        entries = (row[1:] for row in db.execute("SELECT * FROM entries"))
        return digest_rows(entries, db.execute("SELECT * FROM totals"))


class SessionRow(msgspec.Struct, frozen=True):
    """`ended` is false again once a session is resumed."""

    project: str
    session: str
    first_at: datetime
    last_at: datetime
    steps: int
    prompts: int
    tool_calls: int
    failures: int
    ended: bool
    agent: str | None
    parent: str | None
    branch: str | None
    first_prompt: int | None
    """The log position of the first one that says what the work is, or else of the first."""


def sessions(
    db: apsw.Connection,
    projects: Collection[str] | None,
    *,
    session: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    include_private: bool = False,
) -> list[SessionRow]:
    """The sessions of these projects (None: of all), the last active first."""
    totals = db.execute(
        "SELECT project, session, min(first_at), max(last_at), sum(steps), sum(prompts),"
        " sum(tool_calls), sum(failures), max(ended_at) IS max(last_at) FROM totals"
        f" WHERE {_IN_PROJECTS} AND private <= ?2 AND (?3 IS NULL OR session = ?3)"
        " GROUP BY project, session ORDER BY 4 DESC, session, project LIMIT ?4 OFFSET ?5",
        (_json(projects), include_private, session, -1 if limit is None else limit, offset),
    ).fetchall()
    return [_session_row(db, row, include_private) for row in totals]


def thread(
    db: apsw.Connection,
    projects: Collection[str] | None,
    session: str | None,
    *,
    include_private: bool = False,
) -> list[int]:
    """The positions of a session's steps and checkpoints, in order.

    The steps that name no session make up the thread of session None.
    """
    rows = db.execute(
        f"SELECT position FROM entries WHERE {_IN_PROJECTS}"
        " AND session IS ?2 AND private <= ?3 AND kind NOT IN ('started', 'compacted', 'ended')"
        " ORDER BY at, seq, position",
        (_json(projects), session, include_private),
    )
    return [position for (position,) in rows]


def _session_row(db: apsw.Connection, totals: Any, private: bool) -> SessionRow:
    project, session, first_at, last_at, steps, prompts, tool_calls, failures, ended = totals

    def first(column: str, condition: str) -> Any:
        return db.execute(
            f"SELECT {column} FROM entries WHERE session = ? AND project = ? AND private <= ?"
            f" AND {condition} ORDER BY at, seq, position LIMIT 1",
            (session, project, private),
        ).get

    agent, parent, branch = (first(c, f"{c} IS NOT NULL") for c in ("agent", "parent", "branch"))
    times = from_micros(first_at), from_micros(last_at)
    counts = steps, prompts, tool_calls, failures
    first_prompt = next(
        filter(None, (first("position", c) for c in ("request", "prompt", "kind = 'user'"))), None
    )
    if parent and not first_prompt:  # a subagent's task is another agent's words
        first_prompt = first("position", "kind = 'assistant'")
    labels = agent, parent, branch
    return SessionRow(project, session, *times, *counts, bool(ended), *labels, first_prompt)


def _entry(event: Event) -> tuple[Any, ...] | None:
    envelope = event.envelope
    kind, failed, request = _MARKS.get(envelope.type), False, False
    if envelope.type == Step.TYPE:
        step = event.read(Step)
        kind, failed = step.role, step.tool is not None and step.tool.outcome == "failed"
        request = is_request(SessionStep(envelope, step))
    if kind is None:
        return None
    return (
        *(event.position, envelope.id, envelope.project, envelope.session),
        *(envelope.parent_session, envelope.agent, envelope.branch),
        *(to_micros(envelope.at), envelope.seq, kind),
        kind == envelope.origin == "user" and not event.abandoned,
        *(failed and not event.abandoned, envelope.privacy != "open"),
        request and not event.abandoned,
    )


def _json(projects: Collection[str] | None) -> str | None:
    return None if projects is None else as_list(projects)
