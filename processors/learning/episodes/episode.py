"""A session's episodes, worked out from its steps when they are asked for."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Literal

import msgspec

from yesterlog.events.bodies.checkouts import BranchMerged
from yesterlog.events.log.store import Log
from yesterlog.events.model import Envelope
from yesterlog.processors.learning.episodes.attempts import Attempt, attempts
from yesterlog.processors.learning.episodes.changes import Changes, follow
from yesterlog.processors.learning.episodes.conclusions import closing_answer
from yesterlog.processors.learning.episodes.open_work import open_tasks
from yesterlog.processors.learning.sentences import shorten
from yesterlog.projections.episodic.requests import request_of
from yesterlog.projections.episodic.split import request_step, split
from yesterlog.projections.episodic.steps import SessionStep, session_steps

Ending = Literal["merged", "committed", "undone", "open", "answered"]

_REQUEST_CHARS = 300
_MOST_COMMANDS = 5
_VERIFIES = re.compile(
    r"(?!git\b)[^\"'\n]*?(?:test|spec\b|lint|check|build|clippy|\b(?:tsc|mypy|ruff|vet|make|tox)\b)"
)


class EpisodeFile(msgspec.Struct, frozen=True, kw_only=True):
    path: str
    step: str
    """Its last edit in the episode."""


class EpisodeCommand(msgspec.Struct, frozen=True, kw_only=True):
    command: str
    passed: bool
    step: str


class EpisodeCommit(msgspec.Struct, frozen=True, kw_only=True):
    id: str | None
    """As git printed it, or None if its output is not on record."""
    subject: str
    branch: str | None
    step: str


class EpisodeAttempt(msgspec.Struct, frozen=True, kw_only=True):
    """An approach that was tried and taken back."""

    text: str
    files: tuple[str, ...]
    """Empty if only the agent's words tell of it."""
    sources: tuple[str, ...]
    """The steps that it rests on. The last is where it was taken back."""


class Episode(msgspec.Struct, frozen=True, kw_only=True):
    """One task of a session: a request, and all that follows until the next one."""

    id: str
    """The step of its request, or else its first."""
    project: str
    session: str
    author: str | None
    branch: str | None
    first_at: datetime
    last_at: datetime
    first_step: str
    last_step: str
    steps: int
    request: str
    files: tuple[EpisodeFile, ...]
    commands: tuple[EpisodeCommand, ...]
    """The last run of each test, build or check that ran to its end."""
    commits: tuple[EpisodeCommit, ...]
    """Those that it made, and later ones of the session that hold its edits."""
    undone: tuple[EpisodeAttempt, ...]
    open: tuple[str, ...]
    """What its plans and task lists leave undone."""
    conclusion: str
    answer: str | None
    """The step of the closing answer, which `conclusion` is taken from."""
    ending: Ending
    """As far as the log shows. It is `answered` if it closed with no change to a file."""
    sources: tuple[str, ...]
    """Every step that it quotes."""

    def parts(self) -> list[tuple[str, str]]:
        """What it holds, as labelled lines for a reader."""
        lines = [
            ("Request", self.request),
            ("Changed", ", ".join(file.path for file in self.files)),
            *(("Passed" if run.passed else "Failed", run.command) for run in self.commands),
            *(("Commit", f"{c.id or ''} {c.subject}".strip()) for c in self.commits),
            *(("Undone", attempt.text) for attempt in self.undone),
            *(("Open", task) for task in self.open),
            ("Outcome", self.conclusion),
        ]
        return [(label, text) for label, text in lines if text]


def episodes(
    steps: Sequence[SessionStep], merged: Mapping[str, datetime] | None = None
) -> list[Episode]:
    """Of one session's steps, oldest first. `merged` is what `merged_branches` gives."""
    spans = split(steps)
    changes = follow(steps, spans, merged or {})
    return [_episode(steps, span, changes) for span in spans]


def merged_branches(log: Log, projects: Collection[str]) -> dict[str, datetime]:
    """When each branch was last seen to have been merged."""
    seen = (event.envelope for event in log.read(projects=projects, types=[BranchMerged.TYPE]))
    return {envelope.branch: envelope.at for envelope in seen if envelope.branch}


