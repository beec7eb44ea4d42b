"""Which memories one recipient may be told: none stale, of another branch, or that it loads."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from fnmatch import fnmatch

from msgspec.structs import replace

from yesterlog.processors.delivery import items, stale
from yesterlog.processors.delivery.context import Item, Recipient
from yesterlog.processors.delivery.loaded_rules import LoadedRules
from yesterlog.projections.ledger.branches import BranchView
from yesterlog.projections.ledger.queries import rivals_in
from yesterlog.projections.ledger.stale import stale_names
from yesterlog.projections.ledger.view import LedgerEntry, View


def eligible(
    view: View, found: Sequence[Item], to: Recipient, now: datetime, *, is_past: bool
) -> Iterator[Item]:
    """With their labels. Today's checkout says nothing of what was stale in the past."""
    entries, branches = view.by_ids(item.id for item in found), BranchView(view)
    gone = {} if is_past else stale_names(view, entries.values(), to.branch)
    rivals = {} if is_past else rivals_in(view, entries.values())
    loaded = to.loads.read()
    for item in found:
        if (entry := entries.get(item.id)) is None:
            yield item
            continue
        is_loaded = any(
            _is_from(member, to.loads.globs) or _is_in(member, loaded, is_past=is_past)
            for member in view.members(entry)
        )
        is_right = item.id not in gone and _counts(branches, entry, to.branch, now)
        if not is_loaded and (is_right or entry.state.pinned):
            labels = items.labels(branches.side_branch(entry), rivals.get(item.id, ()))
            warnings = stale.warnings(gone.get(item.id, ()))
            yield replace(item, labels=(*item.labels, *labels, *warnings))


def _is_from(entry: LedgerEntry, files: Sequence[str]) -> bool:
    """A rule that was imported has its file's name as its `ref`."""
    return entry.causes == "[]" and any(fnmatch(entry.ref or "", glob) for glob in files)


def _is_in(entry: LedgerEntry, loaded: LoadedRules, *, is_past: bool) -> bool:
    """In the past, a lesson had not been written into a file yet."""
    if not (loaded.wordings or loaded.marks) or (is_past and not entry.ref):
        return False
    return loaded.was_promoted(entry.id) or loaded.says(entry.text or "")


def _counts(branches: BranchView, entry: LedgerEntry, branch: str | None, now: datetime) -> bool:
    # Its own error has come up here, so only a branch that is seen to be open speaks against a fix.
    is_fix = entry.kind == "fix" and entry.branch not in branches.seen(entry.project).open
    return is_fix or branches.counts_for(entry, branch, now)
