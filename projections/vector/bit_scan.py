"""The first pass of a vector search: a shortlist by the Hamming distance of the signs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yesterlog.events.json_values import as_list
from yesterlog.projections.store import Generation
from yesterlog.projections.vector.passages import MOST_PASSAGES
from yesterlog.projections.vector.projection import VECTORS_AT

Positions = NDArray[np.int64]

# From here on, scanning bits in memory is several times faster than sqlite-vec's scan.
IN_MEMORY_FROM = 5000
_MAX_K = 4096  # sqlite-vec's limit


class _Bits(NamedTuple):
    last_serial: int
    passages: NDArray[np.int64]
    words: NDArray[np.uint64]
    """A row for each 64 dimensions, a column for each passage."""


def shortlist(
    generation: Generation,
    model: str,
    project: str,
    query: NDArray[np.int8],
    size: int,
    eligible: Positions | None,
) -> list[int]:
    """Up to `size` passages of the project, drawn from the eligible positions only."""
    counted = "SELECT total - pending FROM coverage WHERE project = ?"
    embedded = generation.db.execute(counted, (project,)).get or 0
    if embedded >= IN_MEMORY_FROM or size > _MAX_K:
        return _scan_in_memory(_load(generation, model, project, len(query)), query, size, eligible)
    search = (
        "SELECT rowid FROM bits WHERE signs MATCH vec_quantize_binary(vec_int8(?))"
        " AND k = ? AND project = ?"
    )
    values: list[bytes | int | str] = [query.tobytes(), size, project]
    if eligible is not None:
        search += f" AND rowid IN (SELECT passage FROM {VECTORS_AT})"
        values.append(as_list(eligible.tolist()))
    return [passage for (passage,) in generation.db.execute(search, values)]


def _scan_in_memory(
    bits: _Bits, query: NDArray[np.int8], size: int, eligible: Positions | None
) -> list[int]:
    distances = np.zeros(len(bits.passages), dtype=np.uint16)
    for row, word in zip(bits.words, _pack(query[None])[:, 0], strict=True):
        distances += np.bitwise_count(row ^ word)
    passages = bits.passages
    if eligible is not None:
        allowed = np.isin(passages // MOST_PASSAGES, eligible, kind="table")
        passages, distances = passages[allowed], distances[allowed]
    if len(passages) > size:
        # Ties go to the later passage, so the order in which vectors were made plays no part.
        order = (distances.astype(np.int64) << 40) - passages
        passages = passages[np.argpartition(order, size)[:size]]
    return list(passages.tolist())


def _load(generation: Generation, model: str, project: str, dimensions: int) -> _Bits:
    """The project's bits, extended by what is new. An erased row stays until rescoring drops it."""
    key = ("bits", model, project)
    empty = _Bits(0, np.empty(0, np.int64), _pack(np.empty((0, dimensions), np.int8)))
    parts: list[_Bits] = [generation.cache.get(key, empty)]
    while rows := generation.db.execute(
        "SELECT serial, passage, vector FROM vectors WHERE project = ? AND serial > ?"
        " ORDER BY serial LIMIT 10000",
        (project, parts[-1].last_serial),
    ).fetchall():
        serials, passages, vectors = zip(*rows, strict=True)
        matrix = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, dimensions)
        parts.append(_Bits(serials[-1], np.array(passages, np.int64), _pack(matrix)))
    if len(parts) == 1:
        return parts[0]
    bits = generation.cache[key] = _Bits(
        parts[-1].last_serial,
        np.concatenate([part.passages for part in parts]),
        np.concatenate([part.words for part in parts], axis=1),
    )
    return bits


def _pack(vectors: NDArray[np.int8]) -> NDArray[np.uint64]:
    packed = np.packbits(vectors > 0, axis=1)
    padded = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))
    return np.ascontiguousarray(padded.view(np.uint64).T)
