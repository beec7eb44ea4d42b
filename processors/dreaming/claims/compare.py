"""How a newer note bears on an older one, judged with no language model.

Only what plainly says the same is merged. A note is replaced only by a stated change, or by a new
value for what plainly has one. Otherwise both are kept, since retiring a true fact is the worst
mistake, and the few pairs that look like a change are left to a user or a model as `unsure`.
"""

from collections.abc import Hashable
from typing import Literal, NamedTuple

from yesterlog.processors.dreaming.claims import changes
from yesterlog.projections.ledger.claims import Claim, read

Relation = Literal["same", "replaces", "unsure", "unrelated"]

VERSION = 2  # of the rules; a dream run records it


class Verdict(NamedTuple):
    relation: Relation
    reason: str  # a fixed phrase: it is stored, so it must hold no word of either note


ANOTHER_NUMBER = Verdict("unsure", "the same statement with another number")
_ANOTHER_VALUE = Verdict("unsure", "the same statement with another value")
_IN_PART = Verdict("unsure", "only part of the older note has changed")
_UNRELATED = Verdict("unrelated", "both can hold")
_REPLACEMENTS = {
    "the newer note gives up the older value": changes.gives_up,
    "the newer note says the opposite": changes.reverses,
    "the same subject has a new value": changes.sets_single_value,
    "the newer note states a change of value": changes.states_new_value,
}


def compare(older: str, newer: str) -> Verdict:
    if older.rstrip(". \n").split() == newer.rstrip(". \n").split():
        return Verdict("same", "the same words")
    old, new = read(older), read(newer)
    if not (old and new and old.words and new.words):
        return _UNRELATED
    if old.keys == new.keys and _rewords(old, new):
        return Verdict("same", "a rewording")
    if old.hedged or new.hedged or old.keys == new.keys:
        return _UNRELATED
    prose = bool(old.remark and new.remark)  # two longer notes often open alike
    for reason, replaces in _REPLACEMENTS.items():
        if replaces(old, new):
            if old.remark and old.remark[0].key not in ("becaus", "sinc", "so"):
                return _UNRELATED if prose else _IN_PART
            return Verdict("replaces", reason)
    if not prose and changes.swaps_value(old, new):
        return _ANOTHER_VALUE if changes.limits(old) == changes.limits(new) else ANOTHER_NUMBER
    if changes.may_change(old, new):
        return Verdict("unsure", "something has changed about the same subject")
    return _UNRELATED


def gist(text: str) -> Hashable:
    """Equal for a note and its rewordings, whatever their order of words and their remarks."""
    claim = read(text)
    if claim is None:
        return text
    return frozenset(w.key for w in claim.words if w.sort != "link"), claim.negated, claim.former


def may_merge(older: str, newer: str) -> bool:
    """Whatever a model says, no merge crosses a negation, a condition or a number."""
    old, new = read(older), read(newer)
    return bool(old and new and changes.limits(old) == changes.limits(new))


def _rewords(old: Claim, new: Claim) -> bool:
    """Of two claims in the same words. "Do not deploy now" is no standing rule."""
    same_rest = all(
        [word.key for word in one] == [word.key for word in other]
        for one, other in ((old.remark, new.remark), (old.former, new.former))
    )
    return same_rest and (old.changed == new.changed or not old.negated)
