"""Reads the word index into NumPy: a scope's documents and their order."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import apsw
import numpy as np
from numpy.typing import NDArray

from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.projections.lexical.documents import KINDS, Trait
from yesterlog.projections.lexical.projection import RECORD_FIELDS
from yesterlog.projections.store import Generation

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

NOWHERE = -1
_RECORD = np.dtype([(name, f"<{code}") for name, code in RECORD_FIELDS.items()])
_DENSE = 8  # use a lookup table if the corpus holds at least one in this many positions
_SCOPES_KEPT = 16


@dataclass(frozen=True)
class Corpus:
    """The documents of some projects, as rows in log order.

    Its arrays never change, so threads share it freely; new documents make a new Corpus.
    """

    projects: tuple[int, ...]
    erasures: int
    columns: dict[str, NDArray[Any]]
    """A column for each of RECORD_FIELDS."""
    thread: NDArray[np.int32]
    """A step's session, numbered from 1; 0 for a memory, or for a step of no session."""
    before: NDArray[np.int32]
    after: NDArray[np.int32]
    """The row of the previous and of the next step of the thread, or NOWHERE."""
    episode: NDArray[np.int32]
    """The row of the request that a step follows, else of its thread's first step, or its own."""
    thread_numbers: dict[int, int]
    thread_lengths: Floats
    mean_length: float
    authors: dict[int, str]
    frequencies: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each term, how many documents held it up to which position."""
    holders: dict[str, tuple[NDArray[np.int32], int]] = field(default_factory=dict)
    """For some common terms, which rows held it up to which position. The last used is last."""

    def __len__(self) -> int:
        return len(self.thread)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    @property
    def last_position(self) -> int:
        return int(self["position"][-1]) if len(self) else 0

    def rows_of(self, positions: Collection[int] | Ints) -> Ints:
        """The row of each position, or NOWHERE."""
        wanted = positions if isinstance(positions, np.ndarray) else np.fromiter(positions, int)
        if not len(self):
            return np.full(len(wanted), NOWHERE)
        if self.last_position < _DENSE * len(self):
            return self._row_at.take(wanted, mode="clip").astype(np.int64)
        rows = np.searchsorted(self["position"], wanted).clip(max=len(self) - 1)
        return np.where(self["position"][rows] == wanted, rows, NOWHERE)

    @cached_property
    def _row_at(self) -> NDArray[np.int32]:
        """By position, with one more entry that stands for all later ones."""
        rows = np.full(self.last_position + 2, NOWHERE, np.int32)
        rows[self["position"]] = np.arange(len(self))
        return rows


def load_corpus(generation: Generation, projects: Collection[str] | None) -> Corpus:
    """The corpus of these projects (None: of all). Call it, and use it, inside one snapshot."""
    db = generation.db
    numbers = tuple(sorted(labels(db, "project", projects)))
    erasures = db.execute("SELECT count FROM erasures").get
    kept: dict[tuple[int, ...], Corpus] = generation.cache.setdefault("corpora", {})
    corpus = kept.get(numbers)
    # Another thread's snapshot may be newer than this one.
    if corpus is None or corpus.erasures != erasures or corpus.last_position > generation.position:
        corpus = _empty(numbers, erasures)
    rows: Any = db.execute(
        f"SELECT record FROM documents WHERE project {IN_LIST} AND position > ?",
        (as_list(numbers), corpus.last_position),
    )
    if packed := b"".join([record for (record,) in rows]):
        corpus = _extended(corpus, np.frombuffer(packed, _RECORD), db)
    kept.pop(numbers, None)
    kept[numbers] = corpus
    for stale in list(kept)[:-_SCOPES_KEPT]:
        with suppress(KeyError):
            del kept[stale]
    return corpus


def labels(db: apsw.Connection, field: str, names: Collection[str] | None) -> list[int]:
    """The numbers of those names (None: of all) that any document has had in this field."""
    query = "SELECT number FROM labels WHERE field = ?"
    if names is None:
        return [number for (number,) in db.execute(query, (field,))]
    return [n for (n,) in db.execute(f"{query} AND name {IN_LIST}", (field, as_list(names)))]


def label_names(db: apsw.Connection, numbers: Collection[int]) -> dict[int, str]:
    query = f"SELECT number, name FROM labels WHERE number {IN_LIST}"
    return dict(db.execute(query, (as_list(numbers),)))


def tagged(db: apsw.Connection, tags: Collection[str] | None = None) -> list[tuple[int, str]]:
    """Each position that bears one of the tags (None: any), with the tag."""
    if tags is None:
        return list(db.execute("SELECT position, tag FROM tags"))
    return list(db.execute(f"SELECT position, tag FROM tags WHERE tag {IN_LIST}", (as_list(tags),)))


def distinct(values: Ints) -> Ints:
    """In order. Unless it is asked to count, `unique` first imports NumPy's masked arrays."""
    return np.unique(values, return_counts=True)[0]


