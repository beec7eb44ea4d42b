"""Why code is there."""

import os
from datetime import datetime
from pathlib import Path

from yesterlog.api.home import Home
from yesterlog.events.errors import InvalidInput
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.sharing.checkouts import present_folders
from yesterlog.processors.why.answers import Why
from yesterlog.projections.episodic import projection as episodic


def why(
    home: Home,
    target: str | os.PathLike[str],
    *,
    project: ProjectRef = None,
    checkout: str | os.PathLike[str] | None = ".",
    code: str | None = None,
    limit: int = 10,
    include_private: bool = False,
) -> Why:
    """The sessions behind `PATH:LINE`, `PATH:FIRST-LAST`, `PATH` or a commit, and their reasons.

    Files and commits are read in the project's folder. For a project that is given by name they
    are read in `checkout`; with None, where this home has seen the project, if anywhere. `code` is
    the text of the lines, for when the file is not at hand.
    """
    from yesterlog.processors.why.inquiry import Inquiry
    from yesterlog.projections.code.changes import Changes

    if limit < 1:
        raise InvalidInput("`limit` must be above 0")
    folder: Path | None
    if isinstance(project, str):
        scope = home.projects.scope(project)
        folder = known_folder(home, scope) if checkout is None else Path(checkout).absolute()
    else:
        folder = (project or Path.cwd()).absolute()
        scope = home.folders.scope(folder)
    found = home.folders.checkout(folder) if folder else None
    current = home.projections.current(["code", "episodic"])

    def last_active(session: str | None) -> datetime | None:
        rows = episodic.sessions(current["episodic"].db, scope, session=session or "")
        return rows[0].last_at if rows else None

    with current["code"].snapshot() as db:
        changes = Changes(db, scope, include_private)
        inquiry = Inquiry(home.log, changes, last_active, folder, found, limit)
        return inquiry.about(os.fspath(target), code)


def known_folder(home: Home, scope: frozenset[str]) -> Path | None:
    # Another repository may be at that path by now.
    folders = present_folders(home.log, scope)
    return next((folder for folder in folders if home.projects.key(folder) in scope), None)
