"""Finds the one phrase in which two claims differ, and what is known about its two values."""

import re
from typing import NamedTuple

from yesterlog.processors.dreaming.claims import words
from yesterlog.processors.dreaming.claims.difference import Difference, is_named, sorts
from yesterlog.processors.dreaming.claims.parsing import ClaimTerm

MEANS = ("with", "by", "over")
_SERIES = re.compile(r"([a-z]+)-[a-z-]*\d+")  # "bench-01" and "bench-04"


class Swap(NamedTuple):
    """The older claim's value, and what the newer has in its place."""

    before: list[ClaimTerm]
    after: list[ClaimTerm]

    @property
    def roles(self) -> tuple[str, str]:
        return self.before[0].role, self.after[0].role

    @property
    def common(self) -> set[str]:
        """The groups in which both values are known to be of one sort."""
        series = [_SERIES.fullmatch(side[0].stem) for side in self if side]
        if len(series) == 2 and series[0] and series[1] and series[0][1] == series[1][1]:
            return {"quality"}
        return {sort.group for sort in sorts(self.before) & sorts(self.after)}

    @property
    def rivals(self) -> bool:
        return bool(self.common - {"quality"})

    @property
    def of_different_sorts(self) -> bool:
        return bool(sorts(self.before) and sorts(self.after)) and not self.common

    @property
    def named(self) -> bool:
        return is_named(self.before) and is_named(self.after)

    @property
    def shapes(self) -> list[set[str]]:
        """What each value is known to be: a path, an address, a quantity or a quality."""
        return [
            {t.kind for t in side if t.kind not in ("word", "name", "number")}
            | {sort.group for sort in sorts(side) if sort.group == "quality"}
            for side in self
        ]

    @property
    def alike(self) -> bool:
        return bool(self.common) or (
            self.shapes[0] == self.shapes[1] and not self.of_different_sorts
        )


def swapped_phrase(diff: Difference) -> Swap | None:
    """Find the one phrase in which two claims differ, if there is only one."""
    swap = Swap(diff.gone, diff.come)
    verbs = [term for term in diff.gone + diff.come if term.role == "verb"]
    rest = Swap(*([term for term in side if term not in verbs] for side in swap))
    if verbs and diff.new.changed and rest.before and rest.after:
        # "Errors are sent to X", "errors now go to Y".
        loose = all(term.stem in words.CARRYING for term in verbs) and (
            rest.roles[0] == rest.roles[1] or diff.new.moved or diff.new.verb.stem in words.PLACING
        )
        # What something does is not where it is: "Rosa reports to Ian", "Rosa moved to Porto".
        acts = diff.new.moved and not diff.old.verb.passive and not rest.common
        fits = len(verbs) == 1 and (rest.common or (diff.new.moved and rest.named))
        if (loose or fits) and not acts:
            swap = rest
    head = diff.old.role("subject")[-1:]
    if diff.new.changed and swap.common and head and head[0].stem in words.ATTRIBUTES:
        # "The config format is INI", "config is TOML now".
        swap = Swap([term for term in swap.before if term != head[0]] or swap.before, swap.after)
    if diff.old.verb.is_be and "state" in swap.common and diff.new.changed:
        # "Open to all customers", "invite-only now".
        swap = Swap([term for term in swap.before if term.role != "to"] or swap.before, swap.after)
    if len({term.phrase for term in swap.after}) > 1 and "state" in swap.common:
        # "Sent asynchronously through the queue" says more, but still the opposite.
        extra = [term for term in swap.after if not sorts([term]) & sorts(swap.before)]
        if diff.new.changed and all(term.role in MEANS for term in extra):
            swap = Swap(swap.before, [term for term in swap.after if term not in extra])
    return swap if all(len({term.phrase for term in side}) == 1 for side in swap) else None
