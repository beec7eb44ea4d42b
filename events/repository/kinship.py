"""Evidence on whether two folders hold one project."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from yesterlog.events.repository import git

_COMMON_BRANCHES = frozenset({"main", "master", "trunk", "develop", "dev", "docs", "test"})


def birth(main: Path) -> int | None:
    """Tells a repository from a later one in its folder: git writes this file only once."""
    with suppress(OSError):
        return (main / ".git/description").stat().st_mtime_ns
    return None


def looks_renamed(old: str, new: str) -> bool:
    """A rename or a transfer keeps the owner or the name. A starter's copy changes both."""
    (old_owner, _, old_name), (new_owner, _, new_name) = old.rpartition("/"), new.rpartition("/")
    return not old_owner or old_owner == new_owner or old_name == new_name


def parting_commit(folder: Path, other: Path) -> str | None:
    """The folder's first commit that the other lacks, if each has gone its own way."""
    their_head = git.commit_id(other, "HEAD")
    if not their_head or git.commit_id(folder, their_head):
        return None
    ours = git.run(folder, "rev-list", "--first-parent", "--reverse", "HEAD") or b""
    answers = git.run(other, "cat-file", "--batch-check", stdin=ours) or b""
    missing = re.search(rb"(?m)^(\w+) missing$", answers)
    return missing[1].decode() if missing else None


def owner_of_worktree(gone: Path, known: Iterable[Path]) -> Path | None:
    """The repository of which a deleted folder was a worktree, or lay in one.

    Either git still lists it, or it is named after a repository beside it and one of its branches.
    """
    top = next((p for p in (gone, *gone.parents) if os.path.isdir(p.parent)), gone)
    try:
        beside = [p for p in top.parent.iterdir() if os.path.isdir(p / ".git")]
    except OSError:
        beside = []
    for main in (*beside, *known):
        with suppress(OSError):
            for entry in main.glob(".git/worktrees/*/gitdir"):
                listed = entry.parent / os.fsdecode(entry.read_bytes()).strip()
                if gone.is_relative_to(os.path.dirname(os.path.realpath(listed))):
                    return main
    for main in sorted(beside, key=lambda main: -len(main.name)):
        named = re.fullmatch(rf"{re.escape(main.name)}[-_.](?:wt-)?(.+)", top.name)
        if named and named[1] in _branch_names(main) - _COMMON_BRANCHES:
            return main
    return None


def _branch_names(main: Path) -> set[str]:
    """As a folder would spell them. The reflog still names those that were merged and deleted."""
    names = git.output(main, "for-each-ref", "--format=%(refname:short)").split()
    names += re.findall(r"(?m)^merge (\S+):", git.output(main, "reflog", "--format=%gs"))
    return {form for name in names for form in (name.replace("/", "-"), name.rpartition("/")[2])}
