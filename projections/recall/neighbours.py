"""The steps around each candidate. An answer often shares no word with the question before it."""

import numpy as np
from numpy.typing import NDArray

from yesterlog.projections.lexical.corpus import NOWHERE, Corpus, Floats, Ints, Mask
from yesterlog.projections.lexical.documents import KINDS, Trait
from yesterlog.projections.lexical.postings import ANYWHERE
from yesterlog.projections.recall.bm25 import Matches, saturate
from yesterlog.projections.recall.scope import Scope

_REACH = 4


class Neighbours:
    """Each method gives an entry for each candidate. Offset 0 is the candidate; -1 precedes it."""

    def __init__(self, scope: Scope, rows: Ints, matches: Matches, *, passages: bool) -> None:
        corpus = scope.corpus
        self._rows = rows
        self._around = around = _around(scope, rows)
        alone = _in_monologue(corpus, around[_REACH - 2 : _REACH + 3])
        around[:_REACH, alone] = around[_REACH + 1 :, alone] = NOWHERE
        self.thread = corpus.thread[rows] * ~alone
        before = self.at(-1)
        asks = corpus["traits"][before] & Trait.ASKS.value > 0
        self.follows_question = asks & (before != NOWHERE)
        self.weights, self.stakes = matches.weights[matches.read], matches.stakes[matches.read]

        # Slot 0 stands for "no step there".
        known, slots = np.unique(np.append(around, NOWHERE), return_inverse=True)
        slots = slots[:-1].reshape(around.shape)
        slot_of = np.zeros(len(corpus), np.int32)
        slot_of[known[1:]] = np.arange(1, len(known))
        near = np.flatnonzero(slot_of[matches.row])
        cells = slot_of[matches.row[near]], matches.term[near]
        counts = np.zeros((len(known), len(matches.read)), np.float32)
        places = np.zeros(counts.shape, np.uint64)
        counts[cells], places[cells] = matches.count[near], matches.places[near]
        self._counts, self._places = counts[slots], places[slots[_REACH]]
        self._lengths = corpus["length"][around] * (slots > 0) / corpus.mean_length
        self.own = self.bm25(0, 0)
        self.held = self.together = self._counts[_REACH] > 0
        """A column for each term: whether the candidate holds it, and whether its best passage."""
        if passages:
            self.together = self.in_best_passage(2)

    def in_best_passage(self, spans: int) -> Mask:
        """A column for each term: whether the best run of so many adjacent spans holds it."""
        shifted = [self._places >> np.uint64(offset) for offset in range(spans)]
        return _in_best_span(np.bitwise_or.reduce(shifted), self.weights)

    def at(self, offset: int) -> Ints:
        return np.asarray(self._around[_REACH + offset])

    def counts(self, first: int, last: int) -> Floats:
        """A column for each term: how often the steps between these offsets hold it."""
        return np.asarray(self._counts[_REACH + first : _REACH + last + 1].sum(axis=0), float)

    def bm25(self, first: int, last: int) -> Floats:
        """The score of those steps as one text."""
        lengths = self._lengths[_REACH + first : _REACH + last + 1]
        length = lengths.sum(axis=0) / (lengths > 0).sum(axis=0).clip(min=1)
        return saturate(self.counts(first, last), length[:, None]) @ self.weights

    def shifted(self, values: Floats, offset: int) -> Floats:
        """The value of the step at that offset, or 0 where that step is no candidate."""
        place = np.searchsorted(self._rows, self.at(offset)).clip(max=len(values) - 1)
        return np.asarray(values[place] * (self._rows[place] == self.at(offset)))

    def best_in_session(self, values: Floats) -> Floats:
        best = np.zeros(self.thread.max() + 1)
        np.maximum.at(best, self.thread, values)
        return np.where(self.thread, best[self.thread], values)


def relative(values: Floats) -> Floats:
    return np.asarray(values / (values.max() or 1))


def _around(scope: Scope, rows: Ints) -> Ints:
    """A row for each offset: the step that far along, or NOWHERE if none may be seen there."""
    lines = [rows]
    for _ in range(_REACH):
        before = np.where(lines[0] == NOWHERE, NOWHERE, scope.corpus.before[lines[0]])
        after = np.where(lines[-1] == NOWHERE, NOWHERE, scope.corpus.after[lines[-1]])
        lines = [before, *lines, after]
    around = np.array(lines)
    return np.where(scope.allows(around), around, NOWHERE)


def _in_best_span(places: NDArray[np.uint64], weights: Floats) -> Mask:
    """Words that are pages apart say little about a long text."""
    held = places > 0
    apart = np.flatnonzero(np.bitwise_and.reduce(np.where(held, places, ANYWHERE), axis=1) == 0)
    bits = np.unpackbits(places[apart, :, None].view(np.uint8), axis=2)
    best = (weights.astype(np.float32) @ bits).argmax(axis=1)
    held[apart] = bits[np.arange(len(apart)), :, best]
    return held


def _in_monologue(corpus: Corpus, close: Ints) -> Mask:
    """A run of one speaker's statements is a list of separate notes, not an exchange."""
    kind, author, middle = corpus["kind"][close], corpus["author"][close], len(close) // 2
    same = (kind == kind[middle]) & (author == author[middle]) & (kind != KINDS.index("tool"))
    telling = corpus["traits"][close] & Trait.ASKS.value == 0
    return np.asarray(((same & telling) | (close == NOWHERE)).all(axis=0))
