"""Sharing a project's memories through git."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from yesterlog.api.home import Home
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.repository import git
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.sharing.checkouts import SharedCheckout, load_checkouts, save_checkout

if TYPE_CHECKING:
    from yesterlog.processors.sharing.rounds import Shared


def share(home: Home, *, project: ProjectRef = None) -> "Shared":
    """Take in the repository's `.yesterlog/memories`, and write there what it lacks.

    From now on the daemon keeps this checkout in step. A project that is given by name is
    shared in the current folder's repository.
    """
    from yesterlog.processors.sharing.folder import Folder

    checkout = _checkout_to_share(home, project)
    folder = Folder(Path(checkout.path))
    if home.path.resolve().is_relative_to(folder.path.parent):
        raise InvalidInput(f"{folder.path.parent} holds the home, which must stay out of git")
    folder.path.mkdir(parents=True, exist_ok=True)
    save_checkout(home.log, checkout)
    home.extraction.extract()
    shared = home.shared_folders.run_round(checkout, "all")
    home.finish_erasures()
    return shared


def stop_sharing(home: Home, *, project: ProjectRef = None) -> list[str]:
    """Leave all of the project's checkouts alone, and return them. No file is removed."""
    keys = home.projects.scope(project)
    found = None if isinstance(project, str) else git.find_checkout(project or Path.cwd())
    here = found and str(found.top)
    stopping = [c for c in home.shared_folders.active() if c.project in keys or c.path == here]
    if not stopping:
        raise NotFound("this project is not shared through git")
    for checkout in stopping:
        save_checkout(home.log, replace(checkout, is_active=False))
    return [checkout.path for checkout in stopping]


def keep_sharing(home: Home) -> None:
    """A round for each checkout where something changed. Raises while files are skipped."""
    problems = []
    for checkout in home.shared_folders.active():
        try:
            problems += [f"skipped {skip}" for skip in home.shared_folders.keep_in_step(checkout)]
        except (InvalidInput, OSError) as error:
            problems.append(str(error))
    home.finish_erasures()
    if problems:
        more = f" (and {len(problems) - 1:,} more)" if problems[1:] else ""
        raise InvalidInput(problems[0] + more)


def _checkout_to_share(home: Home, project: ProjectRef) -> SharedCheckout:
    place = project if isinstance(project, Path) else Path.cwd()
    found = git.find_checkout(place)
    if found is None:
        raise InvalidInput(f"{place} is not in a git repository, which sharing needs")
    before = load_checkouts(home.log).get(str(found.top))
    if project is None and before and before.is_named and before.is_active:
        return before
    key = home.projects.claim(project if isinstance(project, str) else found.top)
    return SharedCheckout(str(found.top), key, is_named=isinstance(project, str))