def episode_of(
    log: Log, step: Envelope, projects: Collection[str], *, include_private: bool = False
) -> Episode | None:
    """None for a step of no session, or of an abandoned turn."""
    if step.session is None:
        return None
    steps = session_steps(log, step.session, projects, include_private=include_private)
    index = next((i for i, other in enumerate(steps) if other.envelope.id == step.id), None)
    if index is None:
        return None
    spans = split(steps)
    changes = follow(steps, spans, merged_branches(log, projects))
    return _episode(steps, next(span for span in spans if index in span), changes)


def _episode(steps: Sequence[SessionStep], span: range, changes: Changes) -> Episode:
    own = steps[span.start : span.stop]
    first, last = own[0].envelope, own[-1].envelope
    asked = request_step(own)
    edits = [change for change in changes.edits if change.index in span]
    holders = {change.commit.index for change in edits if change.commit}
    commits = tuple(
        EpisodeCommit(
            id=c.made.id, subject=c.made.subject, branch=c.branch, step=steps[c.index].envelope.id
        )
        for c in changes.commits
        if c.index in span or c.index in holders
    )
    given_up = attempts(steps, span, changes.edits)
    undone = tuple(_public(steps, attempt) for attempt in given_up)
    commands = _commands(span, changes)
    closing = closing_answer(steps, span, {change.index for change in edits})
    answer = steps[closing[0]].envelope.id if closing else None
    ids = {step.envelope.id for step in own}
    tasks = [task for task in open_tasks(steps[span.start :]) if task.source.id in ids]
    id = (asked or own[0]).envelope.id
    last_edits = {change.file: steps[change.index].envelope.id for change in edits}
    quoted = (
        *(id, *last_edits.values()),
        *(part.step for part in commands),
        *(part.step for part in commits),
        *(source for attempt in undone for source in attempt.sources),
        *(*(task.source.id for task in tasks), answer),
    )
    is_answered = not tasks and (closing is not None or own[-1].step.role == "assistant")
    return Episode(
        id=id,
        project=last.project,
        session=last.session or "",
        author=asked.envelope.author if asked else None,
        branch=last.branch,
        first_at=first.at,
        last_at=last.at,
        first_step=first.id,
        last_step=last.id,
        steps=len(own),
        request=shorten(request_of(asked.step.text), _REQUEST_CHARS) if asked else "",
        files=tuple(EpisodeFile(path=path, step=step) for path, step in last_edits.items()),
        commands=commands,
        commits=commits,
        undone=undone,
        open=tuple(task.text for task in tasks),
        conclusion=closing[1] if closing else "",
        answer=answer,
        ending=_ending(span, changes, given_up) or ("answered" if is_answered else "open"),
        sources=tuple(dict.fromkeys(filter(None, quoted))),
    )


def _ending(span: range, changes: Changes, given_up: Sequence[Attempt]) -> Ending | None:
    """The fate of the work that was kept, by its least advanced part. None if nothing changed."""
    edits = [change for change in changes.edits if change.index in span]
    fates = {change.fate for change in edits}
    fates |= {commit.fate for commit in changes.commits if commit.index in span}
    if fates == {"open"} and given_up and not given_up[-1].changes:
        # It was taken back by hand, if the agent says so after its last edit.
        return "undone" if given_up[-1].sources[-1] > edits[-1].index else "open"
    for fate in ("open", "committed", "merged", "undone"):
        if fate in fates:
            return fate
    if any(index in span for index in changes.merges):
        return "merged"
    return "undone" if any(attempt.changes for attempt in given_up) else None


def _commands(span: range, changes: Changes) -> tuple[EpisodeCommand, ...]:
    actions = (changes.actions[index] for index in span if index in changes.actions)
    last_runs = {a.task: a for a in actions if a.is_check and _VERIFIES.match(a.task[:200])}
    latest = sorted(last_runs.values(), key=lambda a: (a.envelope.at, a.envelope.seq))
    return tuple(
        EpisodeCommand(command=shorten(a.command, 120), passed=a.passed, step=a.envelope.id)
        for a in latest[-_MOST_COMMANDS:]
    )


def _public(steps: Sequence[SessionStep], attempt: Attempt) -> EpisodeAttempt:
    return EpisodeAttempt(
        text=attempt.text,
        files=tuple(dict.fromkeys(change.file for change in attempt.changes)),
        sources=tuple(steps[index].envelope.id for index in attempt.sources),
    )
