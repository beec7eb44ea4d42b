"""Yesterlog, reached only through `Memory`'s public methods, with its default settings."""

import functools
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from evals import files
from evals.model import Benchmark, EvalError, History, Search, Unit
from yesterlog.api import Memory, Settings
from yesterlog.projections.vector.search import Vectors

PROJECT = "history"
_HIT_FIELD = {"turn": "ref", "step": "id", "session": "session", "fact": "text"}


@contextmanager
def scratch_home() -> Iterator[Path]:
    """A home whose cache of embeddings, keyed by content, outlives it."""
    files.CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="yesterlog-evals-") as folder:
        projections = Path(folder) / "projections"
        projections.mkdir()
        (projections / "embeddings.db").symlink_to(files.CACHE / "embeddings.db")
        yield Path(folder)


@contextmanager
def default_vectors() -> Iterator[Vectors]:
    """The default embedding model on the shared cache, for the baselines."""
    with (
        scratch_home() as home,
        closing(Vectors(Settings().embedder, home / "projections")) as vectors,
    ):
        if not vectors.download():
            raise EvalError(f"{vectors.missing} --no-vectors runs without the embedding model.")
        yield vectors


@functools.cache
def _require_model() -> None:
    """Yesterlog would carry on by words alone, and its figure would bear the wrong name."""
    with default_vectors():
        pass


@contextmanager
def filled_memory(
    history: History, unit: Unit, *, vectors: bool = True, dream: bool | None = None
) -> Iterator[Memory]:
    """A scratch memory that holds the history in `PROJECT`. By default only facts are dreamed."""
    if vectors:
        _require_model()
    settings = Settings() if vectors else Settings(embedder="none")
    with scratch_home() as home, Memory.open(home, settings=settings) as memory:
        if unit == "fact":
            for turn in history.turns:
                memory.remember(turn.text, project=PROJECT, at=turn.at)
        elif history.transcripts:
            memory.import_paths(history.transcripts, project=PROJECT)
        else:
            memory.record([turn.as_step() for turn in history.turns], project=PROJECT)
        memory.catch_up()
        if unit == "fact" if dream is None else dream:
            memory.dream(project=PROJECT, now=history.turns[-1].at)
            memory.catch_up()
        yield memory


@contextmanager
def yesterlog(history: History, benchmark: Benchmark, *, vectors: bool = True) -> Iterator[Search]:
    with filled_memory(history, benchmark.unit, vectors=vectors) as memory:
        by: Literal["session"] | None = "session" if benchmark.unit == "session" else None
        field = _HIT_FIELD[benchmark.unit]
        yield lambda text, now: [
            getattr(hit, field)
            for hit in memory.recall(text, project=PROJECT, k=benchmark.depth, now=now, by=by).hits
        ]
