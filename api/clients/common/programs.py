"""The commands that clients run, and how to know them again in a client's settings."""

import os
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from yesterlog.api.ipc.endpoint import Endpoint
from yesterlog.events.errors import YesterlogError

HOOK = "yesterlog-hook"
HOME_VARIABLE = "YESTERLOG_HOME"

_LONGEST_SHEBANG = 120


@dataclass(frozen=True)
class Programs:
    """How a client is to reach a home."""

    home: Path
    http: Endpoint | None = None
    """None for MCP on standard input and output."""
    profile: str = "default"
    variables: tuple[str, ...] = ()
    """Those that a daemon needs, for a client that does not pass on its environment."""

    @property
    def environment(self) -> dict[str, str]:
        return {} if self.home == usual_home() else {HOME_VARIABLE: str(self.home)}

    @property
    def hook(self) -> list[str]:
        settings = [f"{name}={value}" for name, value in self.environment.items()]
        return [*(["env", *settings] if settings else []), *_command(HOOK)]

    @property
    def mcp(self) -> list[str]:
        profile = [] if self.profile == "default" else ["--profile", self.profile]
        return [*_command("yesterlog"), "mcp", *profile]


def usual_home() -> Path:
    return Path.home() / ".yesterlog"


def split_environment(words: list[str]) -> tuple[dict[str, str], list[str]]:
    """The variables that a command sets in front of its program, and the rest."""
    variables, words = {}, words[1:] if words[:1] == ["env"] else words
    while words and "=" in words[0] and words[0].partition("=")[0].isidentifier():
        name, _, variables[name] = words[0].partition("=")
        words = words[1:]
    return variables, words


def runs_our_hook(command: object) -> bool:
    """True for our hook alone: a command that does more, or only mentions it, is the user's."""
    if not isinstance(command, str):
        return False
    try:
        _, words = split_environment(shlex.split(command))
    except ValueError:
        return False
    *before, last = [os.path.basename(word) for word in words] or [""]
    return last == HOOK and (not before or (len(before) == 1 and before[0].startswith("python")))


def why_it_cannot_run(words: list[str]) -> str | None:
    if not words:
        return "it names no program"
    program = shutil.which(words[0])
    if program is None:
        where = "is missing or not executable" if "/" in words[0] else "is not on the PATH"
        return f"{words[0]} {where}"
    if os.path.basename(program).startswith("python"):
        script = "".join(words[1:2])
        return f"{script} is missing" if script[:1] == "/" and not os.path.isfile(script) else None
    with open(program, "rb") as file:
        line = file.readline(1000)
    for interpreter in line[2:].split()[:1] if line.startswith(b"#!") else []:
        if not os.path.exists(interpreter):
            return f"{os.fsdecode(interpreter)}, which runs {program}, is missing"
    return None


def _command(name: str) -> list[str]:
    """By absolute path: a client started from the desktop has another PATH."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = [sysconfig.get_path("scripts", scheme) for scheme in schemes]
    program = shutil.which(name, path=os.pathsep.join(folders)) or shutil.which(name)
    if program is None:
        raise YesterlogError(f"the program {name} is not in {folders[0]}; install Yesterlog again")
    fits_a_shebang = " " not in sys.executable and len(sys.executable) <= _LONGEST_SHEBANG
    return [*([] if fits_a_shebang else [sys.executable]), os.path.abspath(program)]
