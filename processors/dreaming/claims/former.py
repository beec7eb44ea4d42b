"""Decides whether a claim gives up the very value that another holds: "from npm to pnpm"."""

from typing import Literal

from yesterlog.processors.dreaming.claims import words
from yesterlog.processors.dreaming.claims.difference import (
    CONDITIONS,
    Difference,
    is_filler,
    is_named,
    sorts,
)
from yesterlog.processors.dreaming.claims.parsing import Claim, ClaimTerm
from yesterlog.processors.dreaming.claims.sorts import sorts_of
from yesterlog.processors.dreaming.claims.tokens import QUANTITIES

# A longer claim says more than that a value is in use.
_MOST_TERMS = 8


def value_given_up(diff: Difference) -> Literal["surely", "perhaps", "elsewhere"] | None:
    old, new = diff.old, diff.new
    if old.negated or (new.former and new.negated):
        return None
    former = new.former or _abandoned(new, old)
    named = [term for term in old.terms if term.stem in former]
    value = _value_among(sorted(named, key=lambda term: term.role == "verb"), old)
    if not value or (value[0].role == "verb" and not former <= old.stems):
        return None  # "Instead of sent at once" does not give up all sending.
    if new.former and _only_the_value_differs(diff, value):
        return "surely"
    context = _context(new, former)
    strange = [term for term in context if term.stem not in old.stems]
    if len(strange) < len(context) and not old.role("verb"):
        # "Search uses Solr", "search is indexed by Typesense, not Solr".
        strange = [term for term in strange if term.role != "verb"]
    own = [t for t in old.role("subject", "for") if t.stem not in new.stems and t not in value]
    if len(old.terms) > _MOST_TERMS:
        return "perhaps" if len(strange) < len(context) else None
    if strange:
        apart = any(t.role in ("subject", "for") for t in strange) and own
        return "elsewhere" if apart else "perhaps"
    if not new.changed and any(t.role == "subject" for t in own):
        return "perhaps"
    return "surely" if _is_the_point(value[0], diff, bool(context)) else "perhaps"


def _only_the_value_differs(diff: Difference, value: list[ClaimTerm]) -> bool:
    """The older claim is said again, with a new value in its place: "..., instead of cron"."""
    places = {(term.role, term.phrase) for term in diff.come}
    in_place = places == {(value[0].role, value[0].phrase)} and value[0].role not in CONDITIONS
    return in_place and diff.gone == value and bool(diff.shared)


def _abandoned(new: Claim, old: Claim) -> frozenset[str]:
    """Find X in "don't use X", "we dropped X" and "X was removed"."""
    if not new.negated or new.role("verb") or new.verb.stem not in words.ABANDONING:
        return frozenset()
    thing = frozenset(t.stem for t in new.role("object") or new.role("subject") if not is_filler(t))
    return thing if thing <= old.stems else frozenset()


def _value_among(named: list[ClaimTerm], old: Claim) -> list[ClaimTerm]:
    """Keep the terms that make up a value, rather than a word in some longer name."""
    for term in named:
        phrase = old.phrase(term.phrase)
        rest = [other for other in phrase if other not in named and not is_filler(other)]
        if all(other.kind == "number" for other in rest):
            return [other for other in phrase if other in named]
        if term.role == "subject":
            continue
        if term.kind in QUANTITIES or (sorts([term]) and not is_named(rest)):
            return [term]
        if term == phrase[-1] and is_named([term]) and not is_named(rest):
            return [term]
    return []


def _context(new: Claim, former: frozenset[str]) -> list[ClaimTerm]:
    """Find what a change is about: the terms that are neither the old value nor the new."""
    terms = [term for term in new.terms if term.stem not in former and not is_filler(term)]
    terms = [term for term in terms if term.role != "for" or term.stem not in words.MOTIVES]
    if not new.former:
        return terms
    if new.moved:
        return [term for term in terms if term.role != "to"]
    wanted = frozenset().union(*map(sorts_of, former))
    candidates = [term for term in terms if term.role not in CONDITIONS or term.kind in QUANTITIES]
    rivals = [term for term in candidates if sorts([term]) & wanted]
    names = [term for term in candidates if term.role != "subject" and is_named([term])]
    chosen = {term.phrase for term in rivals or names[-1:] or candidates[-1:]}
    return [term for term in terms if term.phrase not in chosen]


def _is_the_point(value: ClaimTerm, diff: Difference, in_context: bool) -> bool:
    """The older claim says that the value is in use, rather than something else about it."""
    old, new = diff.old, diff.new
    if value.role == "subject":
        if new.verb.stem in words.ENDING and not in_context:
            return True
        return old.verb.stem in words.ROLES and not old.verb.passive and in_context
    if value.role in CONDITIONS and value.kind not in QUANTITIES:
        return False
    if in_context:
        return True
    means = old.verb.stem in words.USING or (value.role == "with" and not old.role("subject"))
    if value.kind in QUANTITIES or (old.takes_many and not means):
        return False
    # A general preference does not overrule a special case: "use tabs in Makefiles".
    special = any(term.phrase != value.phrase for term in old.role("in", "when"))
    if special and not new.changed:
        return False
    if value.role == "to":
        return old.moved or old.verb.stem in words.stems("go deploy send report")
    return value.role in ("object", "with", "by", "in", "over")
