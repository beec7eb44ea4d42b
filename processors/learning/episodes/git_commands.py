"""What a step's git commands did to the work: committed, merged or discarded it."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from yesterlog.processors.learning.actions import Action

EVERYTHING = "."

_READ_CHARS = 20_000
_HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n(.*?)(?:^\s*\2$|\Z)", re.S | re.M)
_TOKEN = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\\n|[^\s;&|()"'])+|[;&|()\n]""", re.S)
_MENTIONS = re.compile(r"\b(?:git|gh|glab|rm)\s")
_COMMITTED = re.compile(r"^\[([^\]\n]+?)(?: \([^)\n]+\))? ([0-9a-f]{7,64})\] (.*)", re.MULTILINE)
_NO_EFFECT = re.compile(r"nothing (?:added )?to commit|no changes added|^fatal: |^CONFLICT", re.M)
_UPSTREAM = re.compile(r"(?:origin|upstream)/.*|main|master|trunk|develop|FETCH_HEAD|@\{u.*")


class Made(NamedTuple):
    """A commit. Its id and branch are None if git's output was not recorded."""

    id: str | None
    branch: str | None
    subject: str


class Git:
    """Reads the words of a command line, so what a message or a script merely quotes is not run."""

    def __init__(self, action: Action, output: str) -> None:
        self._output = output
        self._line = action.command[:_READ_CHARS]
        self._calls = list(_calls(self._line)) if _MENTIONS.search(self._line) else []
        self.has_calls = bool(self._calls)
        self._worked = self.has_calls and action.passed and not _NO_EFFECT.search(output)

    @property
    def commits(self) -> list[Made]:
        """Git's own report counts even if a later part of the line, such as a push, failed."""
        calls = [args for args in self._of("git", "commit") if "--dry-run" not in args]
        if calls and (printed := _COMMITTED.findall(self._output)):
            return [Made(id, branch, subject.strip()) for branch, id, subject in printed]
        return [Made(None, None, self._subject(args)) for args in calls if self._worked]

    @property
    def amends(self) -> bool:
        return any("--amend" in args for args in self._of("git", "commit"))

    @property
    def staged(self) -> list[str]:
        """The paths that it put up for a commit."""
        added = [_paths(args) or [EVERYTHING] for args in self._of("git", "add")]
        every = any({"-a", "-am", "--all"} & set(args) for args in self._of("git", "commit"))
        return [path for paths in added for path in paths] + [EVERYTHING] * every

    def merges(self, branch: str | None, *, current: bool) -> bool:
        """Whether it merged this branch (None: any), which is `current` if it is checked out."""
        if not self._worked:
            return False
        for args in (*self._of("gh", "pr", "merge"), *self._of("glab", "mr", "merge")):
            if not {"--auto", "--disable-auto", "--help"} & set(args):
                return current or branch in args
        names = [name for args in self._of("git", "merge") for name in _paths(args)[:1]]
        # Taking in the default branch delivers nothing.
        return any(branch in (name, None) for name in names if not _UPSTREAM.fullmatch(name))

    @property
    def discarded(self) -> list[str]:
        """The paths whose uncommitted changes it threw away."""
        if not self._worked:
            return []
        paths = []
        for args in self._of("git", "checkout"):
            if "--" in args:
                paths += args[args.index("--") + 1 :]
            elif not {"-b", "-B", "--ours", "--theirs"} & set(args):
                paths += _paths(args)  # a branch's name matches no file
        for args in self._of("git", "restore"):
            if not {"--staged", "-S"} & set(args) or {"--worktree", "-W"} & set(args):
                paths += _paths(args)
        reset = any("--hard" in args for args in self._of("git", "reset"))
        stashes = self._of("git", "stash")
        dropped = len(stashes) == 2 and stashes[0][:1] in ([], ["-u"]) and stashes[1] == ["drop"]
        return paths + [EVERYTHING] * (reset or dropped)

    @property
    def removed(self) -> list[str]:
        calls = [*self._of("rm"), *self._of("git", "rm")] if self._worked else []
        return [path for args in calls if "--cached" not in args for path in _paths(args)]

    def reverts(self, commit: str | None, *, latest: bool) -> bool:
        """Whether it took back this commit."""
        named = [name for args in self._of("git", "revert") for name in _paths(args)]
        for args in self._of("git", "reset"):
            if "--hard" in args and {"HEAD~", "HEAD~1", "HEAD^"} & set(args):
                named.append("HEAD")
        return self._worked and any(
            latest if name == "HEAD" else commit and name[:7] == commit[:7] for name in named
        )

    def _of(self, *start: str) -> list[list[str]]:
        """The arguments of each call that starts with these words."""
        return [call[len(start) :] for call in self._calls if tuple(call[: len(start)]) == start]

    def _subject(self, args: list[str]) -> str:
        flags = [index for index, arg in enumerate(args[:-1]) if arg in ("-m", "-am", "-qm")]
        message = args[flags[0] + 1] if flags else "$("
        if message.startswith("$("):
            message = document[4] if (document := _HERE_DOCUMENT.search(self._line)) else ""
        return message.strip().partition("\n")[0]


def covers(paths: Iterable[str], file: str) -> bool:
    """Whether a command's paths take in the file. The command may have run in any folder."""
    for given in paths:
        path = given.removeprefix("./").rstrip("/") or EVERYTHING
        if path == EVERYTHING or f"/{path}/" in f"/{file}/" or path.endswith(f"/{file}"):
            return True
        if "*" in path and fnmatchcase(file, f"*{path}"):
            return True
    return False


def _calls(line: str) -> Iterator[list[str]]:
    words: list[str] = []
    for token in [*_TOKEN.findall(_HERE_DOCUMENT.sub(r"\3", line)), ";"]:
        if token not in ";&|()\n":
            if token != "\\\n" and (words or "=" not in token):
                words.append(token.strip("\"'"))
        elif words:
            while words[0] == "git" and words[1:2] in (["-C"], ["-c"], ["--no-pager"]):
                del words[1 : 2 if words[1] == "--no-pager" else 3]
            yield words
            words = []


def _paths(args: list[str]) -> list[str]:
    return [arg for arg in args if arg and not arg.startswith("-") and ">" not in arg]
