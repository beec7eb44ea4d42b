"""The links between project keys: those that hold, and those that the user has undone."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from yesterlog.events.bodies.maintenance import ProjectLinked, ProjectUnlinked
from yesterlog.events.log.store import Log


class ProjectLink(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    project: str
    earlier: str
    at: datetime
    automatic: bool


class Links:
    def __init__(self, log: Log) -> None:
        events = list(log.read(types=[ProjectLinked.TYPE, ProjectUnlinked.TYPE]))
        undone = {id for event in events for id in event.envelope.overrides}
        made = [
            ProjectLink(
                id=event.envelope.id,
                project=event.envelope.project,
                earlier=event.read(ProjectLinked).earlier,
                at=event.envelope.at,
                automatic=event.envelope.origin != "user",
            )
            for event in events
            if event.envelope.type == ProjectLinked.TYPE and event.body is not None
        ]
        self.live = [link for link in made if link.id not in undone]
        self._undone = [link for link in made if link.id in undone]

    def family(self, keys: Iterable[str]) -> frozenset[str]:
        """These keys, and all that are joined to them."""
        keys = set(keys)
        pairs = [{link.project, link.earlier} for link in self.live]
        while joined := {key for pair in pairs if pair & keys for key in pair - keys}:
            keys |= joined
        return frozenset(keys)

    def may_inherit(self, key: str, earlier: str) -> bool:
        """Not if the user has parted the two, nor if another project has taken `earlier` over."""
        ours, theirs = self.family({key}), self.family({earlier})
        if earlier in ours:
            return True
        ends = ({link.project, link.earlier} for link in self._undone)
        is_parted = any(pair & ours and pair & theirs for pair in ends)
        return not is_parted and all(link.earlier != earlier for link in self.live)
