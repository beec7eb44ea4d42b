"""The kinds of error that a project's sessions keep running into."""

from collections import defaultdict
from collections.abc import Set
from datetime import datetime

import msgspec

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.log.store import Log
from yesterlog.events.model import Envelope
from yesterlog.processors.learning.actions import Action
from yesterlog.processors.learning.fixes.choice import known_fixes
from yesterlog.projections.commands.errors import Error, Kind
from yesterlog.projections.ledger.records import MemoryRecord
from yesterlog.projections.ledger.view import View


class RecurringError(msgspec.Struct, frozen=True):
    kind: str
    """A linter's rule, a compiler's code, or the message less its paths and numbers."""
    error: str
    """As it was last stated."""
    failures: int
    sessions: tuple[str, ...]
    step: str
    """The id of the last failure."""
    at: datetime
    fix: MemoryRecord | None


def recurring_errors(log: Log, view: View, scope: Set[str], limit: int) -> list[RecurringError]:
    """Those of two sessions or more, the most widespread first."""
    seen: dict[Kind, list[tuple[Envelope, Error, str]]] = defaultdict(list)
    for event in log.steps(projects=scope):
        envelope = event.envelope
        if envelope.origin != "tool" or envelope.privacy != "open" or not event.body:
            continue
        if (step := event.read(Step)).tool:
            action = Action(envelope, step, step.tool)
            found = action.findings
            # Lines without a file tell of one trouble, which the first names best.
            kinds = {e.kind: e for e in found if e.path or e.kind.is_rule or e is found[0]}
            for kind, error in kinds.items():
                seen[kind].append((envelope, error, action.script))
    spread = {
        kind: tuple(dict.fromkeys(e.parent_session or e.session or "" for e, _, _ in failures))
        for kind, failures in seen.items()
    }
    ranked = sorted(seen, key=lambda kind: (-len(spread[kind]), -len(seen[kind]), kind))
    listed = []
    for kind in [kind for kind in ranked if len(spread[kind]) > 1][:limit]:
        last, error, script = max(seen[kind], key=lambda failure: failure[0].at)
        fix = next(iter(known_fixes(view, scope, [error], script)), None)
        counts = len(seen[kind]), spread[kind]
        listed.append(RecurringError(kind.name, error.line, *counts, last.id, last.at, fix))
    return listed
