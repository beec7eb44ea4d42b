"""Which of many short texts are like a given one: the cosine of their terms, weighted by rarity."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from yesterlog.projections.lexical.terms import is_unspaced, terms
from yesterlog.projections.recall.stop_words import STOP_WORDS

_CHARS_READ = 2000


def topic_terms(text: str) -> frozenset[str]:
    """Without stop words. Of Chinese and the like, pairs of characters stand for words."""
    found = terms(text[:_CHARS_READ])
    return frozenset(t for t in found if len(t) > 1 or not is_unspaced(t)) - _stop_terms()


class Resemblance:
    def __init__(self, texts: Iterable[str]) -> None:
        documents = [topic_terms(text) for text in texts]
        self._count = len(documents)
        self._holders: dict[str, list[int]] = defaultdict(list)
        for index, document in enumerate(documents):
            for term in document:
                self._holders[term].append(index)
        self._norms = [self._norm(document) for document in documents]

    def closest(self, text: str, most: int) -> list[tuple[int, float]]:
        """The indexes of the texts that are most like this one, each with a score from 0 to 1."""
        query = topic_terms(text)
        products: Counter[int] = Counter()
        for term in sorted(query):
            products.update(dict.fromkeys(self._holders.get(term, ()), self._weight(term) ** 2))
        norm = self._norm(query)
        scores = ((index, value / (norm * self._norms[index])) for index, value in products.items())
        return sorted(scores, key=lambda pair: (-pair[1], pair[0]))[:most]

    def _weight(self, term: str) -> float:
        return math.log(1 + self._count / (1 + len(self._holders.get(term, ()))))

    def _norm(self, document: frozenset[str]) -> float:
        return math.sqrt(math.fsum(self._weight(term) ** 2 for term in document))


@cache
def _stop_terms() -> frozenset[str]:
    return frozenset(terms(" ".join(STOP_WORDS)))
