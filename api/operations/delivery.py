"""Context for agents. Whoever hands it over records the delivery.

`client` names the client that is told unasked. `branch` and `folder` are the session's, and default
to those of a project that is given as a folder.
A subagent is a `session` of its own, with its parent's.
"""

from collections.abc import Collection, Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from yesterlog.api.home import Home
from yesterlog.api.operations.checkouts import checked_scope
from yesterlog.events.bodies.sessions import Tool
from yesterlog.events.repository import git
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.delivery.context import BUDGETS, Context, Recipient
from yesterlog.processors.progress import Progress, no_progress

if TYPE_CHECKING:
    from yesterlog.processors.delivery.backtest.replay import Backtest

RESUME_BUDGET = BUDGETS["start"]
_LOADED_LATE = (
    "pathspec",
    "yesterlog.events.markdown",
    "yesterlog.events.sources.markdown.rules",
    "yesterlog.processors.delivery.guards",
)


def resume(
    home: Home,
    *,
    project: ProjectRef = None,
    session: str | None = None,
    budget: int = RESUME_BUDGET,
    again: bool = False,
    notices: Iterable[str] = (),
    client: str | None = None,
    branch: str | None = None,
    folder: Path | None = None,
) -> Context:
    """What a session should know at its start, in at most `budget` tokens.

    `again` is for a session that goes on: it gets the pinned memories, and what is new to it.
    A `client` is not told the rules files that it loads, nor a last session that is finished.
    """
    checked_scope(home, project)  # a hook names its project by key, and so waits for no git
    notes = [*notices, *filter(None, [home.consultation.warning()])]
    to = _recipient(project, session, budget, client, branch, folder)
    return home.occasions.start(to, asked=client is None, again=again, notices=notes)


def context_for_subagent(
    home: Home,
    *,
    session: str,
    parent_session: str,
    project: ProjectRef = None,
    budget: int = BUDGETS["subagent"],
    client: str | None = None,
    branch: str | None = None,
    folder: Path | None = None,
) -> Context:
    """The user's standing rules, and how to build and test."""
    to = _recipient(project, session, budget, client, branch, folder, parent_session)
    return home.occasions.subagent(to)


def context_for_prompt(
    home: Home,
    prompt: str,
    *,
    project: ProjectRef = None,
    session: str | None = None,
    budget: int = BUDGETS["prompt"],
    client: str | None = None,
    branch: str | None = None,
    folder: Path | None = None,
) -> Context:
    """The lessons of the work that the prompt begins, or clearly about it; usually nothing."""
    return home.occasions.prompt(
        _recipient(project, session, budget, client, branch, folder), prompt
    )


def context_after_call(
    home: Home,
    tool: Tool,
    output: str = "",
    *,
    project: ProjectRef = None,
    session: str | None = None,
    parent_session: str | None = None,
    budget: int = BUDGETS["call"],
    client: str | None = None,
    branch: str | None = None,
    folder: Path | None = None,
) -> Context:
    """A known fix, or the lessons of the call's command or of its files. Each comes once."""
    to = _recipient(project, session, budget, client, branch, folder, parent_session)
    return home.occasions.after_call(to, tool, output)


def context_for_failure(
    home: Home,
    output: str,
    *,
    project: ProjectRef = None,
    session: str | None = None,
    budget: int = BUDGETS["call"],
) -> Context:
    """The fix that worked before, if the output holds a known error. Once per session."""
    return home.occasions.failure(_recipient(project, session, budget), output)


def context_after_compaction(
    home: Home,
    *,
    session: str,
    project: ProjectRef = None,
    budget: int = BUDGETS["compaction"],
    client: str | None = None,
    branch: str | None = None,
    folder: Path | None = None,
) -> Context:
    """What a client's recap tends to lose: rules, the goal, corrections, dead ends, checkpoints."""
    return home.occasions.compaction(_recipient(project, session, budget, client, branch, folder))


def backtest(
    home: Home,
    *,
    project: ProjectRef = None,
    progress: Progress = no_progress,
    only: Collection[str] | None = None,
) -> "Backtest":
    """What the project's sessions would have been told, had it been there. Appends nothing.

    `only` names the sessions to replay. Each still sees all that came before it.
    """
    from yesterlog.api.clients.registry import loaded_by
    from yesterlog.processors.delivery.backtest.past import Past
    from yesterlog.processors.delivery.backtest.replay import Backtester
    from yesterlog.processors.delivery.guards import in_force
    from yesterlog.processors.delivery.occasions import Occasions
    from yesterlog.projections.episodic.projection import sessions

    scope = home.projects.scope(project)
    episodic = home.projections.current(["episodic", "ledger", "code", "commands"], progress)[
        "episodic"
    ]
    rows = sorted(sessions(episodic.db, scope), key=lambda row: row.first_at)
    rows = [row for row in rows if only is None or row.session in only]
    with home.projections.ledger() as view:
        past, guards = Past(home.log, view, scope), in_force(home.log, view, scope)
    occasions = Occasions(home.recorder, home.projects, home.projections, past)
    loads = partial(loaded_by, folder=_folder_of(project))
    tester = Backtester(home.log, occasions, past, rows[0].project if rows else "", loads, guards)
    return tester.run({row.session: row.parent is None for row in rows}, scope, progress)


def warm_up(home: Home) -> None:
    """Load what the first hook would otherwise wait for."""
    for module in _LOADED_LATE:
        import_module(module)
    context_after_call(home, Tool("Read", files=("README.md",)), project="yesterlog")
    home.projections.vectors.query("")
    context_for_prompt(home, "warm up", project="yesterlog")
    context_after_call(home, Tool("Bash", {"command": "make"}, 1), "error", project="yesterlog")


def _folder_of(project: ProjectRef) -> Path | None:
    return None if isinstance(project, str) else (project or Path.cwd()).absolute()


def _recipient(
    project: ProjectRef,
    session: str | None,
    budget: int,
    client: str | None = None,
    branch: str | None = None,
    folder: Path | None = None,
    parent_session: str | None = None,
) -> Recipient:
    from yesterlog.api.clients.registry import loaded_by

    if branch is None and not isinstance(project, str):
        branch = git.current_branch(project or Path.cwd())
    loads = loaded_by(client, folder or _folder_of(project))
    return Recipient(project, session, budget, branch, parent_session, loads, client is not None)
