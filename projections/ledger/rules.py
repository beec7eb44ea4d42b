"""Where each memory stands, as a pure function of a set of events. Their order plays no part."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Literal, NamedTuple

from yesterlog.events.bodies import memories as bodies
from yesterlog.events.model import Origin

Status = Literal["current", "merged", "superseded", "expired", "retracted", "erased"]

MERGED = bodies.MemoryMerged.TYPE
SUPERSEDED = bodies.MemorySuperseded.TYPE
EXPIRED = bodies.MemoryExpired.TYPE
RETRACTED = bodies.MemoryRetracted.TYPE
PINNED = bodies.MemoryPinned.TYPE
UNPINNED = bodies.MemoryUnpinned.TYPE
CONFLICT = bodies.ConflictNoted.TYPE
REVERTED = bodies.DecisionReverted.TYPE

RETIREMENTS: dict[str, Status] = {
    MERGED: "merged",
    SUPERSEDED: "superseded",
    EXPIRED: "expired",
    RETRACTED: "retracted",
}
AUTHORITY: tuple[Origin, ...] = ("tool", "yesterlog", "agent", "user")
"""Origins, weakest first."""


class Note(NamedTuple):
    """What the rules need of a memory. Erasure leaves all of it. Notes sort oldest first."""

    at: int
    id: str
    family: str
    """One name for all the linked keys of its project."""
    origin: Origin
    privacy: str


class Act(NamedTuple):
    """A decision, pin or retraction that has not been cancelled. `other` is the newer memory."""

    id: str
    type: str
    family: str
    at: int
    target: str
    other: str | None
    overrides: frozenset[str]


class Standing(NamedTuple):
    status: Status
    retired_at: int | None
    successor: str | None
    """The memory that superseded it, or the next of its merged group."""
    previous: str | None
    """The member of its merged group that comes before it."""
    pinned: bool
    authority: Origin
    """The strongest origin among it and what was merged into it."""
    forks: tuple[str, ...]
    """All that superseded it, if more than one did."""


class _Retirement(NamedTuple):
    at: int
    successor: str
    status: Status


def standings(notes: Mapping[str, Note], acts: Iterable[Act]) -> dict[str, Standing]:
    """The answer is right for each note whose whole merged group is given, with all its acts."""
    valid = [act for act in acts if _is_valid(act, notes)]
    pins: dict[str, set[str]] = defaultdict(set)
    for act in valid:
        if act.type == PINNED:
            pins[act.target].add(act.id)
    effective = [a for a in valid if a.type in RETIREMENTS and pins[a.target] <= a.overrides]

    retirements: dict[str, list[_Retirement]] = defaultdict(list)
    for act in effective:
        if act.type != MERGED:
            at = notes[act.other].at if act.other else max(act.at, notes[act.target].at)
            retirements[act.target].append(_Retirement(at, act.other or "", RETIREMENTS[act.type]))

    previous: dict[str, str] = {}
    authority = {id: note.origin for id, note in notes.items()}
    merges = [(act.target, act.other) for act in effective if act.type == MERGED and act.other]
    absorbed = {older for older, _ in merges}
    for group in connected(merges):
        *rest, survivor = sorted(notes[id] for id in group)
        members = [note for note in rest if note.id in absorbed or not pins[note.id]]
        strongest = AUTHORITY[0]
        for older, newer in pairwise([*members, survivor]):
            retirements[older.id].append(_Retirement(newer.at, newer.id, "merged"))
            previous[newer.id] = older.id
            strongest = max(strongest, older.origin, newer.origin, key=AUTHORITY.index)
            if newer.origin != "tool":  # a tool's wording borrows no authority
                authority[newer.id] = strongest

    return {
        id: _standing(retirements[id], previous.get(id), bool(pins[id]), authority[id])
        for id in notes
    }


def connected(edges: Iterable[tuple[str, str]]) -> list[set[str]]:
    """The sets of names that the edges join."""
    neighbours: dict[str, set[str]] = defaultdict(set)
    for one, other in edges:
        neighbours[one].add(other)
        neighbours[other].add(one)
    groups = []
    while neighbours:
        group: set[str] = set()
        frontier = {next(iter(neighbours))}
        while frontier:
            group |= frontier
            frontier = {near for name in frontier for near in neighbours.pop(name)} - group
        groups.append(group)
    return groups


def _is_valid(act: Act, notes: Mapping[str, Note]) -> bool:
    """Acts may come from anywhere, so the rules that protect a memory are checked here too."""
    older = notes.get(act.target)
    if older is None or older.family != act.family:
        return False
    if act.other is None:
        return True
    newer = notes.get(act.other)
    return (
        newer is not None
        and newer.family == act.family
        and older < newer
        and not (newer.origin == "tool" and older.origin == "user")
        and (act.type != MERGED or older.privacy == newer.privacy)
    )


def _standing(
    retirements: list[_Retirement], previous: str | None, pinned: bool, authority: Origin
) -> Standing:
    if not retirements:
        return Standing("current", None, None, previous, pinned, authority, ())
    first = min(retirements)
    heirs = sorted({one.successor for one in retirements if one.status == "superseded"})
    forks = tuple(heirs) if len(heirs) > 1 else ()
    successor = first.successor or None
    return Standing(first.status, first.at, successor, previous, False, authority, forks)
