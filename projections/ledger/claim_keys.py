"""Cheap keys under which memories are indexed, so that nothing need try all pairs.

Claims are read with the same `stem`, which is why two notes that can be related share a key.
A change here changes the index, and needs a new `VERSION`.
"""

import re
import unicodedata
from functools import lru_cache

VERSION = 2
MAX_CHARACTERS = 2000  # A longer note is a document: it is only ever compared as a whole.

FILLERS = frozenset(
    """a an the our we you is are be been being am has have do does must should shall still really
    please ever""".split()  # noqa: SIM905
)
"""Words that a rewording may add or leave out."""
LINKS = frozenset(
    """to of in on at for with by from as into via through and or but not before after if when
    unless until while during without was were""".split()  # noqa: SIM905
)
"""Words that join a claim's parts. They bear on its meaning, but are no part of its subject."""

_PIECE = re.compile(r"[^\W_]+")


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """One form for a word's inflections. Search's stemmer would make `production` a `product`."""
    word = word.casefold()
    if word in ("uses", "used", "using"):
        return "use"
    if len(word) < 4 or not word.isalpha():
        return word
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<![sui])(?<!http)s$", "", word)
    word = re.sub(r"(?<=...)(?:ing|(?<!e)ed)$", "", word)
    bare = re.sub(r"(?<=...)(?:e|(?<=([^sd]))\1)$", "", word)
    return word if bare in LINKS else bare


def claim_keys(text: str) -> set[str]:
    """Return the keys of a note. Two notes that may be related share at least one."""
    pieces = _PIECE.findall(unicodedata.normalize("NFC", text[:MAX_CHARACTERS]).casefold())
    stems = [stem(piece) for piece in pieces if piece not in FILLERS and piece not in LINKS]
    # A subject made of common words is still rare as a whole, and it usually opens the note.
    openings = {" ".join(stems[:length]) for length in (2, 3, 5) if len(stems) > length}
    return {*stems, *openings} or {text[:MAX_CHARACTERS].strip().casefold()}
