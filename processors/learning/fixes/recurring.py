"""The kinds of error that a project's sessions keep running into."""

from collections import defaultdict
from collections.abc import Set
from datetime import datetime
from typing import NamedTuple

import apsw
import msgspec

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.log.store import Log
from yesterlog.processors.learning.fixes.choice import known_fixes
from yesterlog.projections.code.parsing import command_of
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


class _Failure(NamedTuple):
    step: str
    session: str
    at: int
    line: str


def recurring_errors(
    log: Log, commands: apsw.Connection, view: View, scope: Set[str], limit: int
) -> list[RecurringError]:
    """Those of two sessions or more, the most widespread first."""
    seen: dict[Kind, list[_Failure]] = defaultdict(list)
    for name, frame, is_rule, *failure in commands.execute(
        "SELECT kind, frame, is_rule, id, coalesce(session, ''), at, line FROM errors"
        f" WHERE project {IN_LIST} ORDER BY position",
        (as_list(scope),),
    ):
        seen[Kind(name, frame, bool(is_rule))].append(_Failure(*failure))
    spread = {
        kind: tuple(dict.fromkeys(failure.session for failure in failures))
        for kind, failures in seen.items()
    }
    ranked = sorted(seen, key=lambda kind: (-len(spread[kind]), -len(seen[kind]), kind))
    listed = []
    for kind in [kind for kind in ranked if len(spread[kind]) > 1][:limit]:
        last = max(seen[kind], key=lambda failure: failure.at)
        event = log.find(last.step)
        if event.body is None or not (tool := event.read(Step).tool):
            continue  # erased a moment ago
        fix = next(iter(known_fixes(view, scope, [Error(last.line)], command_of(tool))), None)
        counts, at = (len(seen[kind]), spread[kind]), event.envelope.at
        listed.append(RecurringError(kind.name, last.line, *counts, last.step, at, fix))
    return listed
