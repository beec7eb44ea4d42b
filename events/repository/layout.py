"""Turns the paths that a session names into paths from the top of its repository."""

import ntpath
import os
import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from yesterlog.events.repository import git

_INNER_WORKTREE = re.compile(r"/(?:\.claude/worktrees|\.worktrees|\.conductor)/[^/]+(?=/|$)")
_WORKTREE_SHELF = re.compile(r".*/(?:conductor/workspaces|\.cursor/worktrees)/[^/]+(?=/)")
_DEEPEST = 40
_NEW_WORKTREE = re.compile(
    r"""\bgit\ worktree\ add\ (?:-[bB]\ \S+\ |-[\w-]+\ ){0,4}
    ["']?([^\s"';&|$-][^\s"';&|$]*+)(?!\$)""",
    re.VERBOSE,
)


class Layout:
    """Of a session that began in `folder`, which may be gone or on another machine.

    `checkout` is a copy of the repository on this machine, if one is known.
    """

    def __init__(self, folder: str | None, checkout: Path | None = None) -> None:
        self._folder = _plain(folder) if folder else None
        self._checkout = checkout
        self._here = git.find_checkout(Path(folder)) if folder and _is_here(folder) else None
        self._top = _top(self._folder, self._here, checkout) if self._folder else None
        self._worktree_around = lru_cache(maxsize=256)(self._find_worktree)

    def relative(self, path: str, cwd: str | None = None, worktrees: Iterable[str] = ()) -> str:
        """A file outside the repository gets its absolute path."""
        path = self.absolute(path, cwd)
        if self._top is None:
            return self._by_its_end(path) or path
        if self._only_looks_like_a_subfolder(path):
            return _under(self._folder or "", path) or path
        tops = [*sorted(worktrees, key=len, reverse=True), self._top]
        tops += _INNER_WORKTREE.split(self._top, 1)[:1]
        inside = next(filter(None, (_under(top, path) for top in tops)), None)
        if inside is None:
            return self._in_another_worktree(path) or path
        inner = _INNER_WORKTREE.match(f"/{inside}")
        return (inner and inside[inner.end() :]) or inside

    def absolute(self, path: str, cwd: str | None = None) -> str:
        path = _plain(path)
        if _is_absolute(path):
            return path
        return _plain(posixpath.join(self.absolute(cwd) if cwd else self._folder or "", path))

    def new_worktrees(self, command: str, cwd: str | None) -> list[str]:
        """Those that a shell command adds to this repository."""
        found = []
        for match in _NEW_WORKTREE.finditer(command[:10_000]):
            moves = re.findall(r"""\bcd ["']?([^\s"';&|]+)""", command[: match.start()])
            place = self.absolute(moves[-1] if moves else ".", cwd)
            if not _is_absolute(self.relative("file", place)):
                found.append(self.absolute(match[1], place))
        return found

    def _by_its_end(self, path: str) -> str | None:
        """The longest end of the path, a folder's name at least, that is a file of the checkout."""
        parts = path.split("/")[-_DEEPEST:]
        ends = ("/".join(parts[cut:]) for cut in range(1, len(parts) - 1))
        return next(filter(self._has, ends), None)

    def _only_looks_like_a_subfolder(self, path: str) -> bool:
        """A repository often holds a package of its own name."""
        if self._here or not (self._top and self._folder) or self._top == self._folder:
            return False
        return self._has(_under(self._folder, path)) and not self._has(_under(self._top, path))

    def _has(self, file: str | None) -> bool:
        copy = self._here.top if self._here else self._checkout
        return bool(copy and file and os.path.isfile(copy / file))

    def _in_another_worktree(self, path: str) -> str | None:
        if shelf := _WORKTREE_SHELF.match(self._top or ""):
            return (_under(shelf[0], path) or "").partition("/")[2]
        if self._here and (top := self._worktree_around(posixpath.dirname(path))):
            return _under(top, _plain(os.path.realpath(path)))
        # A worktree that is gone: named after the repository, beside it, and with the same files.
        rest = path.removeprefix(f"{self._top}-").partition("/")[2]
        is_beside = path.startswith(f"{self._top}-") and not os.path.exists(path)
        return rest if is_beside and rest.count("/") > 1 and self._has(rest) else None

    def _find_worktree(self, folder: str) -> str | None:
        found = git.find_checkout(Path(folder)) if _is_here(folder) else None
        is_ours = found and self._here and found.main == self._here.main
        return _plain(str(found.top)) if found and is_ours else None


def _top(folder: str, here: git.Checkout | None, checkout: Path | None) -> str:
    if here:
        return _plain(str(here.top))
    if inner := _INNER_WORKTREE.search(folder):
        return folder[: inner.end()]
    if os.path.isabs(folder) and not _is_here(folder):
        nearest = next(p for p in Path(folder).parents if os.path.isdir(p))
        if nearest.parent != nearest and (around := git.find_checkout(nearest)):
            return _plain(str(around.top))
    # The session began in a subfolder if the end of its path is a folder of the repository.
    parts = folder.split("/")
    for cut in range(4, len(parts)):
        if not checkout or parts[cut:] == [checkout.name]:
            break
        if os.path.isdir(checkout.joinpath(*parts[cut:])):
            return "/".join(parts[:cut])
    return folder


def _under(top: str, path: str) -> str | None:
    start = f"{top.rstrip('/')}/"
    head = path[: len(start)]
    is_same = head.lower() == start.lower() if ntpath.splitdrive(top)[0] else head == start
    return path[len(start) :] if is_same else None


def _plain(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/").removeprefix("//?/"))


def _is_absolute(path: str) -> bool:
    return path.startswith(("/", "~")) or path[1:3] == ":/"


def _is_here(folder: str) -> bool:
    return os.path.isabs(folder) and os.path.isdir(folder)
