"""Cheap keys under which memories are indexed, so that dreaming need not try all pairs."""

import re

_WORD = re.compile(r"[^\W_]{2,}")


def claim_keys(text: str) -> set[str]:
    """Return the keys of a note. Two notes that may be related share at least one."""
    return set(_WORD.findall(text.casefold()))
