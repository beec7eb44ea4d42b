"""Pi. It has no hooks, so extension.js calls the hook program with standard payloads."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from yesterlog.api.clients.common.client import ANSWERING_ROLE, Client, Switch, folder_from
from yesterlog.api.clients.common.config_files import ConfigFile, Data
from yesterlog.api.clients.common.config_io import read_data
from yesterlog.api.clients.common.entries import NAME, names_at, server_entry
from yesterlog.api.clients.common.hooks import Hook, HookProtocol, as_response
from yesterlog.api.clients.common.programs import Programs
from yesterlog.events.errors import InvalidInput


class PiHooks(HookProtocol):
    locating_fields = (*HookProtocol.locating_fields, "client")
    writes_transcript_late = True  # older releases wait for the model's first answer

    def recognises(self, payload: Data) -> bool:
        return payload.get("client") == "pi"

    def prompt(self, hook: Hook) -> str:
        from yesterlog.events.sources.pi import without_attachments

        return without_attachments(super().prompt(hook))

    def tool_result(self, hook: Hook) -> Any:
        from yesterlog.events.sources.pi import outcome

        failed = hook.event == "PostToolUseFailure"
        return as_response(outcome(hook.text("tool_name"), hook.text("tool_response"), failed))


class Pi(Client):
    name, title, programs = "pi", "Pi", ("pi",)
    hooks = PiHooks()
    history_patterns = ("**/*.jsonl",)
    answers = ("pi", "-p")

    @property
    def folder(self) -> Path:
        return folder_from("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")

    @property
    def history_folder(self) -> Path:
        folder = self.folder / "sessions"
        with suppress(InvalidInput, OSError):  # `doctor` reports such settings
            chosen = read_data(self.folder / "settings.json").get("sessionDir")
            # A relative one lies in each project.
            if isinstance(chosen, str) and chosen.startswith(("/", "~/")):
                folder = Path(chosen)
        return folder_from("PI_CODING_AGENT_SESSION_DIR", folder)

    @property
    def script_path(self) -> Path:
        return self.folder / "extensions" / f"{NAME}.js"

    @property
    def server_path(self) -> Path:
        return self.folder / "mcp.json"

    def answering(self) -> tuple[list[str], dict[str, str]]:
        """No extensions: they bring MCP, and may act on a prompt."""
        off = ("tools", "extensions", "skills", "prompt-templates", "context-files", "session")
        return ["-p", *(f"--no-{name}" for name in off), "--system-prompt", ANSWERING_ROLE], {}

    def files(self, connection: Programs) -> list[ConfigFile]:
        extension = self._script(Path(__file__).with_name("extension.js"), connection)
        # Otherwise only a script could call the tools, and we could not tell such a call.
        entry = server_entry(connection) | {"exposure": "direct"}
        return [extension, self._server_file(entry), self._skill()]

    def switched_off(self) -> Iterator[Switch]:
        path = self.folder / "settings.json"
        listed = names_at(read_data(path), ("extensions",))
        if any(name.startswith(("-", "!")) and name.endswith(f"/{NAME}.js") for name in listed):
            yield Switch("Our hooks", path, "extensions")
