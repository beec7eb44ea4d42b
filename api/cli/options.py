"""Arguments and set-up that commands share."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from yesterlog.api.cli.terminal import printable
from yesterlog.events.errors import InvalidInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import datetime
    from pathlib import Path

    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    from yesterlog.api.memory import Memory
    from yesterlog.processors.progress import Progress

_SECONDS_BEFORE_BARS = 0.5


def open_memory() -> Memory:
    from yesterlog.api.memory import Memory

    return Memory.open()


def add_project(parser: argparse.ArgumentParser, default: str = "the current folder's") -> None:
    parser.add_argument(
        "--project", type=project, help=f"a project's name or folder (default: {default})"
    )


def project(text: str) -> str | Path:
    """A folder if it is written as a path and exists; else a name, used as it is."""
    if not text.strip():
        raise argparse.ArgumentTypeError("a project's name cannot be empty")
    if text.startswith((".", "/", "~")) and os.path.isdir(os.path.expanduser(text)):
        from pathlib import Path

        return Path(text).expanduser().absolute()
    return text


def timestamp(text: str) -> datetime:
    from yesterlog.events.timestamps import parse_timestamp

    try:
        return parse_timestamp(text)
    except InvalidInput as error:
        raise argparse.ArgumentTypeError(printable(str(error))) from error


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def confirm(question: str) -> bool:
    """Ask on the terminal. Without one, the answer is no."""
    if not sys.stdin.isatty():
        return False
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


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
