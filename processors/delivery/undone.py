"""What was tried in a file and taken back, as items."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import filterfalse

from yesterlog.events.log.store import Log
from yesterlog.processors.delivery.context import Item
from yesterlog.processors.why.reasons import reason_for
from yesterlog.projections.code.changes import Changes, small_diff
from yesterlog.projections.code.undone import Undone, undone_in
from yesterlog.projections.episodic.steps import session_steps

_STILL_TEMPTING = timedelta(days=90)
_MOST_A_FILE = 5
# Lines that come and go in the course of any work, and are no approach.
_CHURN = re.compile(
    r"[-+]\s*(?:(?:import|from|use|using|require|#include)\b|//|#|\W*$"
    r"|(?:console\.\w+|e?print(?:ln|f)?!?|dbg!|debugger|breakpoint|NSLog|log(?:ger)?\.\w+)\W)"
)


def undone_elsewhere(
    changes: Changes, paths: Iterable[str], session: str | None, now: datetime
) -> list[Undone]:
    """What other sessions have lately taken back in these files of the repository."""
    return [
        each
        for path in filterfalse(os.path.isabs, paths)
        for each in undone_in(changes, path)[:_MOST_A_FILE]
        if each.undone_by.call.session != session and now - each.undone_by.call.at < _STILL_TEMPTING
    ]


def undone_items(
    log: Log, undone: Iterable[Undone], scope: Collection[str], now: datetime
) -> Iterator[Item]:
    for tried, undone_by in undone:
        events = log.by_ids([tried.call.id, undone_by.call.id])
        diff = small_diff(events[tried.call.id], tried.path, lines=6)
        if all(_CHURN.match(line) for line in diff if line[0] in "-+"):
            continue
        session = events[undone_by.call.id].envelope.session
        steps = session_steps(log, session, scope) if session else []
        ids = [step.envelope.id for step in steps if step.envelope.at <= now]
        reason = None
        if undone_by.call.id in ids:
            change, index = "\n".join(diff), ids.index(undone_by.call.id)
            reason = reason_for(steps[: len(ids)], index, about=change, change=change, request="")
        yield Item(
            id=tried.call.id,
            text="\n".join([tried.path, *diff, *([f"Why: {reason.text}"] if reason else [])]),
            at=tried.call.at,
            origin="agent",
            kind="undone change",
            reason="tried in this file, and taken back",
            sources=(reason.step.envelope.id,) if reason else (),
        )
