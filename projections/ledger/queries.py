"""Queries on the ledger. `as_of` is a date in the world; `until`, a position in the log."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import combinations

import apsw

from yesterlog.events.errors import NotFound
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.log.store import Log
from yesterlog.projections.ledger.rules import CONFLICT, Transition
from yesterlog.projections.ledger.transitions import END
from yesterlog.projections.ledger.view import LedgerEntry, View


def retired_positions(
    db: apsw.Connection,
    projects: Collection[str] | None,
    *,
    as_of: datetime | None = None,
    until: int | None = None,
) -> set[int]:
    """The log positions of memories that are no longer current. None means all projects."""
    view = View(db, as_of=as_of, until=until)
    query = "SELECT position FROM memories WHERE retired_at <= ?"
    values: list[int | str] = [view.as_of]
    if projects is not None:
        query += f" AND project {IN_LIST}"
        values.append(as_list(projects))
    if view.until != END:
        query += " AND +settled <= ?"
        values.append(view.until)
    return {position for (position,) in db.execute(query, values)} | {
        entry.position
        for entry in view.changed_since()
        if entry.state.status != "current" and (projects is None or entry.project in projects)
    }


def successors(
    db: apsw.Connection,
    step_ids: Iterable[str],
    *,
    as_of: datetime | None = None,
    until: int | None = None,
) -> dict[str, str]:
    """For each step whose claim was superseded, the current memory that replaced it."""
    view = View(db, as_of=as_of, until=until)
    rows = db.execute(
        f"SELECT source, memory FROM sources WHERE source {IN_LIST} ORDER BY source, memory",
        (as_list(step_ids),),
    )
    learned: list[tuple[str, str]] = list(rows)
    entries = view.by_ids(memory for _, memory in learned)
    cited = set(learned)
    found = {}
    for step, memory in learned:
        if memory in entries and view.survivor(entries[memory]).state.status == "superseded":
            heir = view.heir(entries[memory])
            if heir.status == "current" and (step, heir.id) not in cited:
                found[step] = heir.id
    return found


def rivals(
    db: apsw.Connection,
    memory_ids: Iterable[str],
    *,
    as_of: datetime | None = None,
    until: int | None = None,
) -> dict[str, tuple[str, ...]]:
    """For each memory in a possible conflict, the current memories on the other side."""
    view = View(db, as_of=as_of, until=until)
    return rivals_in(view, view.by_ids(memory_ids).values())


def rivals_in(view: View, entries: Iterable[LedgerEntry]) -> dict[str, tuple[str, ...]]:
    current = {entry.id: entry for entry in entries if entry.status == "current"}
    members = [member.id for entry in current.values() for member in view.members(entry)]
    projects = {key for entry in current.values() for key in view.transitions.keys(entry.project)}
    found: dict[str, list[str]] = defaultdict(list)
    for newer, older in _open_conflicts(
        view, view.transitions.between(members, CONFLICT), projects
    ):
        found[newer.id].append(older.id)
        found[older.id].append(newer.id)
    return {id: tuple(others) for id, others in found.items() if id in current}


def conflicts(view: View, projects: Collection[str]) -> list[tuple[LedgerEntry, LedgerEntry]]:
    """Pairs of current memories, (newer, older), that may contradict each other; newest first."""
    return _open_conflicts(view, view.transitions.of_type(CONFLICT, projects), projects)


def _open_conflicts(
    view: View, noted: list[Transition], projects: Collection[str]
) -> list[tuple[LedgerEntry, LedgerEntry]]:
    pairs = []
    view.by_ids(id for transition in noted for id in (transition.target, transition.other) if id)
    for transition in noted:
        older, newer = view.get(transition.target), view.get(transition.other)
        if (
            older
            and newer
            and {view.transitions.family(e.project) for e in (older, newer)} == {transition.family}
        ):
            pairs.append((view.survivor(older), view.survivor(newer)))
    forked = view.select(f"forks IS NOT NULL AND project {IN_LIST}", as_list(projects))
    for entry in (*forked, *view.changed_since()):
        if entry.state.forks and entry.project in projects:
            pairs += combinations(map(view.heir, view.by_ids(entry.state.forks).values()), 2)
    unique = {}
    for pair in pairs:
        older, newer = sorted(pair, key=lambda entry: entry.order)
        if older.id != newer.id and older.status == newer.status == "current":
            unique[newer.order, older.order] = (newer, older)
    return [unique[key] for key in sorted(unique, reverse=True)]


def find_memory(log: Log, view: View, id: str) -> LedgerEntry:
    """The memory with this id, or with an id that starts so."""
    envelope = log.find(id).envelope
    entry = view.get(envelope.id)
    if entry is None:
        raise NotFound(f"{id} is not a memory, but an event of type {envelope.type}")
    if entry.status == "erased":
        raise NotFound(f"the memory {id} was erased")
    return entry
