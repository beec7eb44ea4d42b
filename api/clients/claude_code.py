"""Claude Code."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from yesterlog.api.clients.common.client import ANSWERING_ROLE, Client, Switch, folder_from
from yesterlog.api.clients.common.config_files import ConfigFile, Data, SharedFile
from yesterlog.api.clients.common.config_io import read_data
from yesterlog.api.clients.common.entries import (
    NAME,
    find_hooks,
    grouped_hooks,
    items_at,
    our_plugin,
    server_entry,
)
from yesterlog.api.clients.common.hooks import STANDARD_EVENTS, Hook, HookProtocol
from yesterlog.api.clients.common.json_text import END, Place
from yesterlog.api.clients.common.programs import Programs

_ALLOW = ("permissions", "allow")
_RULE, _PLUGIN_RULE = f"mcp__{NAME}", f"mcp__plugin_{NAME}_{NAME}"


class ClaudeCodeHooks(HookProtocol):
    events = STANDARD_EVENTS

    def recognises(self, payload: Data) -> bool:
        return True  # its payloads have no mark of their own, so it is asked last

    def subagent_transcript(self, hook: Hook) -> str | None:
        if named := super().subagent_transcript(hook):
            return named
        if hook.transcript and (agent := hook.text("agent_id")).isalnum():
            return f"{hook.transcript.removesuffix('.jsonl')}/subagents/agent-{agent}.jsonl"
        return None


class ClaudeCode(Client):
    name, title, programs = "claude-code", "Claude Code", ("claude",)
    aliases = ("claude",)
    rules_file = "CLAUDE.md"
    answers = ("claude", "-p")
    hooks = ClaudeCodeHooks()
    history_patterns = ("**/*.jsonl", "*/memory/*.md")
    loads = ("CLAUDE*.md", "MEMORY.md", ".claude/rules/*", ".claude/CLAUDE.md")

    @property
    def folder(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")

    @property
    def history_folder(self) -> Path:
        return self.folder / "projects"

    @property
    def server_path(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"

    def answering(self) -> tuple[list[str], dict[str, str]]:
        arguments = [
            *("-p", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
            *("--settings", '{"disableAllHooks": true}', "--no-session-persistence"),
            *("--system-prompt", ANSWERING_ROLE),
        ]
        # As variables, which older versions ignore. With CLAUDECODE set, some refuse to start.
        switches = ("SAFE_MODE", "DISABLE_ATTACHMENTS", "DISABLE_AUTO_MEMORY")
        return arguments, {f"CLAUDE_CODE_{name}": "1" for name in switches} | {"CLAUDECODE": ""}

    def plugin(self) -> str | None:
        plugins = read_data(self.folder / "settings.json").get("enabledPlugins")
        return our_plugin(plugins, bool)

    def files(self, connection: Programs) -> list[ConfigFile]:
        def find(data: Data) -> list[Place]:
            rules = items_at(data, _ALLOW)
            return find_hooks(data) + [p for p, rule in rules if rule in (_RULE, _PLUGIN_RULE)]

        wanted: dict[Place, Any] = {(*_ALLOW, END): _PLUGIN_RULE}
        if not self.plugin():
            wanted = grouped_hooks(connection, self.hooks.events) | {(*_ALLOW, END): _RULE}
        entry = {"type": "http" if connection.http else "stdio", **server_entry(connection)}
        settings = SharedFile(self.folder / "settings.json", find, wanted)
        return [settings, self._server_file(entry), self._skill()]

    def switched_off(self) -> Iterator[Switch]:
        path = self.folder / "settings.json"
        if read_data(path).get("disableAllHooks"):
            yield Switch("All hooks", path, "disableAllHooks")
