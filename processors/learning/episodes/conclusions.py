"""An episode's closing answer, and the few sentences of it that say what came of the work."""

import re
from collections.abc import Collection, Sequence

from yesterlog.processors.learning.sentences import paragraphs, shorten
from yesterlog.projections.episodic.requests import is_courtesy, only_wraps_up
from yesterlog.projections.episodic.steps import SessionStep

_CHARS = 300
_TERSE_CHARS = 12
_ASIDE = re.compile(r"^`?★ .*?^`?─{5,}`?$|<thinking>.*?</thinking>", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^(?:#+ .*|\*\*[^*\n.!]{1,40}\*\*:?\s*)$", re.MULTILINE)
_VERDICT = re.compile(
    r"^(?:#+ +|\*\*)(?:summary|conclusion|root cause|verdict|result|tl;dr|bottom line)\b"
    r"(?:[^\n*:]{0,30}(?::\*\*|\*\*:?|:|$))",
    re.IGNORECASE | re.MULTILINE,
)
_SAYS_NOTHING = re.compile(
    r"""(?:(?:now|next|first|then|ok(?:ay)?|good|great),?\ )?(?:let\ me|let's|I'll|I\ will
        |I(?:'m|\ am)\ (?:now\ )?\w+ing)\b
    |here(?:'s|\ is|\ are)\b|(?:would|do)\ you\b|want\ me|if\ you(?:'d)?\ (?:want|like)|feel\ free
    |you(?:'re|\ are)\ (?:\w+\ )?(?:welcome|right)\W*$|no\ response\ requested|API\ Error
    |(?:glad|happy)\ (?:to|it|that|I)\b|(?:now\ )?I\ (?:now\ )?have\ (?:a|the|all|both|enough)\b
    |(?:(?:all\ )?(?:done|set)|perfect|great|excellent|good(?:\ \w+)?|sure|ok(?:ay)?|got\ it|thanks
        |no\ problem|any\ ?time)\W*$
    |</?\w+>$|"\w+":\ |\W*$|.*[?？]\W*$""",
    re.IGNORECASE | re.VERBOSE,
)


def closing_answer(
    steps: Sequence[SessionStep], span: range, edited: Collection[int]
) -> tuple[int, str] | None:
    """The last reply that closed a turn of the work, and its conclusion.

    What the agent says to thanks, to "commit it" or to a client's notice is the last resort.
    """
    replies: list[tuple[bool, int]] = []
    is_aside = is_idle = False
    for index in span:
        step = steps[index].step
        if steps[index].is_prompt:
            is_aside, is_idle = only_wraps_up(step.text), is_courtesy(step.text)
        elif step.role == "user":
            is_idle = bool(replies)
        elif step.role == "tool":
            is_aside, is_idle = is_aside and index not in edited, False
        elif _closes_turn(steps, index, span.stop):
            replies.append((not (is_aside or is_idle), index))
    for _, index in sorted(replies, reverse=True):
        if said := conclusion(steps[index].step.text):
            return index, said
    last = steps[replies[-1][1]].step.text if replies else ""
    is_terse = 0 < len(last.strip()) < _TERSE_CHARS  # "Done." is all that there is
    return (replies[-1][1], last.strip()) if is_terse else None


def conclusion(reply: str) -> str:
    """Whole sentences, from the reply's own verdict if it marks one, less narration and offers."""
    reply = _ASIDE.sub("", reply[:20_000].replace("’", "'"))
    verdict = _VERDICT.search(reply)
    return (verdict and _first_sentences(reply[verdict.end() :])) or _first_sentences(reply)


def _closes_turn(steps: Sequence[SessionStep], index: int, stop: int) -> bool:
    """No call follows it before the next prompt."""
    if steps[index].envelope.parent_session:  # its tasks have the same role as its replies
        return 0 < index == stop - 1
    roles = (steps[later].step.role for later in range(index + 1, stop))
    return next((role for role in roles if role != "assistant"), "user") == "user"


def _first_sentences(text: str) -> str:
    said = ""
    for line in paragraphs(_HEADING.sub("", text)):
        for sentence in line:
            is_label = sentence.endswith((":", "：")) and len(sentence) < 30
            if is_label or _SAYS_NOTHING.match(sentence):
                continue
            if said and len(said) + len(sentence) >= _CHARS:
                return said.rstrip(":;")
            ending = "" if re.search(r"[.!:。！：][*_\"')]*$", sentence) else ";"
            said = shorten(f"{said} {sentence}{ending}", _CHARS)
    return said.rstrip(":;")
