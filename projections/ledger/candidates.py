"""Finds candidates that may relate to a memory, at a cost independent of the ledger's size."""

from collections import Counter
from collections.abc import Collection
from heapq import nlargest

import apsw

from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.projections.ledger.projection import hashed_keys
from yesterlog.projections.ledger.view import LedgerEntry

CANDIDATES = 12
_RARE = 256
"""A key that at most this many memories have is read whole."""
_NEAREST = 8
"""Of a commoner key, only this many are read on either side in time."""
_BUDGET = 512
"""Once this many memories have been scored, a memory's commoner keys add no candidates."""

_HOLDERS = "SELECT position, at FROM claim_keys WHERE key = ? AND project = ?"


class RelatedMemories:
    """Keeps what it has read, so it must not outlive the snapshot that it reads from."""

    def __init__(self, db: apsw.Connection, projects: Collection[str]) -> None:
        self._db = db
        self._projects = sorted(projects)
        pinned = f"SELECT position FROM memories WHERE pinned AND project {IN_LIST}"
        self._pinned = {position for (position,) in db.execute(pinned, (as_list(projects),))}
        self._sizes: dict[int, int] = {}
        self._holders: dict[int, list[tuple[int, int]]] = {}

    def of(self, entry: LedgerEntry) -> list[int]:
        """Positions of the memories that share the most, and the rarest, keys with the entry.

        Among equals a pinned one wins, as it stays current however old it is; then the nearest
        in time, so that a long run of values forms a chain.
        """
        scores: Counter[int] = Counter()
        times: dict[int, int] = {}
        weighed = 0
        for size, key in sorted((self._size(key), key) for key in hashed_keys(entry.text or "")):
            if weighed > _BUDGET:
                break
            holders = self._all(key) if size <= _RARE else self._nearest(key, entry)
            weighed += len(holders)
            times.update(holders)
            weight = (4 * _RARE // max(size, 1)).bit_length()
            for position, _ in holders:
                scores[position] += weight
        scores.pop(entry.position, None)
        ranked = (
            (score, p in self._pinned, -abs(times[p] - entry.at), -abs(p - entry.position), p)
            for p, score in scores.items()
        )
        return [rank[-1] for rank in nlargest(CANDIDATES, ranked)]

    def _size(self, key: int) -> int:
        if key not in self._sizes:
            query = f"SELECT count(*) FROM ({_HOLDERS} LIMIT {_RARE + 1})"
            self._sizes[key] = sum(self._db.execute(query, (key, p)).get for p in self._projects)
        return self._sizes[key]

    def _all(self, key: int) -> list[tuple[int, int]]:
        if key not in self._holders:
            self._holders[key] = self._read(_HOLDERS, key)
        return self._holders[key]

    def _nearest(self, key: int, entry: LedgerEntry) -> list[tuple[int, int]]:
        before = f"{_HOLDERS} AND (at, position) < (?, ?) ORDER BY at DESC, position DESC LIMIT ?"
        after = f"{_HOLDERS} AND (at, position) > (?, ?) ORDER BY at, position LIMIT ?"
        around = (entry.at, entry.position, _NEAREST)
        return self._read(before, key, *around) + self._read(after, key, *around)

    def _read(self, query: str, key: int, *values: int) -> list[tuple[int, int]]:
        return [
            (position, at)
            for project in self._projects
            for position, at in self._db.execute(query, (key, project, *values))
        ]
