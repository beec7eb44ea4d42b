"""Decides whether a relation has room for only one value, so that a new one replaces the old."""

from yesterlog.processors.dreaming.claims import words
from yesterlog.processors.dreaming.claims.difference import (
    CONDITIONS,
    Difference,
    is_filler,
    is_named,
    sorts,
)
from yesterlog.processors.dreaming.claims.parsing import Claim, ClaimTerm
from yesterlog.processors.dreaming.claims.swaps import MEANS, Swap
from yesterlog.processors.dreaming.claims.tokens import QUANTITIES
from yesterlog.projections.ledger.claim_keys import stem

_PLACES = ("in", "to", "behind")


def holder_changed(diff: Difference, swap: Swap) -> bool:
    """Someone else has a part that only one can have: "Ravi owns billing"."""
    old, new = diff.old, diff.new
    if not diff.shared or not _is_agent(swap.before[0], old):
        return False
    if old.verb.optional or new.verb.optional:
        return False  # That one can does not stop another.
    if not _is_agent(swap.after[0], new) and not new.moved:
        return False
    if any(term.determiner in ("a", "an") for term in old.terms) or not swap.alike:
        return False
    if any(term.kind in QUANTITIES for side in swap for term in side):
        return False
    if new.moved and sorts(swap.after) and not sorts(swap.before):
        return False  # A product does not take over from a person.
    if old.verb.stem in words.EXCLUSIVE_ROLES:
        return True
    if old.verb.is_be and new.changed and not swap.of_different_sorts:
        # "The wiki is the source of truth", "the repo is now the source of truth".
        whole = len(swap.before) == len([t for t in old.role("subject") if not is_filler(t)])
        return whole and any(term.determiner in ("the", "our") for term in old.role("object"))
    if old.verb.stem not in words.ROLES or not new.changed:
        return False
    if old.verb.stem in words.HANDED_ROLES or old.verb.passive or swap.rivals:
        return True
    definite = any(term.determiner == "the" for term in old.role("object"))
    return definite and not swap.before[0].determiner


def _is_agent(term: ClaimTerm, claim: Claim) -> bool:
    return term.role == ("by" if claim.verb.passive else "subject")


def value_changed(diff: Difference, swap: Swap) -> bool:
    """The relation has room for one value, so the newer pushes the older out."""
    old, new = diff.old, diff.new
    if {*swap.roles} & {"subject", *CONDITIONS} or any(t.determiner == "every" for t in swap.after):
        return False
    if {old.tokens[0], new.tokens[0]} & {"there", "some", "many", "several"}:
        return False  # There may be others elsewhere.
    if any(term.stem.startswith("-") for side in swap for term in side) and not _is_setting(old):
        return False  # A command takes many options.
    if not swap.common and not is_named(swap.before) and swap.before[0].kind in QUANTITIES:
        return False
    if old.stems.isdisjoint(new.stems):
        return swap.rivals and (new.changed or bool(old.role("subject")) or "state" in swap.common)
    if old.verb.stem == "=" or (
        old.verb.is_be and "state" in swap.common and not old.verb.optional
    ):
        return True
    if not swap.common and not _asks_the_same(diff, swap):
        return False
    if old.takes_many or new.takes_many:
        return _is_exclusive_anyway(diff, swap)
    if (swap.rivals and _picks_one(diff, swap)) or _other_command(diff, swap):
        return True
    if old.verb.is_be and swap.roles[0] == "object":
        return _renames_attribute(diff, swap)
    if not _same_relation(diff, swap):
        return False
    if _is_single_valued(old, swap.roles[0]) and _can_stand_for(diff, swap):
        return True
    return new.changed and _is_routed(diff, swap)


def _is_setting(claim: Claim) -> bool:
    return claim.verb.stem in ("be", "=")


def _asks_the_same(diff: Difference, swap: Swap) -> bool:
    """With values of no known sort, only the verbs can show that they answer one question.

    "Tests live in tests/unit" and "tests use Vitest now" have one subject, and nothing else.
    """
    old, new = diff.old, diff.new
    if new.verb.stem == stem("rename") or (new.moved and stem("name") in old.stems):
        return old.verb.is_be and new.verb.stem in words.stems("rename change")
    if new.moved:
        if old.verb.stem in words.EXCLUSIVE_ROLES:
            return False  # "Is owned by Ann", "moved to Kubernetes".
        placed = swap.roles[0] in _PLACES or old.verb.is_be
        counted = swap.after[0].kind in QUANTITIES
        return (placed or swap.shapes[0] == swap.shapes[1]) and not counted
    if old.verb.stem == new.verb.stem:
        return True
    alike = swap.roles[0] == swap.roles[1] != "object"
    return alike or any({*swap.roles} <= {*roles} for roles in (_PLACES, MEANS))


