"""How a newer note bears on an older one, judged with no language model.

Retiring a fact that is still true is the worst mistake, so a note is replaced only on positive
evidence. Each rule below gives a verdict with its reason, or passes the pair on.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from yesterlog.processors.dreaming import claims_values as values
from yesterlog.processors.dreaming import claims_words as words
from yesterlog.processors.dreaming.claims_parsing import Claim, Note, Term, parse
from yesterlog.processors.dreaming.claims_rewording import rewords, same_arrangement
from yesterlog.processors.dreaming.claims_values import CONDITIONS, Difference
from yesterlog.projections.claim_keys import MAX_CHARACTERS

Relation = Literal["same", "replaces", "unsure", "unrelated"]

MAX_CLAIMS = 8
# At this cosine, a note that announces a change is shown beside the other, whatever its words.
SAME_TOPIC = 0.6


class Verdict(NamedTuple):
    relation: Relation
    reason: str


_UNRELATED = Verdict("unrelated", "they speak of different things")
_STRENGTH = {"unrelated": 0, "unsure": 1, "replaces": 2, "same": 3}


def compare(older: str, newer: str, similarity: float | None = None) -> Verdict:
    """Judge two notes. `similarity` is their embeddings' cosine, when there is a model."""
    if older.rstrip(". \n").split() == newer.rstrip(". \n").split():
        return Verdict("same", "the same words")
    if max(len(older), len(newer)) > MAX_CHARACTERS:
        return Verdict("unrelated", "too long to be one claim")
    old, new = parse(older), parse(newer)
    if max(len(old.claims), len(new.claims)) > MAX_CLAIMS:
        return Verdict("unrelated", "too long to be one claim")
    if old.stems.isdisjoint(new.stems) and not any(claim.changed for claim in new.claims):
        return _UNRELATED
    if old.tentative or new.tentative:
        return Verdict("unrelated", "a plan, a question or a guess settles nothing")
    verdicts = [_judge_claim(claim, new, similarity) for claim in old.claims]
    return _judge_note(verdicts, old, new)


def _judge_claim(claim: Claim, new: Note, similarity: float | None) -> Verdict:
    """Take the strongest bearing that any part of the newer note has on a claim."""
    verdicts = [_judge_pair(claim, other, similarity) for other in new.claims]
    return max(verdicts, key=lambda verdict: _STRENGTH[verdict.relation], default=_UNRELATED)


def _judge_note(verdicts: list[Verdict], old: Note, new: Note) -> Verdict:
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
    diff = values.difference(old, new)
    for rule in _RULES:
        if verdict := rule(diff):
            return _with_caution(verdict, diff) if verdict.relation == "replaces" else verdict
    return _possible_change(diff, similarity)


def _with_caution(verdict: Verdict, diff: Difference) -> Verdict:
    """Hold back a replacement that may cover only part of the older claim."""
    old, new = diff.old, diff.new
    if old.scopes != new.scopes:
        return Verdict("unsure", "one of them is limited to a scope")
    if old.listing:
        return Verdict("unsure", "the older note lists several things")
    if old.moved and old.verb.past and new.verb.past and not new.former and not old.role("from"):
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
    if not old.event and not new.event:
        return None
    if not old.event and new.changed and (new.moved or new.negated or new.former):
        return None
    if old.event and new.event and _same_frame(diff) and old.role("subject"):
        if values.is_named(diff.gone) and values.is_named(diff.come):
            return Verdict("unsure", "two accounts of the same thing")
    return Verdict("unrelated", "what happened stays true")


