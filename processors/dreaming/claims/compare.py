"""How a newer note bears on an older one, judged with no language model.

Retiring a fact that is still true is the worst mistake, so a note is replaced only on positive
evidence. Each rule below gives a verdict with its reason, or passes the pair on.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from yesterlog.processors.dreaming.claims import words
from yesterlog.processors.dreaming.claims.difference import (
    CONDITIONS,
    Difference,
    difference,
    is_named,
)
from yesterlog.processors.dreaming.claims.former import value_given_up
from yesterlog.processors.dreaming.claims.parsing import Claim, ParsedMemory, parse
from yesterlog.processors.dreaming.claims.quantities import holds_one_quantity, quantity_changed
from yesterlog.processors.dreaming.claims.rewording import (
    rewords,
    same_arrangement,
    same_conditions,
)
from yesterlog.processors.dreaming.claims.swaps import Swap, swapped_phrase
from yesterlog.processors.dreaming.claims.tokens import QUANTITIES
from yesterlog.processors.dreaming.claims.values import holder_changed, value_changed
from yesterlog.projections.ledger.claim_keys import MAX_CHARACTERS

Relation = Literal["same", "replaces", "unsure", "unrelated"]

VERSION = 1  # of the rules; a dream run records it
# At this cosine, a note that announces a change is shown beside the other, whatever its words.
SAME_TOPIC = 0.6


class Verdict(NamedTuple):
    relation: Relation
    reason: str  # a fixed phrase: it is stored, so it must hold no word of either note


_UNRELATED = Verdict("unrelated", "they speak of different things")
_STRENGTH = {"unrelated": 0, "unsure": 1, "replaces": 2, "same": 3}


def compare(older: str, newer: str, similarity: float | None = None) -> Verdict:
    """Judge two notes. `similarity` is their embeddings' cosine, when there is a model."""
    if older.rstrip(". \n").split() == newer.rstrip(". \n").split():
        return Verdict("same", "the same words")
    if max(len(older), len(newer)) > MAX_CHARACTERS:
        return Verdict("unrelated", "too long to be one claim")
    old, new = parse(older), parse(newer)
    if not old.claims or not new.claims:
        return Verdict("unrelated", "no claim can be read from one of them")
    if old.stems.isdisjoint(new.stems) and not any(claim.changed for claim in new.claims):
        return _UNRELATED
    if old.tentative or new.tentative:
        return Verdict("unrelated", "a plan, a question or a guess settles nothing")
    verdicts = [_judge_claim(claim, new, similarity) for claim in old.claims]
    return _judge_note(verdicts, old, new)


def _judge_claim(claim: Claim, new: ParsedMemory, similarity: float | None) -> Verdict:
    """Take the strongest bearing that any part of the newer note has on a claim."""
    verdicts = [_judge_pair(claim, other, similarity) for other in new.claims]
    return max(verdicts, key=lambda verdict: _STRENGTH[verdict.relation], default=_UNRELATED)


def _judge_note(verdicts: list[Verdict], old: ParsedMemory, new: ParsedMemory) -> Verdict:
    """A note goes only when every one of its claims is restated or replaced."""
    relations = {verdict.relation for verdict in verdicts}
    if relations == {"same"}:
        if old.temporary == new.temporary and len(new.claims) == len(old.claims):
            return verdicts[0]
        return Verdict("unrelated", "the newer note says more")
    conflicts = [verdict for verdict in verdicts if verdict.relation in ("replaces", "unsure")]
    if not conflicts:
        return next((verdict for verdict in verdicts if verdict.relation != "same"), _UNRELATED)
    if new.additive:
        return Verdict("unrelated", "the newer note adds to the older")
    if "replaces" not in relations:
        return conflicts[0]
    if new.temporary:
        return Verdict("unsure", "the newer note makes an exception")
    if not relations <= {"replaces", "same"}:
        return Verdict("unsure", "only part of the older note has changed")
    return conflicts[0]


