"""Each client: where its settings are, and what is added to them."""

import json
import os
import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from yesterlog.api.clients.config_files import ConfigFile, Data, OwnFile, SharedFile, value_at
from yesterlog.api.clients.config_io import read_data
from yesterlog.api.clients.json_text import END, Place
from yesterlog.api.clients.programs import HOOK, Programs, runs_our_hook
from yesterlog.api.mcp.stdio import PATHS

NAME = "yesterlog"
HOOK_SECONDS = 5
EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStop",
    "Stop",
    "PreCompact",
    "SessionEnd",
)
# Never the permission hooks: there, a failure of ours would block the action.
CURSOR_EVENTS = (
    "sessionStart",
    "beforeSubmitPrompt",
    "postToolUse",
    "postToolUseFailure",
    "afterAgentResponse",
    "subagentStop",
    "preCompact",
    "sessionEnd",
)
_PACKAGE = Path(__file__).parent
_ALLOW = ("permissions", "allow")
_RULE, _PLUGIN_RULE = f"mcp__{NAME}", f"mcp__plugin_{NAME}_{NAME}"


class Platform(ABC):
    name: str
    title: str
    programs: tuple[str, ...]
    server_place: Place = ("mcpServers", NAME)

    @property
    @abstractmethod
    def folder(self) -> Path: ...

    @property
    @abstractmethod
    def server_path(self) -> Path:
        """The file that lists MCP servers."""

    @abstractmethod
    def files(self, connection: Programs) -> list[ConfigFile]: ...

    def is_installed(self) -> bool:
        return self.folder.is_dir() or any(map(shutil.which, self.programs))

    def plugin(self) -> str | None:
        """The name under which our plugin is enabled. It brings hooks, server and skill itself."""
        return None

    def server(self) -> Data | None:
        """Our MCP entry as it is now."""
        entry = value_at(read_data(self.server_path), self.server_place)
        return entry if isinstance(entry, dict) else None

    def _server_file(self, entry: Data) -> SharedFile:
        wanted = {} if self.plugin() else {self.server_place: entry}
        return SharedFile(self.server_path, _find_key(self.server_place), wanted)

    def _skill(self) -> OwnFile:
        text = None if self.plugin() else (_PACKAGE / "skill" / "SKILL.md").read_text("utf-8")
        return OwnFile(self.folder / "skills" / NAME / "SKILL.md", text)


class ClaudeCode(Platform):
    name, title, programs = "claude-code", "Claude Code", ("claude",)

    @property
    def folder(self) -> Path:
        return _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")

    @property
    def server_path(self) -> Path:
        return _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"

    def plugin(self) -> str | None:
        plugins = read_data(self.folder / "settings.json").get("enabledPlugins")
        return _our_plugin(plugins, bool)

    def files(self, connection: Programs) -> list[ConfigFile]:
        def find(data: Data) -> list[Place]:
            rules = _items(data, _ALLOW)
            return find_hooks(data) + [p for p, rule in rules if rule in (_RULE, _PLUGIN_RULE)]

        wanted: dict[Place, Any] = {(*_ALLOW, END): _PLUGIN_RULE}
        if not self.plugin():
            wanted = _grouped_hooks(connection, EVENTS) | {(*_ALLOW, END): _RULE}
        entry = {"type": "http" if connection.http else "stdio", **_entry(connection)}
        settings = SharedFile(self.folder / "settings.json", find, wanted)
        return [settings, self._server_file(entry), self._skill()]


class Codex(Platform):
    name, title, programs = "codex", "Codex", ("codex",)
    server_place = ("mcp_servers", NAME)

    @property
    def folder(self) -> Path:
        return _folder("CODEX_HOME", Path.home() / ".codex")

    @property
    def server_path(self) -> Path:
        return self.folder / "config.toml"

    def plugin(self) -> str | None:
        plugins = read_data(self.server_path).get("plugins")
        return _our_plugin(plugins, lambda entry: value_at(entry, ("enabled",)) is not False)

    def files(self, connection: Programs) -> list[ConfigFile]:
        events = [event for event in EVENTS if event != "PostToolUseFailure"]
        wanted = {} if self.plugin() else _grouped_hooks(connection, events)
        entry = _entry(connection, headers="http_headers")
        if not connection.http:
            entry["env_vars"] = list(connection.variables)
        hooks = SharedFile(self.folder / "hooks.json", find_hooks, wanted)
        return [hooks, self._server_file(entry), self._skill()]


