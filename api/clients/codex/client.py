"""Codex."""

import json
import os
from pathlib import Path

from yesterlog.api.clients.codex.trust import HOW_TO_TRUST, check_trust
from yesterlog.api.clients.common.client import ANSWERING_ROLE, Client, folder_from
from yesterlog.api.clients.common.config_files import ConfigFile, Data, SharedFile, value_at
from yesterlog.api.clients.common.config_io import read_data
from yesterlog.api.clients.common.entries import (
    NAME,
    find_hooks,
    grouped_hooks,
    our_plugin,
    server_entry,
)
from yesterlog.api.clients.common.findings import Diagnosis
from yesterlog.api.clients.common.hooks import STANDARD_EVENTS, HookProtocol
from yesterlog.api.clients.common.programs import Programs

_FEATURES = (
    *("apps", "browser_use", "code_mode", "computer_use", "goals", "hooks", "image_generation"),
    *("memories", "multi_agent", "plugins", "shell_snapshot", "shell_tool", "sleep_tool"),
    *("tool_suggest", "unbounded_connection_retries", "unified_exec", "view_image"),
)


class CodexHooks(HookProtocol):
    events = tuple(event for event in STANDARD_EVENTS if event != "PostToolUseFailure")
    has_transcript_ids = True

    def recognises(self, payload: Data) -> bool:
        transcript = payload.get("transcript_path", "")
        is_rollout = os.path.basename(str(transcript)).startswith("rollout-")
        has_mark = is_rollout or transcript is None or "turn_id" in payload
        return has_mark and "prompt_id" not in payload


class Codex(Client):
    name, title, programs = "codex", "Codex", ("codex",)
    hooks = CodexHooks()
    history_patterns = ("*sessions/**/rollout-*.jsonl*",)
    server_place = ("mcp_servers", NAME)
    answers = ("codex", "exec")

    @property
    def folder(self) -> Path:
        return folder_from("CODEX_HOME", Path.home() / ".codex")

    @property
    def history_folder(self) -> Path:
        return self.folder

    @property
    def server_path(self) -> Path:
        return self.folder / "config.toml"

    def answering(self) -> tuple[list[str], dict[str, str]]:
        """The user's settings are needed for the provider, so each server is switched off.

        No setting removes `apply_patch`. The read-only sandbox refuses it.
        """
        servers = read_data(self.server_path).get("mcp_servers") or {}
        off = ", ".join(f"{json.dumps(name)} = {{enabled = false}}" for name in servers)
        # Not --disable, which fails on a feature that this version does not know.
        settings = [
            *(f"features.{name}=false" for name in _FEATURES),
            *(f"mcp_servers={{{off}}}", 'web_search="disabled"', "notify=[]"),
            *("agents.enabled=false", "skills.include_instructions=false"),
            "tools.experimental_request_user_input.enabled=false",
            f"instructions={json.dumps(ANSWERING_ROLE)}",
        ]
        arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
        return [*arguments, *(word for each in settings for word in ("-c", each)), "-"], {}

    def plugin(self) -> str | None:
        plugins = read_data(self.server_path).get("plugins")
        return our_plugin(plugins, lambda entry: value_at(entry, ("enabled",)) is not False)

    def files(self, connection: Programs) -> list[ConfigFile]:
        wanted = {} if self.plugin() else grouped_hooks(connection, self.hooks.events)
        entry = server_entry(connection, headers="http_headers")
        if not connection.http:
            entry["env_vars"] = list(connection.variables)
        hooks = SharedFile(self.folder / "hooks.json", find_hooks, wanted)
        return [hooks, self._server_file(entry), self._skill()]

    def notes_after_setup(self, changed: list[Path]) -> list[str]:
        note = f"Codex skips hooks until you trust them. {HOW_TO_TRUST}"
        return [note] if self.folder / "hooks.json" in changed else []

    def further_checks(self) -> list[Diagnosis]:
        return [check_trust(self)]
