"""Looking at checkouts: which memories are stale, and which branches are merged."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from yesterlog.api.home import Home
from yesterlog.events.errors import StorageError
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import PERSONAL
from yesterlog.events.repository import git
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.sharing.checkouts import present_folders


def check_checkouts(home: Home) -> None:
    """Record what has changed in the checkouts of all projects: code gone, branches merged.

    `memories`, `recall`, `resume` and `dream` do so for the folder that they are given.
    """
    from yesterlog.events.repository.work_tree import last_used, work_trees
    from yesterlog.processors.checkouts.branches import record_branches

    for project in _with_memories(home, home.log.projects()):
        folders = present_folders(home.log, home.projects.linked({project}))
        # Another repository may be at that path by now.
        ours = [folder for folder in folders if project in home.projects.scope(folder)]
        tops = sorted({top for folder in ours for top in work_trees(folder)}, key=last_used)
        for top in tops:
            _check(home, top, project, leads=top == tops[-1])
        if not tops:
            record_branches(home.recorder, home.projections, project, None, ())


def checked_scope(home: Home, project: ProjectRef) -> frozenset[str]:
    """The project's keys. If it is given as a folder, the ledger is first brought up to date."""
    scope = home.projects.scope(project)
    keys = [] if isinstance(project, str) else _with_memories(home, scope)
    if keys and (checkout := git.find_checkout(Path(project or Path.cwd()))):
        # A home that cannot be written to still answers, with what it last saw.
        with suppress(StorageError), home.explaining_disk_errors():
            for key in keys:
                _check(home, checkout.top, key, leads=True)
    return scope


def _check(home: Home, top: Path, project: str, leads: bool) -> None:
    from yesterlog.events.repository.work_tree import Unreadable
    from yesterlog.processors.checkouts.branches import check_branches
    from yesterlog.processors.checkouts.stale import check_code

    check_branches(home.recorder, home.projections, top, project)
    with suppress(Unreadable):
        check_code(home.recorder, home.projections, top, project, leads)


def _with_memories(home: Home, keys: Collection[str]) -> list[str]:
    with home.projections.ledger() as view:
        query = f"SELECT DISTINCT project FROM memories WHERE project {IN_LIST} AND project != ?"
        return [key for (key,) in view.db.execute(query, (as_list(keys), PERSONAL))]
