"""Decides whether two claims differ in one value, and whether there is room for only one."""

from typing import NamedTuple

from yesterlog.processors.dreaming import claims_words as words
from yesterlog.processors.dreaming.claims_parsing import Claim, Term
from yesterlog.processors.dreaming.claims_tokens import LITERALS, QUANTITIES
from yesterlog.projections.claim_keys import stem

# Phrases that say which case a claim is about, rather than what holds in that case.
CONDITIONS = ("for", "when", "before", "after", "without", "above", "below")
_MEANS = ("with", "by")
_PLACES = ("in", "to", "behind")


class Difference(NamedTuple):
    """The terms that only the older claim has, and those that only the newer has."""

    old: Claim
    new: Claim
    gone: list[Term]
    come: list[Term]

    @property
    def shared(self) -> frozenset[str]:
        return self.old.stems & self.new.stems


def difference(old: Claim, new: Claim) -> Difference:
    def only_in(claim: Claim, other: Claim) -> list[Term]:
        terms = [term for term in claim.terms if term.stem not in other.stems]
        return [term for term in terms if term.stem not in words.FILLERS or term.kind != "word"]

    return Difference(old, new, only_in(old, new), only_in(new, old))


def quantity_changed(diff: Difference) -> bool:
    """One quantity gave way to another of its kind, and the rest says the same."""
    before, after = _quantities(diff.gone, diff.old), _quantities(diff.come, diff.new)
    if not before or not after or not diff.old.verb.stem:
        return False
    kinds = [term.kind for term in before]
    if len(set(kinds)) < len(kinds) or not _comparable(set(kinds), {t.kind for t in after}):
        return False
    if len(before) > 1 and not set(kinds) <= {"day", "time", "frequency"}:
        return False
    gone = [term for term in diff.gone if term not in before]
    come = [term for term in diff.come if term not in after]
    if diff.new.changed and not (gone and come):
        # One note may leave the measure unsaid: "the pool has 10", "the pool size is now 20".
        return bool(diff.shared) and all(_is_implied(term, diff) for term in gone + come)
    if diff.new.changed:
        return bool(diff.shared) and all(term.stem in words.MEASURING for term in gone + come)
    return not gone and not come and bool(diff.shared or diff.old.verb.stem in words.LINKING)


def _quantities(terms: list[Term], claim: Claim) -> list[Term]:
    """Keep the quantities that are values. One in the subject is a name: "PR 210"."""
    valued = [t for t in terms if t.kind in QUANTITIES and t.role not in ("subject", "when")]
    if claim.verb.passive and not any(t.role not in ("subject", "verb") for t in claim.terms):
        required = claim.verb.stem in (stem("need"), stem("use"), stem("pin"))
        return [t for t in terms if t.kind in QUANTITIES] if required else []
    return valued


def _comparable(before: set[str], after: set[str]) -> bool:
    return before <= after or (before | after) <= {"frequency", "day"}


def _is_implied(term: Term, diff: Difference) -> bool:
    if term.stem in words.MEASURING:
        return True
    claim = diff.old if term in diff.gone else diff.new
    if term.role == "verb":
        return term.stem != stem("take") or diff.new.moved
    # The unit of a count, as in "88 characters".
    position = claim.terms.index(term)
    counted = position > 0 and claim.terms[position - 1].kind == "number"
    return counted and term.role != "subject" and claim is diff.old


def holds_one_quantity(diff: Difference) -> bool:
    """Tell "has 3 nodes" from "supports Python 3.11" and "is closed on Monday"."""
    old, value = diff.old, _quantities(diff.gone, diff.old)[0]
    if value.role == "for" and value.kind == "number":
        return False
    many = old.stems & words.MANY_VALUED - {term.stem for term in old.role("subject")}
    if value.kind == "day":
        return not many and not old.verb.optional
    if not many and not old.verb.optional:
        return True
    position = old.terms.index(value)
    labelled = position > 0 and old.terms[position - 1].phrase == value.phrase
    if value.kind != "number" or stem("max") in old.stems or stem("need") in many:
        return True
    counts = old.phrase(value.phrase)[-1] != value
    return counts and not labelled and many <= words.COUNTING


class Swap(NamedTuple):
    """The older claim's value, and what the newer has in its place."""

    before: list[Term]
    after: list[Term]

    @property
    def rivals(self) -> bool:
        return bool(families(self.before) & families(self.after))

    @property
    def of_different_sorts(self) -> bool:
        return bool(families(self.before) and families(self.after)) and not self.rivals

    @property
    def named(self) -> bool:
        return is_named(self.before) and is_named(self.after)

    @property
    def alike(self) -> bool:
        """Both are paths, both addresses, or neither."""
        shapes = [{t.kind for t in side} & {"path", "address"} for side in self]
        return shapes[0] == shapes[1] and not self.of_different_sorts


def families(terms: list[Term]) -> frozenset[int]:
    return frozenset().union(*(words.families(term.stem) for term in terms))


