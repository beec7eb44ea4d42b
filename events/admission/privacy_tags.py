"""What privacy tags ask for. A mark that is not understood still asks for something."""

import re
from collections.abc import Iterable

from yesterlog.events.model import PRIVACY_LEVELS, Privacy, strictest

BLOCKING_TAGS = frozenset({"no_mem", "block", "skip", "secret_block"})


def privacy_of(tags: Iterable[str]) -> Privacy | None:
    """None if the tags stop the write. An unknown one counts as `private`."""
    listed = re.sub(r"\b(no|secret)[\s_-]*(mem|block)\b", r"\1_\2", ",".join(tags).lower())
    words = set(re.findall(r"[^\s,;|]+", listed)) - {"public"}
    if not BLOCKING_TAGS.isdisjoint(words):
        return None
    return strictest(word if word in PRIVACY_LEVELS else "private" for word in words)
