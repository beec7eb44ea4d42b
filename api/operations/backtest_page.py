"""A backtest in parts: replaying a few sessions is quick, however long the history."""

from collections import Counter
from pathlib import Path

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.delivery import backtest
from yesterlog.api.operations.source_files import checkout_of
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.model import Event
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.delivery.backtest.replay import Backtest
from yesterlog.projections.code.parsing import command_of
from yesterlog.projections.episodic import projection as episodic
from yesterlog.projections.episodic.entries import Session, sessions_of

_CAUSE_CHARS = 300


class BacktestPage(msgspec.Struct, frozen=True, kw_only=True):
    result: Backtest
    occasions: dict[str, int]
    """How many deliveries each had."""
    total: int
    """The project's sessions, subagents included."""
    sessions: list[Session] = []
    causes: dict[str, str] = {}
    """The prompt, command or file of each step that the result names."""


def backtest_page(
    home: Home, *, project: ProjectRef = None, limit: int = 10, offset: int = 0
) -> BacktestPage:
    """The backtest of some sessions, the last active first."""
    scope, db = home.projects.scope(project), home.projections.get("episodic").db
    rows = episodic.sessions(db, scope)
    shown = rows[offset:][:limit]
    result = backtest(home, project=_placed(home, project), only=[r.session for r in shown])
    named = [*(d.step for d in result.deliveries), *(repeat.step for repeat in result.repeats)]
    steps = home.log.by_ids(filter(None, named))
    return BacktestPage(
        result=result,
        occasions=Counter(delivery.occasion for delivery in result.deliveries),
        total=len(rows),
        sessions=sessions_of(home.log, shown),
        causes={id: _cause(event)[:_CAUSE_CHARS] for id, event in steps.items()},
    )


def backtest_totals(home: Home, *, project: ProjectRef = None) -> BacktestPage:
    """The backtest of all sessions, less its deliveries."""
    result = backtest(home, project=_placed(home, project))
    return BacktestPage(
        result=msgspec.structs.replace(result, deliveries=[]),
        occasions=Counter(delivery.occasion for delivery in result.deliveries),
        total=result.sessions,
    )


def _placed(home: Home, project: ProjectRef) -> ProjectRef:
    """As a folder if it has one, so that what a client loads from there is left out."""
    folder = checkout_of(home, project=project)
    return Path(folder) if folder else project


def _cause(event: Event) -> str:
    if event.envelope.type != Step.TYPE or event.body is None:
        return ""
    step = event.read(Step)
    if step.tool is None:
        return step.text
    return command_of(step.tool) or " ".join(step.tool.files) or step.tool.name
