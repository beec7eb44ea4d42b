"""What only the viewer asks for. These are no part of the HTTP API, and may change.

They take a browser's key and refuse the daemon's token, which agents hold: only the user may guard.
"""

from typing import Any

from yesterlog.api.http import arguments as takes
from yesterlog.api.http.routes import Done, Route
from yesterlog.api.memory import Memory
from yesterlog.api.operations.review import Verb


class Paged(takes.InProject, frozen=True, kw_only=True):
    limit: takes.Count = 20
    offset: takes.Offset = 0


class ListFiles(Paged, frozen=True, kw_only=True):
    match: str = ""
    include_private: bool = False


class ReadFile(Paged, frozen=True, kw_only=True):
    path: takes.Name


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


ROUTES = (
    Route("POST", "marks", Memory.marks, ListMarks, Any, "marks"),
    Route("GET", "sync_status", Memory.sync_status, takes.Arguments, Any, "sync"),
    Route("GET", "review_page", Memory.review_page, Paged, Any),
    Route("POST", "decide", Memory.decide, Decide, Any),
    Route("POST", "take_back", Memory.take_back, TakeBack, Done),
    Route("GET", "proposed_guard", Memory.proposed_guard, takes.ById, Any, "proposed"),
    Route("POST", "guard", Memory.guard, SetGuard, Any),
    Route("POST", "unguard", Memory.unguard, takes.ById, Any, "lifted"),
    Route("GET", "checkout", Memory.checkout_of, takes.InProject, Any, "folder"),
    Route("GET", "file_list", Memory.file_list, ListFiles, Any),
    Route("GET", "file_page", Memory.file_page, ReadFile, Any),
    Route("GET", "backtest_page", Memory.backtest_page, Paged, Any),
    Route("GET", "backtest_totals", Memory.backtest_totals, takes.InProject, Any),
)
