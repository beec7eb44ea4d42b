"""What `why` returns, and how a step gets its request and its reason from the log."""

import re
from bisect import bisect_left
from collections.abc import Collection
from datetime import datetime
from typing import Literal

import msgspec

from yesterlog.events.log.store import Log
from yesterlog.events.model import Envelope, Event
from yesterlog.events.repository.commits import Commit
from yesterlog.processors.learning.sentences import shorten
from yesterlog.processors.why.evidence import Evidence, Finding
from yesterlog.processors.why.reasons import REASON_CHARS, reason_for, terms
from yesterlog.projections.code.changes import small_diff
from yesterlog.projections.code.undone import Undone
from yesterlog.projections.episodic.requests import request_of, says_what_for
from yesterlog.projections.episodic.split import request_step, split
from yesterlog.projections.episodic.steps import SessionStep, session_steps

_CHANGE_LINES = 60
_SHORT_QUESTION = re.compile(r".{1,80}[?？]\s*")


class Attempt(msgspec.Struct, frozen=True, kw_only=True):
    """A change that was made and then undone."""

    step: str
    undone_by: str
    at: datetime
    diff: list[str]
    """Its first lines, each after a `-` or a `+`."""
    reason: str | None
    """What was said when it was undone."""
    reason_step: str | None


class Answer(msgspec.Struct, frozen=True, kw_only=True):
    session: str | None
    """The one that a person started, also if its subagent did the work."""
    step: str
    at: datetime
    request: str | None
    reason: str | None
    """In the words of the agent or the user; None if neither gave one."""
    evidence: Evidence
    """`edit`: the step wrote it. `vote`: its session wrote other lines of the same commit.
    `commit`: the step made the commit. `subagent`: it started a subagent that named the file."""
    request_step: str | None = None
    reason_step: str | None = None
    agent: str | None = None
    author: str | None = None
    """For whom: the session's person if the log knows, else the commit's author."""
    branch: str | None = None
    commit: str | None = None
    subject: str | None = None
    """The first line of the commit's message."""
    lines: list[int] = []
    """Those of the lines that were asked about which this answers."""
    undone: list[Attempt] = []


class Why(msgspec.Struct, frozen=True, kw_only=True):
    answers: list[Answer]
    """The best first; for a file, the newest. Empty if it is not known."""
    kind: Literal["lines", "file", "commit"]
    target: str
    """The path from the repository's root, or the commit's id."""
    notes: list[str] = []
    """What limits the answer."""


class Narrator:
    def __init__(self, log: Log, projects: Collection[str], include_private: bool) -> None:
        self._log = log
        self._projects = projects
        self._include_private = include_private
        self._sessions: dict[str, tuple[list[SessionStep], list[range]]] = {}

    def answer(self, finding: Finding, about: str = "", commit: Commit | None = None) -> Answer:
        """`about` is the code or the subject that a reason should be about."""
        event = self._event(finding.call.position)
        envelope = event.envelope
        name = (finding.path or "").rpartition("/")[2].partition(".")[0]
        about = f"{about} {name} {commit.subject if commit else ''}"
        request = self._request(finding.call.session, envelope, about)
        text = request and shorten(request_of(request.step.text), REASON_CHARS)
        changed = finding.path if finding.evidence == "edit" else None
        reason, reason_step = self._reason(event, changed, about, text or "")
        return Answer(
            session=finding.call.session,
            step=envelope.id,
            at=envelope.at,
            request=text,
            reason=reason,
            evidence=finding.evidence,
            request_step=request and request.envelope.id,
            reason_step=reason_step,
            agent=envelope.agent,
            author=(request and request.envelope.author)
            or envelope.author
            or (commit and commit.author),
            branch=envelope.branch,
            commit=commit and commit.id,
            subject=commit and commit.subject,
        )

    def attempt(self, undone: Undone) -> Attempt:
        tried, undoing = undone
        diff = small_diff(self._event(tried.call.position), tried.path)
        event = self._event(undoing.call.position)
        reason, reason_step = self._reason(event, undoing.path, "", "")
        return Attempt(
            step=tried.call.id,
            undone_by=undoing.call.id,
            at=tried.call.at,
            diff=diff,
            reason=reason,
            reason_step=reason_step,
        )

    def _request(self, session: str | None, envelope: Envelope, about: str) -> SessionStep | None:
        """That of the step's episode; an earlier one, if this says to go on or is an aside."""
        steps, episodes = self._session(session)
        index = _place(steps, envelope)
        begun = (steps[part.start : min(part.stop, index + 1)] for part in reversed(episodes))
        asked = [found for part in begun if part and (found := request_step(part))]
        telling = [one for one in asked if says_what_for(one.step.text)] or asked
        if telling and _SHORT_QUESTION.fullmatch(telling[0].step.text):
            related = (
                one for one in telling[:3] if terms(one.step.text[:REASON_CHARS]) & terms(about)
            )
            return next(related, telling[0])
        return next(iter(telling), None)

    def _reason(
        self, event: Event, path: str | None, about: str, request: str
    ) -> tuple[str | None, str | None]:
        """`path` is that of the step's change, if the reason for that is wanted."""
        steps, episodes = self._session(event.envelope.session)
        index = _place(steps, event.envelope)
        part = next((part for part in episodes if index in part), None)
        if part is None:
            return None, None
        change = (
            "\n".join([path.rpartition("/")[2], *small_diff(event, path, lines=_CHANGE_LINES)])
            if path
            else ""
        )
        own = steps[part.start : part.stop]
        found = reason_for(own, index - part.start, about=about, change=change, request=request)
        return (found.text, found.step.envelope.id) if found else (None, None)

    def _session(self, session: str | None) -> tuple[list[SessionStep], list[range]]:
        if session is None:
            return [], []
        if session not in self._sessions:
            steps = session_steps(
                self._log, session, self._projects, include_private=self._include_private
            )
            self._sessions[session] = steps, split(steps)
        return self._sessions[session]

    def _event(self, position: int) -> Event:
        return self._log.by_positions([position])[position]


def _place(steps: list[SessionStep], envelope: Envelope) -> int:
    """The step's index; if it is not among them, as a subagent's, that of the one before it."""
    own = next((n for n, step in enumerate(steps) if step.envelope.id == envelope.id), None)
    if own is not None:
        return own
    return max(0, bisect_left(steps, envelope.at, key=lambda step: step.envelope.at) - 1)
