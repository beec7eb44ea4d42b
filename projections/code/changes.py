"""The recorded changes to a file, and the calls that mention one, as one reader may see them."""

from array import array
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

import apsw

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.clock import from_micros, to_micros
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import Event
from yesterlog.projections.code.edit import Edit
from yesterlog.projections.code.mentions import Kind
from yesterlog.projections.code.parsing import edits_of
from yesterlog.projections.code.projection import packed

_STEP = "position, id, session, parent, at"
_CHANGE = "path, action, moved_from, written, removed"
_MOST_DIFF_CHARS = 200
_DEEPEST_SUBAGENT = 10


class Call(NamedTuple):
    """A tool step. `session` is the one that a person started, also if a subagent made the call."""

    position: int
    id: str
    session: str | None
    at: datetime


class Change(NamedTuple):
    """All that one step did to one file."""

    call: Call
    path: str
    action: Literal["edit", "write", "delete", "restore"]
    moved_from: str | None
    written: frozenset[int]
    removed: frozenset[int]


class Mention(NamedTuple):
    call: Call
    kind: Kind
    key: str


@dataclass
class Changes:
    """Lists are oldest first. `until` hides later steps."""

    db: apsw.Connection
    projects: Collection[str]
    include_private: bool = False
    until: datetime | None = None
    _parents: dict[str, str | None] = field(default_factory=dict)

    def to_file(self, *paths: str) -> list[Change]:
        """Under these paths from the repository's root, and under those it was moved from."""
        found: dict[int, Change] = {}
        seen, waiting = set(paths), list(dict.fromkeys(paths))
        for path in waiting:
            name = path.rpartition("/")[2]
            for row in self._rows("changes", _CHANGE, "name = ?", name):
                if not self._is_same_file(row[5], path, row[2]):
                    continue
                change = found[row[0]] = self._change(row)
                if change.moved_from and change.moved_from not in seen:
                    seen.add(change.moved_from)
                    waiting.append(change.moved_from)
        return sorted(found.values(), key=lambda change: (change.call.at, change.call.position))

    def sessions_by_file(self, paths: Collection[str]) -> dict[str, set[str | None]]:
        """Who changed each of these files, under the path that it has now."""
        found: dict[str, set[str | None]] = {}
        for row in self._rows("changes", "path", "?", True):
            parts = row[5].split("/")
            ends = ("/".join(parts[start:]) for start in range(len(parts)))
            same = (end for end in ends if end in paths and self._is_same_file(row[5], end, row[2]))
            if path := next(same, None):
                found.setdefault(path, set()).add(self._call(row).session)
        return found

    def that_wrote(self, line: int) -> list[Change]:
        """In any file."""
        rows = self._rows("changes", _CHANGE, "instr(written, ?)", packed([line]))
        return [change for change in map(self._change, rows) if line in change.written]

    def mentions(self, keys: Iterable[str]) -> list[Mention]:
        rows = self._rows("mentions", "kind, key", f"key {IN_LIST}", as_list(keys))
        return [Mention(self._call(row), *row[5:]) for row in rows]

    def _rows(self, table: str, columns: str, condition: str, value: Any) -> list[Any]:
        until = self.until and to_micros(self.until)
        return self.db.execute(
            f"SELECT {_STEP}, {columns} FROM {table} CROSS JOIN steps USING(position)"
            f" WHERE {condition} AND project {IN_LIST} AND private <= ? AND at <= coalesce(?, at)"
            " ORDER BY at, seq, position",
            (value, as_list(self.projects), self.include_private, until),
        ).fetchall()

    def _call(self, row: Any) -> Call:
        position, id, session, parent, at = row[:5]
        for _ in range(_DEEPEST_SUBAGENT):
            if parent is None:
                break
            if parent not in self._parents:
                query = "SELECT parent FROM steps WHERE session = ? LIMIT 1"
                self._parents[parent] = self.db.execute(query, (parent,)).get
            session, parent = parent, self._parents[parent]
        return Call(position, id, session, from_micros(at))

    def _change(self, row: Any) -> Change:
        lines = (frozenset(array("I", value)) for value in row[8:])
        return Change(self._call(row), *row[5:8], *lines)

    def _is_same_file(self, recorded: str, path: str, session: str | None) -> bool:
        if recorded == path:
            return True
        path = path.removeprefix("./")
        if recorded.startswith("./"):
            return f"/{path}".endswith(recorded[1:])
        if not recorded.endswith(f"/{path}"):
            return False
        # It may be from another machine. What lies between the session's folder and the path
        # tells `index.ts` from `lib/index.ts`, unless that is a worktree.
        query = "SELECT folder FROM steps WHERE session = ? AND folder IS NOT NULL LIMIT 1"
        folder = self.db.execute(query, (session,)).get
        root = recorded.removesuffix(path)
        if folder and root.startswith(f"{folder}/"):
            between = root.removeprefix(f"{folder}/")
            return not between or "worktree" in between or self._is_checkout(root, folder)
        return root.startswith(("/", "~")) or root[1:2] == ":"

    def _is_checkout(self, root: str, folder: str) -> bool:
        """A session may start above the repository, which is then named like its project."""
        name = root.rstrip("/").rpartition("/")[2].lower()
        is_named = any(project.lower().rpartition("/")[2] == name for project in self.projects)
        return is_named and not folder.lower().endswith(f"/{name}")


def edits_in(event: Event, path: str | None = None) -> list[Edit]:
    """A step's edits; only those to a `Change.path`, if given one."""
    tool = event.read(Step).tool if event.body and event.envelope.type == Step.TYPE else None
    return [edit for edit in (edits_of(tool) if tool else ()) if path in (None, edit.path)]


def small_diff(event: Event, path: str | None = None, *, lines: int = 8) -> list[str]:
    """The first lines that a step removed and wrote, each after a `-` or a `+`."""
    changed = [line for edit in edits_in(event, path) for line in edit.diff() if line[1:].strip()]
    shown = [line[:_MOST_DIFF_CHARS] for line in changed[:lines]]
    return [*shown, f"… {len(changed) - lines:,} more"] if len(changed) > lines else shown
