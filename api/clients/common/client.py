"""What describes a client: where its files are, its hooks, and how to wire and check it."""

import json
import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from yesterlog.api.clients.common.capture_notes import modified
from yesterlog.api.clients.common.config_files import (
    ConfigFile,
    Data,
    OwnFile,
    SharedFile,
    value_at,
)
from yesterlog.api.clients.common.config_io import naming, read, read_data
from yesterlog.api.clients.common.entries import NAME, find_key
from yesterlog.api.clients.common.findings import Diagnosis
from yesterlog.api.clients.common.hooks import HookProtocol
from yesterlog.api.clients.common.json_text import Place
from yesterlog.api.clients.common.programs import HOOK, Programs

ANSWERING_ROLE = "You read a project's history, and reply with JSON as the user's message asks."
"""In place of a client's own system prompt, which is long and about coding."""


class Switch(NamedTuple):
    """A setting of the user's that switches something of ours off."""

    what: str
    path: Path
    setting: str


class Client(ABC):
    name: str
    """What `--platform` takes, and the agent that its events are recorded under."""
    aliases: tuple[str, ...] = ()
    title: str
    programs: tuple[str, ...]
    """Any of them on the PATH shows that the client is installed."""
    hooks: HookProtocol
    history_patterns: tuple[str, ...]
    """Globs under `history_folder`."""
    loads: tuple[str, ...] = ("AGENTS*.md",)
    """Globs of the rules files that it reads by itself, whose rules it need not be told."""
    server_place: Place = ("mcpServers", NAME)
    rules_file = "AGENTS.md"
    """The file in a repository that `promote` writes to."""
    answers: tuple[str, ...] = ()
    """The command with which it answers a prompt on standard input, if it can."""
    seconds_behind_hooks = 0
    """How long it may go on writing a transcript that its hooks do not name."""

    @property
    @abstractmethod
    def folder(self) -> Path:
        """Where the user's settings are."""

    @property
    @abstractmethod
    def history_folder(self) -> Path: ...

    @property
    def rules_folder(self) -> Path | None:
        """Where the client finds the rules files that a user writes for all projects."""
        return self.folder

    @property
    def script_path(self) -> Path | None:
        """For a client without hooks: where it loads our script that calls the hook program."""
        return None

    @property
    @abstractmethod
    def server_path(self) -> Path:
        """The file that lists MCP servers."""

    @abstractmethod
    def files(self, connection: Programs) -> list[ConfigFile]:
        """The files that `setup` touches, each with what it should hold of ours."""

    def answering(self) -> tuple[list[str], dict[str, str]]:
        """That command's arguments and variables, for no tools, servers, hooks or saved session."""
        raise NotImplementedError

    def history(self) -> list[Path]:
        folder = self.history_folder
        matches = (path for pattern in self.history_patterns for path in folder.glob(pattern))
        return sorted(path for path in matches if path.is_file())

    def transcripts(self) -> list[Path]:
        return [path for path in self.history() if path.suffix != ".md"]

    def changed(self, transcript: Path) -> float:
        return modified(transcript)

    def last_message(self, transcript: Path) -> tuple[float, str] | None:
        """Its time and session, where a file holds more than one session."""
        return None

    def is_installed(self) -> bool:
        return self.folder.is_dir() or any(map(shutil.which, self.programs))

    def plugin(self) -> str | None:
        """The name under which our plugin is enabled. It brings hooks, server and skill itself."""
        return None

    def server(self) -> Data | None:
        """Our MCP entry as it is now."""
        entry = value_at(read_data(self.server_path), self.server_place)
        return entry if isinstance(entry, dict) else None

    def notes_after_setup(self, changed: list[Path]) -> list[str]:
        """What the user still has to do, now that these files have changed."""
        return []

    def missing_files(self) -> list[Path]:
        """Files of our own that the hooks need, and that are not there."""
        return [path for path in [self.script_path] if path and not path.is_file()]

    def commands_in_own_files(self) -> list[list[str]]:
        """The commands that such files run, for `doctor` to check."""
        if (path := self.script_path) is None:
            return []
        line = re.search(r"^const COMMAND = (\[.*\])", read(path) or "", re.MULTILINE)
        with naming(path):
            return [json.loads(line[1])] if line else []

    def switched_off(self) -> Iterator[Switch]:
        """The user's settings that defeat the wiring."""
        yield from ()

    def further_checks(self) -> list[Diagnosis]:
        """Checks that `doctor` reports apart from the wiring, under a subject of their own."""
        return []

    @property
    def setup_advice(self) -> str:
        return f"Run `yesterlog setup --platform {self.name}`."

    def _server_file(self, entry: Data) -> SharedFile:
        wanted = {} if self.plugin() else {self.server_place: entry}
        return SharedFile(self.server_path, find_key(self.server_place), wanted)

    def _script(self, handlers: Path, connection: Programs) -> OwnFile:
        assert self.script_path
        caller = Path(__file__).with_name("hook_caller.js").read_text("utf-8")
        caller = caller.replace(json.dumps([HOOK]), json.dumps(connection.hook), 1)
        text = f"{caller}\n{handlers.read_text('utf-8')}"
        return OwnFile(self.script_path, text, mark="// Written by `yesterlog setup`")

    def _skill(self) -> OwnFile:
        text = None if self.plugin() else Path(__file__).with_name("SKILL.md").read_text("utf-8")
        return OwnFile(self.folder / "skills" / NAME / "SKILL.md", text)


def folder_from(variable: str, default: Path) -> Path:
    """The folder that an environment variable names, or the default."""
    return Path(os.environ.get(variable) or default).expanduser().absolute()
