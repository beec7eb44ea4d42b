"""What two claims share, and where they differ."""

from collections.abc import Iterable
from typing import NamedTuple

from yesterlog.processors.dreaming.claims import words
from yesterlog.processors.dreaming.claims.parsing import Claim, ClaimTerm
from yesterlog.processors.dreaming.claims.sorts import Sort, sorts_of
from yesterlog.processors.dreaming.claims.tokens import LITERALS

# Phrases that say which case a claim is about, rather than what holds in that case.
CONDITIONS = ("for", "when", "before", "after", "without", "above", "below")


class Difference(NamedTuple):
    old: Claim
    new: Claim
    gone: list[ClaimTerm]  # only in the older claim
    come: list[ClaimTerm]  # only in the newer
    shared: frozenset[str]

    @property
    def overlap(self) -> float:
        """The share of the shorter claim's terms that the other has too."""
        return len(self.shared) / max(1, len(self.shared) + min(len(self.gone), len(self.come)))

    @property
    def subjects_differ(self) -> bool:
        """Each subject has a word that the other claim lacks: "web app", "admin app"."""
        return all(any(t.role == "subject" for t in side) for side in (self.gone, self.come))


def difference(old: Claim, new: Claim) -> Difference:
    gone, come = _unmatched(old, new), _unmatched(new, old)
    # A filler may be left out, but "config file" is not "config directory".
    contrasted = {term.role for term in gone} & {term.role for term in come} & {"subject"}
    gone, come = (
        [term for term in side if term.role in contrasted or not is_filler(term)]
        for side in (gone, come)
    )
    return Difference(old, new, gone, come, (old.stems & new.stems) - words.FILLERS)


def _unmatched(claim: Claim, other: Claim) -> list[ClaimTerm]:
    if len(claim.stems) == len(claim.terms):
        return [term for term in claim.terms if term.stem not in other.stems]
    # A word of the subject may come again as the value: "the build goes to build/".
    there = [term.stem for term in other.terms]
    unmatched = []
    for term in claim.terms:
        if term.stem in there:
            there.remove(term.stem)
        elif term.stem not in other.stems or term.role not in ("subject", "verb"):
            unmatched.append(term)
    return unmatched


def is_filler(term: ClaimTerm) -> bool:
    return term.kind == "word" and term.stem in words.FILLERS


def sorts(terms: Iterable[ClaimTerm]) -> frozenset[Sort]:
    return frozenset().union(*(sorts_of(term.stem) for term in terms))


def is_named(terms: Iterable[ClaimTerm]) -> bool:
    return any(
        term.kind in LITERALS or any(sort.group != "state" for sort in sorts_of(term.stem))
        for term in terms
    )
