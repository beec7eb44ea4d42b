"""Decides whether two claims say the same. Merging retires a note, so doubt means no."""

from yesterlog.processors.dreaming.claims import words
from yesterlog.processors.dreaming.claims.parsing import Claim, ClaimTerm
from yesterlog.processors.dreaming.claims.sorts import sorts_of
from yesterlog.processors.dreaming.claims.tokens import QUANTITIES
from yesterlog.projections.ledger.claim_keys import stem

# At this cosine, a note that only adds a verb or an adverb still says the same. A rule with
# "before" has less room to differ, so it needs less: "run the tests", "the tests must pass".
CLOSE_WORDING = 0.9
CLOSE_RULE = 0.75

_PADDING = words.stems(
    """project team codebase repo code sure currently current all time go everywhere full whole
    entire"""
)
_DOING = words.stems("pass check perform apply complete finish start launch invoke succeed")
_DIRECTED = frozenset({"before", "after", "from", "than", "over", "without", "above", "below"})


def rewords(old: Claim, new: Claim, similarity: float | None) -> bool:
    if (old.negated, old.event, old.verb.optional) != (new.negated, new.event, new.verb.optional):
        return False
    if old.scopes != new.scopes or not old.stems & new.stems or old.listing != new.listing:
        return False
    # The newer note is the one that is kept, so it must not lose a reason.
    if not old.aside <= new.aside or (old.former and new.former and old.former != new.former):
        return False
    gone = [term for term in old.terms if _counts(term, old) and term.stem not in new.stems]
    come = [term for term in new.terms if _counts(term, new) and term.stem not in old.stems]
    if (gone and come) or not _may_differ(gone, come, similarity or 0.0, old):
        return False
    return same_arrangement(old, new)


def _counts(term: ClaimTerm, claim: Claim) -> bool:
    if term.stem == "need":  # "Must be run" and "needs to be run", but not "needs Redis".
        return "to" not in claim.tokens and "before" not in claim.tokens
    if term.stem == "allow" and claim.negated:  # "Is not allowed" is "never".
        return False
    if term.stem == "branch":  # "The main branch" is "main".
        return not claim.stems & {"main", "master"}
    if term.stem == stem("change"):  # "Push your changes".
        return not {"your", "my", "any"} & {*claim.tokens}
    if term.role == "verb" and term.stem == stem("write"):  # "Written in" is "in".
        return not claim.role("in")
    return term.stem not in _PADDING or term.kind != "word"


def _may_differ(
    gone: list[ClaimTerm], come: list[ClaimTerm], similarity: float, old: Claim
) -> bool:
    if not gone and not come:
        return True
    if len(gone + come) > 1:
        return False
    term = (gone + come)[0]
    if term.role == "verb" and old.role("before"):
        return similarity >= CLOSE_RULE and term.stem in _DOING
    adverb = (
        term.kind == "word"
        and term.stem.endswith("ly")
        and term.stem != "only"
        and not sorts_of(term.stem)
    )
    return bool(come) and similarity >= CLOSE_WORDING and (adverb or term.stem in _DOING)


def _same_link(old: Claim, new: Claim) -> bool:
    """Linking verbs leave no term, yet "A has B" is not "A is B"."""
    verbs = {old.verb.stem, new.verb.stem}
    if len(verbs) == 1 or not verbs <= words.LINKING:
        return True
    return not verbs & words.stems("have provide expose want get make find")


def same_conditions(old: Claim, new: Claim) -> bool:
    """No word has moved into or out of a phrase such as "before ..." or "without ..."."""
    before, after = _roles(old), _roles(new)
    shifts = ({before[word], after[word]} for word in old.stems & new.stems)
    return not any(len(shift) > 1 and shift & (_DIRECTED - {"from", "over"}) for shift in shifts)


def same_arrangement(old: Claim, new: Claim) -> bool:
    """With the same words, "A calls B" is still not "B calls A"."""
    shared = old.stems & new.stems
    if _values(old, shared) != _values(new, shared) or not _same_link(old, new):
        return False
    before, after = _roles(old), _roles(new)
    shifts = {(before[word], after[word]) for word in shared if before[word] != after[word]}
    if any(_DIRECTED & {*shift} or {*shift} in ({"in", "to"}, {"for", "by"}) for shift in shifts):
        return False
    if old.verb.stem == new.verb.stem == "be":
        shifts -= {("subject", "object"), ("object", "subject")}
    swaps = [shift for shift in shifts if shift[::-1] in shifts and "verb" not in shift]
    return not swaps or old.verb.stem != new.verb.stem


def _values(claim: Claim, shared: frozenset[str]) -> list[str]:
    """List the terms whose order matters."""
    kinds: tuple[str, ...] = (*QUANTITIES, "path")
    if {"from", "to"} <= {*claim.tokens[: claim.verb.start]}:  # "Traffic from A to B is ...".
        kinds += ("word", "name")
    return [term.stem for term in claim.terms if term.kind in kinds and term.stem in shared]


def _roles(claim: Claim) -> dict[str, str]:
    active = {"subject": "object", "by": "subject"} if claim.verb.passive else {}
    return {term.stem: active.get(term.role, term.role) for term in claim.terms}
