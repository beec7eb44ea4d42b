"""The composition root: everything that is open for one home. Operations are given a `Home`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import apsw

from yesterlog.api.models import SERVER, Choice, consent, open_model
from yesterlog.api.settings import Settings
from yesterlog.events.clock import Clock, utc_now
from yesterlog.events.database import DAMAGE
from yesterlog.events.disk import lack_of_room
from yesterlog.events.errors import StorageError, YesterlogError
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.folders import Folders
from yesterlog.events.repository.projects import Projects
from yesterlog.processors.erasure.scrub import scrub
from yesterlog.processors.learning.consultation import Consultation
from yesterlog.processors.learning.extraction import Extraction
from yesterlog.processors.live_projections import LiveProjections
from yesterlog.processors.projector import is_machine_fault
from yesterlog.processors.sharing.shared_folders import SharedFolders
from yesterlog.projections.last_copy import open_log
from yesterlog.projections.plugins import load_plugins

if TYPE_CHECKING:
    from yesterlog.processors.delivery.occasions import Occasions
    from yesterlog.processors.dreaming.policy import Policy
    from yesterlog.processors.learning.lessons.asking import Unattended
    from yesterlog.processors.learning.lessons.learner import Learner
    from yesterlog.processors.llm.model import LanguageModel
    from yesterlog.processors.relay.threads import RelayThreads
    from yesterlog.projections.vector.search import Vectors

R = TypeVar("R")


class Home:
    """Safe to share between threads. What is slow to import is built on first use."""

    def __init__(
        self,
        path: Path,
        settings: Settings,
        clock: Clock = utc_now,
        projections_folder: Path | None = None,
    ) -> None:
        self.path = path
        self.settings = settings
        self.policy_file = path / "dreaming.toml"
        try:
            self.log = open_log(path / "log.db", path / "projections")
            self.recorder = self._open_recorder(clock)
        except YesterlogError:  # some are OSErrors too, and already name their cause
            raise
        except (OSError, apsw.Error) as error:
            raise self._storage_error(error) from error
        self.clock: Clock = self.recorder.clock
        self.projects = Projects(self.recorder)
        self.folders = Folders(self.projects)
        self.projections = LiveProjections(
            self.log,
            projections_folder or path / "projections",
            self._open_vectors,
            lambda: load_plugins(settings.projections, path),
        )
        self.shared_folders = SharedFolders(
            self.recorder, self.projects, self.projections.ledger, path / "share.lock"
        )
        with suppress(YesterlogError):  # a full disk, say, must not keep readers out
            self.finish_erasures()

    def close(self) -> None:
        if "relays" in vars(self):
            self.relays.stop()
        self.projections.close()
        self.log.close()

    @cached_property
    def model(self) -> LanguageModel | None:
        """The configured server."""
        return self._open_model(Choice(SERVER) if self.settings.model else None)

    @cached_property
    def extraction(self) -> Extraction:
        return Extraction(self.recorder)

    @cached_property
    def consultation(self) -> Consultation:
        return self._open_consultation(Consultation)

    @cached_property
    def learner(self) -> Learner:
        from yesterlog.processors.learning.lessons.learner import Learner

        return Learner(self.recorder, self.projections, self.policy)

    def is_on(self, project: str) -> bool:
        keys = self.projects.linked({project})
        return all(self.log.state(f"switch:{key}") != b"off" for key in keys)

    def policy(self) -> Policy:
        from yesterlog.processors.dreaming.policy import Policy, load_policy

        return load_policy(self.policy_file) if self.policy_file.exists() else Policy()

    @cached_property
    def occasions(self) -> Occasions:
        from yesterlog.processors.delivery.knowledge import Present
        from yesterlog.processors.delivery.occasions import Occasions

        present = Present(self.recorder, self.projections)
        return Occasions(self.recorder, self.projects, self.projections, present)

    @cached_property
    def relays(self) -> RelayThreads:
        from yesterlog.processors.relay.threads import RelayThreads

        return RelayThreads(self.recorder, self.finish_erasures)

    def finish_erasures(self) -> None:
        """Remove erased text from the home's files, and from the checkouts that it shares."""
        self.run(lambda: scrub(self.log, self.projections))
        self.run(self.shared_folders.remove_erased)

    def run(self, work: Callable[[], R]) -> R:
        """Do the work; once more, after a rebuild, if it met a damaged projection."""
        with self.explaining_disk_errors():
            try:
                return work()
            except DAMAGE:
                if not self.projections.discard_damaged():
                    raise
                return work()

    @contextmanager
    def explaining_disk_errors(self) -> Iterator[None]:
        try:
            yield
        except apsw.Error as error:
            if is_machine_fault(error):
                raise self._storage_error(error) from error
            raise

    def _open_model(self, choice: Choice | None) -> LanguageModel | None:
        return open_model(choice, self.settings, self.log, self.clock) if choice else None

    def _open_consultation(self, kind: type[Consultation]) -> Consultation:
        def unattended() -> Unattended:
            from yesterlog.processors.learning.lessons.asking import Unattended

            return Unattended(self.recorder, self.learner, self.is_on)

        def consented() -> LanguageModel | None:
            return self._open_model(consent(self.log))

        return kind(self.recorder, self.model, consented, unattended, self.extraction.extract)

    def _open_recorder(self, clock: Clock) -> Recorder:
        return Recorder(self.log, redact=self.settings.redact, clock=clock)

    def _open_vectors(self, folder: Path) -> Vectors:
        from yesterlog.projections.vector.search import Vectors

        return Vectors(self.settings.embedder, folder)

    def _storage_error(self, error: Exception) -> StorageError:
        if isinstance(error, DAMAGE):
            return StorageError(
                f"{self.path / 'log.db'} is damaged ({error}), and was left as it is."
                " `yesterlog salvage FOLDER` copies what is intact into a new home."
            )
        is_write = isinstance(error, apsw.IOError | apsw.FullError | apsw.ReadOnlyError)
        cause = (is_write and lack_of_room(self.path)) or error
        return StorageError(f"cannot use the home {self.path}: {cause}")
