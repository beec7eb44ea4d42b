"""Whether a memory is worth interrupting a prompt for. Pure.

A search always has a best hit, so rank is not enough: a memory must be about what the prompt is.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from yesterlog.processors.learning.resemblance import topic_terms

Similarities = Callable[[str, Sequence[str]], Sequence[float] | None]
"""The cosine of a prompt's embedding with each text's. None without an embedding model."""

# The embeddings' cosine that is enough, together with one rare word in common.
_SIMILAR = 0.35
_MOST_EMBEDDED = 3
# A word is distinctive if no more memories hold it than this share of all, or than these few.
_RARE, _FEW = 0.03, 2
_MANY_TOPICS = 30


@lru_cache(maxsize=20_000)
def subject_terms(text: str) -> frozenset[str]:
    return topic_terms(text) - _idle_terms()


class Topics:
    """An index of what some texts are about."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._holders: dict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(texts):
            for term in subject_terms(text):
                self._holders[term].append(index)

    def about(self, prompt: str, similarities: Similarities) -> list[tuple[int, float]]:
        """The indexes of the texts that are about the prompt, best first, with their scores."""
        topics = topic_terms(prompt) - _idle_terms()
        shared: dict[int, list[str]] = defaultdict(list)
        for term in topics:
            for index in self._holders.get(term, ()):
                shared[index].append(term)
        most = max(_FEW, _RARE * len(self._texts))
        sure, possible = [], []
        for index, terms in sorted(shared.items()):
            if not (rare := sum(len(self._holders[term]) <= most for term in terms)):
                continue
            of_prompt = len(terms) / len(topics)
            of_text = len(terms) / len(subject_terms(self._texts[index]))
            if _is_about(of_prompt, of_text, rare):
                sure.append((index, round(math.sqrt(of_prompt * of_text), 3)))
            elif len(topics) <= _MANY_TOPICS and of_text >= 1 / 8:
                possible.append((index, of_text))
        closest = [index for index, _ in sorted(possible, key=_best_first)[:_MOST_EMBEDDED]]
        if (
            closest
            and not sure
            and (found := similarities(prompt, [self._texts[i] for i in closest]))
        ):
            sure = [(i, round(s, 3)) for i, s in zip(closest, found, strict=True) if s >= _SIMILAR]
        return sorted(sure, key=_best_first)


def _is_about(of_prompt: float, of_text: float, rare: int) -> bool:
    """Given the share of each side's words that the other holds, and how many of them are rare."""
    is_asked_for = of_prompt >= 1 / 2 and of_text >= 1 / 8
    return is_asked_for or (rare > 1 and of_text >= 1 / 3 and of_prompt >= 1 / 6)


def _best_first(scored: tuple[int, float]) -> float:
    return -scored[1]


@cache
def _idle_terms() -> frozenset[str]:
    """Words of any request, which say nothing of its subject."""
    return topic_terms(
        "add again ahead also always another approve change check code continue create done file"
        " fine first fix get go good great let look make need never new next now ok okay one"
        " proceed right run see start still sure thanks thing think try update use user want way"
        " work yes yep 1 2 3"
    )
