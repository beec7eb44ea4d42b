"""GitHub Copilot CLI. A hook that is registered under the standard name gets standard fields."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from yesterlog.api.clients.common.client import Client, Switch, folder_from
from yesterlog.api.clients.common.config_files import ConfigFile, Data, SharedFile, value_at
from yesterlog.api.clients.common.config_io import read_data
from yesterlog.api.clients.common.entries import (
    GUARDED_TOOLS,
    HOOK_SECONDS,
    NAME,
    find_hooks,
    names_at,
    server_entry,
)
from yesterlog.api.clients.common.hooks import STANDARD_EVENTS, Hook, HookProtocol, as_response
from yesterlog.api.clients.common.json_text import END, Place
from yesterlog.api.clients.common.programs import Programs

_TRANSCRIPT = "events.jsonl"


def _folder() -> Path:
    return folder_from("COPILOT_HOME", Path.home() / ".copilot")


class CopilotHooks(HookProtocol):
    events = STANDARD_EVENTS
    locating_fields = (
        *HookProtocol.locating_fields,
        *("timestamp", "sessionId", "transcriptPath", "agentName", "parent_agent_id"),
    )
    restarts_after_compaction = False
    writes_transcript_late = True  # or elsewhere, which only the end of a turn tells

    def recognises(self, payload: Data) -> bool:
        path = payload.get("transcript_path")
        return "timestamp" in payload and (path is None or str(path).endswith(_TRANSCRIPT))

    def event(self, payload: Data) -> object:
        """The start of a subagent is the one payload that does not name its event."""
        return super().event(payload) or ("SubagentStart" if "agentName" in payload else None)

    def session(self, payload: Data) -> object:
        names = ("parent_agent_id", "session_id", "sessionId")
        return next(filter(None, map(payload.get, names)), None)

    def transcript(self, hook: Hook) -> str | None:
        named = hook.path("transcript_path") or hook.path("transcriptPath")
        if named or not hook.session.replace("-", "").isalnum():
            return named
        return str(_folder() / "session-state" / hook.session / _TRANSCRIPT)

    def tool_result(self, hook: Hook) -> Any:
        from yesterlog.events.sources.copilot import outcome

        text = value_at(hook.payload, ("tool_result", "text_result_for_llm")) or hook.text("error")
        failed = hook.event == "PostToolUseFailure"
        return as_response(outcome(hook.text("tool_name"), str(text), failed))

    def context_reply(self, hook: Hook, context: str) -> Data:
        return {"additionalContext": context}

    def refusal_reply(self, hook: Hook, reason: str) -> Data:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}


class Copilot(Client):
    """It does not answer for `learn`: it would save the batch as a session of the user's."""

    name, title, programs = "copilot", "Copilot CLI", ("copilot",)
    aliases = ("copilot-cli",)
    hooks = CopilotHooks()
    history_patterns = (f"*/{_TRANSCRIPT}", "*.jsonl")
    # It reads a repository's CLAUDE.md too, but not the user's, and the name does not tell which.
    loads = ("AGENTS*.md", "copilot-instructions.md")

    @property
    def folder(self) -> Path:
        return _folder()

    @property
    def history_folder(self) -> Path:
        return self.folder / "session-state"

    @property
    def server_path(self) -> Path:
        return self.folder / "mcp-config.json"

    def files(self, connection: Programs) -> list[ConfigFile]:
        command = shlex.join(connection.hook)
        handler = {"type": "command", "command": command, "timeoutSec": HOOK_SECONDS}
        wanted: dict[Place, Any] = {("hooks", event, END): handler for event in self.hooks.events}
        # There, a hook that fails denies the call, as ours would once its program is gone.
        before_call = {"matcher": GUARDED_TOOLS, "bash": f"{command} || true"}
        wanted["hooks", "PreToolUse", END] = handler | before_call
        path = self.folder / "hooks" / f"{NAME}.json"
        entry = {"type": "http" if connection.http else "stdio", **server_entry(connection)}
        hooks = SharedFile(path, find_hooks, wanted, {"version": 1})
        return [hooks, self._server_file(entry | {"tools": ["*"]}), self._skill()]

    def switched_off(self) -> Iterator[Switch]:
        path = self.folder / "settings.json"
        settings = read_data(path)
        if settings.get("disableAllHooks"):
            yield Switch("All hooks", path, "disableAllHooks")
        if NAME in names_at(settings, ("disabledMcpServers",)):
            yield Switch("Our MCP tools", path, "disabledMcpServers")
