"""Context for agents. Whoever hands it over records the delivery."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from yesterlog.api.home import Home
from yesterlog.api.operations.checkouts import checked_scope
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.delivery.context import Context, Recipient

if TYPE_CHECKING:
    pass

RESUME_BUDGET = 1500
COMPACTION_BUDGET = 2000
PROMPT_BUDGET = 600


def resume(
    home: Home,
    *,
    project: ProjectRef = None,
    session: str | None = None,
    budget: int = RESUME_BUDGET,
    again: bool = False,
    notices: Iterable[str] = (),
) -> Context:
    """What a session should know at its start, in at most `budget` tokens.

    `again` is for a session that goes on: it gets the pinned memories, and what is new to it.
    """
    checked_scope(home, project)  # a hook names its project by key, and so waits for no git
    model = home.extraction.model_status()
    notes = [*notices, *([model.warning] if model and model.warning else [])]
    return home.occasions.start(Recipient(project, session, budget), again, notes)


def context_for_prompt(
    home: Home,
    prompt: str,
    *,
    project: ProjectRef = None,
    session: str | None = None,
    budget: int = PROMPT_BUDGET,
) -> Context:
    """What is clearly relevant to the prompt and new to the session; usually nothing."""
    return home.occasions.prompt(Recipient(project, session, budget), prompt)


def context_for_failure(
    home: Home,
    output: str,
    *,
    project: ProjectRef = None,
    session: str | None = None,
    budget: int = PROMPT_BUDGET,
) -> Context:
    """The fix that worked before, if the output holds a known error. Once per session."""
    return home.occasions.failure(Recipient(project, session, budget), output)


def context_after_compaction(
    home: Home, *, session: str, project: ProjectRef = None, budget: int = COMPACTION_BUDGET
) -> Context:
    """What a client's recap tends to lose: the goal, corrections, dead ends, checkpoints."""
    return home.occasions.compaction(Recipient(project, session, budget))


def warm_up(home: Home) -> None:
    """Load what the first search would otherwise wait for."""
    from yesterlog.projections.error_lines import error_lines

    error_lines("")
    home.projections.vectors.query("")
    context_for_prompt(home, "warm up", project="yesterlog")
