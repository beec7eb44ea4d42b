"""How two views of the ledger differ."""

from collections.abc import Collection

import msgspec

from yesterlog.projections.ledger.records import MemoryRecord, records
from yesterlog.projections.ledger.view import LedgerEntry, View


class Changes(msgspec.Struct, frozen=True, kw_only=True):
    added: list[MemoryRecord]
    """New in between, whatever became of them."""
    retired: list[MemoryRecord]
    revived: list[MemoryRecord]
    pinned: list[MemoryRecord]
    unpinned: list[MemoryRecord]


def changes(before: View, after: View, projects: Collection[str], include_private: bool) -> Changes:
    """Each memory is shown as it stands after, or as it stood before if `after` lacks it."""

    def visible(view: View) -> dict[str, LedgerEntry]:
        listed = view.listed(projects, retired=True, include_private=include_private)
        return {entry.id: entry for entry in listed}

    old, new = visible(before), visible(after)
    was, now = ({e.id for e in side.values() if e.status == "current"} for side in (old, new))
    was_pinned, now_pinned = (
        {e.id for e in side.values() if e.state.pinned} for side in (old, new)
    )

    def shown(ids: Collection[str]) -> list[MemoryRecord]:
        return [
            *records(after, [entry for id, entry in new.items() if id in ids]),
            *records(before, [entry for id, entry in old.items() if id in ids and id not in new]),
        ]

    return Changes(
        added=shown(new.keys() - old.keys()),
        retired=shown(was - now),
        revived=shown((now - was) & old.keys()),
        pinned=shown(now_pinned - was_pinned),
        unpinned=shown((was_pinned - now_pinned) & now),
    )