def _empty(projects: tuple[int, ...], erasures: int) -> Corpus:
    columns = {name: np.empty(0, _RECORD[name]) for name in RECORD_FIELDS}
    none = np.empty(0, np.int32)
    return Corpus(projects, erasures, columns, none, none, none, none, {}, np.zeros(1), 1.0, {})


def _extended(corpus: Corpus, records: NDArray[Any], db: apsw.Connection) -> Corpus:
    order = np.argsort(records["position"], kind="stable")
    fresh = {name: records[name][order] for name in RECORD_FIELDS}
    columns = {name: np.concatenate([corpus[name], fresh[name]]) for name in RECORD_FIELDS}
    numbers = dict(corpus.thread_numbers)
    fresh_threads = _number_threads(fresh, numbers)
    thread = np.concatenate([corpus.thread, fresh_threads])
    unlinked = np.full(len(records), NOWHERE, np.int32)
    before, after = (np.concatenate([links, unlinked]) for links in (corpus.before, corpus.after))

    # A step may arrive late, so each session that grew is put in order again.
    grown = np.zeros(len(numbers) + 1, bool)
    grown[fresh_threads[fresh_threads > 0]] = True
    rows = np.flatnonzero(grown[thread])
    rows = rows[np.lexsort((columns["seq"][rows], columns["at"][rows], thread[rows]))]
    adjacent = thread[rows[:-1]] == thread[rows[1:]]
    before[rows] = after[rows] = NOWHERE
    after[rows[:-1][adjacent]] = rows[1:][adjacent]
    before[rows[1:][adjacent]] = rows[:-1][adjacent]

    episode = np.concatenate([corpus.episode, np.arange(len(corpus), len(thread), dtype=np.int32)])
    begins = (before[rows] == NOWHERE) | (columns["traits"][rows] & Trait.REQUEST.value > 0)
    episode[rows] = rows[begins][begins.cumsum() - 1]

    lengths = np.bincount(fresh_threads, fresh["length"], len(numbers) + 1).astype(float)
    lengths[: len(corpus.thread_lengths)] += corpus.thread_lengths
    return Corpus(
        *(corpus.projects, corpus.erasures, columns, thread, before, after, episode),
        *(numbers, lengths),
        mean_length=lengths.sum() / len(thread),
        authors=corpus.authors | label_names(db, distinct(fresh["author"]).tolist()),
        frequencies=corpus.frequencies.copy(),
        holders=corpus.holders.copy(),
    )


def _number_threads(fresh: dict[str, NDArray[Any]], numbers: dict[int, int]) -> NDArray[np.int32]:
    threaded = (fresh["session"] > 0) & (fresh["kind"] != KINDS.index("memory"))
    keys = (fresh["project"].astype(np.int64) << 32 | fresh["session"]) * threaded
    sessions, inverse = np.unique(keys, return_inverse=True)
    numbered = [key and numbers.setdefault(key, len(numbers) + 1) for key in sessions.tolist()]
    return np.array(numbered, np.int32)[inverse]
