"""Vectors by model and content, so that a replay or a repeated text costs no second embedding."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from yesterlog.events.database import DAMAGE, Database

_TABLE = """
CREATE TABLE IF NOT EXISTS embeddings(
    model TEXT, key BLOB, vector BLOB NOT NULL, PRIMARY KEY(key, model)
)
"""
T = TypeVar("T")


class EmbeddingCache:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._path = path.resolve()  # homes may share one cache through a symbolic link
        self._database: Database | None = None

    def get(self, model: str, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        query = "SELECT key, vector FROM embeddings WHERE key = ? AND model = ?"
        wanted = [(key, model) for key in keys]
        return self._use(lambda cache: dict(cache.connection.executemany(query, wanted)))

    def put(self, model: str, vectors: Mapping[bytes, bytes]) -> None:
        rows = [(model, key, vector) for key, vector in vectors.items()]
        self._write("INSERT OR IGNORE INTO embeddings VALUES(?, ?, ?)", rows)

    def keep_only(self, keys: Collection[bytes]) -> None:
        """Drop all other vectors, leaving none of their bytes: a vector betrays its text."""
        stored = self._use(lambda c: c.connection.execute("SELECT key FROM embeddings").fetchall())
        self._write("DELETE FROM embeddings WHERE key = ?", [r for r in stored if r[0] not in keys])
        self._use(Database.compact)

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def _write(self, statement: str, rows: Sequence[tuple[Any, ...]]) -> None:
        def write(cache: Database) -> None:
            with cache.transaction() as db:
                db.executemany(statement, rows)

        if rows:
            self._use(write)

    def _use(self, action: Callable[[Database], T]) -> T:
        try:
            return action(self._open())
        except DAMAGE:
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)
            return action(self._open())

    def _open(self) -> Database:
        if self._database is None or not self._path.exists():
            database = Database(self._path)
            with database.transaction() as db:
                db.execute(_TABLE)
            self._database = database
        return self._database
