"""Finds a session's summary: the stored one if it is up to date, or else a fresh one."""

from collections.abc import Collection

import apsw

from yesterlog.events.model import Draft
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.projects import Projects
from yesterlog.processors.learning.summaries import (
    Summary,
    draft_summary,
    read_summary,
    reworded_id,
)
from yesterlog.projections.episodic import projection as episodic
from yesterlog.projections.episodic.steps import session_steps

_RECENT_SESSIONS = 50


def summary_of(recorder: Recorder, session: str, scope: Collection[str]) -> Summary | None:
    plain = draft_summary(session_steps(recorder.log, session, scope))
    return best_summary(recorder, plain) if plain else None


def latest_summary(
    recorder: Recorder,
    projects: Projects,
    db: apsw.Connection,
    scope: Collection[str],
    other_than: str | None,
) -> Summary | None:
    """That of the latest session in which something was asked or done. Subagents do not count."""
    for row in episodic.sessions(db, scope, limit=_RECENT_SESSIONS):
        if row.session != other_than and row.parent is None:
            summary = summary_of(recorder, row.session, projects.scope(row.project))
            if summary and (summary.goal or summary.changed or summary.failed):
                return summary
    return None


def best_summary(recorder: Recorder, plain: Draft) -> Summary:
    """The stored summary, in the model's words if it has any; or else the draft itself."""
    ids = (reworded_id(plain), plain.id)
    stored = recorder.log.by_ids(ids)
    event = next((stored[id] for id in ids if id in stored and stored[id].body), None)
    event = event or recorder.admit(plain)
    assert event is not None  # only a blocking tag stops a draft, and it has none
    return read_summary(event)
