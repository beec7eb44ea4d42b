"""Sharing a project's memories through git."""

from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from yesterlog.api.home import guarded
from yesterlog.api.operations.erasure import Erasing
from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.database import file_lock
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.repository import git
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.sharing.checkouts import Checkout, load_checkouts, save_checkout

if TYPE_CHECKING:
    from yesterlog.events.sources.batch import Skip
    from yesterlog.processors.sharing.rounds import Shared

_ERASED_UP_TO = "share:erased"


class Sharing(Erasing):
    @guarded
    def share(self, *, project: ProjectRef = None) -> "Shared":
        """Take in the repository's `.yesterlog/memories`, and write there what it lacks.

        From now on the daemon keeps this checkout in step. A project that is given by name is
        shared in the current folder's repository.
        """
        from yesterlog.processors.sharing.folder import Folder
        from yesterlog.processors.sharing.rounds import run_round

        checkout = self._checkout_to_share(project)
        folder = Folder(Path(checkout.path))
        if self.home.resolve().is_relative_to(folder.path.parent):
            raise InvalidInput(f"{folder.path.parent} holds the home, which must stay out of git")
        folder.path.mkdir(parents=True, exist_ok=True)
        save_checkout(self._log, checkout)
        self.extract()
        with self._sharing_lock():
            shared = run_round(self._recorder, self._ledger, checkout.project, folder, "all")
        self.finish_erasures()
        return shared

    @guarded
    def stop_sharing(self, *, project: ProjectRef = None) -> list[str]:
        """Leave all of the project's checkouts alone, and return them. No file is removed."""
        keys = self._projects.scope(project)
        found = None if isinstance(project, str) else git.find_checkout(project or Path.cwd())
        here = found and str(found.top)
        stopping = [c for c in self._active_checkouts() if c.project in keys or c.path == here]
        if not stopping:
            raise NotFound("this project is not shared through git")
        for checkout in stopping:
            save_checkout(self._log, replace(checkout, is_active=False))
        return [checkout.path for checkout in stopping]

    @guarded
    def keep_sharing(self) -> None:
        """A round for each checkout where something changed. Raises while files are skipped."""
        problems = []
        for checkout in self._active_checkouts():
            try:
                problems += [f"skipped {skip}" for skip in self._keep_in_step(checkout)]
            except (InvalidInput, OSError) as error:
                problems.append(str(error))
        self.finish_erasures()
        if problems:
            more = f" (and {len(problems) - 1:,} more)" if problems[1:] else ""
            raise InvalidInput(problems[0] + more)

    @guarded
    def finish_erasures(self) -> None:
        """Scrub the files of what was erased, in the home and in the checkouts that it knows."""
        super().finish_erasures()
        if not (checkouts := load_checkouts(self._log)):
            return
        done = int(self._log.state(_ERASED_UP_TO) or 0)
        erasures = list(self._log.read(done, types=[EventErased.TYPE]))
        if not erasures:
            return
        keys = self._projects.linked(erasure.envelope.project for erasure in erasures)
        for checkout in checkouts.values():
            if checkout.project in keys:
                with suppress(InvalidInput, OSError):  # `forget` names the files that are left
                    self._erase_from(checkout)
        self._log.set_state(_ERASED_UP_TO, str(erasures[-1].position).encode())

    def _files_holding(self, texts: list[str]) -> list[str]:
        from yesterlog.processors.erasure.leftovers import files_holding
        from yesterlog.processors.sharing.records import FOLDER

        folders = [Path(path, FOLDER) for path in load_checkouts(self._log)]
        shared = [f for f in folders if f.is_dir() and f.resolve() == f]
        return super()._files_holding(texts) + [n for f in shared for n in files_holding(f, texts)]

    def _keep_in_step(self, checkout: Checkout) -> "list[Skip]":
        from yesterlog.processors.relay.rules import MEMORIES
        from yesterlog.processors.sharing.folder import Folder
        from yesterlog.processors.sharing.rounds import Writing, run_round

        folder = Folder(Path(checkout.path))
        if not folder.path.is_dir():
            return []  # a branch without the folder is left as it is
        head, files = self._log.head(), folder.fingerprint()
        position, seen, skipped = self._last_rounds.get(checkout, (0, None, []))
        if files != seen or any(self._log.read(position, types=MEMORIES)):
            if not self._is_still_there(checkout):
                return []
            # With no branch, a rebase or a bisection is under way.
            writing: Writing = "new" if git.current_branch(folder.checkout) else "nothing"
            with self._sharing_lock():
                shared = run_round(self._recorder, self._ledger, checkout.project, folder, writing)
            skipped, seen = shared.skipped, files if writing == "new" else None
        self._last_rounds[checkout] = (head, seen, skipped)
        return skipped

    def _erase_from(self, checkout: Checkout) -> None:
        from yesterlog.processors.sharing.folder import Folder
        from yesterlog.processors.sharing.rounds import erase_from

        folder = Folder(Path(checkout.path))
        if folder.path.is_dir():
            announce = checkout.is_active and self._is_still_there(checkout)
            with self._sharing_lock():
                erase_from(
                    self._recorder, self._ledger, checkout.project, folder, announce=announce
                )

    def _checkout_to_share(self, project: ProjectRef) -> Checkout:
        place = project if isinstance(project, Path) else Path.cwd()
        found = git.find_checkout(place)
        if found is None:
            raise InvalidInput(f"{place} is not in a git repository, which sharing needs")
        before = load_checkouts(self._log).get(str(found.top))
        if project is None and before and before.is_named and before.is_active:
            return before
        key = self._projects.claim(project if isinstance(project, str) else found.top)
        return Checkout(str(found.top), key, is_named=isinstance(project, str))

    def _is_still_there(self, checkout: Checkout) -> bool:
        """Another repository may have been cloned into the same folder since."""
        if checkout.is_named:
            return True
        return checkout.project in self._projects.linked(
            {self._projects.claim(Path(checkout.path))}
        )

    def _active_checkouts(self) -> list[Checkout]:
        return [checkout for checkout in load_checkouts(self._log).values() if checkout.is_active]

    def _sharing_lock(self) -> AbstractContextManager[None]:
        """So that no round writes a memory's file just after `forget` has looked for it."""
        return file_lock(self.home / "share.lock")

    @cached_property
    def _last_rounds(self) -> "dict[Checkout, tuple[int, int | None, list[Skip]]]":
        """The log's head, the folder's fingerprint, and what was skipped."""
        return {}
