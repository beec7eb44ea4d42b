"""The sessions behind a commit. It is matched by content, as a rebase or squash changes its id."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta

from yesterlog.events.repository.commits import ChangedFile, Commit, Contents
from yesterlog.processors.why.evidence import CLOCK_SLACK, Finding, weight
from yesterlog.projections.code.changes import Call, Change, Changes
from yesterlog.projections.code.edit import fingerprint
from yesterlog.projections.code.mentions import file_key, id_key, subject_key

_LIGHTEST_VOTE = 8
_LEAST_SHARE = 0.25
_ENOUGH_LINES = 20
_FITS = 0.9
_COMMIT_TAKES = timedelta(minutes=15)
_BRANCH_LIVES = timedelta(days=30)
_SHORTEST_SUBJECT = 20
_SUBAGENT_TAKES = timedelta(hours=1)
_LEAST_NAMED = 0.5


class CommitSessions:
    def __init__(self, changes: Changes, commit: Commit, contents: Contents) -> None:
        self._changes = changes
        self._commit = commit
        self._contents = contents
        self._written = {file.paths[0]: self._writers(file) for file in contents.files}
        self._lines = sum(len(_voting_lines(file)) for file in contents.files)
        keys = {file_key(file.paths[0]) for file in contents.files}
        self._delegated = [
            mention
            for mention in changes.mentions([*keys, id_key(commit.id)])
            if mention.kind == "subagent"
            if -CLOCK_SLACK <= commit.authored_at - mention.call.at <= _SUBAGENT_TAKES
            or (mention.key not in keys and mention.call.at <= commit.committed_at)
        ]
        self.findings = _one_for_each_session(
            [*self._by_lines(), *self._by_commit_call(), *self._by_subagent()]
        )
        """The best first."""

    def behind(self, path: str) -> Finding | None:
        """For a line of this file that no recorded edit wrote."""
        in_file = self._written.get(path, Counter())
        sessions = {finding.call.session for finding in self.findings}
        for mention in reversed(self._delegated):
            if mention.key == file_key(path) and mention.call.session in sessions and not in_file:
                return Finding(mention.call, "subagent")
        for change, _ in in_file.most_common():
            if change.call.session in sessions:
                return Finding(change.call, "vote", change.path)
        if not self.findings:
            return None
        best = self.findings[0]
        return best._replace(evidence="vote") if best.evidence == "edit" else best

    def _writers(self, file: ChangedFile) -> Counter[Change]:
        """How many of the added lines each change wrote."""
        history = self._changes.to_file(*file.paths)
        if not history:
            return Counter()
        lines = set(map(fingerprint, _voting_lines(file)))
        latest = self._commit.committed_at + CLOCK_SLACK
        early = [change for change in history if change.call.at <= latest]
        writers: dict[int, Change] = {}
        for change in early:
            for line in change.written & lines:
                if change.action != "write" or line not in writers:
                    writers[line] = change
        if not writers:
            # Some clients keep no times. A step that seems later counts if it is all in here.
            added = set(map(fingerprint, file.added))
            for change in reversed(history[len(early) :]):
                if len(change.written & added) >= _FITS * max(len(change.written), len(lines) / 2):
                    writers |= dict.fromkeys(change.written & lines, change)
        return Counter(writers.values())

    def _by_lines(self) -> Iterator[Finding]:
        by_change = sum(self._written.values(), Counter[Change]())
        votes = Counter[str | None]()
        for change, lines in by_change.items():
            votes[change.call.session] += lines
        committers = {finding.call.session for finding in self._by_commit_call()}
        for session, lines in votes.most_common():
            share = lines / self._lines
            is_much = lines >= _ENOUGH_LINES and share >= _LEAST_SHARE / 5
            if share >= _LEAST_SHARE or is_much or session in committers:
                change = next(c for c, _ in by_change.most_common() if c.call.session == session)
                yield Finding(change.call, "edit", change.path)

    def _by_commit_call(self) -> Iterator[Finding]:
        commit, subjects = self._commit, self._contents.subjects
        # A rebase keeps the author's time. A squash does not, so its subjects must be telling.
        telling = {subject_key(text) for text in subjects if weight(text) >= _SHORTEST_SUBJECT}
        is_squash = len(subjects) > 1 or subjects[0] != commit.subject
        found = []
        for mention in self._changes.mentions([id_key(commit.id), *map(subject_key, subjects)]):
            age = commit.authored_at - mention.call.at
            longest = _BRANCH_LIVES if is_squash and mention.key in telling else _COMMIT_TAKES
            is_recent = -_COMMIT_TAKES <= age <= longest
            if mention.kind == "commit" and (mention.key == id_key(commit.id) or is_recent):
                found.append((mention.key != id_key(commit.id), abs(age), mention.call))
        return (Finding(call, "commit") for *_, call in sorted(found, key=lambda one: one[:2]))

    def _by_subagent(self) -> Iterator[Finding]:
        """Its transcript is often absent, but its task and its report name its files."""
        named: dict[str | None, set[str]] = {}
        calls = Counter[Call]()
        for mention in reversed(self._delegated):
            if mention.key == id_key(self._commit.id):
                yield Finding(mention.call, "subagent")
            named.setdefault(mention.call.session, set()).add(mention.key)
            calls[mention.call] += 1
        if not named or any(self._by_lines()) or any(self._by_commit_call()):
            return
        session = max(named, key=lambda session: len(named[session]))
        if len(named[session]) >= _LEAST_NAMED * len(self._contents.files):
            yield next(
                Finding(c, "subagent") for c, _ in calls.most_common() if c.session == session
            )


def by_id_alone(changes: Changes, id: str) -> list[Finding]:
    """The calls that made a commit which git does not have."""
    made = (mention for mention in changes.mentions([id_key(id)]) if mention.kind == "commit")
    return _one_for_each_session(Finding(mention.call, "commit") for mention in made)


def _voting_lines(file: ChangedFile) -> set[str]:
    return {line for line in file.added if weight(line) >= _LIGHTEST_VOTE}


def _one_for_each_session(findings: Iterable[Finding]) -> list[Finding]:
    first: dict[str | None, Finding] = {}
    for finding in findings:
        first.setdefault(finding.call.session, finding)
    return list(first.values())
