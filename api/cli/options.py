"""Arguments and set-up that commands share."""

from __future__ import annotations

import argparse
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime

from yesterlog.api.cli.terminal import local_time, printable, warn
from yesterlog.events.errors import InvalidInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    from yesterlog.api.memory import Memory
    from yesterlog.processors.progress import Progress

TIME_HELP = (
    "A TIME is a date, a time such as 2026-03-02T09:30:00Z (UTC unless it names a zone), now,"
    " today or yesterday (from midnight here), or an age such as 2h or '3 days ago'."
    " --since, --until, --as-of and --known-at include the whole of a local day."
)

_MORE_THAN_ANY = 10**15  # and still a number to SQLite
_SECONDS_BEFORE_BARS = 0.5
_CLOCK_WITHOUT_ZONE = r"[T ]\d\d?:\d\d(:[\d.]+)?$"
_GENERATED_ID_CHARS = 16


def open_memory() -> Memory:
    from yesterlog.api.memory import Memory

    return Memory.open()


def add_project(parser: argparse.ArgumentParser, default: str = "the current folder's") -> None:
    parser.add_argument(
        "--project", type=project, help=f"a project's name or folder (default: {default})"
    )


def accept_project(parser: argparse.ArgumentParser) -> None:
    """An id needs no project, but a script may pass the same options to every command."""
    parser.add_argument("--project", help=argparse.SUPPRESS)


def project(text: str) -> str | Path:
    """A folder if it is written as a path and exists; else a name, used as it is."""
    if not text.strip():
        raise argparse.ArgumentTypeError("a project's name cannot be empty")
    if text.startswith((".", "/", "~")) and os.path.isdir(os.path.expanduser(text)):
        from pathlib import Path

        return Path(text).expanduser().absolute()
    return text


def timestamp(text: str, bound: str | None = None) -> datetime:
    from yesterlog.events.asked_times import parse_bound, parse_time

    try:
        when = parse_bound(bound, text) if bound else parse_time(text)
    except InvalidInput as error:
        raise argparse.ArgumentTypeError(printable(str(error))) from error
    # Times are printed in the local zone, so one that is copied from the output would be off.
    if re.search(_CLOCK_WITHOUT_ZONE, text) and local_time(when) != f"{when:%Y-%m-%d %H:%M}":
        warn(f"{text!r} names no zone, so it is read as UTC: {local_time(when)} here.")
    return when


def add_bound(parser: argparse._ActionsContainer, name: str, help: str) -> None:
    flag = f"--{name.replace('_', '-')}"
    parser.add_argument(flag, type=lambda text: timestamp(text, name), metavar="TIME", help=help)


def full_session_id(memory: Memory, text: str) -> str:
    """The session that this is the start of; else the text, for the command to look up."""
    if not text or next(memory.events(session=text), None):
        return text
    sessions = memory.sessions(limit=None, include_private=True, all_projects=True)
    # Only the long ids that clients generate: someone who asks for `run-1` does not mean `run-10`.
    ids = sorted({s.id for s in sessions if len(s.id) >= _GENERATED_ID_CHARS})
    found = [id for id in ids if id.startswith(text)]
    if len(found) > 1:
        raise InvalidInput(f"several sessions start with {text!r}: {', '.join(found[:3])}")
    return found[0] if found else text


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return min(int(text), _MORE_THAN_ANY)


def confirm(question: str, *, default: bool = False) -> bool:
    """Ask on the terminal; Enter gives the default. Without a terminal, the answer is no."""
    if not sys.stdin.isatty():
        return False
    print(f"{question} [{'Y/n' if default else 'y/N'}] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    return default if answer.isspace() else answer.strip().lower() in ("y", "yes")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars on a terminal's standard error, once the work has proved to be long."""
    started = time.monotonic()
    tasks: dict[str, TaskID] = {}
    bars: Bars | None = None

    def report(task: str, done: int, total: int) -> None:
        nonlocal bars
        if bars is None:
            if not sys.stderr.isatty() or time.monotonic() - started < _SECONDS_BEFORE_BARS:
                return
            from rich.console import Console
            from rich.progress import Progress as Bars

            bars = stack.enter_context(
                Bars(console=Console(stderr=True), transient=True, redirect_stdout=False)
            )
        if task not in tasks:
            tasks[task] = bars.add_task(task)
        bars.update(tasks[task], completed=done, total=total or None)

    with ExitStack() as stack:
        yield report
