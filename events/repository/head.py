"""The branch that is checked out, read from git's own file: a hook has no time to run git."""

import os
from contextlib import suppress
from pathlib import Path

_BRANCH = "ref: refs/heads/"
_NOT_IN_THE_FILE = ".invalid"  # what a repository in the reftable format writes


def work_tree(folder: Path) -> Path | None:
    return next((top for top in (folder, *folder.parents) if os.path.exists(top / ".git")), None)


def branch_in(folder: Path) -> str | None:
    with suppress(OSError, ValueError):
        if top := work_tree(folder):
            own = top / ".git"
            if own.is_file():  # a linked worktree, or a submodule
                own = top / own.read_text("utf-8").removeprefix("gitdir:").strip()
            name = (own / "HEAD").read_text("utf-8").strip().partition(_BRANCH)[2]
            return name if name not in ("", _NOT_IN_THE_FILE) else None
    return None
