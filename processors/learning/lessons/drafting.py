"""Turns grounded lessons into the events that store them, as suggestions."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from yesterlog.events.bodies.lessons import LessonProposed
from yesterlog.events.clock import from_micros, to_micros
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft
from yesterlog.processors.dreaming.consolidation import LIVE, proposal_id
from yesterlog.processors.learning.lessons.grounding import Grounded, Ungrounded
from yesterlog.processors.learning.lessons.known import KnownLessons
from yesterlog.processors.learning.lessons.reply import Answer
from yesterlog.projections.ledger.projection import wording
from yesterlog.projections.ledger.records import records
from yesterlog.projections.ledger.view import LedgerEntry, View


class Drafter:
    """For the lessons of one reply."""

    def __init__(self, view: View, known: KnownLessons, labels: Mapping[str, str]) -> None:
        self._view, self._known, self._labels = view, known, labels
        self._in_this_reply: dict[int, str] = {}

    def drafts(self, answer: Answer, lesson: Grounded) -> tuple[Draft, Draft]:
        """The memory, and the record of what the model said of it. Raises Ungrounded."""
        note, steps = lesson.note, lesson.steps
        causes = tuple(step.id for step in steps)
        named = self._named(answer.same_as)
        if any(entry.status == "retracted" for entry in named) or (
            not named and self._known.was_dismissed(note.text)
        ):
            raise Ungrounded("the user has dismissed it")
        if self._known.forgotten_steps.intersection(causes):
            raise Ungrounded("what was learned from these words has been forgotten")
        same = (*named, self._known.with_wording(note.text))
        repeats = [entry for entry in same if entry and entry.status in LIVE]
        id = derived_id("lesson", note.text, *causes)
        twin = self._in_this_reply.setdefault(wording(note.text.casefold()), id)

        typed = [step for step in steps if step.origin == "user"]
        last, at = (typed or steps)[-1], (typed or steps)[-1].at
        if repeats:
            first = next((entry for entry in repeats if entry.status == "current"), repeats[0])
            (record,) = records(self._view, [first])
            if not (note.paths or note.situation):
                note = replace(note, paths=record.paths, situation=record.situation)
            if first.status == "current":
                # The newest of a merged group stands for it, and what is in effect keeps its words.
                at = from_micros(min(to_micros(at), first.at - 1))
        authors, branches = {s.author for s in typed}, {step.branch for step in steps}
        holds_on_any_branch = bool(typed) and note.kind in ("convention", "preference")
        memory = Draft(
            id=id,
            body=note,
            project=last.project,
            origin="user" if typed else "agent",
            at=at,
            branch=last.branch if len(branches) == 1 and not holds_on_any_branch else None,
            session=steps[0].session,
            agent=steps[0].agent,
            author=last.author if len(authors) == 1 else None,
            causes=causes,
        )
        proposal = LessonProposed(
            quotes=lesson.quotes,
            explicit=lesson.explicit,
            supported=lesson.supported,
            repeats=tuple(dict.fromkeys([*(e.id for e in repeats), *([twin] * (twin != id))])),
            replaces=tuple(entry.id for entry in self._named(answer.replaces)),
            guard=answer.guard,
        )
        return memory, replace(
            memory,
            id=proposal_id(id),
            body=proposal,
            origin="yesterlog",
            session=None,
            causes=(id, *causes),
        )

    def _named(self, labels: Sequence[str]) -> list[LedgerEntry]:
        """Only what the batch showed can be named."""
        shown = set(self._labels.values())
        ids = (self._labels.get(label.strip("[] ").upper(), label) for label in labels)
        found = self._view.by_ids(id for id in ids if id in shown)
        return [self._view.survivor(found[id]) for id in sorted(found)]
