"""How a newer claim changes an older one: four sure ways, and two doubtful ones."""

from itertools import groupby

from yesterlog.projections.ledger.claim_keys import stem
from yesterlog.projections.ledger.claims import Claim, Words

_CONDITIONS = frozenset({"before", "after", "if", "when", "unless", "until", "while", "during"})
_SCOPES = _CONDITIONS | {"in", "on", "for", "at"}
_LISTS = frozenset({"and", "or", "but"})
_MEASURES = frozenset({"duration", "size", "share", "time"})
_NUMERIC = _MEASURES | {"number"}
# What is stored, hosted or owned somewhere "now" has left where it was.
_PLACING = frozenset(map(stem, ("stored", "kept", "lives", "hosted", "owned")))


def gives_up(old: Claim, new: Claim) -> bool:
    """ "Search is served by Solr", then "We migrated search from Solr to OpenSearch"."""
    former, size = tuple(word.key for word in new.former), len(new.former)
    start = next((i for i in range(len(old.keys)) if old.keys[i : i + size] == former), None)
    if not former or start is None or old.negated or _LISTS & set(old.keys):
        return False
    before, after = old.words[:start], old.words[start + size :]
    added = [place for place, word in enumerate(new.words) if word.key not in old.keys]
    if added and (
        added[-1] - added[0] >= len(added)
        or _SCOPES & set(new.keys[added[0] + 1 :]) - set(old.keys)
    ):
        return False  # it says more than the new value, so it may hold elsewhere
    if new.negated != (new.keys == ("not", "use")) or not _same_conditions(old, new):
        return False
    if new.keys[0] in ("use", "not") and not _content(new.words) & _content(old.words) - {"use"}:
        # With no subject of its own, it bears on a note in which that value is the chosen means.
        means = bool(before) and before[-1].key in ("use", "with", "by", "through")
        chosen = means or (old.definite and before == old.subject)
        return chosen and (not after or after[0].sort == "link")
    unsaid = _content(before + after) - set(new.keys) - {"use"}
    verb = not unsaid or (len(unsaid) == 1 and unsaid <= _content(before[1:][-2:]))
    return verb and bool(before) and old.keys[0] in new.keys


def reverses(old: Claim, new: Claim) -> bool:
    """ "The job sends an email", then "The job no longer sends an email"."""
    stated, denied = sorted((old.keys, new.keys), key=len)
    if "not" not in denied or "not" in stated:
        return False
    place = denied.index("not")
    within_condition = (_CONDITIONS | _LISTS) & set(denied[:place])
    return denied[:place] + denied[place + 1 :] == stated and not within_condition


def sets_single_value(old: Claim, new: Claim) -> bool:
    """ "The port is 80", then "The port is 81". "Listens on port 80" leaves room for more."""
    if not old.subject or _content(old.subject) != _content(new.subject) or new.negated:
        return False
    was, now = old.words[len(old.subject) :], new.words[len(new.subject) :]
    if not was or not now or old.negated or _shape(was) != _shape(now):
        return False
    if _shape(was) in (["name"], ["path"]):
        return old.definite or new.definite or new.changed
    gone, come = _swap(was, now)
    leads = was[0].sort in _NUMERIC or _shape(was)[:2] in (["at", "time"], ["name", "number"])
    return leads and len(gone) == len(come) == 1 and gone[0] in was[:2] and gone[0].sort != "name"


def states_new_value(old: Claim, new: Claim) -> bool:
    """ "Carts expire after 7 days", then "Carts now expire after 30 days"."""
    if not new.changed or new.former or old.negated or new.negated or _LISTS & set(old.keys):
        return False
    gone, come = _swap(old.words, new.words)
    if not gone or not come or gone[0] == old.words[0]:
        return False
    if _PLACING & set(old.keys) and gone[-1] == old.words[-1]:
        if come[-1].sort == gone[-1].sort == "path":
            return len(_content(come)) == 1 and _content(gone[:-1]) <= _PLACING
        same_link = gone[0].sort != "link" or {gone[0].key, come[0].key} == {"in", "on"}
        named = _shape(tuple(word for word in come if word.sort != "link")) == ["name"]
        if named and same_link and _PLACING & set(new.keys):
            return all(word.sort != "link" for word in gone[1:] + come[1:])
    # A number that ends a sentence may be a label, such as a port or a version, of several.
    counts = come[0].sort == "number" and new.words[-1].sort == "word"
    measured = counts or come[0].sort in _MEASURES
    return measured and len(gone) == len(come) == 1 and gone[0].sort == come[0].sort


def swaps_value(old: Claim, new: Claim) -> bool:
    """The same statement ends in another number, means or name."""
    gone, come = _swap(old.words, new.words)
    if not gone or not come or old.negated or new.negated:
        return False
    start = old.words.index(gone[0])
    if start < 2 or len(old.words) - start - len(gone) > 2 or start < len(old.subject):
        return False
    if old.keys[start - 1 :] == ("with", gone[0].key) and len(come) == 1:
        return "can" not in old.keys
    if _shape(gone) != _shape(come):
        return False
    if len(gone) == 1 and gone[0].sort in _NUMERIC:
        return True
    described = bool(old.subject) or "was" in old.keys or new.changed
    return described and _shape(gone) in (["name"], ["path"]) and gone[-1] == old.words[-1]


def may_change(old: Claim, new: Claim) -> bool:
    """The newer claim says that something changed about the older one's subject."""
    if not new.changed or not _same_conditions(old, new):
        return False
    if new.former:
        named = _content(new.former) <= _content(old.words) and not old.negated
        return named and old.keys[0] in new.keys and len(old.words) <= 2 * len(new.words) + 2
    return bool(old.subject) and _content(old.subject) == _content(new.subject)


def limits(claim: Claim) -> set[str]:
    """Its negation, conditions and numbers."""
    words = claim.words + claim.remark
    return {w.key for w in words if w.sort in _NUMERIC or w.key in _CONDITIONS or w.key == "not"}


def _swap(old: Words, new: Words) -> tuple[Words, Words]:
    """What is left of each without the words that they open and close with alike."""
    while old and new and old[0].key == new[0].key:
        old, new = old[1:], new[1:]
    while old and new and old[-1].key == new[-1].key:
        old, new = old[:-1], new[:-1]
    return old, new


def _shape(words: Words) -> list[str]:
    """The words, with each value reduced to its sort. A name may be of several words."""
    sorts = [w.key if w.sort in ("word", "link") else w.sort for w in words if w.key != "of"]
    return [sort for sort, _ in groupby(sorts)]


def _content(words: Words) -> set[str]:
    return {word.key for word in words if word.sort != "link"}


def _same_conditions(old: Claim, new: Claim) -> bool:
    return _CONDITIONS & set(old.keys) == _CONDITIONS & set(new.keys)
