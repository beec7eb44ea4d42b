"""Builds our entries for a client's settings, and finds them there again."""

import shlex
from collections.abc import Callable, Iterable
from typing import Any

from yesterlog.api.clients.common.config_files import Data, value_at
from yesterlog.api.clients.common.json_text import END, Place
from yesterlog.api.clients.common.programs import Programs, runs_our_hook
from yesterlog.api.ipc.profiles import PATHS

NAME = "yesterlog"
HOOK_SECONDS = 5
GUARDED_TOOLS = "Bash|PowerShell|Shell|Edit|MultiEdit|NotebookEdit|Write|Delete|apply_patch"
"""A guard is about a command or a write, so no other call starts a hook before it runs."""


def find_hooks(data: Data) -> list[Place]:
    """Under any event: a whole entry where all of it is ours, else our handlers within it."""
    events, places = data.get("hooks"), []
    for event in events if isinstance(events, dict) else ():
        for place, entry in items_at(data, ("hooks", event)):
            handlers = items_at(data, (*place, "hooks")) or [(place, entry)]
            ours = [p for p, handler in handlers if runs_our_hook(value_at(handler, ("command",)))]
            places += [place] if len(ours) == len(handlers) else ours
    return places


def find_key(place: Place) -> Callable[[Data], list[Place]]:
    def find(data: Data) -> list[Place]:
        parent = value_at(data, place[:-1])
        return [place] if isinstance(parent, dict) and place[-1] in parent else []

    return find


def items_at(data: Data, place: Place) -> list[tuple[Place, Any]]:
    items = value_at(data, place)
    return [((*place, n), item) for n, item in enumerate(items if isinstance(items, list) else [])]


def names_at(data: Data, place: Place) -> list[str]:
    return [item for _, item in items_at(data, place) if isinstance(item, str)]


def grouped_hooks(connection: Programs, events: Iterable[str]) -> dict[Place, Any]:
    """For settings in which each event has a list of groups of handlers."""

    def group(event: str) -> Data:
        seconds = 3 if event == "SessionEnd" else HOOK_SECONDS  # the most that Codex allows there
        command = shlex.join(connection.hook)
        only = {"matcher": GUARDED_TOOLS} if event == "PreToolUse" else {}
        return {**only, "hooks": [{"type": "command", "command": command, "timeout": seconds}]}

    return {("hooks", event, END): group(event) for event in events}


def server_entry(connection: Programs, headers: str = "headers") -> Data:
    """The MCP server's entry. `headers` is the client's key for HTTP headers."""
    if http := connection.http:
        return {"url": http.url + PATHS[connection.profile], headers: http.headers}
    program, *arguments = connection.mcp
    environment = {"env": connection.environment} if connection.environment else {}
    return {"command": program, "args": arguments, **environment}


def our_plugin(plugins: object, is_enabled: Callable[[Any], bool]) -> str | None:
    entries = plugins.items() if isinstance(plugins, dict) else ()
    return next((n for n, entry in entries if n.startswith(f"{NAME}@") and is_enabled(entry)), None)
