"""The checkouts in which a home shares memories, and keeping each in step with the log."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.errors import InvalidInput
from yesterlog.events.locks import file_lock
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository import git
from yesterlog.events.repository.projects import Projects
from yesterlog.processors.sharing.checkouts import SharedCheckout, load_checkouts

if TYPE_CHECKING:
    from yesterlog.events.sources.batch import Skip
    from yesterlog.processors.sharing.folder import Folder
    from yesterlog.processors.sharing.inbox import OpenLedger
    from yesterlog.processors.sharing.rounds import Shared, Writing

_ERASED_UP_TO = "share:erased"


class SharedFolders:
    def __init__(
        self, recorder: Recorder, projects: Projects, ledger: OpenLedger, lock: Path
    ) -> None:
        self._recorder = recorder
        self._log = recorder.log
        self._projects = projects
        self._ledger = ledger
        self._lock = lock
        """Held so that no round writes a memory's file just after `forget` has looked for it."""
        self._last_rounds: dict[SharedCheckout, tuple[int, int | None, list[Skip]]] = {}
        """The log's head, the folder's fingerprint, and what was skipped."""

    def active(self) -> list[SharedCheckout]:
        return [checkout for checkout in load_checkouts(self._log).values() if checkout.is_active]

    def paths(self) -> list[Path]:
        """The folders that exist and are not links, of every checkout that was ever shared."""
        from yesterlog.processors.sharing.records import FOLDER

        folders = [Path(path, FOLDER) for path in load_checkouts(self._log)]
        return [folder for folder in folders if folder.is_dir() and folder.resolve() == folder]

    def run_round(self, checkout: SharedCheckout, writing: Writing) -> Shared:
        from yesterlog.processors.sharing.rounds import run_round

        folder = _folder(checkout)
        with file_lock(self._lock):
            return run_round(self._recorder, self._ledger, checkout.project, folder, writing)

    def keep_in_step(self, checkout: SharedCheckout) -> list[Skip]:
        """Run a round if the folder or the memories changed. Returns the files that it skips."""
        from yesterlog.processors.relay.rules import MEMORIES

        folder = _folder(checkout)
        if not folder.path.is_dir():
            return []  # a branch without the folder is left as it is
        head, files = self._log.head(), folder.fingerprint()
        position, seen, skipped = self._last_rounds.get(checkout, (0, None, []))
        if files != seen or any(self._log.read(position, types=MEMORIES)):
            if not self._is_still_there(checkout):
                return []
            # With no branch, a rebase or a bisection is under way.
            writing: Writing = "new" if git.current_branch(folder.checkout) else "nothing"
            skipped = self.run_round(checkout, writing).skipped
            seen = files if writing == "new" else None
        self._last_rounds[checkout] = (head, seen, skipped)
        return skipped

    def remove_erased(self) -> None:
        """Delete the files of the memories that were erased since the last time."""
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

    def _erase_from(self, checkout: SharedCheckout) -> None:
        from yesterlog.processors.sharing.rounds import erase_from

        folder = _folder(checkout)
        if folder.path.is_dir():
            announce = checkout.is_active and self._is_still_there(checkout)
            with file_lock(self._lock):
                erase_from(
                    self._recorder, self._ledger, checkout.project, folder, announce=announce
                )

    def _is_still_there(self, checkout: SharedCheckout) -> bool:
        """Another repository may have been cloned into the same folder since."""
        if checkout.is_named:
            return True
        return checkout.project in self._projects.linked(
            {self._projects.claim(Path(checkout.path))}
        )


def _folder(checkout: SharedCheckout) -> Folder:
    from yesterlog.processors.sharing.folder import Folder

    return Folder(Path(checkout.path))
