"""Each memory's state, as a pure function of a set of events, whatever their order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Literal, NamedTuple

from yesterlog.events.bodies import memories as bodies
from yesterlog.events.model import Origin

Status = Literal["current", "suggested", "merged", "superseded", "expired", "retracted", "erased"]

MERGED = bodies.MemoryMerged.TYPE
SUPERSEDED = bodies.MemorySuperseded.TYPE
EXPIRED = bodies.MemoryExpired.TYPE
RETRACTED = bodies.MemoryRetracted.TYPE
ACCEPTED = bodies.MemoryAccepted.TYPE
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
    """What the rules need of a memory. Notes sort oldest first."""

    at: int
    id: str
    family: str
    """One name for all the linked keys of its project."""
    origin: Origin
    privacy: str
    suggested: bool = False


class Transition(NamedTuple):
    """A decision, pin or retraction that has not been cancelled. `other` is the newer memory."""

    id: str
    type: str
    family: str
    at: int
    target: str
    other: str | None
    overrides: frozenset[str]


class MemoryState(NamedTuple):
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


def states(notes: Mapping[str, Note], transitions: Iterable[Transition]) -> dict[str, MemoryState]:
    """Correct for each note whose whole merged group is given, with all its transitions."""
    valid = [transition for transition in transitions if _is_valid(transition, notes)]
    pins: dict[str, set[str]] = defaultdict(set)
    for transition in valid:
        if transition.type == PINNED:
            pins[transition.target].add(transition.id)
    effective = [a for a in valid if a.type in RETIREMENTS and pins[a.target] <= a.overrides]

    retirements: dict[str, list[_Retirement]] = defaultdict(list)
    for transition in effective:
        if transition.type != MERGED:
            at = (
                notes[transition.other].at
                if transition.other
                else max(transition.at, notes[transition.target].at)
            )
            retirements[transition.target].append(
                _Retirement(at, transition.other or "", RETIREMENTS[transition.type])
            )

    previous: dict[str, str] = {}
    authority = {id: note.origin for id, note in notes.items()}
    merges = [
        (transition.target, transition.other)
        for transition in effective
        if transition.type == MERGED and transition.other
    ]
    absorbed = {older for older, _ in merges}
    for group in connected(merges):
        *rest, survivor = sorted(notes[id] for id in group)
        members = [note for note in rest if note.id in absorbed or not pins[note.id]]
        strongest = AUTHORITY[0]
        for older, newer in pairwise([*members, survivor]):
            retirements[older.id].append(_Retirement(newer.at, newer.id, "merged"))
            previous[newer.id] = older.id
            strongest = max(strongest, older.origin, newer.origin, key=AUTHORITY.index)
            if newer.origin != "tool":  # tool output inherits no authority from a merge
                authority[newer.id] = strongest

    found = {
        id: _state(retirements[id], previous.get(id), bool(pins[id]), authority[id]) for id in notes
    }
    accepted = {transition.target for transition in valid if transition.type in (ACCEPTED, PINNED)}
    for id, note in notes.items():
        if note.suggested and id not in accepted:
            # Retired from its first moment, so that it was never current as of any date.
            status = found[id].status if retirements[id] else "suggested"
            found[id] = found[id]._replace(status=status, retired_at=note.at)
    return found


def connected(edges: Iterable[tuple[str, str]]) -> list[set[str]]:
    """The connected components of the graph with these edges."""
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


def _is_valid(transition: Transition, notes: Mapping[str, Note]) -> bool:
    """A transition may come from any home, so the rules that protect a memory apply here too."""
    older = notes.get(transition.target)
    if older is None or older.family != transition.family:
        return False
    if transition.other is None:
        return True
    newer = notes.get(transition.other)
    return (
        newer is not None
        and newer.family == transition.family
        and older < newer
        and not (newer.origin == "tool" and older.origin == "user")
        and (transition.type != MERGED or older.privacy == newer.privacy)
    )


def _state(
    retirements: list[_Retirement], previous: str | None, pinned: bool, authority: Origin
) -> MemoryState:
    if not retirements:
        return MemoryState("current", None, None, previous, pinned, authority, ())
    first = min(retirements)
    heirs = sorted({one.successor for one in retirements if one.status == "superseded"})
    forks = tuple(heirs) if len(heirs) > 1 else ()
    successor = first.successor or None
    return MemoryState(first.status, first.at, successor, previous, False, authority, forks)