def is_named(terms: list[Term]) -> bool:
    return any(term.kind in LITERALS or words.families(term.stem) for term in terms)


def swapped_phrase(diff: Difference) -> Swap | None:
    """Find the one phrase in which two claims differ, if there is only one."""
    before, after = diff.gone, diff.come
    verbs = [term for term in before + after if term.role == "verb"]
    if len(verbs) == 1 and diff.new.changed and len(before) + len(after) > 2:
        # "Errors are sent to X", "errors now go to Y". But a rival may be the verb: "polls".
        rest = Swap([t for t in before if t not in verbs], [t for t in after if t not in verbs])
        if rest.rivals or verbs[0].stem in words.CARRYING:
            before, after = rest
    if len({term.phrase for term in before}) != 1 or len({term.phrase for term in after}) != 1:
        return None
    return Swap(before, after)


def holder_changed(diff: Difference, swap: Swap) -> bool:
    """Someone else has a part that only one can have: "Ravi is the on-call lead"."""
    old, new = diff.old, diff.new
    holders = [side[0].role == "subject" or side[0].role == "by" for side in swap]
    if not diff.shared or not (all(holders) or (any(holders) and new.changed)):
        return False
    if any(len(side) > 3 or side[0].kind in QUANTITIES for side in swap) or not swap.alike:
        return False
    if old.verb.stem == "be":
        after_verb = old.tokens[old.verb.end : old.verb.end + 1]
        complement = [term.stem for term in old.role("object")]
        definite = after_verb in (("the",), ("our",), ("my",))
        whole = len(old.role("subject")) == len(swap.before) or swap.before[0].role != "subject"
        if stem("oncall") in complement or stem("own") in complement:
            return whole
        titled = bool(set(complement) & words.ATTRIBUTES)
        return definite and whole and (titled or new.changed or swap.rivals)
    if old.verb.stem in words.EXCLUSIVE_ROLES:
        return True
    return old.verb.stem in words.ROLES and _hands_over(diff, swap)


def _hands_over(diff: Difference, swap: Swap) -> bool:
    """ "Caddy now handles TLS" takes a job over. "Search now runs migrations" may not."""
    if diff.old.verb.stem == stem("run") and not diff.old.verb.passive:
        return False
    articles = {diff.old.tokens[0], diff.new.tokens[0]} & {"the", "our"}
    bare = len(swap.before) == 1 and not articles and bool(diff.old.role("object", "by"))
    return (diff.new.changed and (swap.named or bare)) or (swap.rivals and diff.old.verb.passive)


def holds_one_value(diff: Difference, swap: Swap) -> bool:
    """The relation has room for one value, so the newer pushes the older out."""
    old, new = diff.old, diff.new
    verb, roles = old.verb.stem, (swap.before[0].role, swap.after[0].role)
    if not diff.shared:
        return swap.rivals and new.changed
    if verb == "=" or (verb == "set" and roles[0] == "to"):
        return True
    if swap.rivals:
        return True
    if verb == "be" and roles[0] == "object":
        return _names_an_attribute(diff, swap)
    placed = verb in words.PLACING | {"be", "run"} and roles[0] in _PLACES
    if placed and roles[1] in _PLACES:
        moved = new.changed and (new.verb.stem in words.PLACING or not swap.of_different_sorts)
        return moved or (swap.alike and swap.named and verb != "run")
    if not swap.alike and not new.changed:
        return False
    if verb in words.SINGLE_VALUED and verb == new.verb.stem and roles[0] == roles[1]:
        return verb not in (stem("call"), stem("own"), stem("lead"), stem("prefer")) or (
            old.verb.passive and (verb != stem("call") or roles[0] == "object")
        )
    if not new.changed or swap.of_different_sorts:
        return False
    if verb == stem("use") and roles[0] == "object":
        return is_named(swap.before) and bool(old.role("for", "as", "to"))
    routed = roles[0] in (*_MEANS, *_PLACES, "from") and (roles[0] == roles[1] or new.moved)
    return routed and (is_named(swap.before) or is_named(swap.after))


def _names_an_attribute(diff: Difference, swap: Swap) -> bool:
    """ "The default branch is main" has one answer. "The API is slow" leaves room for more."""
    old, new = diff.old, diff.new
    if swap.after[0].role not in ("object", "to") or not (swap.alike or new.changed):
        return False
    if {"a", "an"} & {*old.tokens[old.verb.end :][:1], *new.tokens[new.verb.end :][:1]}:
        return False
    if old.tokens[0] in ("a", "an", "one") or "are" in old.tokens:
        return False
    subject = old.role("subject")
    if len(subject) == 1 and subject[0].kind == "name" and "_" in subject[0].stem:
        return swap.named
    attribute = any(term.stem in words.ATTRIBUTES for term in subject)
    if swap.named and not swap.of_different_sorts:
        return attribute or old.tokens[0] in ("the", "our", "my")
    return any(term.stem in words.DESCRIBED_BY_WORDS for term in subject[-1:])
