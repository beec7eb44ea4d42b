"""Keeps stale memories from an agent, except those that are pinned, which get a warning."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from yesterlog.processors.delivery.context import Item
from yesterlog.projections.ledger.stale import stale_names
from yesterlog.projections.ledger.view import View

_NAMES_SHOWN = 3


def without_stale(view: View, items: Sequence[Item], branch: str | None = None) -> Iterator[Item]:
    """`branch` is the session's. Without it, the checkout that was looked at last decides."""
    entries = view.by_ids(item.id for item in items)
    stale = stale_names(view, entries.values(), branch)
    for item in items:
        if item.id not in stale:
            yield item
        elif entries[item.id].state.pinned:
            yield replace(item, labels=(*item.labels, *warnings(stale[item.id])))


def warnings(gone: Sequence[str]) -> list[str]:
    """The label of a stale memory; none for a fresh one."""
    return [f"stale: the code no longer has {' or '.join(gone[:_NAMES_SHOWN])}"] if gone else []
