"""What a tool step did, whichever client's tool it was: ran a command, or changed files."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from yesterlog.events.bodies.sessions import Step, Tool
from yesterlog.events.model import Envelope
from yesterlog.projections.code.edit import Edit
from yesterlog.projections.code.parsing import command_of, edits_of
from yesterlog.projections.commands.calls import errors_in, is_failure
from yesterlog.projections.commands.errors import Error
from yesterlog.projections.commands.script import Call, calls_of
from yesterlog.projections.error_lines import error_lines

_EDITOR = re.compile(r"edit|write|patch|replace|create|insert|delete", re.IGNORECASE)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_PREAMBLE = re.compile(r"^(?:(?:cd|source|\.|conda activate) [^&;|\n]+(?:&&|;)\s*)+")
_LAUNCHER = re.compile(
    r"""(?:(?:env\ |export\ )?[A-Z_][A-Z0-9_]*=\S*\ +(?:&&\ +)?
    |sudo\ |npx\ |(?:uv|poetry|pipenv|pdm)\ run\ |(?:bundle|pnpm)\ exec\ )*
    (?:(?:\S*/)?python[\d.]*\ (?:-m\ )?)?""",
    re.VERBOSE,
)
_OUTPUT_FILTER = re.compile(r" 2>&1| ?\| ?(?:head|tail|grep|tee|cat)\b.*")
_LOOKS_AROUND = re.compile(
    r"""(?:ls|cat|head|tail|grep|rg|find|sed|awk|wc|echo|printf|which|pwd|cd|test|diff|nl|stat|tree
    |file|rm|mkdir|sleep|gh|git\ (?:status|diff|log|show|grep|branch|blame|rev-parse|stash))(?!\S)
    |\[""",
    re.VERBOSE,
)
_SHORT_OUTPUT = 200
_LEAVES_THE_SANDBOX = ("dangerouslyDisableSandbox", "with_escalated_permissions")


class Action:
    def __init__(self, envelope: Envelope, step: Step, tool: Tool) -> None:
        self.envelope = envelope
        self.ref = step.ref
        self.output = step.text
        self.script = command_of(tool)
        self._tool = tool
        self._input: Mapping[str, Any] = tool.input if isinstance(tool.input, dict) else {}

    @cached_property
    def command(self) -> str:
        """As typed, less a leading `cd` and filters on its output. Empty if it is no command."""
        return _OUTPUT_FILTER.sub("", _PREAMBLE.sub("", self.script.strip())).strip()

    @cached_property
    def task(self) -> str:
        return _LAUNCHER.sub("", self.command, count=1)

    @property
    def is_check(self) -> bool:
        """A command that ran to its end, and whose success says something about the project."""
        finished = self._tool.outcome in ("passed", "failed")
        return finished and bool(self.task) and not _LOOKS_AROUND.match(self.task)

    @cached_property
    def calls(self) -> tuple[Call, ...]:
        return calls_of(self.script)

    @cached_property
    def edits(self) -> list[Edit]:
        """Less a shell's removals, which are mostly of what a build made."""
        return [edit for edit in edits_of(self._tool) if not (self.script and edit.deletes_file)]

    @property
    def is_unsandboxed(self) -> bool:
        given = self._input
        escalated = given.get("sandbox_permissions") == "require_escalated"
        return escalated or any(map(given.get, _LEAVES_THE_SANDBOX))

    @cached_property
    def failed(self) -> bool:
        return self._tool.outcome == "failed" or is_failure(self._tool, self.output)

    @cached_property
    def findings(self) -> list[Error]:
        """The errors of a command that failed."""
        return errors_in(self._tool, self.output) if self.failed else []

    @property
    def passed(self) -> bool:
        return self._tool.ok and not self.failed

    @cached_property
    def errors(self) -> list[str]:
        """A command that passes may print errors too, which are then mere noise."""
        return _stated_errors(self.output) if self.failed else _error_lines(self.output)

    @cached_property
    def changed_files(self) -> tuple[str, ...]:
        name = self._tool.name
        if self.command or not self._tool.ok or not _EDITOR.search(name):
            return ()
        if self._input.get("command") == "view":
            return ()
        named = self._text("file_path", "filePath", "path", "notebook_path")
        patched = _PATCHED_FILE.findall(self._patch)
        return self._tool.files or tuple([named] if named else patched)

    @property
    def _patch(self) -> str:
        given = self._tool.input
        if isinstance(given, str):
            return given
        changes = [(path, c) for path, c in self._input.items() if isinstance(c, dict)]
        return self._text("patch", "patchText", "input") or "\n".join(
            f"*** Add File: {path}" if c.get("type") == "add" else str(c.get("unified_diff", ""))
            for path, c in changes
        )

    def _text(self, *names: str) -> str:
        return next((v for name in names if isinstance(v := self._input.get(name), str)), "")


def _stated_errors(output: str) -> list[str]:
    """The error lines of a failed command. A short output is the error, whatever its form."""
    if lines := _error_lines(output):
        return lines
    whole = " ".join(re.sub(r"^Exit code:? \d+", "", output[:1000]).split())
    return [whole] if 0 < len(whole) <= _SHORT_OUTPUT else []


def _error_lines(output: str) -> list[str]:
    return [" ".join(line.split()) for line in error_lines(output)]


def short_path(path: str, project: str) -> str:
    """A file's path as it is in every checkout: from the project's folder, or else its end."""
    path = path.replace("\\", "/")
    if not (path.startswith("/") or path[1:2] == ":"):
        return path.removeprefix("./")
    inside = path.partition(f"/{PurePosixPath(project).name}/")[2]
    return inside or "/".join(PurePosixPath(path).parts[1:][-3:])
