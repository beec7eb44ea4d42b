"""Which memories name code that is gone, as of the last look at a checkout."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.projections.ledger.view import LedgerEntry, View

_decode_list = msgspec.json.Decoder(tuple[str, ...]).decode


class Check(NamedTuple):
    at: int
    missed: tuple[str, ...]
    """The ids of the `code.missed` events that held."""


def last_check(view: View, project: str, branch: str | None = None) -> Check | None:
    """The last one on that branch, if there is one; else the last of all."""
    query = (
        "SELECT at, missed FROM checks WHERE project = ?1 AND at <= ?2 AND +position <= ?3"
        " AND (?4 IS NULL OR branch = ?4) ORDER BY at DESC, id DESC LIMIT 1"
    )
    for at, missed in view.db.execute(query, (project, view.as_of, view.until, branch)):
        return Check(at, _decode_list(missed))
    return last_check(view, project) if branch else None


def stale_names(
    view: View, entries: Iterable[LedgerEntry], branch: str | None = None
) -> dict[str, tuple[str, ...]]:
    """For each stale one among the memories, the paths and symbols that are gone."""
    projects = {entry.id: entry.project for entry in entries if entry.text is not None}
    checks = (last_check(view, project, branch) for project in set(projects.values()))
    ids = [id for check in checks if check for id in check.missed]
    rows = view.db.execute(f"SELECT memory, names FROM missed WHERE id {IN_LIST}", (as_list(ids),))
    return {memory: _decode_list(names) for memory, names in rows if memory in projects}
