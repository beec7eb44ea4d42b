"""The memories that a new lesson may repeat or replace, and those that a user turned down."""

import re
from collections.abc import Collection
from functools import cache

import msgspec

from yesterlog.events.bodies.lessons import REQUEST_TAG
from yesterlog.events.log.store import Log
from yesterlog.processors.dreaming.consolidation import LIVE
from yesterlog.processors.learning.resemblance import topic_terms
from yesterlog.projections.ledger.projection import wording
from yesterlog.projections.ledger.rules import RETRACTED
from yesterlog.projections.ledger.view import LedgerEntry, View

_NEGATION = re.compile(r"\b(?:not?|never|avoid|without|stop)\b|n['’]t\b|[不别別勿]", re.IGNORECASE)
_SHARED_BY_A_REWORDING = 0.75


class KnownLessons:
    """Of one project. Nothing private is among them, as they are shown to a model."""

    def __init__(self, log: Log, view: View, projects: Collection[str]) -> None:
        entries = sorted(view.of_projects(projects), key=lambda entry: entry.order)
        shown = [e for e in entries if e.text and e.privacy == "open" and e.origin != "tool"]
        shown = [e for e in shown if e.status == "current" or REQUEST_TAG not in (e.tags or "")]
        self.live = [e for e in shown if e.status in LIVE and (e.suggested or e.kind != "fix")]
        retractions = log.by_ids(each.id for each in view.transitions.of_type(RETRACTED, projects))
        refused = {
            id
            for event in retractions.values()
            if event.envelope.origin == "user"
            for id in event.envelope.targets
        }
        self.dismissed = [e for e in shown if e.status == "retracted" and e.id in refused]
        self.cited_steps = {id for entry in entries for id in _causes(entry)}
        self.forgotten_steps = {id for e in entries if e.text is None for id in _causes(e)}
        """A memory of these steps was erased, and must not be learned from them again."""
        self._by_wording = {
            wording((entry.text or "").casefold()): view.survivor(entry)
            for entry in shown
            if view.survivor(entry).status in LIVE
        }

    def with_wording(self, text: str) -> LedgerEntry | None:
        return self._by_wording.get(wording(text.casefold()))

    def was_dismissed(self, text: str) -> bool:
        """The model is shown what was dismissed. This catches a model that gives it anyway."""
        return any(_is_rewording(text, entry.text or "") for entry in self.dismissed)


def _causes(entry: LedgerEntry) -> list[str]:
    return msgspec.json.decode(entry.causes, type=list[str])


def _is_rewording(one: str, other: str) -> bool:
    if bool(_NEGATION.search(one)) != bool(_NEGATION.search(other)):
        return False
    small, large = sorted((topic_terms(text) - _generic_terms() for text in (one, other)), key=len)
    shared = len(small & large)
    return shared > 0 and shared >= max(_SHARED_BY_A_REWORDING * len(small), len(large) / 3)


@cache
def _generic_terms() -> frozenset[str]:
    """Words that any rule may be put in."""
    return topic_terms(
        "add always avoid come ensure every get give go include keep make need never new prefer"
        " project put remember repo repository require run sure use want write"
    )
