"""The line that asks an agent to keep a lesson, while the user's words are in front of it."""

import re
from collections.abc import Sequence

from yesterlog.processors.delivery.deliveries import Delivery
from yesterlog.processors.learning.repeats import Request

_ASK = "If that holds beyond this task, keep it with the yesterlog `remember` tool"
_CHARS_READ = 400
_QUOTED_CHARS = 160
# Only plain exasperation: most prompts that start with "no" are about the task at hand.
_CORRECTS = re.compile(
    r"""\b(?:i(?:'ve|\ have)?\ (?:already\ |just\ )?(?:told|asked)\ you\b|as\ i\ (?:said|told)
    |how\ many\ times|you\ keep\ \w+ing|you\ (?:always\ )?forg[eo]t\ to|stop\ (?:\w+ing)
    |why\ (?:did|do|are)\ you\ (?:not\ |keep\ |still\ |always\ )|don't\ ever
    |you\ (?:should\ not|shouldn't|were\ not\ supposed|are\ not\ supposed))
    |^\W*no[,.!]+\ +(?:use|don't|do\ not|never|we\ (?:use|don't|never))\b
    |我(?:已经|已經)?[说說][过過]|不要再|别再|別再""",
    re.IGNORECASE | re.VERBOSE,
)


def was_reminded(told: Sequence[Delivery]) -> bool:
    return any(_ASK in delivery.text for delivery in told)


def of_a_correction(prompt: str) -> str | None:
    if not _CORRECTS.search(prompt[:_CHARS_READ].replace("’", "'")):
        return None
    return f"The user is correcting you. {_ASK}, with their exact words in `quotes`."


def of_a_repeat(earlier: Sequence[Request]) -> str | None:
    """One earlier session is too often a coincidence."""
    sessions = len({request.turn.session for request in earlier})
    if sessions < 2:
        return None
    words = earlier[-1].text[:_QUOTED_CHARS].replace('"', "'")
    return (
        f'The user asked for this in {sessions} earlier sessions, once as "{words}". {_ASK},'
        " with their exact words, then and now, in `quotes`."
    )
