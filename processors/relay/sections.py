"""Values by section and id. They are in log.db, to commit with the events."""

from collections.abc import Iterable, Mapping
from typing import Any, Generic, TypeVar

from yesterlog.events.json_values import as_list
from yesterlog.events.log.store import Log

S = TypeVar("S", bound=str)


class Sections(Generic[S]):
    def __init__(self, log: Log, prefix: str) -> None:
        self._log = log
        self._prefix = prefix

    def reset(self) -> None:
        """Clear the checkpoint, so that everything is read and sent again."""
        with self._log.transaction() as connection:
            query = "DELETE FROM state WHERE name >= ?1 AND name < ?1 || char(127)"
            connection.execute(query, (self._prefix,))

    def put(self, section: S, values: Mapping[str, bytes]) -> None:
        prefix = f"{self._prefix}{section}:"
        with self._log.transaction() as connection:
            rows = [(prefix + id, value) for id, value in values.items()]
            connection.executemany("INSERT OR REPLACE INTO state VALUES(?, ?)", rows)

    def mark(self, section: S, ids: Iterable[str]) -> None:
        with self._log.transaction() as connection:
            query = "INSERT OR IGNORE INTO state SELECT ? || value, x'' FROM json_each(?)"
            connection.execute(query, (f"{self._prefix}{section}:", as_list(ids)))

    def among(self, section: S, ids: Iterable[str]) -> dict[str, bytes]:
        query = (
            "SELECT j.value, s.value FROM json_each(?) j CROSS JOIN state s ON name = ? || j.value"
        )
        return self._select(query, as_list(ids), f"{self._prefix}{section}:")

    def first(self, section: S, limit: int) -> dict[str, bytes]:
        query = (
            "SELECT substr(name, length(?1) + 1), value FROM state"
            " WHERE name >= ?1 AND name < ?1 || char(127) LIMIT ?2"
        )
        return self._select(query, f"{self._prefix}{section}:", limit)

    def ids(self, section: S) -> set[str]:
        query = (
            "SELECT substr(name, length(?1) + 1), x'' FROM state"
            " WHERE name >= ?1 AND name < ?1 || char(127)"
        )
        return set(self._select(query, f"{self._prefix}{section}:"))

    def remove(self, section: S, ids: Iterable[str]) -> None:
        with self._log.transaction() as connection:
            names = [(f"{self._prefix}{section}:{id}",) for id in ids]
            connection.executemany("DELETE FROM state WHERE name = ?", names)

    def _select(self, query: str, *values: str | int) -> dict[str, bytes]:
        rows: list[Any] = self._log.database.connection.execute(query, values).fetchall()
        return dict(rows)
