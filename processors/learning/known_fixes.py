"""Looks an error up among the fixes that were learned."""

from collections.abc import Set

from yesterlog.processors.learning.fixes.choice import known_fixes
from yesterlog.processors.live_projections import LiveProjections
from yesterlog.projections.commands.errors import errors_of
from yesterlog.projections.ledger.records import MemoryRecord


def known_fix(projections: LiveProjections, scope: Set[str], output: str) -> MemoryRecord | None:
    """The newest current fix for an error that the output states."""
    errors = errors_of("", output)
    with projections.ledger() as view:
        return next(iter(known_fixes(view, scope, errors)), None)
