"""The events that bring a project's memories back to where they stood at an earlier position."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from yesterlog.events.bodies import known_bodies
from yesterlog.events.clock import from_micros, to_micros
from yesterlog.events.ids import random_id
from yesterlog.events.model import Draft
from yesterlog.processors.dreaming.runs import draft_reverts
from yesterlog.projections.ledger.rules import ACCEPTED, PINNED, RETIREMENTS, RETRACTED, Transition
from yesterlog.projections.ledger.view import LedgerEntry, View

_Meaning = tuple[str, str | None]
"""A transition's type, and the newer memory that it names."""


def draft_restore(
    then: View,
    now: View,
    projects: Collection[str],
    at: datetime,
    only: Collection[str] | None = None,
) -> list[Draft]:
    """With `only`, all other memories are left as they are."""
    entries = [
        entry
        for entry in now.of_projects(projects)
        if entry.status != "erased" and (only is None or entry.id in only)
    ]
    earlier = {entry.id for entry in then.of_projects(projects)}
    acts_then, acts_now = _transitions(then, entries), _transitions(now, entries)
    reverts: dict[str, list[str]] = defaultdict(list)
    drafts = []
    for entry in entries:
        state = _in_force(acts_now[entry.id])
        if entry.id in earlier:
            wanted = {
                meaning: transition.at
                for meaning, transition in _in_force(acts_then[entry.id]).items()
            }
        else:
            # It stays retired if it is, but may no longer be part of an earlier memory.
            wanted = {m: transition.at for m, transition in state.items() if m[0] in RETIREMENTS}
            wanted = {m: time for m, time in wanted.items() if m[1] not in earlier}
            wanted = wanted or {(RETRACTED, None): to_micros(at)}
        if wanted.keys() != state.keys():
            kept = {state[meaning].id for meaning in wanted.keys() & state.keys()}
            reverts[entry.project] += [
                transition.id for transition in acts_now[entry.id] if transition.id not in kept
            ]
            drafts += [_redo(entry, m, time) for m, time in wanted.items() if m not in state]
    return [*(d for key, ids in reverts.items() for d in draft_reverts(key, ids, at)), *drafts]


def _transitions(view: View, entries: Iterable[LedgerEntry]) -> dict[str, list[Transition]]:
    families = {entry.id: view.transitions.family(entry.project) for entry in entries}
    found = defaultdict(list)
    for transition in view.transitions.on(families):
        if transition.family == families[transition.target] and transition.type in (
            ACCEPTED,
            PINNED,
            *RETIREMENTS,
        ):
            found[transition.target].append(transition)
    return found


def _in_force(transitions: list[Transition]) -> dict[_Meaning, Transition]:
    pins = [transition for transition in transitions if transition.type == PINNED]
    accepts = [transition for transition in transitions if transition.type == ACCEPTED]
    retirements = [
        a for a in transitions if a.type in RETIREMENTS and {p.id for p in pins} <= a.overrides
    ]
    return {(each.type, each.other): each for each in (*accepts, *(retirements or pins))}


def _redo(entry: LedgerEntry, meaning: _Meaning, at: int) -> Draft:
    type, other = meaning
    return Draft(
        id=random_id(),
        body=known_bodies()[type](),
        project=entry.project,
        origin="user",
        at=from_micros(at),
        targets=(entry.id, other) if other else (entry.id,),
        privacy_tags=(entry.privacy,),
    )
