"""Embeds what the vector projection has queued, and searches it by meaning."""

import threading
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import apsw
import numpy as np
from numpy.typing import NDArray

from yesterlog.events.json_values import as_list
from yesterlog.events.log.store import Log
from yesterlog.projections.store import Generation
from yesterlog.projections.vector import projection as vector
from yesterlog.projections.vector.bit_scan import Positions, shortlist
from yesterlog.projections.vector.cache import EmbeddingCache
from yesterlog.projections.vector.embedder import MAX_CHARS, Embedder, ModelMissing
from yesterlog.projections.vector.passages import MOST_PASSAGES, passages_of

QueryVector = NDArray[np.int8]

_BATCH = 64
_SHORTLIST_FACTOR = 4
_SMALLEST_SHORTLIST = 200


def has_runtime() -> bool:
    """pyproject.toml leaves it out where it has no wheel."""
    return find_spec("onnxruntime") is not None


class Closeness(NamedTuple):
    """An entry for each position."""

    similarity: NDArray[np.float64]
    """The cosine of its closest passage; NaN where it has no vector."""
    passage: NDArray[np.int64]
    """Which of its passages that is."""
    opening: NDArray[np.float64]
    """The cosine of its first passage."""


class Vectors:
    """Without a model, every method gives an empty answer, and `missing` says why."""

    def __init__(self, source: str, folder: Path) -> None:
        self.source = source
        self.projection = vector.Vector()
        self._cache = EmbeddingCache(folder / "embeddings.db")
        self._embedder: Embedder | None = None
        self._failure: str | None = None
        self._loading = threading.Lock()

    @cached_property
    def enabled(self) -> bool:
        if self.source.lower() == "none":
            return False
        if not has_runtime():
            self._failure = "onnxruntime is not installed, as on Python 3.15 and Intel Macs"
            return False
        try:
            vector.load_sqlite_vec(apsw.Connection(":memory:"))
        except (apsw.Error, AttributeError) as error:
            self._failure = f"the sqlite-vec extension does not load ({error})"
            return False
        return True

    @property
    def missing(self) -> str | None:
        """One line on what is missing. None if nothing is, or if vectors are switched off."""
        if self._model() or not self._failure:
            return None
        return f"Searching by words only: {self._failure}."

    def download(self) -> bool:
        """Fetch the model if it is not here. Nothing else uses the network."""
        return self._model(download=True) is not None

    def query(self, text: str) -> QueryVector | None:
        model = self._model()
        return model.embed(text) if model else None

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32] | None:
        """A row of unit length for each text."""
        model = self._model()
        if model is None:
            return None
        vectors = self._embed_cached(model, [text.strip()[:MAX_CHARS] for text in texts], 1)
        rows = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, model.dimensions)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return np.asarray(rows / np.maximum(lengths, 1), dtype=np.float32)

    def compare(self, query: str, texts: Sequence[str]) -> list[float] | None:
        """The cosine of the query with each text. The query is not cached, as it may be private."""
        vector, rows = self.query(query), self.embed(texts)
        if vector is None or rows is None:
            return None
        return [float(cosine) for cosine in rows @ vector / max(float(np.linalg.norm(vector)), 1)]

    def fill(self, generation: Generation, log: Log, workers: int = 1) -> int:
        """Embed one batch of the queue, the most urgent and newest first. Returns its size."""
        model = self._model()
        if model is None:
            return 0
        with generation.database.transaction() as db:
            vector.adopt_model(db, model.fingerprint, self.source, model.dimensions)
            queue = "SELECT passage FROM texts WHERE pending ORDER BY urgency, at DESC LIMIT ?"
            taken = {passage for (passage,) in db.execute(queue, (_BATCH,))}
        events = log.by_positions(sorted({number // MOST_PASSAGES for number in taken})).values()
        texts = {
            number: passage.text
            for event in events
            for number, passage in enumerate(passages_of(event), event.position * MOST_PASSAGES)
            if number in taken
        }
        vectors = self._embed_cached(model, list(texts.values()), workers)
        with generation.database.transaction() as db:
            if vector.model_of(db) != model.fingerprint:
                return 0  # another process has changed the model
            for number, embedded in zip(texts, vectors, strict=True):
                vector.store_vector(db, number, embedded)
            # These were erased or amended since they were queued.
            gone = [(number,) for number in taken - texts.keys()]
            db.executemany("DELETE FROM texts WHERE passage = ? AND pending", gone)
        return len(taken)

    def coverage(
        self, generation: Generation, projects: Collection[str] | None = None
    ) -> tuple[int, int]:
        """How many passages have a vector, and how many should. Does not load the model."""
        counted = generation.db.execute("SELECT project, total, pending FROM coverage")
        rows = [row for row in counted if projects is None or row[0] in projects]
        total = sum(row[1] for row in rows)
        if self._embedder:
            current = self._is_ours(generation)
        else:
            current = generation.db.execute("SELECT source FROM model").get == self.source
        return (total - sum(row[2] for row in rows) if current else 0), total

    def nearest(
        self,
        generation: Generation,
        query: QueryVector,
        projects: Iterable[str],
        k: int,
        eligible: Positions | None = None,
    ) -> Positions:
        """The k closest positions, best first. `eligible` applies before the cut."""
        size = max(_SMALLEST_SHORTLIST, _SHORTLIST_FACTOR * k)
        with generation.snapshot():
            if not self._embedder or not self._is_ours(generation):
                return np.empty(0, np.int64)
            model = self._embedder.fingerprint
            found = [
                passage
                for project in projects
                for passage in shortlist(generation, model, project, query, size, eligible)
            ]
            positions = np.array(sorted({passage // MOST_PASSAGES for passage in found}), np.int64)
            scores = self.closeness(generation, query, positions).similarity
        order = np.lexsort((-positions, -scores))
        return positions[order[~np.isnan(scores[order])][:k]]

    def closeness(
        self, generation: Generation, query: QueryVector, positions: Sequence[int] | Positions
    ) -> Closeness:
        cosines = np.full((len(positions), MOST_PASSAGES), np.nan)
        with generation.snapshot() as db:
            if self._is_ours(generation):
                for index, passage, cosine in db.execute(
                    "SELECT wanted.key, passage,"
                    " 1 - vec_distance_cosine(vec_int8(vector), vec_int8(?))"
                    f" FROM {vector.VECTORS_AT}",
                    (query.tobytes(), as_list(np.asarray(positions, np.int64).tolist())),
                ):
                    cosines[index, passage % MOST_PASSAGES] = cosine
        closest = np.nan_to_num(cosines, nan=-2).argmax(axis=1)
        return Closeness(cosines[np.arange(len(closest)), closest], closest, cosines[:, 0])

    def prune_cache(self, generation: Generation) -> Path:
        """Keep only the vectors of texts that the log still holds. Returns the cache's file."""
        self._cache.keep_only({key for (key,) in generation.db.execute("SELECT key FROM texts")})
        return self._cache.path

    def close(self) -> None:
        self._cache.close()

    def _is_ours(self, generation: Generation) -> bool:
        model = self._embedder
        return model is not None and vector.model_of(generation.db) == model.fingerprint

    def _model(self, *, download: bool = False) -> Embedder | None:
        if self._embedder is None and self.enabled:
            if download:
                self._load(download=True)  # outside the lock: a search must not wait for it
            else:
                with self._loading:
                    if self._embedder is None and self._failure is None:
                        self._load(download=False)
        return self._embedder

    def _load(self, *, download: bool) -> None:
        try:
            self._embedder = Embedder(self.source, download=download)
        except ModelMissing as error:
            self._failure = str(error)

    def _embed_cached(self, model: Embedder, texts: Sequence[str], workers: int) -> list[bytes]:
        keys = [vector.key_of(text) for text in texts]
        known = self._cache.get(model.fingerprint, keys)
        unknown = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        with ThreadPoolExecutor(workers) as pool:
            # One worker means this very thread, whose priority a daemon may have lowered.
            made = (pool.map if workers > 1 else map)(model.embed, unknown.values())
            fresh = {key: row.tobytes() for key, row in zip(unknown, made, strict=True)}
        self._cache.put(model.fingerprint, fresh)
        return [known.get(key) or fresh[key] for key in keys]
