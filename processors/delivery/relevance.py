"""Whether a hit is worth interrupting a prompt for. Pure.

A search always has a best hit, and most prompts ("can you commit?") resemble many earlier ones.
So rank is not enough: a hit must itself be about what the prompt is about.
"""

import re
from datetime import datetime

from yesterlog.projections.lexical.terms import is_unspaced, terms
from yesterlog.projections.recall.plan import make_plan
from yesterlog.projections.recall.results import Hit

# The embeddings' cosine: enough by itself, and enough together with one shared word.
SIMILAR, SOMEWHAT_SIMILAR = 0.5, 0.35

_SHARE, _LARGE_SHARE = 1 / 3, 2 / 3
_MANY_TOPICS = 25
_FEWEST_FOR_A_REQUEST = 3
_LONGEST_MESSAGE = 600
# The daily round. A memory may be a rule about it, but an old message about it is only history.
_CHORES = frozenset(
    terms(
        "branch bug code comment commit conflict diff doc error fail finding github implement issue"
        " lint main merge pr push rebase repo review test update"
    )
)
_ASSENT = frozenset(terms("yes yep ok okay sure thanks"))
_REQUEST = re.compile(r"\b(?:can|could|would|will|shall) (?:you|we)\b|\bplease\b|\blet'?s\b", re.I)
_QUESTION = re.compile(r"^\W*(?:what|which|why|how|where|when|who|remind)\b|[?？]", re.I)
_NARRATION = re.compile(r"\b(?:I['’](?:m|ll)|let me)\b", re.I)


class PromptTopic:
    """What a prompt is about."""

    def __init__(self, prompt: str, now: datetime) -> None:
        self._now = now
        self._topics = self._topics_of(prompt)
        self._asks = bool(_QUESTION.search(prompt)) and not _REQUEST.search(prompt)

    def __bool__(self) -> bool:
        return bool(self._topics - _ASSENT)

    def fits_memory(self, hit: Hit, similarity: float) -> bool:
        """`similarity` is NaN where there is no vector."""
        theirs = self._topics_of(hit.text)
        shared = self._topics & set(terms(hit.text))
        if similarity >= (SOMEWHAT_SIMILAR if shared else SIMILAR):
            return True
        needed = _LARGE_SHARE if len(self._topics) > _MANY_TOPICS else _SHARE
        return bool(shared) and len(shared) >= needed * min(len(self._topics), len(theirs))

    def fits_message(self, hit: Hit) -> bool:
        """Only a short statement will do, and only if it says more than the prompt does."""
        text = hit.text
        if hit.cut or len(text) > _LONGEST_MESSAGE or _NARRATION.search(text):
            return False
        if hit.origin == "user" and (_REQUEST.search(text) or text.rstrip().endswith("?")):
            return False
        topics, held = self._topics - _CHORES - _ASSENT, set(terms(text))
        fewest = min(2, len(topics)) if self._asks else _FEWEST_FOR_A_REQUEST
        enough = max(1, fewest, (0.5 if self._asks else _LARGE_SHARE) * len(topics))
        return len(topics & held) >= enough and bool(self._topics_of(text) - self._topics)

    def _topics_of(self, text: str) -> set[str]:
        plan = make_plan(text, self._now, dates=False)
        return {
            term.text
            for term in plan.terms
            if term.specific == 1 or (len(term.text) == 2 and is_unspaced(term.text))
        }
