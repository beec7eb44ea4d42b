"""Runs of commands that build, test, check or run a project, the shell's folder, and errors."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

import apsw

from yesterlog.events.bodies.sessions import SessionStarted, Step, Tool
from yesterlog.events.clock import to_micros
from yesterlog.events.model import Event
from yesterlog.projections.code.parsing import command_of
from yesterlog.projections.commands.calls import errors_in
from yesterlog.projections.commands.errors import shows_error
from yesterlog.projections.commands.purposes import lasting_form, may_have_a_purpose, purpose_of
from yesterlog.projections.commands.script import calls_of
from yesterlog.projections.protocol import digest_rows

# A run's `folder` is null if it ran wherever the session's shell was. `works` is false if the
# command itself was missing; a run that merely found faults has no row.
_SCHEMA = """
CREATE TABLE runs(
    position INTEGER, id TEXT NOT NULL, project TEXT NOT NULL, session TEXT, at INTEGER NOT NULL,
    purpose TEXT NOT NULL, command TEXT, folder TEXT, works INTEGER NOT NULL,
    PRIMARY KEY(position, command)
) WITHOUT ROWID;
CREATE INDEX runs_in_order ON runs(project, at);
CREATE TABLE folders(
    position INTEGER PRIMARY KEY, id TEXT NOT NULL, session TEXT, at INTEGER NOT NULL,
    is_start INTEGER NOT NULL, folder TEXT NOT NULL
);
CREATE INDEX folders_in_order ON folders(session, is_start, at);
CREATE TABLE errors(
    position INTEGER, id TEXT NOT NULL, project TEXT NOT NULL, session TEXT, at INTEGER NOT NULL,
    kind TEXT, frame TEXT, is_rule INTEGER, line TEXT NOT NULL,
    PRIMARY KEY(position, kind, frame, is_rule)
) WITHOUT ROWID;
CREATE INDEX errors_by_project ON errors(project);
"""
_TABLES = ("runs", "folders", "errors")
_OPENING_CD = re.compile(r"""\s*cd +("[^"]+"|'[^']+'|[^\s;&|]+)""")
_MISSING = re.compile(
    r"""(?i)command\ not\ found|missing\ script|script\ not\ found|command\ "\S+"\ not\ found
    |no\ rule\ to\ make\ target|no\ such\ command|unknown\ command|does\ not\ contain\ recipe
    |no\ such\ file\ or\ directory|no\ module\ named""",
    re.VERBOSE,
)


class Commands:
    name = "commands"
    version = 2

    def create(self, db: apsw.Connection) -> None:
        db.execute(_SCHEMA)

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        runs, folders, errors = [], [], []
        for event in events:
            envelope, folder = event.envelope, None
            if envelope.privacy != "open" or event.abandoned:
                continue
            if is_start := envelope.type == SessionStarted.TYPE:
                folder = event.read(SessionStarted).cwd
            elif envelope.type == Step.TYPE and (tool := (step := event.read(Step)).tool):
                script = command_of(tool) if tool.outcome in ("passed", "failed") else ""
                if not script:
                    continue
                head, at = (event.position, envelope.id, envelope.project), to_micros(envelope.at)
                if may_have_a_purpose(script):
                    found = _runs(script, tool, step.text)
                    runs += [(*head, envelope.session, at, *run) for run in found]
                if envelope.origin == "tool":
                    session = envelope.parent_session or envelope.session
                    errors += [(*head, session, at, *error) for error in _errors(tool, step.text)]
                folder = _moved_to(script, tool) if envelope.parent_session is None else None
            if folder:
                where = envelope.session, to_micros(envelope.at), is_start
                folders.append((event.position, envelope.id, *where, folder.replace("\\", "/")))
        db.executemany("INSERT OR IGNORE INTO runs VALUES(?,?,?,?,?,?,?,?,?)", runs)
        db.executemany("INSERT INTO folders VALUES(?,?,?,?,?,?)", folders)
        db.executemany("INSERT OR REPLACE INTO errors VALUES(?,?,?,?,?,?,?,?,?)", errors)

    def erase(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        positions = [(event.position,) for event in events]
        for table in _TABLES:
            db.executemany(f"DELETE FROM {table} WHERE position = ?", positions)

    def digest(self, db: apsw.Connection) -> str:
        tables = (db.execute(f"SELECT * FROM {table}") for table in _TABLES)
        return digest_rows(*((row[1:] for row in table) for table in tables))


def _runs(script: str, tool: Tool, output: str) -> Iterator[tuple[Any, ...]]:
    found = [(call, purpose) for call in calls_of(script) if (purpose := purpose_of(call))]
    works = bool(found) and not shows_error(script, output, failed=not tool.ok)
    for call, purpose in found:
        if (works or _is_missing(call.task, output)) and (command := lasting_form(call, purpose)):
            folder = posixpath.join(_workdir(tool), call.folder)
            yield purpose, command, folder or None, works


def _errors(tool: Tool, output: str) -> Iterator[tuple[Any, ...]]:
    """Lines without a file tell of one trouble, which the first names best."""
    for index, error in enumerate(errors_in(tool, output)):
        if index == 0 or error.path or error.kind.is_rule:
            yield *error.kind, error.line


def _is_missing(task: str, output: str) -> bool:
    """Whether the complaint is about this program or script, and not one that it starts."""
    names = set(task.split())
    complaints = filter(_MISSING.search, output[:400].splitlines())
    return any(
        not names.isdisjoint(re.findall(r"[\w:-]*\w", line.removeprefix(task.split()[0] + " ")))
        and "package.json" not in line
        for line in complaints
    )


def _workdir(tool: Tool) -> str:
    given = tool.input if isinstance(tool.input, dict) else {}
    folder = given.get("workdir") or given.get("cwd") or given.get("working_directory")
    return folder.replace("\\", "/") if isinstance(folder, str) else ""


def _moved_to(script: str, tool: Tool) -> str | None:
    """Most clients keep one shell, so a `cd` holds for the commands after it."""
    match = _OPENING_CD.match(script)
    return match[1].strip("'\"") if match and tool.ok and not _workdir(tool) else None