class OpenCode(Platform):
    name, title, programs = "opencode", "OpenCode", ("opencode",)
    server_place = ("mcp", NAME)

    @property
    def folder(self) -> Path:
        return _folder("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"

    @property
    def plugin_path(self) -> Path:
        return self.folder / "plugins" / f"{NAME}.js"

    @property
    def server_path(self) -> Path:
        """OpenCode merges both of its files. Ours stays in the one that has it."""
        there = [path for path in self._configs() if path.exists()]
        ours = [path for path in there if value_at(read_data(path), self.server_place)]
        return [*ours, *there, self.folder / "opencode.json"][0]

    def files(self, connection: Programs) -> list[ConfigFile]:
        entry = {"type": "remote", **_entry(connection), "oauth": False}
        if not connection.http:
            entry = {"type": "local", "command": connection.mcp}
            entry |= {"environment": connection.environment} if connection.environment else {}
        source = (_PACKAGE / "opencode_plugin.js").read_text("utf-8")
        source = source.replace(json.dumps([HOOK]), json.dumps(connection.hook), 1)
        # OpenCode would add the schema by itself, and the file would no longer be ours alone.
        base = {"$schema": "https://opencode.ai/config.json"}
        find, chosen = _find_key(self.server_place), self.server_path
        configs = [
            SharedFile(path, find, {self.server_place: entry} if path == chosen else {}, base)
            for path in self._configs()
        ]
        plugin = OwnFile(self.plugin_path, source, mark="// Written by `yesterlog setup`")
        return [plugin, *configs, self._skill()]

    def _configs(self) -> list[Path]:
        return [self.folder / "opencode.jsonc", self.folder / "opencode.json"]


class Cursor(Platform):
    name, title, programs = "cursor", "Cursor", ("cursor", "cursor-agent")

    @property
    def folder(self) -> Path:
        return Path.home() / ".cursor"

    @property
    def server_path(self) -> Path:
        return self.folder / "mcp.json"

    def files(self, connection: Programs) -> list[ConfigFile]:
        handler = {"command": shlex.join(connection.hook), "timeout": HOOK_SECONDS}
        wanted: dict[Place, Any] = {("hooks", event, END): handler for event in CURSOR_EVENTS}
        # Cursor does not start its servers in the project's folder.
        entry = _entry(connection)
        if connection.http:
            entry["headers"] |= {"Yesterlog-Project": "${workspaceFolder}"}
        else:
            entry["args"] += ["--project", "${workspaceFolder}"]
        hooks = SharedFile(self.folder / "hooks.json", find_hooks, wanted, {"version": 1})
        return [hooks, self._server_file(entry), self._skill()]


PLATFORMS = {each.name: each for each in (ClaudeCode(), Codex(), OpenCode(), Cursor())}


def find_hooks(data: Data) -> list[Place]:
    """Under any event: a whole entry where all of it is ours, else our handlers within it."""
    events, places = data.get("hooks"), []
    for event in events if isinstance(events, dict) else ():
        for place, entry in _items(data, ("hooks", event)):
            handlers = _items(data, (*place, "hooks")) or [(place, entry)]
            ours = [p for p, handler in handlers if runs_our_hook(value_at(handler, ("command",)))]
            places += [place] if len(ours) == len(handlers) else ours
    return places


def _find_key(place: Place) -> Callable[[Data], list[Place]]:
    def find(data: Data) -> list[Place]:
        parent = value_at(data, place[:-1])
        return [place] if isinstance(parent, dict) and place[-1] in parent else []

    return find


def _items(data: Data, place: Place) -> list[tuple[Place, Any]]:
    items = value_at(data, place)
    return [((*place, n), item) for n, item in enumerate(items if isinstance(items, list) else [])]


def _grouped_hooks(connection: Programs, events: Iterable[str]) -> dict[Place, Any]:
    def group(event: str) -> Data:
        seconds = 3 if event == "SessionEnd" else HOOK_SECONDS  # the most that Codex allows there
        command = shlex.join(connection.hook)
        return {"hooks": [{"type": "command", "command": command, "timeout": seconds}]}

    return {("hooks", event, END): group(event) for event in events}


def _entry(connection: Programs, headers: str = "headers") -> Data:
    if http := connection.http:
        return {"url": http.url + PATHS[connection.profile], headers: http.headers}
    program, *arguments = connection.mcp
    environment = {"env": connection.environment} if connection.environment else {}
    return {"command": program, "args": arguments, **environment}


def _our_plugin(plugins: object, is_enabled: Callable[[Any], bool]) -> str | None:
    entries = plugins.items() if isinstance(plugins, dict) else ()
    return next((n for n, entry in entries if n.startswith(f"{NAME}@") and is_enabled(entry)), None)


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()