def _value_given_up(diff: Difference) -> Verdict | None:
    """The newer claim names the older's value as the one to drop: "from npm to pnpm"."""
    old, new = diff.old, diff.new
    former = new.former or _denied_thing(new)
    named = [term for term in old.terms if term.stem in former]
    if old.negated or not named or (new.former and new.negated):
        return None
    value = _value_among(named, old)
    if not value:
        return None
    context = _context(new, former)
    if any(term.stem not in old.stems for term in context):
        unshared = [term for term in old.role("subject", "for") if term.stem not in new.stems]
        if unshared and context and not any(term.stem in old.stems for term in context):
            return None
        return Verdict("unsure", "the older value is given up, perhaps for something else")
    if not _is_only_a_value(value, old, in_context=bool(context)):
        return Verdict("unsure", "something that the older note mentions is given up")
    return Verdict("replaces", "the newer note gives up the older value")


def _denied_thing(claim: Claim) -> frozenset[str]:
    """Find X in "don't use X", "we dropped X" and "X was removed"."""
    if not claim.negated or claim.role("verb") or claim.verb.stem not in words.ABANDONING:
        return frozenset()
    return frozenset(term.stem for term in claim.role("object") or claim.role("subject"))


def _value_among(named: list[Term], old: Claim) -> list[Term]:
    """Keep the terms that make up a value, rather than a word in some longer name."""
    for term in named:
        phrase = old.phrase(term.phrase)
        rest = [other for other in phrase if other not in named and other.stem not in words.FILLERS]
        if not rest or (term.kind in values.QUANTITIES and term.role != "subject"):
            return [other for other in phrase if other in named]
        if term.role != "subject" and term == phrase[-1] and not values.is_named(rest):
            return [term] if values.is_named([term]) else []
    return []


def _context(new: Claim, former: frozenset[str]) -> list[Term]:
    """Find what a change is about: the terms that are neither the old value nor the new."""
    terms = [t for t in new.terms if t.stem not in former and t.stem not in words.FILLERS]
    terms = [t for t in terms if t.role != "for" or t.stem not in words.MOTIVES]
    if not new.former:
        return terms
    if new.moved:
        return [term for term in terms if term.role != "to"]
    candidates = [term for term in terms if term.role not in CONDITIONS]
    rivals = frozenset().union(*map(words.families, former))
    chosen = [term for term in candidates if words.families(term.stem) & rivals] or candidates[-1:]
    return [term for term in terms if all(term.phrase != other.phrase for other in chosen)]


def _is_only_a_value(value: list[Term], old: Claim, in_context: bool) -> bool:
    role = value[0].role
    if role == "subject":
        return old.verb.stem in words.ROLES | {old.verb.stem} & {"use", "be"} and (
            old.verb.stem != "be" or bool({"the", "our"} & {*old.tokens[old.verb.end :][:1]})
        )
    if role in CONDITIONS and value[0].kind not in values.QUANTITIES:
        return False
    if in_context:
        return True
    if value[0].kind in values.QUANTITIES or old.verb.stem in words.MANY_VALUED - words.ROLES:
        return False
    return role in ("object", "with", "by", "in") or (role == "to" and old.verb.stem == "go")


def _reversal(diff: Difference) -> Verdict | None:
    """One claim denies what the other states."""
    old, new = diff.old, diff.new
    if old.negated == new.negated:
        if old.negated:
            return Verdict("unrelated", "one denial leaves room for another")
        return None
    if not diff.shared or not same_arrangement(old, new):
        return None
    narrower, wider = (diff.gone, diff.come) if new.negated else (diff.come, diff.gone)
    if wider:
        if not narrower and new.negated:
            return Verdict("unsure", "the newer note makes an exception")
        return _UNRELATED if narrower else None
    if any(term.role in ("subject", "verb", *CONDITIONS) for term in narrower):
        return Verdict("unsure", "one denies the other, perhaps not in every case")
    if narrower and not new.changed:
        return Verdict("unsure", "one denies the other, perhaps not in every case")
    return Verdict("replaces", "the newer note says the opposite")


