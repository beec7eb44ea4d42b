"""How Claude Code says that a command went to the background, and how it ended there."""

import re
from collections.abc import Iterator

from yesterlog.events.sources.transcript import Result
from yesterlog.events.sources.wording import inside, whole_number

POLLING_TOOLS = ("TaskOutput", "BashOutput")

_TASK = re.compile(r"Command [^\n]{0,200}?\bID: ([\w-]+)")
_NOTIFICATION = re.compile(r"<(?:task|bash)-notification>")
_EXIT_CODE = re.compile(r"exit code (-?\d{1,10})\)?\.?\Z")


def task_of(text: str) -> str | None:
    return match[1] if (match := _TASK.match(text)) else None


def notified(text: str) -> Iterator[tuple[str, Result]]:
    """The commands that a row's notifications say have run to their end."""
    for note in _NOTIFICATION.split(text)[1:] if _NOTIFICATION.match(text.lstrip()) else ():
        task, summary = inside("task-id", note) or inside("shell-id", note), inside("summary", note)
        ended = inside("status", note) in ("completed", "failed")
        if task and summary and ended and (code := _EXIT_CODE.search(summary)):
            yield task, Result(summary, int(code[1]))


def polled(text: str) -> Result | None:
    """The end of a command, from the result of a tool that asked after it."""
    facts = re.split(r"<(?:output|stdout|stderr)>", text, maxsplit=1)[0]
    code = whole_number(inside("exit_code", facts))
    if code is None or inside("status", facts) not in ("completed", "failed"):
        return None
    streams = (inside(name, text) for name in ("output", "stdout", "stderr"))
    return Result("\n".join(filter(None, streams)), code)
