"""For which branches a memory counts."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from yesterlog.events.clock import to_micros
from yesterlog.events.json_values import as_list
from yesterlog.events.repository.branches import USUAL_DEFAULTS
from yesterlog.projections.ledger.view import LedgerEntry, View

NO_BRANCH = (None, "HEAD")
_HIDDEN_WHEN_UNKNOWN = timedelta(days=14)


class Seen(NamedTuple):
    at: int = 0
    default: str | None = None
    """None until one is recorded, which a usual name need not be."""
    open: tuple[str, ...] = ()


class BranchView:
    """Asks no git. Like its view, it keeps what it has read."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._seen: dict[str, Seen] = {}

    def counts_for(self, entry: LedgerEntry, branch: str | None, now: datetime) -> bool:
        """Whether a session on the branch should be told the memory. None is an unknown branch."""
        side = self.side_branch(entry)
        if side is None or branch in (*NO_BRANCH, side):
            return True
        is_old = entry.at < to_micros(now - _HIDDEN_WHEN_UNKNOWN)
        return is_old and side not in self.seen(entry.project).open

    def side_branch(self, entry: LedgerEntry) -> str | None:
        """The branch that the memory was learned on, unless it is the default or was merged."""
        is_side = self.is_side(entry.project, entry.branch) and not self._is_merged(entry)
        return entry.branch if is_side else None

    def is_side(self, project: str, branch: str | None) -> bool:
        if branch in NO_BRANCH:
            return False
        default = self.seen(project).default
        return branch != default if default else branch not in USUAL_DEFAULTS

    def is_known_on_default(self, entry: LedgerEntry) -> bool:
        """Whether an event says so. A dream's policy decides about the usual names."""
        return entry.branch in (None, self.seen(entry.project).default) or self._is_merged(entry)

    def seen(self, project: str) -> Seen:
        if project not in self._seen:
            row = self._view.db.execute(
                "SELECT at, default_branch, open FROM branches WHERE project = ? AND at <= ?"
                " AND +position <= ? ORDER BY at DESC, id DESC LIMIT 1",
                (project, self._view.as_of, self._view.until),
            ).fetchone()
            self._seen[project] = (
                Seen(row[0], row[1], tuple(msgspec.json.decode(row[2]))) if row else Seen()
            )
        return self._seen[project]

    def _is_merged(self, entry: LedgerEntry) -> bool:
        view = self._view
        query = "SELECT 1 FROM merged WHERE memory = ? AND position <= ? AND at <= ? LIMIT 1"
        return bool(view.db.execute(query, (entry.id, view.until, view.as_of)).get)


def newly_on_default(view: View, projects: Collection[str], after: int) -> list[str]:
    """The memories that have come to count for the default branch after a position of the log."""
    rows = view.db.execute(
        """SELECT memory FROM merged WHERE position > ?2
            AND project IN (SELECT value FROM json_each(?1))
        UNION SELECT memories.id FROM branches AS new JOIN memories USING(project)
        WHERE new.position > ?2 AND project IN (SELECT value FROM json_each(?1))
            AND branch = default_branch AND default_branch IS NOT (
                SELECT default_branch FROM branches WHERE project = new.project
                AND position < new.position ORDER BY at DESC, id DESC LIMIT 1)""",
        (as_list(projects), after),
    )
    return [id for (id,) in rows]
