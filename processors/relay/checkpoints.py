"""The relay's checkpoint for one project. It is in log.db, to commit with the events."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import msgspec

from yesterlog.events.ids import derived_id
from yesterlog.events.json_values import as_list
from yesterlog.events.log.store import Log

Section = Literal["shared", "erased", "early", "blank", "member"]
"""Each holds a value per id.

shared: the event is on the topic. erased: so is an erasure of it. early: a blank event that came
before its erasure. blank: a blank event to publish again. member: what a replica said of itself.
"""


class Refusal(msgspec.Struct, frozen=True):
    """A dead letter: a record that failed validation. It stays on the topic."""

    offset: int
    reason: str


class RelayCheckpoint(msgspec.Struct, frozen=True, kw_only=True):
    topic_id: str | None = None
    partitions: int | None = None
    offset: int | None = None
    """Of the next record to read."""
    position: int = 0
    """The log has been sent up to here, under the rules that `rules` names."""
    rules: str = ""
    ticked_at: float = 0
    refused: int = 0
    refusals: tuple[Refusal, ...] = ()
    """The latest of them."""


class RelayCheckpoints:
    def __init__(self, log: Log, project: str) -> None:
        self._log = log
        self._prefix = f"relay:{derived_id(project)[:16]}:"

    def get(self) -> RelayCheckpoint:
        return msgspec.json.decode(self._log.state(self._prefix) or b"{}", type=RelayCheckpoint)

    def update(self, **fields: Any) -> None:
        with self._log.transaction():
            checkpoint = msgspec.structs.replace(self.get(), **fields)
            self._log.set_state(self._prefix, msgspec.json.encode(checkpoint))

    def reset(self) -> None:
        """Clear the checkpoint, so that everything is read and sent again."""
        with self._log.transaction() as connection:
            query = "DELETE FROM state WHERE name >= ?1 AND name < ?1 || char(127)"
            connection.execute(query, (self._prefix,))

    def put(self, section: Section, values: Mapping[str, bytes]) -> None:
        prefix = f"{self._prefix}{section}:"
        with self._log.transaction() as connection:
            rows = [(prefix + id, value) for id, value in values.items()]
            connection.executemany("INSERT OR REPLACE INTO state VALUES(?, ?)", rows)

    def mark(self, section: Section, ids: Iterable[str]) -> None:
        with self._log.transaction() as connection:
            query = "INSERT OR IGNORE INTO state SELECT ? || value, x'' FROM json_each(?)"
            connection.execute(query, (f"{self._prefix}{section}:", as_list(ids)))

    def among(self, section: Section, ids: Iterable[str]) -> dict[str, bytes]:
        query = (
            "SELECT j.value, s.value FROM json_each(?) j CROSS JOIN state s ON name = ? || j.value"
        )
        return self._select(query, as_list(ids), f"{self._prefix}{section}:")

    def first(self, section: Section, limit: int) -> dict[str, bytes]:
        query = (
            "SELECT substr(name, length(?1) + 1), value FROM state"
            " WHERE name >= ?1 AND name < ?1 || char(127) LIMIT ?2"
        )
        return self._select(query, f"{self._prefix}{section}:", limit)

    def remove(self, section: Section, ids: Iterable[str]) -> None:
        with self._log.transaction() as connection:
            names = [(f"{self._prefix}{section}:{id}",) for id in ids]
            connection.executemany("DELETE FROM state WHERE name = ?", names)

    def _select(self, query: str, *values: str | int) -> dict[str, bytes]:
        rows: list[Any] = self._log.database.connection.execute(query, values).fetchall()
        return dict(rows)
