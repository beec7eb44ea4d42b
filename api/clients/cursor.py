"""Cursor."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from yesterlog.api.clients.common.client import Client
from yesterlog.api.clients.common.config_files import ConfigFile, Data, SharedFile
from yesterlog.api.clients.common.entries import (
    GUARDED_TOOLS,
    HOOK_SECONDS,
    find_hooks,
    server_entry,
)
from yesterlog.api.clients.common.hooks import Hook, HookProtocol, is_path, parse_nested
from yesterlog.api.clients.common.json_text import END, Place
from yesterlog.api.clients.common.programs import Programs


class CursorHooks(HookProtocol):
    # Never beforeShellExecution and its kin: there, a failure of ours would block the action.
    # Not subagentStart, whose reply cannot add context.
    events = (
        "sessionStart",
        "beforeSubmitPrompt",
        "preToolUse",
        "postToolUse",
        "postToolUseFailure",
        "afterAgentResponse",
        "subagentStop",
        "preCompact",
        "sessionEnd",
    )
    standard_names: ClassVar[Mapping[str, str]] = {
        "sessionStart": "SessionStart",
        "sessionEnd": "SessionEnd",
        "beforeSubmitPrompt": "UserPromptSubmit",
        "preToolUse": "PreToolUse",
        "postToolUse": "PostToolUse",
        "postToolUseFailure": "PostToolUseFailure",
        "preCompact": "PreCompact",
        "stop": "Stop",
    }
    tool_events = (*HookProtocol.tool_events, "afterFileEdit", "afterMCPExecution")
    turn_fields = ("generation_id", *HookProtocol.turn_fields)
    result_fields = ("tool_response", "tool_output", "result_json", "error", "error_message")
    json_text_fields = (*HookProtocol.json_text_fields, "result_json")
    restarts_after_compaction = False

    def recognises(self, payload: Data) -> bool:
        return "conversation_id" in payload or "cursor_version" in payload

    def session(self, payload: Data) -> object:
        return payload.get("conversation_id") or super().session(payload)

    def folder(self, payload: Data) -> object:
        roots = self.roots(payload)
        return (self.root_in_use(payload) or roots[0]) if roots else super().folder(payload)

    def roots(self, payload: Data) -> list[str]:
        roots = payload.get("workspace_roots")
        return list(filter(is_path, roots)) if isinstance(roots, list) else []

    def author(self, hook: Hook) -> str | None:
        return hook.text("user_email").strip()[:200] or None

    def version(self, hook: Hook) -> str | None:
        return hook.text("cursor_version") or None

    def transcript(self, hook: Hook) -> None:
        """Cursor's has no ids, times or tool results, so the payloads are the better record."""

    def tool_call(self, hook: Hook) -> tuple[str, Any]:
        if hook.event == "afterFileEdit":
            return "Edit", {key: hook.payload.get(key) for key in ("file_path", "edits")}
        name, arguments = super().tool_call(hook)
        if hook.event == "afterMCPExecution":
            name = f"mcp__{hook.text('mcp_server_name')}__{name}"
        return name, arguments

    def tool_result(self, hook: Hook) -> Any:
        return parse_nested(super().tool_result(hook))

    def agent_message(self, hook: Hook) -> str:
        field = {"afterAgentResponse": "text", "subagentStop": "summary"}.get(hook.event, "")
        return hook.text(field)

    def context_reply(self, hook: Hook, context: str) -> Data:
        go_on = {"continue": True} if hook.event == "UserPromptSubmit" else {}
        return {**go_on, "additional_context": context}

    def refusal_reply(self, hook: Hook, reason: str) -> Data:
        return {"permission": "deny", "user_message": reason, "agent_message": reason}


class Cursor(Client):
    name, title, programs = "cursor", "Cursor", ("cursor", "cursor-agent")
    hooks = CursorHooks()
    history_patterns = ("*/agent-transcripts/**/*.jsonl",)
    loads = ("AGENTS*.md", "*.mdc", ".cursor/rules/*")
    seconds_behind_hooks = 120

    @property
    def folder(self) -> Path:
        return Path.home() / ".cursor"

    @property
    def history_folder(self) -> Path:
        return self.folder / "projects"

    @property
    def rules_folder(self) -> None:
        """Cursor keeps such rules in its settings, not in files."""

    @property
    def server_path(self) -> Path:
        return self.folder / "mcp.json"

    def files(self, connection: Programs) -> list[ConfigFile]:
        handler = {"command": shlex.join(connection.hook), "timeout": HOOK_SECONDS}
        wanted: dict[Place, Any] = {("hooks", event, END): handler for event in self.hooks.events}
        wanted["hooks", "preToolUse", END] = handler | {"matcher": GUARDED_TOOLS}
        # Cursor does not start its servers in the project's folder.
        entry = server_entry(connection)
        if connection.http:
            entry["headers"] |= {"Yesterlog-Project": "${workspaceFolder}"}
        else:
            entry["args"] += ["--project", "${workspaceFolder}"]
        hooks = SharedFile(self.folder / "hooks.json", find_hooks, wanted, {"version": 1})
        return [hooks, self._server_file(entry), self._skill()]
