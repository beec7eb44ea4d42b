"""What the rules for a user's and an agent's sentences share. The cues are English."""

import re
from typing import NamedTuple

from yesterlog.events.bodies.memories import MemoryKind

MAX_MEMORY_CHARS = 400


class Statement(NamedTuple):
    kind: MemoryKind
    text: str


def pattern(source: str) -> re.Pattern[str]:
    """A space in the source stands for itself; line breaks and indentation do not."""
    return re.compile(re.sub(r"\n *", "", source).replace("'", "['’]?"), re.IGNORECASE)


# Some of these words may also begin the claim: "No migrations", "wrong passwords", "well-known".
_OPENER = pattern(
    r"""(?:(?:(?:ok(?:ay)?|yes|yeah|yep|nope|nah|actually|also|and|but|so|oh|hi|hey|hello|btw
    |by the way|fyi|heads up|just so you know|again|wait|stop(?=[,.!])|sorry|thanks|alright|please
    |one more thing|correction|update(?=:)|reminder|note(?=:)|note that|as I said|I told you
    |that's wrong)\b(?! (?:more|longer|need))
    |(?:no+|wrong|right|good|great|well|important)(?=\s*[,.:;!—–]| -+ | (?:no|we|I|you|let's|always
    |never|don't|do not|please|the|use(?! of))\b))(?!-\w)[\s,.:;!—–-]+)+"""
)
REASON = r"\b(?:because|since|so that|as it|due to|to avoid|otherwise|given that)\b"


_ONE_OFF = pattern(
    r"""\b(?:for now|right now|this time|just now|yet|today|tonight|tomorrow|for the moment
    |(?:this|that|the current) (?:function|method|class|helper|script|test)
    |(?:this|that|the current) (?:task|pr|branch|change|commit|session|one|issue|bug|fix|file|line)
    |option \w|maybe|perhaps|I (?:guess|wonder|reckon)|not sure|(?:don't|do not) (?:know|need|have
    |want|see|think|care)|above|below)\b"""
)
_LEANS_ON_CONTEXT = pattern(
    r"""^(?:\S+ ){0,3}(?:it|them|(?:that|this|these|those)(?= (?:again|one|way|is|was|to|in|for
    |because)\b|\W*$))\b(?! when you)"""
)


def stands_alone(claim: str) -> bool:
    return (
        len(claim.replace("-", " ").split()) >= 3
        and not claim.endswith(("?", ":"))
        and not _ONE_OFF.search(claim)
        and not _LEANS_ON_CONTEXT.match(claim)
    )


def without_opener(sentence: str) -> str:
    opener = _OPENER.match(sentence)
    return sentence[opener.end() :] if opener else sentence
