"""Reranking rules that override scores: authority, supersession and deduplication."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from yesterlog.events.model import Envelope
from yesterlog.projections.lexical.corpus import Floats
from yesterlog.projections.lexical.documents import Document
from yesterlog.projections.lexical.terms import terms

_COMPARED_CHARS = 600
_ALIKE = 0.5
_SAME_MEANING = 0.08
_WHOLE_SUBJECT = 0.7
_SAME_SUBJECT = 0.3
_TERMS_PER_MATCH = 5
_SAME_POINT = 0.4
_RESTATED = 0.7
_PLACES_LOST_WHEN_STALE = 3


@dataclass(eq=False)
class Candidate:
    """A candidate that was read from the log."""

    envelope: Envelope
    document: Document
    score: float = 0.0
    index: int | None = None
    """Its index in the signal arrays, if it was measured."""
    holds: Floats = field(default_factory=lambda: np.zeros(0))
    similarity: float = float("nan")
    passage: range = range(0)
    """The characters that are closest to the query in meaning, unless those are its opening."""
    asked_for: tuple[float, ...] = ()
    """Whether it is of the period, and by the author, that the query names."""
    superseded_by: str | None = None
    rivals: tuple[str, ...] = ()
    follow_ups: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()
    side_branch: str | None = None

    @cached_property
    def held(self) -> frozenset[int]:
        return frozenset(np.flatnonzero(self.holds).tolist())

    @cached_property
    def wording(self) -> str:
        """Equal for texts that repeat each other."""
        text = self.document.searched_text()
        return text if len(text) > _COMPARED_CHARS else " ".join(text.casefold().split())

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.document.searched_text()))

    @cached_property
    def is_short_statement(self) -> bool:
        short = len(self.wording) <= _COMPARED_CHARS
        return short and not self.is_tool_output and not self.wording.endswith("?")

    @property
    def is_memory(self) -> bool:
        return self.document.kind == "memory"

    @property
    def is_users_rule(self) -> bool:
        rule = self.document.memory_kind in ("convention", "preference")
        return rule and self.envelope.origin == "user"

    @property
    def is_tool_output(self) -> bool:
        return self.envelope.origin == "tool"


def newer_first(findings: list[Candidate]) -> list[Candidate]:
    """Findings on the same thing that match alike swap places, so that the newest leads."""
    matching_alike: dict[object, list[list[int]]] = {}
    for place, finding in enumerate(findings):
        key = (finding.held, finding.asked_for, finding.envelope.origin)
        groups = matching_alike.setdefault(key, [])
        group = next((g for g in groups if _equally_relevant(findings[g[0]], finding)), None)
        if group is None:
            groups.append([place])
        else:
            group.append(place)
    ordered = list(findings)
    for group in chain.from_iterable(matching_alike.values()):
        # The sort is stable, so findings of the same moment keep their order.
        members = sorted((findings[place] for place in group), key=_age, reverse=True)
        for place, member in zip(group, members, strict=True):
            ordered[place] = member
    return ordered


def users_first(findings: list[Candidate]) -> list[Candidate]:
    """Move what a user said ahead of tool output on the same point.

    A statement that matches all that the output matches always moves. One that matches a good part
    moves unless another such statement is ahead already.
    """
    said = [f for f in findings if f.envelope.origin == "user" and f.held]
    ordered: dict[Candidate, None] = {}
    for finding in findings:
        if finding.is_tool_output and finding.held:
            stake = finding.holds.sum()
            shared = [f for f in said if finding.holds @ (f.holds > 0) >= _SAME_POINT * stake]
            whole = [f for f in shared if f.held >= finding.held]
            ordered |= dict.fromkeys([*shared[:1], *whole])
        ordered[finding] = None
    return list(ordered)


def current_first(findings: list[Candidate], others: dict[str, Candidate]) -> list[Candidate]:
    """Put each successor, newer rival and follow-up ahead of what it displaces.

    `others` has those of them that may be shown, by id. One that did not match is brought in.
    """
    ordered: dict[Candidate, None] = {}
    for finding in findings:
        ahead, reached = [finding], {finding}
        for current in ahead:
            successor = [others[current.superseded_by]] if current.superseded_by in others else []
            rivals = [others[id] for id in current.rivals + current.follow_ups if id in others]
            newer = [rival for rival in rivals if _displaces(rival, current)]
            ahead += [other for other in (*successor, *newer) if other not in reached]
            reached.update(ahead)
        ahead = sorted(ahead[1:], key=lambda f: (f.is_users_rule, _age(f)), reverse=True)
        ordered |= dict.fromkeys([*ahead, finding])
    return list(ordered)


def fresh_first(findings: list[Candidate]) -> list[Candidate]:
    """A stale memory falls behind the next few findings, and so can still be found."""
    places = {
        finding: place + (_PLACES_LOST_WHEN_STALE + 0.5 if finding.stale else 0)
        for place, finding in enumerate(findings)
    }
    return sorted(findings, key=places.__getitem__)


def without_repeats(findings: list[Candidate]) -> list[Candidate]:
    """One slot for one text, and one for a memory together with the step that it was taken from."""
    kept: list[Candidate] = []
    seen = set()
    for finding in findings:
        others = (f for f in kept if f.is_memory != finding.is_memory)
        twin = next((other for other in others if _restates(finding, other)), None)
        wording = (finding.envelope.project, finding.wording)
        if twin is None and wording not in seen:
            kept.append(finding)
        elif twin and finding.is_memory and finding.held >= twin.held:
            kept[kept.index(twin)] = finding
        seen.add(wording)
    return kept


def unlike(
    earlier: list[Candidate], findings: list[Candidate], *, by_session: bool
) -> list[Candidate]:
    """The findings that repeat none of the earlier ones."""

    def slot(finding: Candidate) -> object:
        envelope = finding.envelope
        if by_session:
            return envelope.session or envelope.id
        return envelope.project, finding.wording

    if not earlier:
        return findings
    taken = set(map(slot, earlier))
    others = {kind: [f for f in earlier if f.is_memory != kind] for kind in (True, False)}
    return [
        finding
        for finding in findings
        if slot(finding) not in taken
        if by_session or not any(_restates(finding, other) for other in others[finding.is_memory])
    ]


def _age(finding: Candidate) -> tuple[object, ...]:
    return finding.envelope.at, finding.envelope.seq


def _displaces(rival: Candidate, finding: Candidate) -> bool:
    """The newer does, but a user's rule yields only to a user, and a user never to tool output."""
    if rival.envelope.origin != finding.envelope.origin:
        if rival.is_users_rule or finding.is_users_rule:
            return rival.is_users_rule
        if rival.is_tool_output and finding.envelope.origin == "user":
            return False
    return _age(rival) > _age(finding)


def _equally_relevant(a: Candidate, b: Candidate) -> bool:
    """For two findings that hold the same words of the query."""
    if not (a.is_short_statement and b.is_short_statement):
        return a.wording == b.wording
    apart = 0 if math.isnan(a.similarity + b.similarity) else abs(a.similarity - b.similarity)
    if a.holds.sum() >= _WHOLE_SUBJECT and apart <= _SAME_SUBJECT:
        # Both are about little else. The newer is often the longer, since it tells of a change.
        shorter, longer = sorted((len(a.terms), len(b.terms)))
        if shorter <= _TERMS_PER_MATCH * len(a.held) and longer <= 3 * shorter:
            return True
    return bool(
        apart <= _SAME_MEANING and len(a.terms & b.terms) >= _ALIKE * len(a.terms | b.terms)
    )


def _restates(a: Candidate, b: Candidate) -> bool:
    """Of a memory and a step, in either order: whether the memory says what the step does."""
    memory, step = (a, b) if a.is_memory else (b, a)
    if step.envelope.id in memory.envelope.causes:
        return len(memory.terms & step.terms) >= _RESTATED * len(memory.terms)
    return a.wording == b.wording and a.envelope.project == b.envelope.project