def _other_command(diff: Difference, swap: Swap) -> bool:
    """One job is done "with `make check`", and then "with `nox -s lint`"."""
    commands = all(" " in side[0].stem and side[0].kind == "name" for side in swap)
    return commands and swap.roles == ("with", "with") and bool(diff.old.role("object"))


def _picks_one(diff: Difference, swap: Swap) -> bool:
    """Rivals exclude each other when one is used, but a tool can write completions for both."""
    if swap.roles[0] == "object" and _same_head(diff, swap) and not diff.old.verb.is_be:
        return diff.old.verb.stem in words.CHOOSING  # One can run a public API and a private one.
    if diff.old.verb.stem in words.LINKING or "state" in swap.common:
        return True
    return not _same_head(diff, swap) and (swap.roles[0] != "object" or diff.new.changed)


def _is_exclusive_anyway(diff: Difference, swap: Swap) -> bool:
    """Even a verb that takes many objects has one default, and one way that it "now" works."""
    if any(term.stem == "default" for term in diff.old.role("by")):
        return "default" in diff.shared and bool(swap.common)
    # With an object of its own, the verb is about that one thing: "shows prices in euros now".
    if diff.new.changed and diff.old.role("object") and not diff.old.verb.optional:
        sourced = diff.old.verb.stem in words.SOURCING and all(map(_is_place, swap))
        shown = diff.old.verb.stem in words.stems("show display") and bool(swap.common)
        if (swap.roles == ("from", "from") and sourced) or (swap.roles == ("in", "in") and shown):
            return True
    manner = swap.roles[0] in (*MEANS, "as") and swap.roles[0] == swap.roles[1]
    plain = diff.old.verb.stem in words.stems("talk connect read return handle install test")
    if diff.old.verb.optional or not manner or not plain:
        return False
    if swap.roles[0] == "as" and diff.new.changed:
        return True
    return bool(swap.common) and (
        diff.new.changed or (swap.rivals and bool(diff.old.role("object")))
    )


def _is_single_valued(claim: Claim, role: str) -> bool:
    verb = claim.verb.stem
    if any(term.stem == "default" for term in claim.role("by")):
        return True
    if verb in words.PLACING and role in (*_PLACES, "as"):
        return True
    if verb == stem("use") and role == "object":
        return bool(claim.role("for", "as"))
    if verb == stem("call") and not claim.verb.passive:
        return False
    return verb in words.SINGLE_VALUED.get(role, ())


def _same_relation(diff: Difference, swap: Swap) -> bool:
    roles = {*swap.roles}
    if roles == {"over", "by"}:
        return False
    if len(roles) == 1 or diff.new.moved or roles <= {*_PLACES} or roles <= {*MEANS}:
        return True
    return roles <= {"object", "with", "in"} and diff.old.verb.stem != diff.new.verb.stem


def _can_stand_for(diff: Difference, swap: Swap) -> bool:
    """The values answer the same question. "In S3" and "in WebP" do not."""
    if swap.common or (swap.shapes[0] and swap.alike and not sorts(swap.before)):
        return True
    verb, role = diff.old.verb, swap.roles[0]
    stored = verb.stem in words.PLACING and role != "as"
    places = role in _PLACES and all(map(_is_place, swap))
    if not diff.new.changed:
        if role == "in":
            kept = stored or verb.stem in words.stems("track manage")
            return swap.alike and (
                (kept and places) or ((kept or swap.named) and _same_head(diff, swap))
            )
        if any(side[0].determiner in ("a", "an") for side in swap):
            return False
        setting = role == "to" and verb.stem in words.stems("set default")
        # A lone word with no article, set against a name, is a name in lower case.
        lone = [len(side) == 1 and not side[0].determiner for side in swap]
        tools = role == "with" and all(lone) and is_named(swap.before + swap.after)
        return swap.alike and (swap.named or setting or tools) and not verb.is_be
    if any(shape & QUANTITIES for shape in swap.shapes):
        return False
    if role == "as":
        return True
    if (swap.shapes[0] ^ swap.shapes[1]) - {"path", "address"} and not places:
        return False
    if stored:
        return places or diff.new.moved or _same_head(diff, swap)
    unsorted = places or swap.named or diff.new.moved or _same_head(diff, swap)
    return unsorted and not swap.of_different_sorts


def _is_place(value: list[ClaimTerm]) -> bool:
    if any(term.stem in words.PLACES for term in value):
        return True
    return is_named(value) and all(sort.group == "product" for sort in sorts(value))


def _same_head(diff: Difference, swap: Swap) -> bool:
    """Both values end in the same noun: "the raw bucket", "the events bucket"."""
    heads = (diff.old.phrase(swap.before[0].phrase)[-1], diff.new.phrase(swap.after[0].phrase)[-1])
    return heads[0].stem == heads[1].stem


