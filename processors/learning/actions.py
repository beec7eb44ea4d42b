"""What a tool step did, whichever client's tool it was: ran a command, or changed files."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from yesterlog.events.bodies.sessions import Step, Tool
from yesterlog.events.model import Envelope
from yesterlog.processors.learning.sentences import shorten
from yesterlog.projections.error_lines import error_lines

_SHELL = re.compile(r"bash|shell|exec|command|terminal|^(?:run|sh|zsh|cmd)$", re.IGNORECASE)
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
_REPAIRS = re.compile(
    r"""(?:(?:uv\ |\S*/)?pip[\d.]*\ (?:un)?install|uv\ (?:add|sync|lock)
    |(?:npm|pnpm|yarn|bun)\ (?:install|add|ci|i)\b|(?:poetry|cargo|bundle)\ (?:add|install|update)
    |(?:apt|apt-get|brew|conda|gem)\ install|go\ (?:get|mod\ tidy)|chmod\ |sed\ -i|gofmt\ .*-w
    |mise\ trust)""",
    re.VERBOSE,
)
# A pipe into `tail` hides the exit status, but not these.
_FAILURE_IN_OUTPUT = re.compile(
    r"^(?:Traceback \(most|FAILED\b|FAIL\b|--- FAIL|npm ERR!|error(?:\[\w+\])?: |\S+\.go:\d+:\d+: "
    r"|.*: No module named )|\b[1-9]\d* (?:failed|errors?)\b",
    re.MULTILINE,
)
_SHORT_OUTPUT = 200


class Action:
    def __init__(self, envelope: Envelope, step: Step, tool: Tool) -> None:
        self.envelope = envelope
        self.ref = step.ref
        self._output = step.text
        self._tool = tool
        self._input: Mapping[str, Any] = tool.input if isinstance(tool.input, dict) else {}
        self.command = self._command()
        """As typed, less a leading `cd` and filters on its output. Empty if it is no command."""
        self.launcher, self.task = split_launcher(self.command)

    @property
    def is_check(self) -> bool:
        """A command that ran to its end, and whose success says something about the project."""
        finished = self._tool.outcome in ("passed", "failed")
        return finished and bool(self.task) and not _LOOKS_AROUND.match(self.task)

    @property
    def is_repair(self) -> bool:
        """A command that installs or changes something."""
        return bool(_REPAIRS.match(self.task)) and self.passed

    @cached_property
    def failed(self) -> bool:
        if not self._tool.ok:
            return self._tool.outcome == "failed"
        status_hidden = self._tool.exit_code is None or "|" in str(self._tool.input)
        return status_hidden and bool(_FAILURE_IN_OUTPUT.search(self._output[-4000:]))

    @property
    def passed(self) -> bool:
        return self._tool.ok and not self.failed

    @cached_property
    def errors(self) -> list[str]:
        """A command that passes may print errors too, which are then mere noise."""
        return stated_errors(self._output) if self.failed else _error_lines(self._output)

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
    def wrote_whole_file(self) -> bool:
        return bool(self._text("content", "file_text")) or "*** Add File: " in self._patch

    def new_code(self) -> str:
        """An edit's code, from its first new line to its last, on one line."""
        old = self._text("old_string", "oldString", "old_str").splitlines()
        new = self._text("new_string", "newString", "new_str").splitlines()
        if patch := self._patch.splitlines():
            old = [line[1:] for line in patch if line.startswith("-")]
            new = [line[1:] for line in patch if line.startswith("+") and line[:3] != "+++"]
        before = {line.strip() for line in old}
        lines = [
            code for line in new if (code := line.strip()) and not code.startswith(("#", "//"))
        ]
        fresh = [index for index, line in enumerate(lines) if line not in before]
        return " ".join(lines[fresh[0] : fresh[-1] + 1]) if fresh else ""

    @property
    def plan(self) -> list[str] | None:
        """The unfinished items, if the step set the agent's to-do list."""
        items = self._input.get("todos") or self._input.get("plan")
        if not isinstance(items, list):
            return None
        return [
            shorten(str(item.get("content") or item.get("step") or ""), 200)
            for item in items
            if isinstance(item, dict) and item.get("status") in ("pending", "in_progress")
        ]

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

    def _command(self) -> str:
        if not _SHELL.search(self._tool.name):
            return ""
        given = self._input.get("command") or self._input.get("cmd") or self._tool.input
        if isinstance(given, list):
            wrapped = len(given) == 3 and given[1] in ("-c", "-lc")
            given = given[2] if wrapped else " ".join(map(str, given))
        if not isinstance(given, str):
            return ""
        return _OUTPUT_FILTER.sub("", _PREAMBLE.sub("", given.strip())).strip()


def split_launcher(command: str) -> tuple[str, str]:
    """How a command is started (variables, wrappers, an interpreter), and what it starts."""
    task = _LAUNCHER.sub("", command, count=1)
    return command.removesuffix(task), task


def stated_errors(output: str) -> list[str]:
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
