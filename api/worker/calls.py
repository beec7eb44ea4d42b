"""The daemon's routes and MCP tools, held to the one project of a visit."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextvars import Context
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from yesterlog.api.http import arguments as takes
from yesterlog.api.http.routes import ROUTES, Route
from yesterlog.api.memory import Memory
from yesterlog.api.work_queue import WorkQueue
from yesterlog.api.worker.access import NO_FOLDERS, NOTHING_PERSONAL, Forbidden, Visit, visiting

R = TypeVar("R")

# Named one by one, so that a new route of the daemon's is not served unexamined.
_READS = (
    *(
        "recall",
        "facets",
        "show",
        "timeline",
        "sessions",
        "thread",
        "episodes",
        "episode",
        "resume",
    ),
    *("memories", "history", "runs", "conflicts", "suggestions", "status", "why"),
    *("project_commands", "recurring_errors", "repeated_requests"),
)
WRITES = (
    *("record", "remember", "correct", "retract", "pin", "unpin", "dream", "approve", "undo"),
    *("accept", "dismiss_suggestions"),
)
SERVED = [ROUTES[name] for name in (*_READS, *WRITES)]


class VisitQueue(WorkQueue):
    """Each piece of work starts with no visit, whatever its thread did before."""

    def submit(self, work: Callable[[], R]) -> Future[R]:
        return super().submit(lambda: Context().run(work))


def project_in_fields(fields: Mapping[str, Any]) -> object:
    """The project that a route's arguments name, if any."""
    if fields.get("folder") or fields.get("checkout"):
        raise Forbidden(NO_FOLDERS)
    steps = fields.get("steps")
    return fields.get("project") or _project(steps[0] if steps and type(steps) is list else None)


def project_in_call(arguments: object) -> object:
    """The project that an MCP tool's arguments name, if any."""
    if not isinstance(arguments, dict):
        return None
    places = (arguments.get("scope"), arguments, arguments.get("event"))
    named = next(filter(None, map(_project, places)), None)
    return named.strip() if isinstance(named, str) else named


def call_route(route: Route, memory: Memory, visit: Visit, fields: Mapping[str, Any]) -> Any:
    def checked(memory: Memory, **parsed: Any) -> Any:
        if parsed.get("all_projects"):
            raise Forbidden("a worker answers for one project at a time; drop `all_projects`")
        if parsed.get("personal"):
            raise Forbidden(NOTHING_PERSONAL)
        if "id" in parsed:  # `event` finds only the visit's own
            parsed["id"] = memory.event(parsed["id"]).envelope.id
        for name in parsed.keys() & {"sources", "ids"}:
            parsed[name] = [memory.event(id).envelope.id for id in parsed[name]]
        return route.function(memory, **parsed)

    visiting.set(visit)
    given = {name: value for name, value in fields.items() if name != "project"}
    if issubclass(route.arguments, takes.InProject):
        given["project"] = visit.project
    scoped = msgspec.structs.replace(route, function=checked)
    return scoped.call(memory, msgspec.json.encode(given) if route.method == "POST" else given)


def enter_tool(visit: Visit, project: str | Path | None, writes: bool) -> None:
    """For MCP's gate, which is asked about the call's project, and then about that of each id."""
    if writes:
        visit.require_write()
    if project == "":
        raise Forbidden(NOTHING_PERSONAL)
    if project != visit.project:
        raise visit.unknown_id()
    visiting.set(visit)


def _project(fields: object) -> object:
    return fields.get("project") if isinstance(fields, dict) else None
