"""Follows a session's edits to their fate: still uncommitted, committed, merged or undone."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from yesterlog.events.bodies.sessions import Tool
from yesterlog.processors.learning.actions import Action, short_path
from yesterlog.processors.learning.episodes.git_commands import Git, Made, covers
from yesterlog.projections.code.edit import Edit
from yesterlog.projections.code.parsing import edits_of
from yesterlog.projections.episodic.steps import SessionStep

# Where clients keep plans and notes, which are no work on the project.
_CLIENTS_OWN = re.compile(r"(?:/Users/[^/]+|/home/[^/]+|/root|~)/\.[^/]+/(?!(?:.*/)?worktrees?/)")
_SCRATCH = re.compile(r"(?:/private)?/(?:tmp|var|dev)/")
_SAYS_MERGED = re.compile(
    r"(?:[\w ]{1,20}[.,!]+ *)?(?:(?:i|i've|i have|pr|it|it's)(?: is)? )?merged\b(?![^.]*\?)",
    re.IGNORECASE,
)


@dataclass
class Commit:
    """`index`, here and below, is a step's place in the session."""

    index: int
    made: Made
    branch: str | None
    fate: Literal["committed", "merged"] = "committed"


@dataclass
class Change:
    """One step's edit of one file."""

    index: int
    file: str
    replaced: tuple[str, str] | None
    is_whole: bool
    staged: bool = False
    commit: Commit | None = None
    undone_at: int | None = None

    @property
    def fate(self) -> Literal["open", "committed", "merged", "undone"]:
        if self.undone_at is not None:
            return "undone"
        return self.commit.fate if self.commit else "open"


@dataclass
class Changes:
    edits: list[Change] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    merges: list[int] = field(default_factory=list)
    actions: dict[int, Action] = field(default_factory=dict)


def follow(
    steps: Sequence[SessionStep], episodes: Sequence[range], merged: Mapping[str, datetime]
) -> Changes:
    """An episode's edits may be committed or discarded in a later one, and merged much later."""
    follower = _Follower()
    for episode in episodes:
        for index in episode:
            follower.take(index, steps[index], episode.start)
    for commit in follower.changes.commits:
        if (seen := merged.get(commit.branch or "")) and seen >= steps[commit.index].envelope.at:
            commit.fate = "merged"
    return follower.changes


class _Follower:
    def __init__(self) -> None:
        self.changes = Changes()
        self._pending: list[Change] = []
        self._seen: set[str] = set()
        self._created: set[str] = set()

    def take(self, index: int, taken: SessionStep, start: int) -> None:
        envelope, step = taken
        if taken.is_prompt and _SAYS_MERGED.match(step.text[:200]):
            self._merge(index, lambda commit: commit.branch == self.changes.commits[-1].branch)
        if step.tool is None:
            return
        action = self.changes.actions[index] = Action(envelope, step, step.tool)
        for edit in _edits(action, step.tool):
            file = short_path(edit.path, envelope.project)
            if edit.deletes_file and file in self._created:
                self._undo(index, [change for change in self._pending if change.file == file])
            else:
                replaced = (edit.old, edit.new) if edit.old != edit.new else None
                self._edit(Change(index, file, replaced, edit.whole))
        self._seen.update(short_path(path, envelope.project) for path in step.tool.files)
        if action.command:
            self._command(index, Git(action, step.text), envelope.branch, start)

    def _edit(self, change: Change) -> None:
        self.changes.edits.append(change)
        if change.is_whole and change.file not in self._seen:
            self._created.add(change.file)
        self._seen.add(change.file)
        inverse = change.replaced and change.replaced[::-1]
        for earlier in self._pending if inverse else ():
            # An edit that is staged and then reversed was made to commit part of a file.
            if (earlier.file, earlier.replaced) == (change.file, inverse) and not earlier.staged:
                self._undo(change.index, [earlier, change])
                return
        self._pending.append(change)

    def _command(self, index: int, git: Git, branch: str | None, start: int) -> None:
        if not git.has_calls:
            return
        discarded, removed, staged = git.discarded, git.removed, git.staged
        gone = [
            change
            for change in self._pending
            if covers(discarded, change.file)
            or (change.file in self._created and covers(removed, change.file))
        ]
        self._undo(index, gone)
        for change in self._pending:
            change.staged = change.staged or covers(staged, change.file)
        commits = self.changes.commits
        for commit in list(commits):
            if git.reverts(commit.made.id, latest=commit is commits[-1]):
                self._undo(index, [c for c in self.changes.edits if c.commit is commit])
                commits.remove(commit)
        for made in git.commits:
            self._commit(Commit(index, made, made.branch or branch), git.amends, start)
        if git.merges(None, current=True):
            self._merge(
                index,
                lambda c: git.merges(c.branch, current=c.index >= start or c.branch == branch),
            )

    def _commit(self, commit: Commit, amends: bool, start: int) -> None:
        commits = self.changes.commits
        if amends and commits:
            replaced = commits.pop()
            for change in self.changes.edits:
                change.commit = commit if change.commit is replaced else change.commit
        commits.append(commit)
        # Staging may not be on record, so a commit is taken to hold its own episode's edits.
        for change in self._pending:
            change.commit = commit if change.staged or change.index >= start else None
        self._pending = [change for change in self._pending if change.commit is None]

    def _merge(self, index: int, takes_in: Callable[[Commit], bool]) -> None:
        self.changes.merges.append(index)
        for commit in self.changes.commits:
            if takes_in(commit):
                commit.fate = "merged"

    def _undo(self, index: int, changes: Sequence[Change]) -> None:
        for change in changes:
            change.undone_at = index
        self._pending = [change for change in self._pending if change.undone_at is None]


def _edits(action: Action, tool: Tool) -> list[Edit]:
    """A call may name the files that it changed, and not say how. `Git` reads what is discarded."""
    edits = edits_of(tool) or [Edit(path) for path in action.changed_files]
    if action.command:
        edits = [edit for edit in edits if (edit.old or edit.new) and not _SCRATCH.match(edit.path)]
    return [edit for edit in edits if not _CLIENTS_OWN.match(edit.path)]
