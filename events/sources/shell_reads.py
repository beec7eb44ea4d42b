"""The files that a command plainly shows. Some clients have no other way to read one."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

_SHELLS = frozenset(
    {"bash", "shell", "shell_command", "local_shell", "exec_command", "run_shell_command"}
)
_READERS = frozenset({"cat", "nl", "sed", "head", "tail"})
_MAY_READ = re.compile(rf"\b(?:{'|'.join(_READERS)}) ")
_CHARS_READ = 2000
_TOKEN = re.compile(r"""\d?[<>]++&?\ ?[^\s;&|]*+|[;&|\n]|(?:[^\s'";&|<>]|'[^']*+'|"[^"]*+")++""")
_NO_FILE = re.compile(r"^(?:[-+]|\d+$|\d?[<>]|/dev/|$)|[$*?`{\\]|\)$")


def files_shown(tool: str, given: Any) -> Iterator[str]:
    """As the command names them, behind the folder of its own `cd`."""
    script = _script(given)[:_CHARS_READ].partition("<<")[0] if tool.lower() in _SHELLS else ""
    if not _MAY_READ.search(script):
        return
    folder, words = "", list[str]()
    for token in (*_TOKEN.findall(script), ";"):
        if token not in (";", "&", "|", "\n"):
            words.append(token.strip("'\""))
            continue
        program, *arguments = words or [""]
        words = []
        if program == "cd" and arguments:
            folder = posixpath.join(folder, arguments[-1])
        elif program in _READERS and "$" not in folder:
            named = _without_scripts(arguments) if program == "sed" else arguments
            yield from (posixpath.join(folder, name) for name in named if not _NO_FILE.search(name))


def _without_scripts(arguments: list[str]) -> list[str]:
    operands = [word for word in arguments if word and not word.startswith("-")]
    return operands[max(arguments.count("-e"), 1) :]


def _script(given: Any) -> str:
    command = given.get("command") or given.get("cmd") if isinstance(given, dict) else given
    if isinstance(command, list):
        is_script = len(command) == 3 and command[1] in ("-c", "-lc")
        command = command[2] if is_script else " ".join(map(str, command))
    return command if isinstance(command, str) else ""
