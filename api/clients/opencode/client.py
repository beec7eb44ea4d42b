"""OpenCode. It has no hooks, so plugin.js calls the hook program with standard payloads."""

import json
import re
import subprocess
from pathlib import Path

from yesterlog.api.clients.common.client import ANSWERING_ROLE, Client, folder_from
from yesterlog.api.clients.common.config_files import (
    ConfigFile,
    Data,
    SharedFile,
    value_at,
)
from yesterlog.api.clients.common.config_io import read_data
from yesterlog.api.clients.common.entries import (
    NAME,
    find_key,
    server_entry,
)
from yesterlog.api.clients.common.hooks import Hook, HookProtocol
from yesterlog.api.clients.common.programs import Programs
from yesterlog.events.errors import InvalidInput


class OpenCodeHooks(HookProtocol):
    locating_fields = (*HookProtocol.locating_fields, "client", "parent_session_id")
    shares_transcript = True

    def recognises(self, payload: Data) -> bool:
        return payload.get("client") == "opencode"

    def lineage(self, hook: Hook) -> tuple[str, str | None]:
        return hook.session, hook.text("parent_session_id") or None


class OpenCode(Client):
    name, title, programs = "opencode", "OpenCode", ("opencode",)
    hooks = OpenCodeHooks()
    history_patterns = ("opencode*.db",)
    server_place = ("mcp", NAME)
    answers = ("opencode", "run")

    @property
    def folder(self) -> Path:
        return folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"

    @property
    def script_path(self) -> Path:
        return self.folder / "plugins" / f"{NAME}.js"

    @property
    def history_folder(self) -> Path:
        return folder_from("XDG_DATA_HOME", Path.home() / ".local" / "share") / "opencode"

    @property
    def server_path(self) -> Path:
        """OpenCode merges both of its files. Ours stays in the one that has it."""
        there = [path for path in self._configs() if path.exists()]
        ours = [path for path in there if value_at(read_data(path), self.server_place)]
        return [*ours, *there, self.folder / "opencode.json"][0]

    def changed(self, transcript: Path) -> float:
        return max(map(super().changed, (transcript, Path(f"{transcript}-wal"))))

    def last_message(self, transcript: Path) -> tuple[float, str] | None:
        from yesterlog.events.sources.opencode.reader import last_message

        return last_message(transcript)

    def answering(self) -> tuple[list[str], dict[str, str]]:
        """Plugins stay on, as some bring the login. Ours is silent, like any hook of ours here."""
        is_first = _major_version() == 1
        listed = [read_data(path).get("mcp") or {} for path in self._configs()]
        servers = {name for mcp in listed for name in (*mcp, *(mcp.get("servers") or ()))}
        # Version 2 ignores an entry that is not whole.
        off = {"enabled": False} | ({} if is_first else {"type": "local", "command": ["true"]})
        agent = {"mode": "primary", "prompt": ANSWERING_ROLE, "permission": {"*": "deny"}}
        settings = {
            "agent": {NAME: agent},
            "mcp": dict.fromkeys(sorted(servers - {"servers", "timeout"}), off),
            "share": "disabled",
        }
        variables = {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "OPENCODE_DB": ":memory:"}
        # Version 2 would hand the prompt to its background service, which has none of these.
        alone = [] if is_first else ["--standalone"]
        return ["run", *alone, "--agent", NAME, "--title", NAME], variables

    def files(self, connection: Programs) -> list[ConfigFile]:
        entry = {"type": "remote", **server_entry(connection), "oauth": False}
        if not connection.http:
            entry = {"type": "local", "command": connection.mcp}
            entry |= {"environment": connection.environment} if connection.environment else {}
        # OpenCode would add the schema by itself, and the file would no longer be ours alone.
        base = {"$schema": "https://opencode.ai/config.json"}
        find, chosen = find_key(self.server_place), self.server_path
        configs = [
            SharedFile(path, find, {self.server_place: entry} if path == chosen else {}, base)
            for path in self._configs()
        ]
        plugin = self._script(Path(__file__).with_name("plugin.js"), connection)
        return [plugin, *configs, self._skill()]

    def _configs(self) -> list[Path]:
        return [self.folder / "opencode.jsonc", self.folder / "opencode.json"]


def _major_version() -> int:
    try:
        printed = subprocess.check_output(["opencode", "--version"], text=True, timeout=60)
    except subprocess.SubprocessError as error:
        raise InvalidInput("`opencode --version` failed") from error
    return int(number[0]) if (number := re.search(r"\d+", printed)) else 2
