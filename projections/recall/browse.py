"""Answers that need no ranking: all that happened in a period, and a search for punctuation."""

import numpy as np

from yesterlog.projections.lexical.corpus import Ints
from yesterlog.projections.lexical.documents import KINDS, document_of
from yesterlog.projections.recall.candidates import in_period, place_in_group
from yesterlog.projections.recall.plan import Plan
from yesterlog.projections.recall.scope import Scope

SCANNED_DOCUMENTS = 20_000

_PAGE = 500
_TELLING = {"checkpoint": 0, "memory": 0, "user": 0, "assistant": 1, "tool": 2}
_BRIEF = 4


def happenings(scope: Scope, plan: Plan) -> Ints:
    """The period's rows: what was asked or noted first, with each session taking its turn."""
    corpus = scope.corpus
    rows = np.flatnonzero(scope.eligible & in_period(plan, corpus["at"]))
    rows = rows[np.lexsort((corpus["seq"][rows], corpus["at"][rows]))]
    rank = np.array([_TELLING[kind] for kind in KINDS])[corpus["kind"][rows]]
    rank += (rank == 0) & (corpus["length"][rows] < _BRIEF)  # "yes" and "go on" tell nothing
    turn = place_in_group(corpus.thread[rows].astype(np.int64) * len(KINDS) + rank)
    turn[corpus.thread[rows] == 0] = 0
    return rows[np.lexsort((-corpus["at"][rows], turn, rank))]


def holding(scope: Scope, text: str, size: int) -> Ints:
    """The newest rows that hold the text as it is. Punctuation has no index, so this reads."""
    corpus = scope.corpus
    rows = np.flatnonzero(scope.eligible)
    rows = rows[np.lexsort((rows, corpus["at"][rows]))][::-1][:SCANNED_DOCUMENTS]
    found: list[int] = []
    for start in range(0, len(rows), _PAGE):
        page = rows[start : start + _PAGE]
        positions = corpus["position"][page].tolist()
        events = scope.log.by_positions(positions)
        for row, position in zip(page.tolist(), positions, strict=True):
            document = document_of(events[position])
            if document and text in document.searched_text():
                found.append(row)
        if len(found) >= size:
            break
    return np.array(found, np.int64)
