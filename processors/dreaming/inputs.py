"""Reads a dream's inputs from a view of the ledger: today's for a run, an old one for a replay."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from datetime import datetime
from itertools import product
from typing import get_args

from yesterlog.events.bodies.memories import MemoryKind
from yesterlog.events.clock import to_micros
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.processors.dreaming.claims.compare import gist
from yesterlog.processors.dreaming.decide import DAY, Evidence, Outcome, Pair, Subject, dream
from yesterlog.processors.dreaming.policy import Policy
from yesterlog.projections.ledger.branches import BranchView
from yesterlog.projections.ledger.projection import DELIVERED
from yesterlog.projections.ledger.rules import AUTHORITY, PINNED, REVERTED
from yesterlog.projections.ledger.view import LedgerEntry, View


def decide(
    view: View, project: str, pairs: Sequence[Pair], policy: Policy, now: datetime
) -> Outcome:
    """Dream over the pairs, and over the project's memories that are old enough to expire."""
    projects = view.transitions.keys(project)
    named = view.by_ids(id for pair in pairs for id in (pair.older, pair.newer))
    entries = {id: entry for id, entry in named.items() if entry.project in projects}
    pairs = [p for p in pairs if all(id in entries and entries[id].text for id in p[:2])]
    aged = _aged(view, projects, policy, to_micros(now))
    entries |= aged
    frontier = entries
    while wanted := {id for e in frontier.values() if (id := e.state.successor)} - set(entries):
        frontier = view.by_ids(wanted)
        entries |= frontier
    used = _last_uses(view, aged.values())
    # A correction overrides a pin but leaves it set: the ledger still ignores a dream's decision.
    pins = {transition.target for transition in view.transitions.of_type(PINNED, projects)}
    branches = BranchView(view)
    memories = {
        id: _subject(entry, id in pins, used.get(id), branches) for id, entry in entries.items()
    }
    evidence = Evidence(pairs, _settled(view, projects, entries), _kept_apart(view, projects))
    return dream(memories, policy, evidence, now)


def count_current(view: View, project: str) -> int:
    query = f"SELECT count(*) FROM memories WHERE project {IN_LIST} AND retired_at IS NULL"
    keys = as_list(view.transitions.keys(project))
    return int(view.db.execute(f"{query} AND kind IS NOT NULL", (keys,)).get)


def _aged(
    view: View, projects: Collection[str], policy: Policy, now: int
) -> dict[str, LedgerEntry]:
    found = [entry for entry in view.changed_since() if entry.project in projects]
    for kind, authority in product(get_args(MemoryKind), AUTHORITY):
        if days := policy.retention(kind, authority):
            found += view.select(
                f"project {IN_LIST} AND kind = ? AND authority = ? AND recorded_at <= ?"
                " AND retired_at IS NULL",
                *(as_list(projects), kind, authority, now - days * DAY),
            )
    return {entry.id: entry for entry in found if entry.status == "current"}


def _last_uses(view: View, entries: Iterable[LedgerEntry]) -> dict[str, int]:
    """When each, or a memory merged into it, was last delivered to an agent."""
    owners = {member.id: entry.id for entry in entries for member in view.members(entry)}
    rows = view.db.execute(
        f"SELECT target, max(at) FROM mentions WHERE target {IN_LIST} AND type = ?"
        " AND position <= ? GROUP BY target ORDER BY 2",
        (as_list(owners), DELIVERED, view.until),
    )
    return {owners[id]: at for id, at in rows}


def _settled(view: View, projects: Collection[str], ids: Iterable[str]) -> set[str]:
    listed = as_list(projects)
    rows = view.db.execute(
        f"SELECT id FROM acts WHERE target {IN_LIST} AND +project {IN_LIST} AND position <= ?"
        f" UNION ALL SELECT overridden FROM overrides WHERE project {IN_LIST} AND position <= ?",
        (as_list(ids), listed, view.until, listed, view.until),
    )
    return {id for (id,) in rows}


def _kept_apart(view: View, projects: Collection[str]) -> set[frozenset[Hashable]]:
    """For each decision or conflict that a user reverted, its two memories in every wording."""
    reverted = view.db.execute(
        "SELECT DISTINCT target, other FROM overrides JOIN acts ON id = overridden"
        f" WHERE overrides.project {IN_LIST} AND overrides.type = ? AND overrides.position <= ?"
        " AND other IS NOT NULL",
        (as_list(projects), REVERTED, view.until),
    ).fetchall()
    gists = {}
    for id, entry in view.by_ids(str(id) for pair in reverted for id in pair).items():
        # A restore reverts decisions too, but it retracts the memory that caused them.
        if (survivor := view.survivor(entry)).status != "retracted":
            gists[id] = {gist(member.text) for member in view.members(survivor) if member.text}
    return {
        frozenset(both)
        for pair in reverted
        for both in product(*(gists.get(str(id), ()) for id in pair))
    }


def _subject(
    entry: LedgerEntry, pinned: bool, last_use: int | None, branches: BranchView
) -> Subject:
    state = entry.state
    return Subject(
        at=entry.at,
        id=entry.id,
        text=entry.text or "",
        kind=entry.kind or "fact",
        authority=state.authority,
        privacy=entry.privacy,
        branch=None if branches.is_known_on_default(entry) else entry.branch,
        pinned=pinned,
        status=entry.status if state.status == "current" else state.status,
        successor=state.successor,
        # An imported memory has had no chance of being used before the day of its import.
        idle_since=max(entry.at, entry.recorded_at, last_use or entry.at),
        ref=entry.ref,
    )
