"""What an agent says that is worth keeping."""

import re
from collections.abc import Iterator

from yesterlog.processors.learning.cues import (
    MAX_MEMORY_CHARS,
    REASON,
    Statement,
    pattern,
    stands_alone,
    without_opener,
)
from yesterlog.processors.learning.sentences import paragraphs
from yesterlog.processors.learning.vocabulary import is_about_software, names_code

# Most replies hold none of these, and are passed over at little cost.
_CAUSE_HINTS = ("root cause", "issue was", "problem was", "bug was")
_DECISION_HINTS = (
    *(
        "chose",
        "decided",
        "decision:",
        "opted",
        "went with",
        "settled",
        "picked",
        "pinned",
        "switched",
    ),
    *("going with", "go with", "stick with", "sticking with", "instead of", "rather than"),
)
_AGENT_DECISION = pattern(
    rf"""(?:decision: |(?:I|we)(?:'ve| have)? (?:deliberately |intentionally )?(?:chose|decided
    |opted|went with|settled on|picked|pinned|switched (?:to|from))\b
    |(?:I|we)(?:'m|'re| am| are|'ll| will) (?:going|go|sticking|stick) with\s
    |(?:I|we)(?:'ll| will)? (?:used?|kept) .* (?:instead of|rather than) ).*{REASON}"""
)
# "The issue was that" mostly goes on to repeat the symptom, so it must speak of a cause.
_ROOT_CAUSE = pattern(
    r"""(?:the )?root cause(?::+\s*| (?:is|was)(?: that |(?: clear)?: ))
    |the (?:issue|problem|bug) was (?:that (?=.*\b(?:because|caus|missing))|(?=in ))"""
)
_OWN_MISTAKE = re.compile(r"\b(?:I|[Mm]y)\b(?![`.(])")
_MOVES_ON = pattern(r"(?:(?:the )?(?:fix|solution)|let me|let's|now|so I|I)\b")
_STATES_A_FAULT = pattern(
    r"""\b(?:not|no|never|only|without|instead|but|missing|lack\w*|fail\w*|incorrect\w*|wrong\w*
    |always|unconditionally|caus\w+|ignor\w+|assum\w+|(?:did|does|do|was|were|is|are|could|would)n't)
    \b"""
)


def agent_statements(text: str) -> Iterator[Statement]:
    """Decisions that come with their reasons, and the causes found for faults."""
    lowered = text.lower()
    may_decide = any(hint in lowered for hint in _DECISION_HINTS) and re.search(REASON, lowered)
    if not may_decide and not any(hint in lowered for hint in _CAUSE_HINTS):
        return
    sentences = [sentence for line in paragraphs(text) for sentence in line]
    if cause := next(_root_causes(sentences), None):
        yield Statement("fix", cause)
    for sentence in sentences:
        if (
            len(sentence) <= MAX_MEMORY_CHARS
            and _AGENT_DECISION.match(claim := without_opener(sentence))
            and stands_alone(claim)
            and is_about_software(claim)
        ):
            yield Statement("decision", claim)


def _root_causes(sentences: list[str]) -> Iterator[str]:
    for index, sentence in enumerate(sentences):
        if cue := _ROOT_CAUSE.match(sentence):
            # A label makes way for one of ours; a sentence that says it all stays whole.
            labelled = ":" in cue[0]
            rest = [sentence[cue.end() :] if labelled else sentence, *sentences[index + 1 :][:2]]
            text = _explanation([part for part in rest if part])
            if text and not _OWN_MISTAKE.search(text):
                yield f"Root cause of a bug: {text}" if labelled else text


def _explanation(sentences: list[str]) -> str | None:
    """The whole sentences that fit, if they name the code and say what was wrong with it."""
    text = ""
    for sentence in sentences:
        longer = f"{text} {sentence}".strip()
        if len(longer) > MAX_MEMORY_CHARS or not longer.endswith(".") or _MOVES_ON.match(sentence):
            break
        text = longer
    return text if names_code(text) and _STATES_A_FAULT.search(text) else None
