"""How a newer note bears on an older one, judged with no language model."""

from typing import Literal, NamedTuple

Relation = Literal["same", "replaces", "unsure", "unrelated"]


class Verdict(NamedTuple):
    relation: Relation
    reason: str


def compare(older: str, newer: str, similarity: float | None = None) -> Verdict:
    """Judge two notes. `similarity` is their embeddings' cosine, when there is a model."""
    old, new = (text.casefold().replace("=", " = ").rstrip(". ").split() for text in (older, newer))
    if old == new:
        return Verdict("same", "the same words")
    if len(old) > 2 and old[:-1] == new[:-1] and any(c.isdigit() for c in old[-1]):
        return Verdict("replaces", "the same statement with a new value")
    return Verdict("unrelated", "different subjects")
