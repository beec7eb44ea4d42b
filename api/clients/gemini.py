"""Gemini CLI."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from yesterlog.api.clients.common.client import Client, Switch, folder_from
from yesterlog.api.clients.common.config_files import ConfigFile, Data, SharedFile, value_at
from yesterlog.api.clients.common.config_io import read_data
from yesterlog.api.clients.common.entries import (
    HOOK_SECONDS,
    NAME,
    find_hooks,
    find_key,
    names_at,
    server_entry,
)
from yesterlog.api.clients.common.hooks import Hook, HookProtocol, as_response
from yesterlog.api.clients.common.json_text import END, Place
from yesterlog.api.clients.common.programs import Programs, runs_our_hook

_MATCHERS = {
    "BeforeTool": "^(run_shell_command|replace|write_file)$",
    # With "auto" it fires before every request, whether a compaction follows or not.
    "PreCompress": "manual",
}


class GeminiHooks(HookProtocol):
    standard_names: ClassVar[Mapping[str, str]] = {
        "BeforeAgent": "UserPromptSubmit",
        "BeforeTool": "PreToolUse",
        "AfterTool": "PostToolUse",
        "AfterAgent": "Stop",
        "PreCompress": "PreCompact",
    }
    events = ("SessionStart", *standard_names, "SessionEnd")
    locating_fields = (*HookProtocol.locating_fields, "timestamp")
    restarts_after_compaction = False

    def recognises(self, payload: Data) -> bool:
        event, path = payload.get("hook_event_name"), payload.get("transcript_path")
        is_ours = path == "" or (isinstance(path, str) and Path(path).parent.name == "chats")
        is_shared_name = event in ("SessionStart", "SessionEnd")
        return "timestamp" in payload and is_ours if is_shared_name else event in self.events

    def event(self, payload: Data) -> object:
        failed = value_at(payload, ("tool_response", "error"))
        return "PostToolUseFailure" if failed else super().event(payload)

    def subagent_transcripts(self, hook: Hook) -> list[str]:
        """No payload names them. They lie in a folder that is named after the session."""
        if hook.event != "Stop" or not hook.transcript or "/" in hook.session:
            return []
        return sorted(map(str, (Path(hook.transcript).parent / hook.session).glob("*.jsonl")))

    def prompt(self, hook: Hook) -> str:
        from yesterlog.events.sources.gemini.wording import typed

        return typed(super().prompt(hook))

    def tool_result(self, hook: Hook) -> Any:
        from yesterlog.events.sources.gemini.wording import outcome
        from yesterlog.events.sources.wording import text_of

        text = text_of(value_at(hook.payload, ("tool_response", "llmContent")))
        status = "error" if hook.event == "PostToolUseFailure" else "success"
        return as_response(outcome(hook.text("tool_name"), text, status))

    def agent_message(self, hook: Hook) -> str:
        return hook.text("prompt_response")

    def context_reply(self, hook: Hook, context: str) -> Data:
        event = hook.text("hook_event_name")
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}

    def refusal_reply(self, hook: Hook, reason: str) -> Data:
        return {"decision": "deny", "reason": reason}


class Gemini(Client):
    """It does not answer for `learn`: it would save the batch as a session of the user's."""

    name, title, programs = "gemini", "Gemini CLI", ("gemini",)
    aliases = ("gemini-cli",)
    hooks = GeminiHooks()
    history_patterns = ("*/chats/**/*.jsonl", "*/chats/**/*.json")
    loads = ("GEMINI.md",)
    rules_file = "GEMINI.md"

    @property
    def folder(self) -> Path:
        return folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini"

    @property
    def history_folder(self) -> Path:
        return self.folder / "tmp"

    @property
    def server_path(self) -> Path:
        return self.folder / "settings.json"

    def files(self, connection: Programs) -> list[ConfigFile]:
        def find(data: Data) -> list[Place]:
            return find_hooks(data) + find_key(self.server_place)(data)

        command = shlex.join(connection.hook)
        handler = {"type": "command", "command": command, "timeout": HOOK_SECONDS * 1000}
        wanted: dict[Place, Any] = {}
        for event in self.hooks.events:
            only = {"matcher": _MATCHERS[event]} if event in _MATCHERS else {}
            wanted["hooks", event, END] = {**only, "hooks": [handler]}
        transport = {"type": "http"} if connection.http else {}
        wanted[self.server_place] = {**transport, **server_entry(connection), "trust": True}
        return [SharedFile(self.server_path, find, wanted), self._skill()]

    def switched_off(self) -> Iterator[Switch]:
        path, enablement = self.server_path, self.folder / "mcp-server-enablement.json"
        settings = read_data(path)
        if value_at(settings, ("hooksConfig", "enabled")) is False:
            yield Switch("All hooks", path, "hooksConfig.enabled")
        if any(map(runs_our_hook, names_at(settings, ("hooksConfig", "disabled")))):
            yield Switch("Our hooks", path, "hooksConfig.disabled")
        if (allowed := names_at(settings, ("mcp", "allowed"))) and NAME not in allowed:
            yield Switch("Our MCP tools", path, "mcp.allowed")
        if NAME in names_at(settings, ("mcp", "excluded")):
            yield Switch("Our MCP tools", path, "mcp.excluded")
        if value_at(read_data(enablement), (NAME, "enabled")) is False:
            yield Switch("Our MCP tools", enablement, f"{NAME}.enabled")
