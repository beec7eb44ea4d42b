"""A home's projections. Each is opened on first use, and caught up before it is read."""

import functools
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from yesterlog.events.clock import require_aware
from yesterlog.events.database import DAMAGE
from yesterlog.events.errors import InvalidInput
from yesterlog.events.log.store import Log
from yesterlog.processors import projector
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.projections.ledger.view import View
from yesterlog.projections.plugins import load_projection
from yesterlog.projections.protocol import Projection
from yesterlog.projections.recall.filters import Filters
from yesterlog.projections.store import Generation, ProjectionStore

if TYPE_CHECKING:
    from yesterlog.projections.recall.scope import Scope
    from yesterlog.projections.vector.search import Vectors

# Imported on first use, so that recording a step does not load NumPy.
_BUILT_IN = {
    "lexical": "yesterlog.projections.lexical.projection:Lexical",
    "episodic": "yesterlog.projections.episodic.projection:Episodic",
    "ledger": "yesterlog.projections.ledger.projection:Ledger",
    "graph": "yesterlog.projections.graph.projection:Graph",
    "code": "yesterlog.projections.code.projection:Code",
    "commands": "yesterlog.projections.commands.projection:Commands",
    "items": "yesterlog.projections.items:Items",
}
VECTOR = "vector"


class LiveProjections:
    def __init__(
        self,
        log: Log,
        folder: Path,
        open_vectors: Callable[[Path], "Vectors"],
        load_plugins: Callable[[], Iterable[Projection]],
    ) -> None:
        self.folder = folder
        self._log = log
        self._open_vectors = open_vectors
        self._load_plugins = load_plugins
        self._stores: dict[str, ProjectionStore] = {}
        self._opening = threading.RLock()

    def close(self) -> None:
        for store in self._stores.values():
            store.close()
        if "vectors" in vars(self):
            self.vectors.close()

    @functools.cached_property
    def vectors(self) -> "Vectors":
        return self._open_vectors(self.folder)

    def names(self) -> list[str]:
        return [*_BUILT_IN, *([VECTOR] if self.vectors.enabled else []), *self._plugins]

    def store(self, name: str) -> ProjectionStore:
        with self._opening:
            if name not in self._stores:
                self._stores[name] = ProjectionStore(self.folder, self._projection(name), self._log)
            return self._stores[name]

    def current(
        self, names: Iterable[str], progress: Progress = no_progress
    ) -> dict[str, Generation]:
        """These projections, caught up with the log."""
        live = {name: self.store(name).live() for name in names}
        projector.catch_up(self._log, list(live.values()), progress=progress, traced=True)
        return live

    def get(self, name: str) -> Generation:
        return self.current([name])[name]

    @contextmanager
    def ledger(self, *, as_of: datetime | None = None, until: int | None = None) -> Iterator[View]:
        with self.get("ledger").snapshot() as db:
            yield View(db, as_of=as_of, until=until)

    @contextmanager
    def changing_ledger(self) -> Iterator[View]:
        """A view that stays true until the block's own events commit. Append last."""
        self.get("ledger")  # catch up first, to hold the write lock only briefly
        with self._log.transaction(), self.ledger() as view:
            yield view

    def position_at(self, known_at: datetime | None) -> int | None:
        """The log's position at that time, counting only the events that the ledger reads."""
        from yesterlog.projections.ledger.projection import STANDING_TYPES

        require_aware("known_at", known_at)
        if known_at is None:
            return None
        events = self._log.read(types=STANDING_TYPES)
        return next((e.position - 1 for e in events if e.envelope.recorded_at > known_at), None)

    @contextmanager
    def recall_scope(
        self, projects: Collection[str] | None, filters: Filters, now: datetime
    ) -> Iterator["Scope"]:
        """What one search may see. None is all projects."""
        from yesterlog.projections.lexical.corpus import label_names, load_corpus
        from yesterlog.projections.recall.scope import Scope

        current = self.current(["lexical", "ledger"])
        lexical = current["lexical"]
        with lexical.snapshot() as db:
            corpus = load_corpus(lexical, projects)
            yield Scope(
                log=self._log,
                db=db,
                corpus=corpus,
                projects=sorted(label_names(db, corpus.projects).values()),
                filters=filters,
                now=now,
                last_position=self.position_at(filters.known_at),
                vectors=self.vectors,
                projection=functools.cache(lambda name: current.get(name) or self.get(name)),
            )

    def discard_damaged(self) -> bool:
        """Delete the projections that fail SQLite's own check, and say whether any did."""
        damaged = [store for store in list(self._stores.values()) if not _is_sound(store)]
        for store in damaged:
            store.discard()
        return bool(damaged)

    @functools.cached_property
    def _plugins(self) -> dict[str, Projection]:
        plugins: dict[str, Projection] = {}
        for plugin in self._load_plugins():
            if plugin.name in {*plugins, *_BUILT_IN, VECTOR}:
                raise InvalidInput(f"two projections are named {plugin.name!r}")
            plugins[plugin.name] = plugin
        return plugins

    def _projection(self, name: str) -> Projection:
        if name in _BUILT_IN:
            return load_projection(_BUILT_IN[name], self.folder)
        if name == VECTOR and self.vectors.enabled:
            return self.vectors.projection
        if name not in self._plugins:
            known = ", ".join(self.names())
            raise InvalidInput(f"no projection is named {name!r}; there are {known}")
        return self._plugins[name]


def _is_sound(store: ProjectionStore) -> bool:
    try:
        return bool(store.live().db.execute("PRAGMA quick_check(1)").get == "ok")
    except DAMAGE:
        return False
