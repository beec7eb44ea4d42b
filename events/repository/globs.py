"""Globs of a repository's files, read as a .gitignore reads them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from yesterlog.events.errors import InvalidInput

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_LONGEST = 300
# Each wildcard can multiply the time that a match takes.
_MOST_WILDCARDS = 8


def checked_glob(typed: str) -> str:
    """The glob with forward slashes, if it stays inside the repository."""
    glob = typed.strip().replace("\\", "/").removeprefix("./")
    if not glob or len(glob) > _LONGEST or glob.count("*") > _MOST_WILDCARDS:
        limits = f"1 to {_LONGEST} characters and at most {_MOST_WILDCARDS} stars"
        raise InvalidInput(f"a glob has {limits}, unlike {typed[:40]!r}")
    if glob.startswith(("/", "~")) or glob[1:3] == ":/" or ".." in glob.split("/"):
        raise InvalidInput(f"the glob {typed!r} must be relative to the repository, and inside it")
    return glob


def matches(globs: Iterable[str], path: str) -> bool:
    """A folder stands for all that is in it, and a bare name for that name in any folder."""
    return any(glob == path or _spec(glob).match_file(path) for glob in globs)


@lru_cache(maxsize=4096)
def _spec(glob: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    # Routes such as app/[id]/page.tsx are far commoner than character classes.
    try:
        return GitIgnoreSpec.from_lines(
            [checked_glob(glob).replace("[", r"\[").replace("]", r"\]")]
        )
    except ValueError:  # it came from another home, unchecked
        return GitIgnoreSpec([])
