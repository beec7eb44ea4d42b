"""The files of a project's checkout, for a reader who wants to ask `why` about a line."""

import os
from collections import Counter
from pathlib import Path

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.why import known_folder
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.repository import git
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.why.targets import path_within, read_lines
from yesterlog.projections.code.changes import Changes


class ListedFile(msgspec.Struct, frozen=True):
    path: str
    sessions: int
    """How many edited it under this path."""


class FileList(msgspec.Struct, frozen=True, kw_only=True):
    files: list[ListedFile]
    total: int


class FilePage(msgspec.Struct, frozen=True, kw_only=True):
    path: str
    lines: list[str]
    offset: int
    total: int


def checkout_of(home: Home, *, project: ProjectRef = None) -> str | None:
    """The root of the project's git checkout, if this home has seen one and it is still there."""
    folder = known_folder(home, home.projects.scope(project))
    checkout = git.find_checkout(folder) if folder else None
    return str(checkout.top.resolve()) if checkout else None


def file_list(
    home: Home,
    *,
    project: ProjectRef = None,
    match: str = "",
    limit: int = 50,
    offset: int = 0,
    include_private: bool = False,
) -> FileList:
    """The checkout's files whose path has every word of `match`, the most edited first."""
    top, words = checkout_of(home, project=project), match.casefold().split()
    paths = _files_of(Path(top)) if top else set()
    with home.projections.get("code").snapshot() as db:
        changes = Changes(db, home.projects.scope(project), include_private)
        edited = Counter({path: len(by) for path, by in changes.sessions_by_file(paths).items()})
    found = [path for path in paths if all(word in path.casefold() for word in words)]
    found.sort(key=lambda path: (-edited[path], path))
    files = [ListedFile(path, edited[path]) for path in found[offset:][:limit]]
    return FileList(files=files, total=len(found))


def file_page(
    home: Home, path: str, *, project: ProjectRef = None, limit: int = 500, offset: int = 0
) -> FilePage:
    """Some lines of a file. Never one outside the checkout, of git's own, or that git ignores."""
    if "\0" in path:
        raise InvalidInput("a path cannot hold a NUL")
    if (folder := checkout_of(home, project=project)) is None:
        raise NotFound("this home knows no git checkout of the project, so it cannot show a file")
    top = Path(folder)
    path = path_within(top, top, path)
    if path not in _files_of(top):
        raise NotFound(f"{path} is not in the checkout, or git ignores it")
    lines = read_lines(top, path, range(1))  # asks for no line, as it may have none
    return FilePage(path=path, lines=lines[offset:][:limit], offset=offset, total=len(lines))


def _files_of(top: Path) -> set[str]:
    listed = git.run(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard") or b""
    # JSON cannot carry a name that is not valid text.
    return set(filter(str.isprintable, map(os.fsdecode, listed.split(b"\0")))) - {""}
