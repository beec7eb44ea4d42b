"""Decides what the lessons of a reply repeat, replace, and which take effect.

It reads only the log and a view of the ledger, so a run replays without the model.
"""

from collections.abc import Iterator, Sequence

import msgspec

from yesterlog.events.bodies.lessons import BatchAnswered, LessonProposed
from yesterlog.events.clock import to_micros
from yesterlog.events.ids import derived_id
from yesterlog.events.log.store import Log
from yesterlog.processors.dreaming.decide import Finding
from yesterlog.processors.dreaming.inputs import count_current
from yesterlog.processors.dreaming.policy import Policy
from yesterlog.projections.ledger.rules import ACCEPTED, AUTHORITY, CONFLICT, MERGED, SUPERSEDED
from yesterlog.projections.ledger.view import LedgerEntry, View

ALGORITHM = "lessons.1"
LIVE = ("current", "suggested")


def proposal_id(memory: str) -> str:
    return derived_id(LessonProposed.TYPE, memory)


def proposals(log: Log, memories: Sequence[str]) -> dict[str, LessonProposed]:
    """What the model said of each of these memories that is a lesson."""
    events = log.by_ids(map(proposal_id, memories))
    return {e.envelope.causes[0]: e.read(LessonProposed) for e in events.values() if e.body}


def consolidate(
    log: Log, view: View, project: str, answered: BatchAnswered, policy: Policy
) -> list[Finding]:
    """`view` holds the reply's lessons, as suggestions."""
    run = _Run(log, view, policy)
    proposed = proposals(log, answered.lessons)
    for id in answered.lessons:
        if id in proposed:
            run.take(id, proposed[id])
    for older, newer, relation in answered.verdicts:
        run.judge(older, newer, relation)
    retiring = [f for f in run.findings if f.type == SUPERSEDED and run.was_current(f.targets[0])]
    if policy.needs_review(len(retiring), count_current(view, project)):
        doubt = "one reply would replace too many memories"
        return [
            f._replace(type=CONFLICT, reason=doubt) if f in retiring else f for f in run.findings
        ]
    return run.findings


class _Run:
    def __init__(self, log: Log, view: View, policy: Policy) -> None:
        self.findings: list[Finding] = []
        self._log, self._view, self._policy = log, view, policy
        self._heirs: dict[str, LedgerEntry | None] = {}
        """What this run has merged each memory into; None if it superseded it."""
        self._absorbed: dict[str, list[LedgerEntry]] = {}
        self._accepted: set[str] = set()

    def was_current(self, id: str) -> bool:
        entry = self._view.get(id)
        return entry is not None and entry.status == "current"

    def take(self, id: str, proposal: LessonProposed) -> None:
        if (lesson := self._live(id)) is None:
            return
        is_users = lesson.origin == "user" and proposal.supported
        for other in filter(None, map(self._live, proposal.repeats)):
            lesson = self._merge(lesson, other, "it was said again")
        said = self._said_by_session(lesson)
        if proposal.explicit and is_users:
            self._accept(lesson, "the user said that it always holds", said[:2][-1])
        elif len(said) > 1:
            self._accept(lesson, f"the user said it in {len(said)} sessions", said[1])
        for other in filter(None, map(self._live, proposal.replaces)):
            if other.id != lesson.id and (is_users or not self._is_in_effect(other)):
                older, newer = sorted((other, lesson), key=_order)
                self._replace(older, newer, "the user changed it")

    def judge(self, older_id: str, newer_id: str, relation: str | None) -> None:
        older, newer = self._live(older_id), self._live(newer_id)
        if older is None or newer is None or older.order >= newer.order:
            return
        may_overrule = _rank(newer) >= _rank(older)
        if relation == "same" and may_overrule:
            self._merge(older, newer, "a language model's verdict")
        elif relation == "replaces" and may_overrule:
            self._replace(older, newer, "a language model's verdict")

    def _merge(self, one: LedgerEntry, other: LedgerEntry, reason: str) -> LedgerEntry:
        """Returns the one that stands for both."""
        older, newer = sorted((one, other), key=_order)
        if older.id == newer.id or older.state.pinned or not self._policy.merge:
            return one
        if self._is_in_effect(older):
            self._accept(newer, "it repeats a memory that is in effect", newer.at)
        self.findings.append(Finding(MERGED, (older.id, newer.id), reason, newer.at))
        self._heirs[older.id] = newer
        self._absorbed[newer.id] = [*self._members(older), *self._absorbed.get(newer.id, ())]
        return newer

    def _replace(self, older: LedgerEntry, newer: LedgerEntry, reason: str) -> None:
        targets = (older.id, newer.id)
        if older.state.pinned or not self._policy.supersede:
            doubt = "the older memory is pinned" if older.state.pinned else "the policy forbids it"
            self.findings.append(Finding(CONFLICT, targets, doubt, newer.at))
            return
        if self._is_in_effect(older):
            if _rank(newer) < _rank(older):
                return
            self._accept(newer, "it replaces a memory that was in effect", newer.at)
        self.findings.append(Finding(SUPERSEDED, targets, reason, newer.at))
        self._heirs[older.id] = None

    def _accept(self, lesson: LedgerEntry, reason: str, at: int) -> None:
        if not self._is_in_effect(lesson):
            self._accepted.add(lesson.id)
            self.findings.append(Finding(ACCEPTED, (lesson.id,), reason, at))

    def _is_in_effect(self, entry: LedgerEntry) -> bool:
        return entry.status == "current" or entry.id in self._accepted

    def _live(self, id: str) -> LedgerEntry | None:
        """What stands for the memory now, unless it has been retired."""
        entry = self._view.get(id)
        entry = entry and self._view.survivor(entry)
        while entry and entry.id in self._heirs:
            entry = self._heirs[entry.id]
        return entry if entry and entry.status in LIVE else None

    def _members(self, entry: LedgerEntry) -> list[LedgerEntry]:
        return [*self._view.members(entry), *self._absorbed.get(entry.id, ())]

    def _said_by_session(self, lesson: LedgerEntry) -> list[int]:
        """When the user first said it in each session, in order."""
        first: dict[str | None, int] = {}
        for at, session in sorted(self._users_words(lesson), key=lambda pair: pair[0]):
            first.setdefault(session, at)
        return list(first.values())

    def _users_words(self, lesson: LedgerEntry) -> Iterator[tuple[int, str | None]]:
        members = self._members(lesson)
        proposed = proposals(self._log, [member.id for member in members])
        for member in members:
            if member.id in proposed and proposed[member.id].supported:
                for step in self._log.by_ids(msgspec.json.decode(member.causes)).values():
                    if step.envelope.origin == "user":
                        yield to_micros(step.envelope.at), step.envelope.session


def _order(entry: LedgerEntry) -> tuple[int, str]:
    return entry.order


def _rank(entry: LedgerEntry) -> int:
    return AUTHORITY.index(entry.state.authority)
