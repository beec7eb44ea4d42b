"""How a project is built, tested, checked and run: the few commands that its sessions rely on."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, get_args

import apsw
import msgspec

from yesterlog.events.clock import from_micros, to_micros
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.projections.commands.purposes import Purpose
from yesterlog.projections.commands.script import calls_of

_RUNS_READ = 400
_MOST_FOR_A_PURPOSE = 2
_MOST_STOPPED = 2
_LATEST_RUNS = f"""
SELECT id, session, at, purpose, command, works, folder,
    (SELECT folder FROM folders WHERE session = runs.session AND is_start = 1 ORDER BY at LIMIT 1),
    (SELECT folder FROM folders WHERE session = runs.session AND is_start = 0 AND at <= runs.at
        ORDER BY at DESC LIMIT 1)
FROM runs WHERE project {IN_LIST} AND at <= ? ORDER BY at DESC, position DESC LIMIT {_RUNS_READ}
"""
_WORKTREE = re.compile(r"^(?:\.\w+/|\.)?worktrees/[^/]+/?")


class ProjectCommand(msgspec.Struct, frozen=True):
    purpose: Purpose
    command: str
    folder: str
    """From the folder in which sessions start. Empty for that folder."""
    works: bool
    """False if it used to pass, and was missing when it was last tried."""
    sessions: int
    """How many recent sessions it passed in."""
    step: str
    """The id of the step that last showed this."""
    at: datetime

    @property
    def text(self) -> str:
        where = f" in {self.folder}/" if self.folder else ""
        return f"{self.purpose}: `{self.command}`{where}{'' if self.works else ' no longer works'}"


class _Run(NamedTuple):
    step: str
    session: str | None
    at: int
    works: bool


def project_commands(
    db: apsw.Connection, projects: Collection[str], *, as_of: datetime | None = None
) -> list[ProjectCommand]:
    """Up to two for each purpose, then those that stopped working. `db` is `commands`."""
    runs: dict[tuple[Purpose, str, str], list[_Run]] = defaultdict(list)
    rows = db.execute(_LATEST_RUNS, (as_list(projects), to_micros(as_of) if as_of else 2**62))
    for step, session, at, purpose, command, works, folder, start, shell in rows:
        # A client takes its shell back when it leaves the project.
        place = _within(folder, start) if folder else _within(shell or ".", start) or ""
        if place is not None:
            runs[purpose, command, place].append(_Run(step, session, at, bool(works)))
    found = [_summary(*key, its_runs) for key, its_runs in runs.items()]
    found.sort(key=lambda each: (each.sessions, each.at), reverse=True)
    working = [each for each in found if each.works]
    elsewhere = {each.command for each in working}
    stopped = [c for c in found if not c.works and c.sessions and c.command not in elsewhere]
    best = (each for purpose in get_args(Purpose) for each in _best(working, purpose))
    return [*best, *stopped[:_MOST_STOPPED]]


def _summary(purpose: Purpose, command: str, folder: str, runs: list[_Run]) -> ProjectCommand:
    last, sessions = runs[0], len({run.session for run in runs if run.works})
    at = from_micros(last.at)
    return ProjectCommand(purpose, command, folder, last.works, sessions, last.step, at)


def _best(commands: list[ProjectCommand], purpose: Purpose) -> Iterator[ProjectCommand]:
    """The most used, and one of another tool, if that is a habit too or has taken over."""
    fitting = [each for each in commands if each.purpose == purpose]
    tools: dict[str, ProjectCommand] = {}
    for each in fitting:
        if each.sessions > 1 or (each.at >= fitting[0].at and (each.folder or each is fitting[0])):
            tools.setdefault(calls_of(each.command)[0].task.split()[0], each)
    yield from list(tools.values())[:_MOST_FOR_A_PURPOSE]


@lru_cache(maxsize=256)
def _within(folder: str, start: str | None) -> str | None:
    """None for a folder of some other project."""
    path = posixpath.normpath(folder)
    if start and f"{path}/".startswith(f"{start.rstrip('/')}/"):
        path = path[len(start.rstrip("/")) + 1 :]
    if path.startswith(("/", "~", "..", "$")) or path[1:2] == ":":
        return None
    return "" if path == "." else _WORKTREE.sub("", path)
