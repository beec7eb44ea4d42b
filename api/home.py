"""The composition root: one home's log, projections and settings."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

import apsw

from yesterlog.api.settings import Settings, default_home, load_settings
from yesterlog.api.spans import in_span
from yesterlog.events.clock import Clock, require_aware, utc_now
from yesterlog.events.database import DAMAGE
from yesterlog.events.errors import InvalidInput, StorageError
from yesterlog.events.log.store import Log
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.projects import Projects
from yesterlog.processors import projector
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.projections.ledger.view import View
from yesterlog.projections.plugins import load_plugins, load_projection
from yesterlog.projections.protocol import Projection
from yesterlog.projections.store import Generation, ProjectionStore

if TYPE_CHECKING:
    from yesterlog.projections.vector.search import Vectors

# Imported on first use, so that recording a step does not load NumPy.
_BUILT_IN = {
    "lexical": "yesterlog.projections.lexical.projection:Lexical",
    "episodic": "yesterlog.projections.episodic.projection:Episodic",
    "ledger": "yesterlog.projections.ledger.projection:Ledger",
    "graph": "yesterlog.projections.graph.projection:Graph",
    "items": "yesterlog.projections.items:Items",
}
VECTOR = "vector"

C = TypeVar("C", bound="Core")
P = ParamSpec("P")
R = TypeVar("R")


class Core:
    """Safe to share between threads."""

    def __init__(self, home: Path, settings: Settings, clock: Clock = utc_now) -> None:
        self.home = home
        self.settings = settings
        try:
            self._log = Log(home / "log.db")
            self._recorder = Recorder(self._log, redact=settings.redact, clock=clock)
        except (OSError, apsw.Error) as error:
            raise storage_error(home, error) from error
        self._clock: Clock = self._recorder.clock
        self._projects = Projects(self._recorder)
        self._projections_folder = home / "projections"
        self._stores: dict[str, ProjectionStore] = {}
        self._wiring = threading.RLock()

    @classmethod
    def open(
        cls,
        home: str | os.PathLike[str] | None = None,
        *,
        settings: Settings | None = None,
        clock: Clock = utc_now,
    ) -> Self:
        """Open a home, creating it if need be. The default is `$YESTERLOG_HOME` or ~/.yesterlog."""
        folder = (default_home() if home is None else Path(home).expanduser()).absolute()
        return cls(folder, settings or load_settings(folder), clock)

    def close(self) -> None:
        for store in self._stores.values():
            store.close()
        if "_vectors" in vars(self):
            self._vectors.close()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @functools.cached_property
    def _vectors(self) -> "Vectors":
        from yesterlog.projections.vector.search import Vectors

        return Vectors(self.settings.embedder, self._projections_folder)

    @functools.cached_property
    def _plugins(self) -> dict[str, Projection]:
        plugins: dict[str, Projection] = {}
        for plugin in load_plugins(self.settings.projections, self.home):
            if plugin.name in {*plugins, *_BUILT_IN, VECTOR}:
                raise InvalidInput(f"two projections are named {plugin.name!r}")
            plugins[plugin.name] = plugin
        return plugins

    def _projection_names(self) -> list[str]:
        return [*_BUILT_IN, *([VECTOR] if self._vectors.enabled else []), *self._plugins]

    def _store(self, name: str) -> ProjectionStore:
        with self._wiring:
            if name not in self._stores:
                folder = self._projections_folder
                self._stores[name] = ProjectionStore(folder, self._projection(name), self._log)
            return self._stores[name]

    def _projection(self, name: str) -> Projection:
        if name in _BUILT_IN:
            return load_projection(_BUILT_IN[name], self.home)
        if name == VECTOR and self._vectors.enabled:
            return self._vectors.projection
        if name not in self._plugins:
            known = ", ".join(self._projection_names())
            raise InvalidInput(f"no projection is named {name!r}; there are {known}")
        return self._plugins[name]

    def _current(
        self, names: Iterable[str], progress: Progress = no_progress
    ) -> dict[str, Generation]:
        """These projections, caught up with the log."""
        live = {name: self._store(name).live() for name in names}
        projector.catch_up(self._log, list(live.values()), progress=progress, traced=True)
        return live

    def _current_ledger(self) -> Generation:
        return self._current(["ledger"])["ledger"]

    @contextmanager
    def _ledger(self, *, as_of: datetime | None = None, until: int | None = None) -> Iterator[View]:
        with self._current_ledger().snapshot() as db:
            yield View(db, as_of=as_of, until=until)

    def _ledger_position(self, known_at: datetime | None) -> int | None:
        """How far the log had come by then, as far as the ledger is concerned."""
        from yesterlog.projections.ledger.projection import STANDING_TYPES

        require_aware("known_at", known_at)
        if known_at is None:
            return None
        events = self._log.read(types=STANDING_TYPES)
        return next((e.position - 1 for e in events if e.envelope.recorded_at > known_at), None)

    def _discard_damaged(self) -> bool:
        """Delete the projections that fail SQLite's own check, and say whether any did."""
        damaged = [store for store in list(self._stores.values()) if not _is_sound(store)]
        for store in damaged:
            store.discard()
        return bool(damaged)


def guarded(method: Callable[Concatenate[C, P], R]) -> Callable[Concatenate[C, P], R]:
    """For the facade's methods: trace them, rebuild a damaged projection, explain disk errors."""

    @functools.wraps(method)
    def guarded_method(self: C, /, *args: P.args, **kwargs: P.kwargs) -> R:
        def call() -> R:
            try:
                return method(self, *args, **kwargs)
            except DAMAGE:
                if not self._discard_damaged():
                    raise
                return method(self, *args, **kwargs)

        try:
            return in_span(
                method.__name__, self._log, args[0] if args else kwargs.get("query"), call
            )
        except apsw.Error as error:
            if projector.is_machine_fault(error):
                raise storage_error(self.home, error) from error
            raise

    return guarded_method


def storage_error(home: Path, error: Exception) -> StorageError:
    if isinstance(error, DAMAGE):
        return StorageError(
            f"{home / 'log.db'} is damaged ({error}), and was left as it is."
            " `yesterlog salvage FOLDER` copies what is intact into a new home."
        )
    return StorageError(f"cannot use the home {home}: {error}")


def _is_sound(store: ProjectionStore) -> bool:
    try:
        return bool(store.live().db.execute("PRAGMA quick_check(1)").get == "ok")
    except DAMAGE:
        return False
