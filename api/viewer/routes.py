"""All that a browser's key opens. These are no part of the HTTP API, and may change.

They refuse the daemon's token, which agents hold: only the user may guard. None takes a folder:
files are read and written only in the checkout that the home knows for the project.
"""

from typing import Any

import msgspec

from yesterlog.api.http import arguments as takes
from yesterlog.api.http.routes import ROUTES as API
from yesterlog.api.http.routes import Done, Route
from yesterlog.api.memory import Memory
from yesterlog.api.operations.review import Verb


class OfProject(takes.Arguments, frozen=True, kw_only=True):
    project: takes.Name


class Paged(OfProject, frozen=True, kw_only=True):
    limit: takes.Count = 20
    offset: takes.Offset = 0


class ListFiles(Paged, frozen=True, kw_only=True):
    match: str = ""
    include_private: bool = False


class ReadFile(Paged, frozen=True, kw_only=True):
    path: takes.Name


class AskWhy(OfProject, frozen=True, kw_only=True):
    target: takes.Name
    checkout: None = None
    limit: takes.Count = 20
    include_private: bool = False


class Promote(takes.ByIds, frozen=True, kw_only=True):
    dry_run: bool = False


class ListMarks(takes.Arguments, frozen=True, kw_only=True):
    ids: tuple[takes.Name, ...] = ()
    sessions: tuple[takes.Name, ...] = ()


class Decide(takes.ByIds, frozen=True, kw_only=True):
    verb: Verb
    text: str = ""


class TakeBack(takes.Arguments, frozen=True, kw_only=True):
    position: takes.Offset
    changed: list[takes.Name]


class SetGuard(takes.ById, frozen=True, kw_only=True):
    command: takes.Text | None = None
    path: takes.Text | None = None


def _without_folder(route: Route) -> Route:
    """The home remembers a folder that it is given as a checkout, whose files it then shows."""
    if not issubclass(route.arguments, takes.InProject):
        return route
    fields, bases = [("folder", None, None)], (route.arguments,)
    arguments = msgspec.defstruct(route.arguments.__name__, fields, bases=bases, kw_only=True)
    return msgspec.structs.replace(route, arguments=arguments)


_AS_IN_THE_API = (
    *("projects", "status", "recall", "show", "timeline", "forget"),
    *("sessions", "session_page", "episodes", "episode"),
    *("memory_page", "history", "guards", "track_records"),
    *("repeated_requests", "recurring_errors", "project_commands"),
    *("dream", "runs", "run", "approve", "undo", "conflicts", "dismiss"),
)
ROUTES = (
    *(_without_folder(API[name]) for name in _AS_IN_THE_API),
    Route("POST", "marks", Memory.marks, ListMarks, Any, "marks"),
    Route("GET", "sync_status", Memory.sync_status, takes.Arguments, Any, "sync"),
    Route("GET", "review_page", Memory.review_page, Paged, Any),
    Route("POST", "decide", Memory.decide, Decide, Any),
    Route("POST", "take_back", Memory.take_back, TakeBack, Done),
    Route("GET", "proposed_guard", Memory.proposed_guard, takes.ById, Any, "proposed"),
    Route("POST", "guard", Memory.guard, SetGuard, Any),
    Route("POST", "unguard", Memory.unguard, takes.ById, Any, "lifted"),
    Route("POST", "promote", Memory.promote_in_checkout, Promote, Any),
    Route("POST", "why", Memory.why, AskWhy, Any),
    Route("GET", "file_list", Memory.file_list, ListFiles, Any),
    Route("GET", "file_page", Memory.file_page, ReadFile, Any),
    Route("GET", "backtest_page", Memory.backtest_page, Paged, Any),
    Route("GET", "backtest_totals", Memory.backtest_totals, OfProject, Any),
)
