"""Looks an error up among the fixes that were learned."""

from collections.abc import Set

from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import PERSONAL
from yesterlog.processors.learning.fixes import cures, error_signatures
from yesterlog.processors.live_projections import LiveProjections
from yesterlog.projections.ledger.records import MemoryRecord, records


def known_fix(projections: LiveProjections, scope: Set[str], output: str) -> MemoryRecord | None:
    """The newest current fix for an error that the output states."""
    signatures = error_signatures(output)
    if not signatures:
        return None
    with projections.ledger() as view:
        fixes = view.select(f"project {IN_LIST} AND kind = 'fix'", as_list(scope | {PERSONAL}))
        for fix in sorted(fixes, key=lambda entry: entry.order, reverse=True):
            if fix.text and fix.privacy == "open" and cures(fix.text, signatures):
                heir = view.heir(fix)  # a correction need not quote the error again
                if heir.status == "current" and heir.privacy == "open":
                    return records(view, [heir])[0]
    return None