def _judge_pair(old: Claim, new: Claim, similarity: float | None) -> Verdict:
    if rewords(old, new, similarity):
        return Verdict("same", "a rewording")
    diff = difference(old, new)
    for rule in _RULES:
        if verdict := rule(diff):
            return _with_caution(verdict, diff) if verdict.relation == "replaces" else verdict
    return _possible_change(diff, similarity)


def _with_caution(verdict: Verdict, diff: Difference) -> Verdict:
    """Hold back a replacement that may cover only part of the older claim."""
    old, new = diff.old, diff.new
    if old.scopes - new.former != new.scopes:
        return Verdict("unsure", "one of them is limited to a scope")
    if not same_conditions(old, new):
        return Verdict("unrelated", "they hold under different conditions")
    if old.vague or new.vague:
        return Verdict("unrelated", "they may not speak of the same thing")
    if old.moved and new.moved and new.former and new.former.isdisjoint(old.stems):
        return Verdict("unsure", "two changes, which may both have happened")
    if new.verb.optional and not old.verb.optional and not new.changed:
        return Verdict("unsure", "the newer note only says what may be")
    if new.tokens[:1] in (("a",), ("an",), ("one",)) and not new.changed:
        return Verdict("unsure", "each may speak of another one")
    if old.listing:
        return Verdict("unsure", "the older note lists several things")
    if old.moved and old.verb.past and new.verb.past and not new.former and "we" not in new.tokens:
        return Verdict("unsure", "two changes, which may both have happened")
    return verdict


def _different_scopes(diff: Difference) -> Verdict | None:
    old, new = diff.old.scopes, diff.new.scopes
    if old - new and new - old:
        return Verdict("unrelated", "they hold in different scopes")
    return None


def _events(diff: Difference) -> Verdict | None:
    """What happened stays true, and telling of it changes no standing fact."""
    old, new = diff.old, diff.new
    if not old.event and (not new.event or new.moved or (new.changed and new.negated)):
        return None
    if not old.event and new.verb.changes:
        return _possible_change(diff, None)
    accounts = old.event and new.event and old.role("subject") and _same_frame(diff)
    names = all(any(term.kind == "name" for term in side) for side in (diff.gone, diff.come))
    if accounts and names:
        return Verdict("unsure", "two accounts of the same thing")
    return Verdict("unrelated", "what happened stays true")


def _former_value(diff: Difference) -> Verdict | None:
    """The newer claim names the older's value as the one to drop."""
    match value_given_up(diff):
        case "surely":
            return Verdict("replaces", "the newer note gives up the older value")
        case "perhaps":
            return Verdict("unsure", "the older value is given up, perhaps for another purpose")
        case "elsewhere":
            return Verdict("unrelated", "the value is given up for another subject")
    return None


def _reversal(diff: Difference) -> Verdict | None:
    """One claim denies what the other states. Any other pair with a denial can hold together."""
    old, new = diff.old, diff.new
    if not old.negated and not new.negated:
        return None
    if old.negated and new.negated:
        if quantity_changed(diff) and old.role("above", "below", "after"):
            return Verdict("unsure", "a new quantity, where there may be several")
        return Verdict("unrelated", "one denial leaves room for another")
    stated, denied = (diff.gone, diff.come) if new.negated else (diff.come, diff.gone)
    if not diff.shared or (stated and denied) or not same_arrangement(old, new):
        return _possible_change(diff, None) if new.changed and not new.takes_many else _UNRELATED
    if len(stated + denied) > max(2, len(diff.shared)):
        return _UNRELATED
    if denied:
        return Verdict("unsure", "one of them makes an exception to the other")
    narrowing = ("subject", "verb", *CONDITIONS) + (("in", "to", "with") if old.negated else ())
    measured = new.negated and all(term.kind in QUANTITIES for term in stated)
    if stated and (
        not (new.changed or (measured and "never" in new.tokens))
        or any(term.role in narrowing for term in stated)
    ):
        return Verdict("unsure", "one denies the other, perhaps not in every case")
    return Verdict("replaces", "the newer note says the opposite")


