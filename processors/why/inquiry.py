"""One question to `why`: finds the steps behind lines, a file or a commit, and tells of them."""

import os
import posixpath
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.log.store import Log
from yesterlog.events.repository import commits
from yesterlog.events.repository.commits import ID_PREFIX, Blamed, Commit
from yesterlog.events.repository.git import Checkout
from yesterlog.processors.why.answers import Answer, Narrator, Why
from yesterlog.processors.why.commits import CommitSessions, LastActive, by_id_alone
from yesterlog.processors.why.evidence import Finding
from yesterlog.processors.why.lines import FileEdits
from yesterlog.processors.why.targets import parse_target, path_within, read_lines
from yesterlog.projections.code.changes import Change, Changes
from yesterlog.projections.code.mentions import ID_CHARS
from yesterlog.projections.code.undone import undone_in

_MOST_COMMITS = 30
_MOST_ATTEMPTS = 5
_NO_GIT = "There is no git checkout here, so this rests on recorded edits alone."
_SHALLOW = (
    "This is a shallow clone, which lacks the history of this code, so only recorded edits and"
    " `git commit` calls count. `git fetch --unshallow` gets the rest."
)


class Inquiry:
    """`folder` is where relative paths start. With None, no file is read and git is not run."""

    def __init__(
        self,
        log: Log,
        changes: Changes,
        last_active: LastActive,
        folder: Path | None,
        checkout: Checkout | None,
        limit: int,
    ) -> None:
        self._last_active = last_active
        self._log = log
        self._changes = changes
        self._limit = limit
        self._narrator = Narrator(log, changes.projects, changes.include_private)
        self._folder = folder and Path(os.path.realpath(folder))
        self._checkout = checkout
        self._top = self._checkout.top if self._checkout else None
        self._notes = [] if self._top else [_NO_GIT]
        self._commits: dict[str, CommitSessions] = {}

    def about(self, text: str, code: str | None = None) -> Why:
        name, lines = parse_target(text, self._folder)
        if code is not None:
            given = code.splitlines() or [""]
            path, wanted = self._path(name), range(1, len(given) + 1)
            answers = self._lines(path, given, wanted, {})
            shift = lines.start - 1 if lines else 0
            answers = [replace(a, lines=[line + shift for line in a.lines]) for a in answers]
            return self._why("lines", path, answers)
        if lines:
            return self._about_lines(self._path(name), lines)
        bases = filter(None, (self._folder, self._top))
        is_file = any(os.path.lexists(base / name) for base in bases)
        if not is_file and self._top and (commit := commits.find_commit(self._top, name)):
            return self._about_commit(commit)
        path = self._path(name)
        if (answers := self._file(path)) or is_file:
            return self._why("file", path, answers)
        if ID_PREFIX.fullmatch(name):
            return self._about_absent_commit(name.lower())
        if self._top:
            raise NotFound(f"{name} is no file or commit here, and no recorded step changed it")
        return self._why("file", path, [])

    def _about_lines(self, path: str, wanted: range) -> Why:
        if (root := self._top or self._folder) is None:
            raise InvalidInput(
                "there is no checkout of this project here to read the line from;"
                " give the line's text as `code`, or ask about the whole file"
            )
        lines = read_lines(root, path, wanted)
        blamed = commits.blame(self._top, path, wanted[0], wanted[-1]) if self._top else {}
        answers = self._lines(path, lines, wanted, blamed)
        if not answers and wanted[0] in blamed and _SHALLOW not in self._notes:
            commit = blamed[wanted[0]].commit
            self._notes.append(
                f"Git has it from {commit.id[:10]}, by {commit.author}"
                f" on {commit.authored_at:%Y-%m-%d}: {commit.subject}"
            )
        return self._why("lines", path, answers)

    def _lines(
        self, path: str, lines: list[str], wanted: range, blamed: dict[int, Blamed]
    ) -> list[Answer]:
        paths = [path, *(each.path for each in blamed.values())]
        edits = FileEdits(self._log, self._changes, paths, lines)
        # Blame stops at a commit that reformatted the line, and so misses renames before that.
        first = wanted[0] - 1
        if self._top and not edits.writer(first, None) and edits.has_like_elsewhere(first):
            paths += (each.path for each in commits.file_history(self._top, path))
            edits = FileEdits(self._log, self._changes, paths, lines)
        found: dict[tuple[Finding, Commit | None], list[int]] = {}
        for number in wanted:
            commit, before = None, None
            if origin := blamed.get(number):
                before = origin.commit.committed_at
                commit = None if self._is_cut_off(origin.commit) else origin.commit
            change = edits.writer(number - 1, before) or edits.writer_elsewhere(number - 1, before)
            finding = change and Finding(change.call, "edit", change.path)
            if not finding and origin and commit and (sessions := self._sessions_of(commit)):
                finding = sessions.behind(origin.path)
            if finding:
                found.setdefault((finding, commit), []).append(number)
        # The blank lines and brackets among an edit's lines need no answer of their own.
        certain = {(f.call.session, c): n for (f, c), n in found.items() if f.evidence == "edit"}
        ranked = sorted(found.items(), key=lambda f: (f[0][0].evidence != "edit", -len(f[1])))
        answers = []
        for (finding, commit), numbers in ranked:
            is_filler = not any(char.isalnum() for number in numbers for char in lines[number - 1])
            if not (is_filler and (finding.call.session, commit) in certain):
                about = "\n".join(lines[number - 1] for number in numbers)
                answers.append(
                    replace(self._narrator.answer(finding, about, commit), lines=numbers)
                )
            if len(answers) > self._limit:
                break
        return answers

    def _file(self, path: str) -> list[Answer]:
        history = commits.file_history(self._top, path) if self._top else []
        paths = list(dict.fromkeys([path, *(each.path for each in history)]))
        by_session: dict[str | None, list[Change]] = {}
        for change in self._changes.to_file(*paths):
            by_session.setdefault(change.call.session, []).append(change)
        found: dict[str | None, tuple[Finding, Commit | None]] = {}
        for origin in history[:_MOST_COMMITS]:
            sessions = None if self._is_cut_off(origin.commit) else self._sessions_of(origin.commit)
            if sessions and (finding := sessions.behind(origin.path)):
                found.setdefault(finding.call.session, (finding, origin.commit))
        for session, own in by_session.items():
            largest = max(own, key=lambda change: len(change.written) + len(change.removed))
            finding, commit = found.get(session, (None, None))
            if not (finding and finding.call in (change.call for change in own)):
                finding, commit = Finding(largest.call, "edit", largest.path), None
            found[session] = finding._replace(evidence="edit"), commit
        undone = undone_in(self._changes, *paths)
        newest = sorted(found.values(), key=lambda each: each[0].call.at, reverse=True)
        answers = []
        for finding, commit in newest[: self._limit + 1]:
            tried = [each for each in undone if each.tried.call.session == finding.call.session]
            told = map(self._narrator.attempt, tried[:_MOST_ATTEMPTS])
            attempts = list({frozenset(each.diff): each for each in told}.values())
            answers.append(replace(self._narrator.answer(finding, "", commit), undone=attempts))
        return answers

    def _about_commit(self, commit: Commit) -> Why:
        sessions = None if self._is_cut_off(commit) else self._sessions_of(commit)
        findings = sessions.findings if sessions else by_id_alone(self._changes, commit.id)
        told = (self._narrator.answer(each, commit.subject, commit) for each in findings)
        return self._why("commit", commit.id, list(told))

    def _about_absent_commit(self, id: str) -> Why:
        findings = by_id_alone(self._changes, id) if len(id) >= ID_CHARS else []
        if self._top and not findings:
            advice = "; this is a shallow clone, so try `git fetch --unshallow`"
            raise NotFound(f"no commit starts with {id}{advice if self._cut_off else ''}")
        if self._top:
            self._notes.append(
                "Git no longer has this commit: it was rebased, squashed or dropped."
            )
        return self._why("commit", id, [self._narrator.answer(each) for each in findings])

    def _why(self, kind: Literal["lines", "file", "commit"], target: str, all: list[Answer]) -> Why:
        if len(all) > self._limit:
            self._notes.append(f"There are more answers than these {self._limit}.")
        return Why(answers=all[: self._limit], kind=kind, target=target, notes=self._notes)

    def _path(self, name: str) -> str:
        if self._folder:
            return path_within(self._top or self._folder, self._folder, name)
        if (path := posixpath.normpath(name)).startswith(("/", "../")):
            raise InvalidInput(
                f"there is no checkout here, so give {name} from the repository's root"
            )
        return path

    def _sessions_of(self, commit: Commit) -> CommitSessions | None:
        """Each commit costs a run of git, so a question gets only so many."""
        if self._top and commit.id not in self._commits and len(self._commits) < _MOST_COMMITS:
            contents = commits.contents(self._top, commit)
            self._commits[commit.id] = CommitSessions(
                self._changes, self._last_active, commit, contents
            )
        return self._commits.get(commit.id)

    def _is_cut_off(self, commit: Commit) -> bool:
        if commit.id in self._cut_off and _SHALLOW not in self._notes:
            self._notes.append(_SHALLOW)
        return commit.id in self._cut_off

    @cached_property
    def _cut_off(self) -> Collection[str]:
        return commits.cut_off_commits(self._checkout) if self._checkout else ()
