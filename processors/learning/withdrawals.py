"""Takes back memories that should not have been learned, and leaves what the user decided."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from yesterlog.events.bodies import Body
from yesterlog.events.bodies.memories import DecisionReverted, MemoryRetracted
from yesterlog.events.ids import derived_id
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft, Envelope
from yesterlog.projections.ledger import rules

_CANCELLING = (rules.PINNED, rules.UNPINNED, rules.REVERTED)
_DECISIONS = (rules.MERGED, rules.SUPERSEDED, rules.RETRACTED, *_CANCELLING)


def withdrawal_id(memory: str) -> str:
    return derived_id("withdrawal", memory)


class Withdrawals:
    """The decisions that stand, read from the log: a reactor has no projection."""

    def __init__(self, log: Log) -> None:
        decisions = [event.envelope for event in log.read(types=_DECISIONS)]
        cancelled = {id for one in decisions if one.type in _CANCELLING for id in one.overrides}
        standing = [one for one in decisions if one.id not in cancelled and one.targets]
        self._made = {one.id for one in decisions}
        self._naming: dict[str, list[Envelope]] = defaultdict(list)
        for decision in standing:
            for id in decision.targets:
                self._naming[id].append(decision)
        merges = ((d.targets[0], d.targets[-1]) for d in standing if d.type == rules.MERGED)
        self._groups = {id: group for group in rules.connected(merges) for id in group}

    def is_withdrawn(self, memory: str) -> bool:
        return any(one.id == withdrawal_id(memory) for one in self._naming[memory])

    def rejected_at(self, memory: str) -> datetime | None:
        """When it, or one that was merged with it, was retracted or corrected on request."""
        times = (
            one.at
            for id in self._groups.get(memory, {memory})
            for one in self._naming[id]
            if one.targets[0] == id and one.origin != "yesterlog"
            if one.type in (rules.RETRACTED, rules.SUPERSEDED)
        )
        return max(times, default=None)

    def withdraw(self, memory: Envelope, at: datetime) -> Iterator[Draft]:
        """A retraction, which a pin undoes. What dreaming retired in its favour comes back."""
        id, decisions = withdrawal_id(memory.id), self._naming[memory.id]
        if id in self._made or any(one.type == rules.PINNED for one in decisions):
            return
        self._made.add(id)

        def draft(id: str, body: Body, **ids: tuple[str, ...]) -> Draft:
            return Draft(
                id=id,
                body=body,
                project=memory.project,
                origin="yesterlog",
                at=at,
                targets=ids.get("targets", ()),
                overrides=ids.get("overrides", ()),
                privacy_tags=(memory.privacy,),
            )

        yield draft(id, MemoryRetracted(), targets=(memory.id,))
        # Parting a group that the user rejected would bring its other members back.
        may_part = self.rejected_at(memory.id) is None
        if undone := tuple(
            one.id
            for one in decisions
            if one.origin == "yesterlog"
            if (one.type == rules.SUPERSEDED and one.targets[-1] == memory.id)
            or (one.type == rules.MERGED and may_part)
        ):
            yield draft(derived_id(id, "revert"), DecisionReverted(), overrides=undone)
