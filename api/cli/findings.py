"""What an import found in a project's history, and the one command to run next."""

import shlex
from pathlib import Path

from yesterlog.api.cli.terminal import one_line, say
from yesterlog.api.memory import Memory

_SHOWN = 3


def say_findings(memory: Memory, project: str | Path | None) -> None:
    """`project` is None for the current folder's."""
    backlog = memory.learn_backlog(project=project)
    if not backlog.turns:
        return
    requests = memory.repeated_requests(project=project, limit=_SHOWN)
    errors = memory.recurring_errors(project=project, limit=_SHOWN)
    if requests:
        say(("\nWhat you keep asking for", "bold"))
    for request in requests:
        say(" ", _sessions(len(request.sessions)), one_line(request.text, 80))
    if errors:
        say(("\nErrors that keep coming back", "bold"))
    for error in errors:
        fixed = ("(a fix is known)" if error.fix else "", "green")
        say(" ", _sessions(len(error.sessions)), one_line(error.error, 80), fixed)
    option = f" --project {shlex.quote(str(project))}" if project else ""
    read = "this session" if backlog.sessions == 1 else f"these {backlog.sessions:,} sessions"
    if requests:
        say(f"\nNext: `yesterlog learn{option}` has your agent find the lessons in {read}.")
    else:
        say(f"\nNext: `yesterlog backtest{option}` shows what {read} would have been told.")


def _sessions(count: int) -> tuple[str, str]:
    return f"{count:>3} sessions:", "dim"
