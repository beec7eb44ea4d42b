"""Reads from the word index which documents hold a term, how often, and where."""

from typing import Any, NamedTuple

import apsw
import numpy as np
from numpy.typing import NDArray

from yesterlog.projections.lexical.corpus import Corpus, Ints

LOCATED_UP_TO = 2000
"""A term in more documents counts once in each: its occurrences cost the most and tell least."""

ANYWHERE = np.uint64(2**64 - 1)

_STRETCHES = 64
_SHORTEST_STRETCH = 16
_OFFSET_BITS = 24
_FREQUENCIES_KEPT = 50_000
_ROWS_KEPT = 2_000_000


class Postings(NamedTuple):
    rows: Ints
    counts: Ints
    places: NDArray[np.uint64]
    """A document is cut into at most 64 spans. A bit is set for each that holds the term."""


def is_pattern(term: str) -> bool:
    """Whether it is a phrase (terms with spaces between) or a prefix (a term and a star)."""
    return " " in term or term.endswith("*")


def frequency(db: apsw.Connection, corpus: Corpus, term: str) -> int:
    """How many documents hold the term. Only those added since the last time are counted."""
    count, counted_to = corpus.frequencies.get(term, (0, 0))
    if counted_to < corpus.last_position:
        count += sum(_search(db, corpus, "count(*)", term, counted_to))
        if len(corpus.frequencies) >= _FREQUENCIES_KEPT:
            corpus.frequencies.clear()
        corpus.frequencies[term] = (count, corpus.last_position)
    return count


def postings(db: apsw.Connection, corpus: Corpus, term: str) -> Postings:
    """A pattern, like a very common term, counts once in a document and may be anywhere in it."""
    if is_pattern(term) or frequency(db, corpus, term) > LOCATED_UP_TO:
        rows = _holders(db, corpus, term)
        return Postings(rows, np.ones(len(rows), np.int64), np.full(len(rows), ANYWHERE))
    query = f"SELECT group_concat(doc << {_OFFSET_BITS} | offset) FROM postings_{{}} WHERE term = ?"
    found = _numbers([db.execute(query.format(number), (term,)).get for number in corpus.projects])
    positions, offsets = found >> _OFFSET_BITS, found & (2**_OFFSET_BITS - 1)
    first = np.ones(len(found), bool)
    first[1:] = positions[1:] != positions[:-1]
    rows, document = corpus.rows_of(positions[first]), first.cumsum() - 1
    stretch = np.maximum(corpus["length"][rows] // _STRETCHES + 1, _SHORTEST_STRETCH)
    bits = np.uint64(1) << (offsets // stretch[document]).astype(np.uint64)
    return Postings(rows, np.bincount(document), np.bitwise_or.reduceat(bits, first.nonzero()[0]))


def terms_starting(db: apsw.Connection, corpus: Corpus, start: str, limit: int) -> list[str]:
    """Up to `limit` of each project's terms that are longer than `start` and begin with it."""
    query = "SELECT DISTINCT term FROM postings_{} WHERE term >= ? AND term < ? LIMIT ?"
    bounds = (f"{start}0", f"{start}\x7f", limit)
    return [
        term for number in corpus.projects for (term,) in db.execute(query.format(number), bounds)
    ]


def _holders(db: apsw.Connection, corpus: Corpus, term: str) -> Ints:
    """Long lists are kept and extended, since common terms come up in query after query."""
    kept = corpus.holders
    rows, read_to = kept.pop(term, (np.empty(0, np.int32), 0))
    if read_to < corpus.last_position:
        positions = _numbers(_search(db, corpus, "group_concat(rowid)", term, read_to))
        rows = np.concatenate([rows, corpus.rows_of(positions)], dtype=np.int32)
    if len(rows) > LOCATED_UP_TO:
        kept[term] = (rows, corpus.last_position)
        room = _ROWS_KEPT
        for other, (held, _) in reversed(kept.copy().items()):
            if (room := room - len(held)) < 0:
                kept.pop(other, None)
    return rows.astype(np.int64)


def _search(db: apsw.Connection, corpus: Corpus, total: str, term: str, after: int) -> list[Any]:
    """For each project, a total over the later documents that hold the term."""
    quoted = '"' + term.replace('"', '""').removesuffix("*") + '"' + "*" * term.endswith("*")
    return [
        db.execute(
            f"SELECT {total} FROM words_{project}(?) WHERE rowid > ? AND rowid <= ?",
            (quoted, after, corpus.last_position),
        ).get
        for project in corpus.projects
    ]


def _numbers(lists: list[str | None]) -> Ints:
    return np.fromstring(",".join(filter(None, lists)), dtype=np.int64, sep=",")
