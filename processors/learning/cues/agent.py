"""What an agent says that is worth keeping."""

import re
from collections.abc import Iterator

from yesterlog.processors.learning.cues.statement import (
    MAX_MEMORY_CHARS,
    REASON,
    Statement,
    pattern,
    stands_alone,
    without_opener,
)
from yesterlog.processors.learning.cues.vocabulary import is_about_software
from yesterlog.processors.learning.sentences import paragraphs

# Most replies hold none of these, and are passed over at little cost.
_HINTS = (
    *("chose", "decided", "decision:", "opted", "went with", "settled", "picked", "pinned"),
    *("switched", "going with", "go with", "stick with", "sticking with"),
    *("instead of", "rather than"),
)
_AGENT_DECISION = pattern(
    rf"""(?:decision: |(?:I|we)(?:'ve| have)? (?:deliberately |intentionally )?(?:chose|decided
    |opted|went with|settled on|picked|pinned|switched (?:to|from))\b
    |(?:I|we)(?:'m|'re| am| are|'ll| will) (?:going|go|sticking|stick) with\s
    |(?:I|we)(?:'ll| will)? (?:used?|kept) .* (?:instead of|rather than) ).*{REASON}"""
)


def agent_statements(text: str) -> Iterator[Statement]:
    """Decisions that come with their reasons."""
    lowered = text.lower()
    if not any(hint in lowered for hint in _HINTS) or not re.search(REASON, lowered):
        return
    for sentence in (sentence for line in paragraphs(text) for sentence in line):
        if (
            len(sentence) <= MAX_MEMORY_CHARS
            and _AGENT_DECISION.match(claim := without_opener(sentence))
            and stands_alone(claim)
            and is_about_software(claim)
        ):
            yield Statement("decision", claim)