def _new_quantity(diff: Difference) -> Verdict | None:
    if not quantity_changed(diff):
        return None
    if holds_one_quantity(diff):
        return Verdict("replaces", "the same measure has a new quantity")
    if diff.new.changed:
        return Verdict("unsure", "a new quantity, where there may be several")
    return Verdict("unrelated", "both quantities can hold")


def _new_value(diff: Difference) -> Verdict | None:
    swap = swapped_phrase(diff) if diff.old.verb.stem else None
    if swap and holder_changed(diff, swap):
        return Verdict("replaces", "the same role has a new holder")
    if swap and value_changed(diff, swap):
        return Verdict("replaces", "the same subject has a new value")
    return None


def _same_frame(diff: Difference) -> bool:
    """The two have one subject and verb, and go on alike up to a last value."""
    old, new = diff.old, diff.new
    if old.tokens[: old.verb.end] != new.tokens[: new.verb.end]:
        return False
    pairs = enumerate(zip(old.terms, new.terms, strict=False))
    first = next((index for index, (a, b) in pairs if a.stem != b.stem), None)
    if first is None or not old.verb.stem or old.terms[first].role != new.terms[first].role:
        return False
    endings = (old.terms[first:], new.terms[first:])
    return all(end[0].phrase == end[-1].phrase or is_named(end[-1:]) for end in endings)


def _other_ending(diff: Difference) -> Verdict | None:
    """The same statement ends in another value, and nothing says whether both can hold."""
    old, swap = diff.old, Swap(diff.gone, diff.come)
    if (
        old.vague
        or not _same_frame(diff)
        or not (old.role("subject") or old.role("object")[:1] != swap.before[:1])
    ):
        return None
    # "The X of Y" picks out one, even after a verb that takes many.
    ending = old.tokens[old.verb.end :]
    definite = "of" in old.tokens and "the" in (ending if "of" in ending else old.tokens[:1])
    if definite:
        return Verdict("unsure", "the same statement with another value")
    if old.takes_many or swap.of_different_sorts or not swap.before or not swap.after:
        return None
    placed = swap.roles[0] == "by" or old.verb.stem in words.PLACING
    described = any(term.stem in words.ATTRIBUTES for term in old.role("subject", "by"))
    if swap.roles[0] not in CONDITIONS[1:] and (swap.named or described or placed):
        return Verdict("unsure", "the same statement with another value")
    return None


def _possible_change(diff: Difference, similarity: float | None) -> Verdict:
    """The last resort: the newer claim says that something changed about the same subject."""
    old, new = diff.old, diff.new
    rivals = Swap(diff.gone, diff.come).rivals
    if diff.subjects_differ:
        agents = [term for term in diff.gone + diff.come if term.role != "subject"]
        handed = not agents and old.verb.stem in words.ROLES and not old.verb.passive
        if handed and diff.shared and old.verb.stem not in words.LINKING:
            return Verdict("unsure", "the same role with another holder")
        return _UNRELATED
    if new.takes_many and old.takes_many and new.verb.stem not in words.REQUIRING:
        return Verdict("unrelated", "both can hold")
    subject = {term.stem for term in old.role("subject")} - words.FILLERS
    about_it = (bool(subject) and subject <= new.stems) or diff.overlap >= 0.5 or rivals
    if (new.changed or new.former) and about_it and not old.vague:
        return Verdict("unsure", "something has changed about the same subject")
    if new.changed and (similarity or 0.0) >= SAME_TOPIC:
        return Verdict("unsure", "something has changed on the same topic")
    if rivals and diff.shared and not any(term.role in CONDITIONS for term in diff.come):
        return Verdict("unsure", "they name rival choices")
    return _UNRELATED


_RULES: tuple[Callable[[Difference], Verdict | None], ...] = (
    _different_scopes,
    _events,
    _former_value,
    _reversal,
    _new_quantity,
    _new_value,
    _other_ending,
)
