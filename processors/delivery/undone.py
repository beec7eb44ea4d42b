"""What was tried in a file and taken back, as items."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from yesterlog.events.log.store import Log
from yesterlog.processors.delivery.context import Item
from yesterlog.processors.why.reasons import reason_for
from yesterlog.projections.code.changes import Changes, small_diff
from yesterlog.projections.code.undone import Undone, undone_in
from yesterlog.projections.episodic.steps import SessionStep, session_steps

_STILL_TEMPTING = timedelta(days=90)
_MOST_A_FILE = 5
_READ_FOR_ANY_REASON = (".md", ".mdx", ".txt", ".json", ".lock")
_STEPS_AROUND = 4
_GIVES_UP = re.compile(
    r"\b(?:revert|roll(?:ed|ing)? ?back|undo|back(?:ed|ing)? (?:it |that )?out|go(?:ing)? back"
    r"|(?:put|take|took|taking|change|switch)\w* (?:\w+ ){0,2}back|abandon|restor|broke|breaks"
    r"|(?:did|does|wo)(?:n['’]t| not) (?:work|help)|wrong|worse|fails?\b|dead end)"
    r"|還原|还原|撤|改回",
    re.IGNORECASE,
)
_TEMPORARY = re.compile(r"\b(?:debug|temporar|diagnos|logging)", re.IGNORECASE)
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
        for path in paths
        if not (os.path.isabs(path) or path.endswith(_READ_FOR_ANY_REASON))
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
            if not (
                undone_by.action == "restore" or _was_given_up(steps, ids, tried.call.id, index)
            ):
                continue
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


def _was_given_up(steps: Sequence[SessionStep], ids: list[str], tried: str, undone: int) -> bool:
    """Most edits that get reversed were never meant to stay, so there must be a sign of failure."""
    start = max(undone - _STEPS_AROUND, ids.index(tried) if tried in ids else 0)
    around = [each.step for each in steps[start : min(undone + 2, len(ids))]]
    said = " ".join(step.text[:2000] for step in around if step.role != "tool")
    failed = any(step.tool and step.tool.outcome == "failed" for step in around)
    return bool(failed or _GIVES_UP.search(said)) and not _TEMPORARY.search(said)
