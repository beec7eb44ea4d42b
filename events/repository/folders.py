"""A folder's project and branch, cached: asking git takes longer than all the rest of a hook."""

import functools
import time
from pathlib import Path

from yesterlog.events.repository import git
from yesterlog.events.repository.git_files import user_name
from yesterlog.events.repository.layout import Layout
from yesterlog.events.repository.projects import Projects

_CACHE_SECONDS = 30


class Folders:
    def __init__(self, projects: Projects) -> None:
        @functools.lru_cache(maxsize=256)
        def ask(folder: Path, period: int, fingerprint: object) -> tuple[str, str | None]:
            return projects.claim(folder), git.current_branch(folder)

        @functools.lru_cache(maxsize=256)
        def look(folder: Path, period: int, fingerprint: object) -> tuple[Layout, str | None]:
            return Layout(str(folder)), user_name(folder)

        @functools.lru_cache(maxsize=256)
        def keys(folder: Path, period: int, fingerprint: object) -> frozenset[str]:
            return projects.scope(folder)

        @functools.lru_cache(maxsize=256)
        def find(folder: Path, period: int, fingerprint: object) -> git.Checkout | None:
            return git.find_checkout(folder)

        self._projects = projects
        self._ask, self._look, self._keys, self._find = ask, look, keys, find

    def project_and_branch(self, folder: Path) -> tuple[str, str | None]:
        return self._ask(folder, int(time.monotonic() / _CACHE_SECONDS), _fingerprint(folder))

    def layout_and_user(self, folder: Path) -> tuple[Layout, str | None]:
        return self._look(folder, int(time.monotonic() / _CACHE_SECONDS), _fingerprint(folder))

    def scope(self, folder: Path) -> frozenset[str]:
        keys = self._keys(folder, int(time.monotonic() / _CACHE_SECONDS), _fingerprint(folder))
        return self._projects.linked(keys)

    def checkout(self, folder: Path) -> git.Checkout | None:
        return self._find(folder, int(time.monotonic() / _CACHE_SECONDS), _fingerprint(folder))


def _fingerprint(folder: Path) -> tuple[object, ...]:
    """Changes with `git init`, a new remote or another branch, except in a linked worktree."""
    for parent in (folder, *folder.parents):
        try:
            return parent, *((parent / ".git" / n).stat().st_mtime_ns for n in ("HEAD", "config"))
        except OSError:
            continue
    return ()