def _new_quantity(diff: Difference) -> Verdict | None:
    if diff.old.negated or diff.new.negated or not values.quantity_changed(diff):
        return None
    if values.holds_one_quantity(diff):
        return Verdict("replaces", "the same measure has a new quantity")
    if diff.new.changed:
        return Verdict("unsure", "a new quantity, where there may be several")
    return Verdict("unrelated", "both quantities can hold")


def _new_value(diff: Difference) -> Verdict | None:
    old, new = diff.old, diff.new
    swap = None if old.negated or new.negated else values.swapped_phrase(diff)
    if swap is None or not old.verb.stem:
        return None
    if values.holder_changed(diff, swap):
        return Verdict("replaces", "the same role has a new holder")
    roles = {swap.before[0].role, swap.after[0].role}
    if roles & {"subject", *CONDITIONS} or any(t.kind in values.QUANTITIES for t in swap.before):
        return None
    verbs = {old.verb.stem, new.verb.stem}
    if (
        old.verb.optional
        or new.verb.optional
        or (verbs | diff.shared)
        & words.MANY_VALUED
        & (verbs | {term.stem for term in old.role("object")[:1] if old.verb.stem == "be"})
    ):
        return None
    if values.holds_one_value(diff, swap):
        return Verdict("replaces", "the same subject has a new value")
    return None


def _same_frame(diff: Difference) -> bool:
    """The two differ only in how their last phrase ends."""
    old, new = diff.old, diff.new
    if not old.verb.stem or old.tokens[: old.verb.end] != new.tokens[: new.verb.end]:
        return False
    first = next(
        (i for i, pair in enumerate(zip(old.terms, new.terms, strict=False)) if pair[0] != pair[1]),
        None,
    )
    if first is None:
        return len(old.terms) != len(new.terms) and False
    return old.terms[first].role == new.terms[first].role and all(
        claim.terms[first].phrase == claim.terms[-1].phrase
        or values.is_named(list(claim.terms[first:]))
        for claim in (old, new)
    )


def _same_statement_other_ending(diff: Difference) -> Verdict | None:
    old = diff.old
    if not _same_frame(diff) or not old.role("subject"):
        return None
    # "The language of X" picks one out, even after a verb that takes many.
    definite = "the" in old.tokens[old.verb.end :] and "of" in old.tokens[old.verb.end :]
    if not definite and (old.verb.stem in words.MANY_VALUED or old.verb.optional):
        return None
    swap = values.Swap(diff.gone, diff.come)
    if not definite and swap.of_different_sorts:
        return None
    if (
        definite
        or swap.named
        or (old.verb.stem == "be" and old.tokens[0] == "the" and "of" in old.tokens)
    ):
        return Verdict("unsure", "the same statement with another value")
    return None


def _possible_change(diff: Difference, similarity: float | None) -> Verdict:
    """The last resort: the newer claim says that something changed about the same subject."""
    old, new = diff.old, diff.new
    subject = {term.stem for term in old.role("subject") or old.terms} - words.FILLERS
    other = {term.stem for term in new.role("subject")} - words.FILLERS
    rivals = values.Swap(diff.gone, diff.come).rivals
    apart = bool(old.role("subject") and subject - new.stems and other - old.stems)
    if new.verb.stem in words.MANY_VALUED and not new.negated and not new.former:
        return Verdict("unrelated", "both can hold")
    if (new.changed or new.former) and diff.shared - words.FILLERS and not apart:
        return Verdict("unsure", "something has changed about the same subject")
    if new.changed and (similarity or 0.0) >= SAME_TOPIC and not (apart and subject & other):
        return Verdict("unsure", "something has changed on the same topic")
    if rivals and not apart and diff.shared and not any(t.role in CONDITIONS for t in diff.come):
        return Verdict("unsure", "they name rival choices")
    return _UNRELATED


_RULES: tuple[Callable[[Difference], Verdict | None], ...] = (
    _different_scopes,
    _events,
    _value_given_up,
    _reversal,
    _new_quantity,
    _new_value,
    _same_statement_other_ending,
)
