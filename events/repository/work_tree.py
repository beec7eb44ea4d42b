"""Which paths and symbols a work tree lacks, although its repository once had them."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from yesterlog.events.ids import derived_id
from yesterlog.events.repository import git

_MOST_COMMITS = "--max-count=2000"
_ALL_BRANCHES = ("HEAD", "--branches", "--remotes")
_SYMBOLS_AT_ONCE = 500
_MOST_NEW_FILES = 200
_PROSE = ("*.md", "*.mdc", "*.mdx", "*.rst", "*.adoc", "*CHANGELOG*", "*.jsonl", "*.log")
_NOT_OURS = ("*.lock", "*-lock.*", "*.min.js", "*.map", "*node_modules/*", "vendor/*")
_CODE = (".", *(f":(exclude){pattern}" for pattern in (*_PROSE, *_NOT_OURS)))
_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color")
_LONGEST_LINE = 400
_DEFINITION = re.compile(
    r"""\b(?:def|class|function\*?|func|fn|fun|const|let|var|val|type|interface|enum|struct|trait
          |module|object|record|protocol|define|TABLE(?:\ IF\ NOT\ EXISTS)?)
        \ +(?:\([^()]*\)\ *|self\.)?(\w+)
      | ^[+-](?:export\ )?(\w+)\ *(?::[^=]+)?=(?!=)  # at the top level
      | ^[+-]\s*([A-Z][A-Z0-9]*_\w+)\ *=(?!=)  # a constant in a block
      | ^[+-]\s*(?:[\w<>\[\],*&:]+\ +)*\*?(\w+)\([^()]*\)[^(){};=]*\{  # a method or a C function
    """,
    re.VERBOSE,
)
_COMMENT_OR_IMPORT = re.compile(r"[+-]\s*(?://|/?\*|# |import\b)|.*\brequire\(")


class Unreadable(Exception):
    """Git gave no answer, which is not the same as an empty one."""


def work_trees(folder: Path) -> list[Path]:
    lines = git.output(folder, "worktree", "list", "--porcelain").splitlines()
    tops = (Path(line[9:]) for line in lines if line.startswith("worktree "))
    return [top for top in tops if os.path.exists(top / ".git")]


def last_used(top: Path) -> float:
    """When git last wrote the work tree's index."""
    with suppress(OSError):
        return (top / git.output(top, "rev-parse", "--git-path", "index")).stat().st_mtime
    return 0


class WorkTree:
    def __init__(self, top: Path) -> None:
        self._top = top
        self._renames: dict[str, dict[str, str]] = {}
        status = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
        self._status = self._list(*status, "--untracked-files=all", "--ignore-submodules")
        headers = dict(line.split(" ", 2)[1:] for line in self._status if line.startswith("# "))
        self.head = None if headers["branch.oid"] == "(initial)" else headers["branch.oid"]
        self.branch = None if headers["branch.head"] == "(detached)" else headers["branch.head"]

    def fingerprint(self) -> str:
        """Changes with the commit, the branch and any edit."""
        stamps = []
        for line in self._status:
            if fields := {"1": 8, "u": 10, "?": 1}.get(line[0]):
                with suppress(OSError):
                    found = (self._top / line.split(" ", fields)[-1]).lstat()
                    stamps.append(f"{found.st_mtime_ns} {found.st_size}")
        return derived_id(*self._status, *stamps)

    def gone_paths(self, names: Collection[str]) -> set[str]:
        """A name is a file or a folder, given by its whole path or by the end of it."""
        if not names:
            return set()
        relative = {name: name.removeprefix(f"{self._top}/").rstrip("/") for name in names}
        absent = set(relative.values()) - {end for file in self._files for end in _endings(file)}
        absent = {path for path in absent if not os.path.lexists(self._top / path.lstrip("/"))}
        had = defaultdict(list)
        for file in self._former if absent else ():
            for ending in absent.intersection(_endings(file)):
                had[ending].append(file)
        ignored = self._ignored(file for files in had.values() for file in files)
        gone = {
            path
            for path, files in had.items()
            if not ignored.issuperset(files) and 2 * sum(map(self._lives_on, files)) < len(files)
        }
        return {name for name, path in relative.items() if path in gone}

    def absent_symbols(self, symbols: Collection[str]) -> set[str]:
        """Those that no code has, as a whole word."""
        if (
            not symbols
            or git.output(self._top, "config", "--bool", "core.sparseCheckout") == "true"
        ):
            return set()
        grep = ("grep", "--untracked", "-I", "-h", "-o", "-w", "-E", "--no-color", "--no-column")
        found: set[str] = set()
        for pattern in _alternatives(symbols):
            search = (*grep, "--no-line-number", "-e", pattern, "--", *_CODE)
            found.update(self._read(*search, ok=1).split())
        absent = set(symbols) - found
        if absent:  # a module is named like a symbol
            absent -= {part.partition(".")[0] for file in self._files for part in file.split("/")}
        return absent

    def once_defined(self, symbols: Collection[str], since: str | None = None) -> set[str]:
        """Those that a commit defined; only a commit after `since`, if that is still known."""
        if not symbols or not self.head:
            return set()
        known = since and git.commit_id(self._top, since)
        commits = self._commits(*((self.head, f"^{known}") if known else _ALL_BRANCHES))
        defined = set()
        for pattern in _alternatives(symbols):
            patches = ("-p", "-U0", *_PLAIN_DIFF, f"-G{pattern}")
            text = self._read("diff-index", *patches, self.head, "--", *_CODE)
            log = ("diff-tree", "--stdin", "--root", *patches, "--", *_CODE)
            text += self._read(*log, stdin=commits)
            for line in filter(re.compile(pattern).search, text.split("\n")):
                if len(line) < _LONGEST_LINE and not _COMMENT_OR_IMPORT.match(line):
                    defined |= {name for found in _DEFINITION.findall(line) for name in found}
        return defined.intersection(symbols)

    @cached_property
    def _files(self) -> set[str]:
        listed = self._list("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return set(listed) - set(self._list("ls-files", "-z", "--deleted"))

    @cached_property
    def _folders(self) -> set[str]:
        return {os.path.dirname(file) for file in self._files}

    @cached_property
    def _former(self) -> dict[str, list[str]]:
        """The files that git has had and that are not here, with the commits that deleted each."""
        if not self.head:
            return {}
        log = ("diff-tree", "--stdin", "--root", "-r", "-z", "--name-status", "--diff-filter=AD")
        fields = iter(self._list(*log, stdin=self._commits(*_ALL_BRANCHES)))
        committed = self._list("ls-tree", "-r", "-z", "--name-only", self.head)
        deleted: dict[str, list[str]] = {file: [] for file in committed}
        commit = ""
        for field in fields:
            if field in ("A", "D"):
                deleted.setdefault(next(fields), []).extend([commit] if field == "D" else [])
            else:
                commit = field
        return {file: commits for file, commits in deleted.items() if file not in self._files}

    def _lives_on(self, file: str) -> bool:
        """Whether renames lead from a former file to one that is here, or it became a package."""
        trail = [file]
        for path in trail:
            if path in self._files or os.path.splitext(path)[0] in self._folders:
                return True
            moves = (self._uncommitted_renames, *map(self._renames_in, self._former.get(path, ())))
            trail += {renames[path] for renames in moves if path in renames}.difference(trail)
        return False

    def _renames_in(self, commit: str) -> dict[str, str]:
        if commit not in self._renames:
            self._renames[commit] = self._renamed("diff-tree", "-r", "--no-commit-id", commit)
        return self._renames[commit]

    @cached_property
    def _uncommitted_renames(self) -> dict[str, str]:
        """Git sees a rename once it is staged. Until then, the content or the name tells."""
        renames = self._renamed("diff-index", "--cached", self.head or "HEAD")
        changes = [line.split(" ", 8) for line in self._status if line.startswith("1 ")]
        deleted = {fields[8]: fields[7] for fields in changes if fields[1][1] == "D"}
        new = [line[2:] for line in self._status if deleted and line.startswith("? ")]
        new = [file for file in new if os.path.isfile(self._top / file)][:_MOST_NEW_FILES]
        blobs = self._read("hash-object", "--", *new).split() if new else []
        by_blob = dict(zip(blobs, new, strict=True))
        by_name = {PurePosixPath(file).name: file for file in new}
        for file, blob in deleted.items():
            if moved := by_blob.get(blob) or by_name.get(PurePosixPath(file).name):
                renames[file] = moved
        return renames

    def _renamed(self, command: str, *arguments: str) -> dict[str, str]:
        fields = self._list(command, "-M", "-z", "--name-status", "--diff-filter=R", *arguments)
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def _ignored(self, files: Iterable[str]) -> set[str]:
        listed = os.fsencode("".join(f"./{file}\0" for file in files))
        found = git.run(self._top, "check-ignore", "--no-index", "-z", "--stdin", stdin=listed)
        return {file.removeprefix("./") for file in os.fsdecode(found or b"").split("\0")}

    def _commits(self, *revisions: str) -> bytes:
        return self._read("rev-list", "--no-merges", _MOST_COMMITS, *revisions, "--").encode()

    def _list(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        return self._read(*arguments, stdin=stdin).split("\0")[:-1]

    def _read(self, *arguments: str, stdin: bytes = b"", ok: int = 0) -> str:
        printed = git.run(self._top, *arguments, stdin=stdin, ok=ok)
        if printed is None:
            raise Unreadable(f"git {arguments[0]} failed in {self._top}")
        return os.fsdecode(printed)


def _endings(file: str) -> Iterator[str]:
    """Each way to name the file, also without its extension, or a folder that it is in."""
    parts = file.split("/")
    # A leading slash may mean the top of the repository, but `/login` is a route or a command.
    yield from ("/" + "/".join(parts[:end]) for end in range(2, len(parts) + 1))
    for start in range(len(parts)):
        yield os.path.splitext("/".join(parts[start:]))[0]
        for end in range(start + 1, len(parts) + 1):
            yield "/".join(parts[start:end])


def _alternatives(symbols: Collection[str]) -> Iterator[str]:
    ordered = sorted(symbols, reverse=True)  # a longer symbol before its own start
    for start in range(0, len(ordered), _SYMBOLS_AT_ONCE):
        yield "|".join(map(re.escape, ordered[start : start + _SYMBOLS_AT_ONCE]))
