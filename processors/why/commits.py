"""The sessions behind a commit. It is matched by content, as a rebase or squash changes its id."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta

from yesterlog.events.repository.commits import ChangedFile, Commit, Contents
from yesterlog.processors.why.evidence import CLOCK_SLACK, Finding, weight
from yesterlog.projections.code.changes import Change, Changes, Mention
from yesterlog.projections.code.edit import fingerprint
from yesterlog.projections.code.mentions import file_key, id_key, pull_request_key, subject_key

LastActive = Callable[[str | None], datetime | None]
"""The time of a session's last step."""

_LIGHTEST_VOTE = 8
_HEAVIEST_VOTE = 60
_LARGE_SHARE = 0.25
_SMALL_SHARE = 0.05
_MANY_VOTES = 600
_FITS = 0.9
_COMMIT_TAKES = timedelta(minutes=15)
_BRANCH_LIVES = timedelta(days=30)
_SHORTEST_SUBJECT = 20
_SUBAGENT_TAKES = timedelta(hours=1)
_STILL_AT_WORK = timedelta(minutes=5)
_LEAST_NAMED = 0.5


class CommitSessions:
    """`findings` has one for each session, the best first."""

    def __init__(
        self, changes: Changes, last_active: LastActive, commit: Commit, contents: Contents
    ) -> None:
        self._changes = changes
        self._commit = commit
        self._contents = contents
        self._is_squash = len(contents.subjects) > 1 or bool(contents.pull_request)
        self._lines = {file.paths[0]: _voting_lines(file) for file in contents.files}
        self._votes = {file.paths[0]: self._votes_in(file) for file in contents.files}
        keys = [id_key(commit.id), *(file_key(file.paths[0]) for file in contents.files)]
        self._delegated = [
            mention
            for mention in reversed(changes.mentions(keys))
            if mention.kind == "subagent" and self._came_before(mention, _SUBAGENT_TAKES)
        ]
        calls = self._by_commit_call()
        found = [*self._by_lines({call.call.session for call in calls}), *calls]
        self.findings = _one_for_each_session(found or self._by_subagent(last_active))

    def behind(self, path: str) -> Finding | None:
        """For a line of this file that no recorded edit wrote."""
        sessions = {finding.call.session for finding in self.findings}
        for change, _ in self._votes.get(path, Counter()).most_common():
            if change.call.session in sessions:
                return Finding(change.call, "vote", change.path)
        for mention in self._delegated:
            if mention.key == file_key(path) and mention.call.session in sessions:
                return Finding(mention.call, "subagent")
        if not self.findings:
            return None
        best = self.findings[0]
        return Finding(best.call, "vote") if best.evidence == "edit" else best

    def _votes_in(self, file: ChangedFile) -> Counter[Change]:
        """Each added line votes for the change that wrote it, a long line more than a short one."""
        history = self._changes.to_file(*file.paths)
        if not history:
            return Counter()
        lines = self._lines[file.paths[0]]
        latest = self._commit.committed_at + CLOCK_SLACK
        early = [change for change in history if change.call.at <= latest]
        writers: dict[int, Change] = {}
        for change in early:
            for line in change.written & lines.keys():
                if change.action != "write" or line not in writers:
                    writers[line] = change
        if not writers:
            # Some clients keep no times. A step that seems later counts if it is all in here.
            added = set(map(fingerprint, file.added))
            for change in reversed(history[len(early) :]):
                if len(change.written & added) >= _FITS * max(len(change.written), len(lines) / 2):
                    writers |= dict.fromkeys(change.written & lines.keys(), change)
        votes = Counter[Change]()
        for line, change in writers.items():
            votes[change] += lines[line]
        return votes

    def _by_lines(self, committers: set[str | None]) -> Iterator[Finding]:
        by_change, by_session = Counter[Change](), Counter[str | None]()
        for in_file in self._votes.values():
            by_change.update(in_file)
        for change, votes in by_change.items():
            by_session[change.call.session] += votes
        total = sum(sum(lines.values()) for lines in self._lines.values())
        for session, votes in by_session.most_common():
            enough = _SMALL_SHARE if votes >= _MANY_VOTES else _LARGE_SHARE
            if votes >= enough * total or session in committers:
                change = next(c for c, _ in by_change.most_common() if c.call.session == session)
                yield Finding(change.call, "edit", change.path)

    def _by_commit_call(self) -> list[Finding]:
        """By the commit's id, then by its pull request, then by its subject."""
        commit, (subjects, pull_request, _) = self._commit, self._contents
        exact = [id_key(commit.id), pull_request_key(pull_request or "")]
        # A rebase keeps the author's time. A squash does not, so its subjects must be telling.
        telling = {subject_key(text) for text in subjects if weight(text) >= _SHORTEST_SUBJECT}
        found = []
        for mention in self._changes.mentions([*exact, *map(subject_key, subjects)]):
            age = abs(commit.authored_at - mention.call.at)
            is_near = age <= _COMMIT_TAKES or (
                mention.key in telling and self._came_before(mention, _COMMIT_TAKES)
            )
            if mention.kind == "commit" and (mention.key in exact or is_near):
                found.append(([*exact, mention.key].index(mention.key), age, mention.call))
        if any(rank == 0 for rank, *_ in found):  # another commit may have had the same subject
            found = [each for each in found if each[0] == 0]
        return [Finding(call, "commit") for *_, call in sorted(found, key=lambda one: one[:2])]

    def _by_subagent(self, last_active: LastActive) -> list[Finding]:
        """Its transcript is often absent, but its task and its report name its files."""
        named: dict[str | None, list[Mention]] = {}
        for mention in self._delegated:
            if mention.key == id_key(self._commit.id):
                return [Finding(mention.call, "subagent")]
            # The weeks before a squash merge hold too many subagents to go by names alone.
            if self._commit.authored_at - mention.call.at <= _SUBAGENT_TAKES:
                named.setdefault(mention.call.session, []).append(mention)
        files = {session: len({m.key for m in own}) for session, own in named.items()}
        for session in sorted(files, key=files.__getitem__, reverse=True):
            last = last_active(session)
            # A session that only planned the work had ended by the time of the commit.
            at_work = last and last >= self._commit.authored_at - _STILL_AT_WORK
            if at_work and files[session] >= _LEAST_NAMED * len(self._contents.files):
                ((call, _),) = Counter(mention.call for mention in named[session]).most_common(1)
                return [Finding(call, "subagent")]
        return []

    def _came_before(self, mention: Mention, within: timedelta) -> bool:
        age = self._commit.authored_at - mention.call.at
        return -CLOCK_SLACK <= age <= (_BRANCH_LIVES if self._is_squash else within)


def by_id_alone(changes: Changes, id: str) -> list[Finding]:
    """The calls that made a commit whose contents git cannot show."""
    made = (mention for mention in changes.mentions([id_key(id)]) if mention.kind == "commit")
    return _one_for_each_session(Finding(mention.call, "commit") for mention in made)


def _voting_lines(file: ChangedFile) -> dict[int, int]:
    weights = ((line, weight(line)) for line in set(file.added))
    return {fingerprint(line): min(n, _HEAVIEST_VOTE) for line, n in weights if n >= _LIGHTEST_VOTE}


def _one_for_each_session(findings: Iterable[Finding]) -> list[Finding]:
    first: dict[str | None, Finding] = {}
    for finding in findings:
        first.setdefault(finding.call.session, finding)
    return list(first.values())
