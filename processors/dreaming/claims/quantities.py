"""Decides whether a claim gives a new quantity for the measure that another claim gave."""

from yesterlog.processors.dreaming.claims import words
from yesterlog.processors.dreaming.claims.difference import Difference
from yesterlog.processors.dreaming.claims.parsing import Claim, ClaimTerm
from yesterlog.processors.dreaming.claims.tokens import QUANTITIES
from yesterlog.projections.ledger.claim_keys import stem

_BOUNDS = words.stems("max limit size length allow accept last duration expire")
_CALENDAR = {"day", "time", "frequency"}


def quantity_changed(diff: Difference) -> bool:
    """One quantity gave way to another of its kind, and the rest says the same."""
    before, after = _values(diff.gone, diff.old), _values(diff.come, diff.new)
    if not before or not after or not diff.old.verb.stem or not _comparable(before, after, diff):
        return False
    gone = [term for term in diff.gone if term not in before]
    come = [term for term in diff.come if term not in after]
    if not gone and not come:
        return bool(diff.old.stems & diff.new.stems)
    if not diff.shared:
        return False
    if gone and come:
        return all(term.stem in _BOUNDS for term in gone + come)
    # One note may leave the measure unsaid: "the pool has 10", "the pool size is now 20".
    claim = diff.old if gone else diff.new
    return diff.new.changed and all(_is_implied(term, claim, diff) for term in gone + come)


def _values(terms: list[ClaimTerm], claim: Claim) -> list[ClaimTerm]:
    """Keep the quantities that are values. One in the subject is a name: "PR 210"."""
    if claim.verb.stem in words.REQUIRING and claim.verb.passive and not claim.role("for", "in"):
        return [term for term in terms if term.kind in QUANTITIES]
    return [t for t in terms if t.kind in QUANTITIES and t.role not in ("subject", "when")]


def _comparable(before: list[ClaimTerm], after: list[ClaimTerm], diff: Difference) -> bool:
    old, new = {term.kind for term in before}, {term.kind for term in after}
    if len(old) < len(before) or (len(before) > 1 and not old <= _CALENDAR):
        return False
    if any(len({t.phrase for t in side}) > 1 for side in (before, after)) and not diff.new.changed:
        return False  # "At 9:30", "at 10:00 on Fridays".
    if old | new == {"frequency", "duration"}:
        return not words.PERIODS.isdisjoint(diff.old.stems | diff.new.stems)
    if old | new <= _CALENDAR:
        if before[0].stem == "every 1w" and "frequency" not in new:
            return False  # What happens on Mondays still happens weekly.
        return old <= new or ("time" not in old and new != {"time"} and diff.new.changed)
    return old == new


def _is_implied(term: ClaimTerm, claim: Claim, diff: Difference) -> bool:
    if term.stem in words.MEASURING:
        return True
    if term.role == "verb":
        other = diff.new if claim is diff.old else diff.old
        return other.moved or term.stem in words.LASTING or (claim is diff.old and other.verb.is_be)
    # The unit of a count, as in "88 characters".
    position = claim.terms.index(term)
    counted = position > 0 and claim.terms[position - 1].kind == "number"
    return counted and term.role != "subject" and (claim is diff.old or diff.old.verb.is_be)


def holds_one_quantity(diff: Difference) -> bool:
    """Tell "has 3 nodes" from "supports Python 3.11" and "is closed on Monday"."""
    old, value = diff.old, _values(diff.gone, diff.old)[0]
    phrase = old.phrase(value.phrase)
    if old.tokens[0] == "there" and (value.role != "object" or phrase[0] != value):
        return False
    if value.kind == "number" and not _is_count_or_label(value, phrase, old):
        return False
    if value.kind == "day" and value.role == "in" and old.verb.is_be:
        # "The retro is on Monday", but not "Chen is away on Monday".
        return old.tokens[old.verb.end] in ("on", "in", "at", "scheduled") or diff.new.moved
    if value.role == "object" and not old.verb.is_be and _describes_a_thing(value, phrase):
        return False
    if not old.takes_many:
        return True
    if value.kind in ("day", "time"):
        return False
    if value.kind != "number" or old.verb.stem in words.REQUIRING or old.stems & {"max", "limit"}:
        return True
    if phrase[-1].stem == "min":  # "Supports iOS 14 and later".
        return True
    counts = phrase[0 if phrase[0].stem != "min" else 1] == value and phrase[-1] != value
    return counts and (old.verb.stem in words.COUNTING or old.verb.optional)


def _describes_a_thing(value: ClaimTerm, phrase: list[ClaimTerm]) -> bool:
    """There can be "a daily digest" and a weekly one, but only one "30 second timeout"."""
    if phrase[-1].kind != "word" or phrase[-1].stem in words.MEASURING | {"timeout", "delay"}:
        return False
    return value.kind == "frequency" or (value.determiner in ("a", "an") and phrase[0] == value)


def _is_count_or_label(value: ClaimTerm, phrase: list[ClaimTerm], claim: Claim) -> bool:
    """A number may name a case instead: "retried on 502", "a fix for issue 12"."""
    position = phrase.index(value)
    if position and phrase[position - 1].stem in words.NUMBERED:
        return False
    if value.role == "for":
        return phrase[0] == value and len(phrase) > 1
    if value.role in ("with", "in") and position:  # "Passes on Python 3.11", but "is built with".
        return claim.verb.stem in words.LINKING | words.SINGLE_VALUED["with"]
    if value.role == "in" and len(phrase) == 1:
        return claim.verb.stem in (words.LINKING | words.LASTING | words.MEASURING) - {stem("come")}
    return True
