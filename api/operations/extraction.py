"""Learning memories and summaries from sessions."""

from contextlib import suppress
from typing import TYPE_CHECKING

from yesterlog.api.home import Home
from yesterlog.api.operations.sessions import end_session
from yesterlog.events.errors import NotFound
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.learning.extraction import ExtractionStatus
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.processors.reactor import append_derived
from yesterlog.projections.ledger.records import MemoryRecord

if TYPE_CHECKING:
    from yesterlog.processors.learning.summaries import Summary
    from yesterlog.processors.llm.model import ModelStatus


def extract(home: Home, *, progress: Progress = no_progress) -> list[str]:
    """Learn from the steps recorded since the last time; returns the new memories' ids."""
    return home.extraction.extract(progress=progress)


def consult_model(
    home: Home, *, seconds: float | None = None, progress: Progress = no_progress
) -> list[str]:
    """Let the configured server, if there is one, read what waits; returns its lessons' ids.

    It starts no request after `seconds`. At the cap or in an outage it returns, and
    `status` says why.
    """
    return home.consultation.run(seconds=seconds, progress=progress)


def learn_when_due(home: Home, *, seconds: float | None = None) -> list[str]:
    """As `consult_model`, for sessions that have finished, and also through a consented client."""
    return home.consultation.run(by_daemon=True, seconds=seconds)


def summarize(
    home: Home,
    session: str,
    *,
    project: ProjectRef = None,
    final: bool = False,
    store: bool = True,
    include_private: bool = False,
) -> "Summary":
    """Summarise a session, from any project unless given one, and store the summary.

    `final` also ends the session. Without `store`, nothing is appended and no model is asked.
    """
    from yesterlog.processors.learning.session_summaries import best_summary
    from yesterlog.processors.learning.summaries import draft_summary
    from yesterlog.processors.llm.model import Unavailable
    from yesterlog.projections.episodic.steps import session_steps

    scope = None if project is None else home.projects.scope(project)
    name = home.recorder.admission.clean_text(session)
    steps = session_steps(home.log, name, scope, include_private=include_private)
    if scope is None and steps:
        # Two projects may each have a session of this name, and must not share a summary.
        keys = {step.envelope.project for step in steps}
        here = keys & home.projects.scope(None) if len(keys) > 1 else None
        scope = home.projects.linked(here or {steps[-1].envelope.project})
        steps = [step for step in steps if step.envelope.project in scope]
    if final and store:
        end_session(home, session, project=steps[-1].envelope.project if steps else project)
    plain = draft_summary(steps)
    if plain is None:
        raise NotFound(f"the session {name!r} has no steps to summarise")
    if store:
        append_derived(home.recorder, [plain])
        by_model = home.consultation.rewording
        with suppress(Unavailable):
            if by_model and (draft := by_model.reword(plain, steps)):
                append_derived(home.recorder, [draft])
    return best_summary(home.recorder, plain)


def last_summary(
    home: Home, *, project: ProjectRef = None, other_than: str | None = None
) -> "Summary | None":
    """The summary of the project's latest session, whether it ended or not. Appends nothing."""
    from yesterlog.processors.learning.session_summaries import latest_summary

    db, scope = home.projections.get("episodic").db, home.projects.scope(project)
    return latest_summary(home.recorder, home.projects, db, scope, other_than)


def known_fix(home: Home, error_text: str, *, project: ProjectRef = None) -> MemoryRecord | None:
    """The newest current fix for an error that the text states."""
    from yesterlog.processors.learning.known_fixes import known_fix

    text = home.recorder.admission.clean_text(error_text)
    return known_fix(home.projections, home.projects.scope(project), text)


def extraction_status(home: Home) -> ExtractionStatus:
    """The rule-based extractor's checkpoint, lag and dead letters."""
    return home.extraction.status()


def model_status(home: Home) -> "ModelStatus | None":
    """The language model's spend, backlog and health. None unless one works unattended."""
    return home.consultation.status()