def _is_routed(diff: Difference, swap: Swap) -> bool:
    """A way of doing something, which gives way when another is said to be used "now"."""
    old, role = diff.old, swap.roles[0]
    if swap.of_different_sorts or any(shape & QUANTITIES for shape in swap.shapes):
        return False
    if role == "object" and old.verb.stem in words.CHOOSING:
        # A known name beside an unknown one is likely of another sort, or it would be listed.
        strangers = (
            swap.named
            and not sorts(swap.before + swap.after)
            and old.role("subject")
            and not swap.before[0].determiner
        )
        variant = _same_head(diff, swap) and not (swap.before[0].determiner and old.role("subject"))
        variant = variant or old.verb.stem == "prefer"
        return bool(old.role("for", "as") or swap.common or strangers or variant)
    if _may_widen_reach(diff, swap):
        return False
    named = is_named(swap.before) or is_named(swap.after)
    if role in ("from", "as"):
        return role == "as" or old.verb.stem in words.SOURCING
    if role == "to":
        routed = old.verb.stem in words.CARRYING or old.verb.passive or diff.new.moved
        definite = old.verb.stem in words.CARRYING and all(s[0].determiner == "the" for s in swap)
        return routed and (named or definite or _same_head(diff, swap))
    if role in MEANS:
        if old.verb.stem == stem("use") and role == "by":
            return False
        bare = not swap.before[0].determiner and not swap.after[0].determiner
        return is_named(swap.before) or (bare and (named or role != "with"))
    if role in _PLACES and old.verb.passive and all(map(_is_place, swap)):
        return True
    return (diff.new.moved and swap.named and swap.alike) or bool(swap.common)


def _may_widen_reach(diff: Difference, swap: Swap) -> bool:
    """Between two bare names, "now" as often adds a market or a partner: "now ships to Peru".

    So a change needs more: values of a known sort, or a verb that is known to pick one way.
    """
    old = diff.old
    if diff.new.moved or swap.common or _same_head(diff, swap) or not swap.named:
        return False
    if all(sorts(side) or shape for side, shape in zip(swap, swap.shapes, strict=True)):
        return False
    if old.verb.stem in words.REACHING:
        return True
    if old.verb.stem in words.LINKING or (swap.roles[0] in ("with", "over") and old.verb.passive):
        return False
    if old.verb.passive:
        return old.verb.stem not in words.VERBS
    return old.verb.start > 0 and not old.role("object")


def _renames_attribute(diff: Difference, swap: Swap) -> bool:
    """The default branch has one name, but a slow API may well be versioned too."""
    old, new = diff.old, diff.new
    subject = old.role("subject")
    if swap.roles[1] not in ("object", "to") and not swap.common:
        return False
    if not subject or subject[0].determiner in ("a", "an") or subject[0].stem == "1":
        return False
    if swap.common or (swap.shapes[0] & {"path", "address"} and swap.alike):
        return "are" not in old.tokens or new.changed
    only_a_quality = "quality" in swap.shapes[1] and not swap.shapes[0]  # "Is Theo", "is German".
    if swap.of_different_sorts or (only_a_quality and not new.changed):
        return False
    ending = old.phrase(swap.before[0].phrase)[-1]
    if new.changed and _same_head(diff, swap) and not ending.determiner:
        return not _describes(ending)  # "Offset-based", "cursor-based now".
    if subject[-1].stem in words.PLACES and _same_prefix(diff):
        return True
    if "are" in old.tokens:
        return False
    attribute = any(term.stem in words.ATTRIBUTES or "_" in term.stem for term in subject)
    # A value that ends in a plain word may only describe: "PCI compliant".
    names = all(is_named(side[-1:]) for side in swap)
    if attribute and (
        names or (new.changed and is_named(swap.after[-1:])) or new.moved or _same_head(diff, swap)
    ):
        return True
    if new.changed and any(sort.group == "product" for sort in sorts(swap.after[-1:])):
        return not is_named(swap.before) or names
    if names:
        return new.changed and subject[0].determiner in ("the", "our", "my")
    indefinite = any(side[0].determiner in ("a", "an") for side in swap)
    if new.changed and all(side[0].determiner in ("a", "an") for side in swap):
        return subject[0].determiner in ("the", "our") and len(subject) > 1
    plain = subject[-1].stem in words.DESCRIBED_BY_WORDS or subject[0].stem == "default"
    if is_named(swap.before) and not new.changed:
        return False
    return plain and not indefinite and not any(map(_describes, swap.before + swap.after))


def _same_prefix(diff: Difference) -> bool:
    """Both values are compound names from one series: "acme-stg", "acme-staging"."""
    old, new = ("".join(c.tokens[c.verb.end : c.verb.end + 1]) for c in (diff.old, diff.new))
    return old == new and old.startswith("-") and old not in ("-self-", "-well-", "-non-", "-read-")


def _describes(term: ClaimTerm) -> bool:
    return term.stem in words.OPINIONS or term.stem.endswith(
        ("abl", "ibl", "ous", "ful", "less", "sy", "ky")
    )
