"""Reads transitions (decisions, pins, retractions), and derives memories' states from them."""

from collections.abc import Collection, Iterable

import apsw
import msgspec

from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.projections.ledger.rules import (
    MERGED,
    PINNED,
    REVERTED,
    UNPINNED,
    MemoryState,
    Note,
    Transition,
    connected,
    states,
)

END = 2**63 - 1
"""Later than any position or time."""

# A retirement that overrides a pin does not cancel it: once reverted, the pin applies again.
_CANCELLING = (PINNED, UNPINNED, REVERTED)


class Transitions:
    """The transitions that the log held up to the position `until`."""

    def __init__(self, db: apsw.Connection, until: int = END) -> None:
        self._db = db
        self._until = until
        links = db.execute(
            "SELECT project, earlier FROM links WHERE position <= ?1"
            " AND id NOT IN (SELECT link FROM unlinks WHERE position <= ?1)",
            (until,),
        )
        self._families = [frozenset(keys) for keys in connected(links)]
        self._names = {key: min(keys) for keys in self._families for key in keys}

    def family(self, project: str) -> str:
        return self._names.get(project, project)

    def keys(self, project: str) -> frozenset[str]:
        """The project's key, and those linked to it."""
        return next((keys for keys in self._families if project in keys), frozenset({project}))

    def cancelled(self, ids: Iterable[str]) -> set[tuple[str, str]]:
        """Each of the ids that an event cancels, with the family in which it does."""
        rows = self._db.execute(
            f"SELECT overridden, project, type FROM overrides WHERE overridden {IN_LIST}"
            " AND position <= ?",
            (as_list(ids), self._until),
        )
        return {(id, self.family(project)) for id, project, type in rows if type in _CANCELLING}

    def on(self, ids: Iterable[str]) -> list[Transition]:
        """The uncancelled transitions whose older or only target is one of these memories."""
        return self._live(f"target {IN_LIST}", as_list(ids))

    def of_type(self, type: str, projects: Collection[str] | None = None) -> list[Transition]:
        if projects is None:
            return self._live("type = ?", type)
        return self._live(f"type = ? AND project {IN_LIST}", type, as_list(projects))

    def between(self, ids: Collection[str], type: str) -> list[Transition]:
        """The uncancelled transitions of a type that have one of these memories on either side."""
        listed = as_list(ids)
        where = f"(target {IN_LIST} OR other {IN_LIST}) AND +type = ?"
        return self._live(where, listed, listed, type)

    def states(self, ids: Iterable[str]) -> dict[str, MemoryState]:
        """Of these memories, and of all that were ever merged with them."""
        group = self._with_merged(set(ids))
        transitions = self.on(group)
        rows = self._db.execute(
            "SELECT at, id, project, origin, privacy, suggested FROM memories"
            f" WHERE id {IN_LIST} AND position <= ?",
            (
                as_list(
                    group | {transition.other for transition in transitions if transition.other}
                ),
                self._until,
            ),
        )
        notes = {
            id: Note(at, id, self.family(project), origin, privacy, bool(suggested))
            for at, id, project, origin, privacy, suggested in rows
        }
        return {id: found for id, found in states(notes, transitions).items() if id in group}

    def _with_merged(self, ids: set[str]) -> set[str]:
        rows = self._db.execute(
            """WITH RECURSIVE member(id) AS (
                SELECT value FROM json_each(?1)
                UNION SELECT other FROM member JOIN acts ON target = member.id WHERE +type = ?2
                UNION SELECT target FROM member JOIN acts ON other = member.id WHERE +type = ?2
            ) SELECT id FROM member""",
            (as_list(ids), MERGED),
        )
        return {id for (id,) in rows}

    def _live(self, where: str, *values: str) -> list[Transition]:
        rows = self._db.execute(
            "SELECT id, type, project, at, target, other, overrides FROM acts"
            f" WHERE {where} AND position <= ?",
            (*values, self._until),
        )
        transitions = [
            Transition(id, type, self.family(project), at, target, other, _id_set(overrides))
            for id, type, project, at, target, other, overrides in rows
        ]
        cancelled = self.cancelled(transition.id for transition in transitions)
        return [
            transition
            for transition in transitions
            if (transition.id, transition.family) not in cancelled
        ]


def _id_set(listed: str | None) -> frozenset[str]:
    return frozenset(msgspec.json.decode(listed) if listed else ())
