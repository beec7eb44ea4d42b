"""The one table of routes. HTTP, its OpenAPI description and the local socket all read it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec

from yesterlog.api.http import arguments as takes
from yesterlog.api.memory import Memory
from yesterlog.api.operations.erasure import Forgetting
from yesterlog.api.operations.maintenance import Status
from yesterlog.api.operations.pages import MemoryPage, Project, SessionPage
from yesterlog.api.operations.promotion import Promotion
from yesterlog.api.operations.repair import Repair
from yesterlog.api.operations.secrets import StoredSecret
from yesterlog.events.asked_times import BOUNDS, parse_bound
from yesterlog.events.errors import InvalidInput
from yesterlog.events.repository.links import ProjectLink
from yesterlog.processors.delivery.backtest.replay import Backtest
from yesterlog.processors.delivery.context import Context
from yesterlog.processors.delivery.deliveries import Delivery
from yesterlog.processors.delivery.guards import Guard
from yesterlog.processors.dreaming.history import History
from yesterlog.processors.dreaming.runs import DreamRun
from yesterlog.processors.learning.episodes.episode import Episode
from yesterlog.processors.learning.fixes.recurring import RecurringError
from yesterlog.processors.learning.lessons.results import (
    Backlog,
    Learned,
    LearningBatch,
    Suggestion,
)
from yesterlog.processors.learning.repeats import RepeatedRequest
from yesterlog.processors.why.answers import Why
from yesterlog.projections.commands.working import ProjectCommand
from yesterlog.projections.episodic.entries import Entry, Session
from yesterlog.projections.ledger.records import Conflict, MemoryRecord
from yesterlog.projections.ledger.track_records import TrackRecord
from yesterlog.projections.recall.results import Facets, Recall


class Done(msgspec.Struct):
    """The result of a method that returns nothing."""


class Route(msgspec.Struct, frozen=True):
    """Calls a method of the facade."""

    method: Literal["GET", "POST"]
    name: str
    function: Callable[..., Any]
    arguments: type[takes.Arguments]
    returns: Any
    key: str | None = None
    """A result that is not an object is wrapped in one, under this key, so that it can grow."""
    needs_project: bool = True

    @property
    def path(self) -> str:
        return f"/v1/{self.name}"

    @property
    def summary(self) -> str:
        return (self.function.__doc__ or "").partition("\n")[0]

    def call(self, memory: Memory, given: bytes | Mapping[str, str]) -> Any:
        """`given` is JSON, or the parameters of a query string."""
        try:
            if isinstance(given, bytes):
                parsed = msgspec.json.decode(given, type=self.arguments)
            else:
                parsed = msgspec.convert(given, self.arguments, strict=False)
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise InvalidInput(f"not a valid request: {error}") from error
        fields = msgspec.structs.asdict(parsed)
        fields |= {n: parse_bound(n, fields[n]) for n in BOUNDS if fields.get(n) is not None}
        if isinstance(parsed, takes.InProject):
            fields["project"] = self._project(fields.pop("folder"), fields)
        value = self.function(memory, **fields)
        if self.returns is Done:
            return Done()
        return value if self.key is None else {self.key: value}

    def _project(self, folder: str | None, fields: dict[str, Any]) -> str | Path | None:
        """A server's own folder is nobody's project, so there is no default."""
        name: str | None = fields["project"]
        if name and folder:
            raise InvalidInput("give `project` or `folder`, not both")
        steps_have_theirs = "steps" in fields and all(map(_names_a_project, fields["steps"]))
        unscoped = steps_have_theirs or any(map(fields.get, ("all_projects", "personal", "ids")))
        if self.needs_project and not (name or folder or unscoped):
            raise InvalidInput("give `project` (a name) or `folder` (a path)")
        return Path(folder) if folder else name


def _names_a_project(step: dict[str, Any]) -> bool:
    return bool(str(step.get("project") or "").strip())


ROUTES = {
    route.name: route
    for route in (
        Route("POST", "record", Memory.record, takes.RecordSteps, list[str], "ids"),
        Route("POST", "recall", Memory.recall, takes.Search, Recall),
        Route("POST", "facets", Memory.facets, takes.CountMatches, Facets),
        Route("POST", "why", Memory.why, takes.AskWhy, Why),
        Route("GET", "show", Memory.show, takes.Show, Entry),
        Route("GET", "timeline", Memory.timeline, takes.Timeline, list[Entry], "entries"),
        Route("GET", "sessions", Memory.sessions, takes.ListSessions, list[Session], "sessions"),
        Route(
            "GET",
            "thread",
            Memory.thread,
            takes.Thread,
            list[Entry],
            "entries",
            needs_project=False,
        ),
        Route(
            "GET",
            "project_commands",
            Memory.project_commands,
            takes.ListCommands,
            list[ProjectCommand],
            "commands",
        ),
        Route(
            "GET",
            "recurring_errors",
            Memory.recurring_errors,
            takes.ListHabits,
            list[RecurringError],
            "errors",
        ),
        Route(
            "GET",
            "repeated_requests",
            Memory.repeated_requests,
            takes.ListHabits,
            list[RepeatedRequest],
            "requests",
        ),
        Route(
            "GET",
            "episodes",
            Memory.episodes,
            takes.ListEpisodes,
            list[Episode],
            "episodes",
            needs_project=False,
        ),
        Route("GET", "episode", Memory.episode, takes.Show, Episode | None, "episode"),
        Route("GET", "session_page", Memory.session_page, takes.GetSessionPage, SessionPage),
        Route("GET", "resume", Memory.resume, takes.Resume, Context),
        Route("GET", "backtest", Memory.backtest, takes.InProject, Backtest),
        Route("GET", "guards", Memory.guards, takes.InProject, list[Guard], "guards"),
        Route(
            "GET",
            "track_records",
            Memory.track_records,
            takes.InProject,
            list[TrackRecord],
            "track_records",
        ),
        Route("GET", "audit", Memory.audit, takes.Audit, list[Delivery], "deliveries"),
        Route("POST", "remember", Memory.remember, takes.Remember, str, "id"),
        Route(
            "GET", "memories", Memory.memories, takes.ListMemories, list[MemoryRecord], "memories"
        ),
        Route("GET", "memory_page", Memory.memory_page, takes.GetMemoryPage, MemoryPage),
        Route("POST", "correct", Memory.correct, takes.Correct, str, "id"),
        Route("POST", "retract", Memory.retract, takes.ById, str, "id"),
        Route("POST", "pin", Memory.pin, takes.ById, str, "id"),
        Route("POST", "unpin", Memory.unpin, takes.ById, str, "id"),
        Route("GET", "history", Memory.history, takes.Show, History),
        Route("GET", "learn_backlog", Memory.learn_backlog, takes.InProject, Backlog),
        Route("POST", "learn_batch", Memory.learn_batch, takes.InProject, LearningBatch),
        Route("POST", "learn_reply", Memory.learn_reply, takes.LearnReply, Learned),
        Route(
            "GET",
            "suggestions",
            Memory.suggestions,
            takes.ListSuggestions,
            list[Suggestion],
            "suggestions",
        ),
        Route("POST", "accept", Memory.accept, takes.ByIds, list[str], "ids"),
        Route("POST", "dismiss_suggestions", Memory.dismiss, takes.ByIds, list[str], "ids"),
        Route("POST", "promote", Memory.promote, takes.Promote, Promotion),
        Route("POST", "dream", Memory.dream, takes.Dream, DreamRun),
        Route("GET", "runs", Memory.dream_runs, takes.ListRuns, list[DreamRun], "runs"),
        Route("GET", "run", Memory.dream_run, takes.ById, DreamRun),
        Route("POST", "approve", Memory.approve, takes.ById, DreamRun),
        Route("POST", "undo", Memory.undo, takes.ById, DreamRun),
        Route(
            "GET", "conflicts", Memory.conflicts, takes.ListConflicts, list[Conflict], "conflicts"
        ),
        Route("POST", "dismiss", Memory.dismiss_conflict, takes.Dismiss, Done),
        Route("POST", "repair", Memory.repair, takes.RepairHome, Repair, needs_project=False),
        Route("POST", "forget", Memory.forget, takes.Forget, Forgetting),
        Route(
            "GET",
            "projects",
            Memory.projects,
            takes.InProject,
            list[Project],
            "projects",
            needs_project=False,
        ),
        Route(
            "GET",
            "links",
            Memory.project_links,
            takes.InProject,
            list[ProjectLink],
            "links",
            needs_project=False,
        ),
        Route("POST", "link", Memory.link_projects, takes.LinkProjects, list[ProjectLink], "links"),
        Route(
            "POST", "unlink", Memory.unlink_project, takes.UnlinkProject, list[ProjectLink], "links"
        ),
        Route(
            "GET",
            "secrets",
            Memory.find_secrets,
            takes.InProject,
            list[StoredSecret],
            "secrets",
            needs_project=False,
        ),
        Route("GET", "status", Memory.status, takes.GetStatus, Status, needs_project=False),
    )
}
