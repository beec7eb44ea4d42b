"""Repairing what an earlier release missed or misread."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.export import backup
from yesterlog.api.operations.imports import PathName, find_history, open_importer
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.memories import MemoryNoted, MemoryRetracted
from yesterlog.events.bodies.sessions import SessionStarted, Step
from yesterlog.events.errors import InvalidInput
from yesterlog.events.log.schema import READING, READING_STATE
from yesterlog.events.log.store import Log
from yesterlog.events.model import Event
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.progress import Progress, no_progress


class RepairedMemory(msgspec.Struct, frozen=True):
    id: str
    project: str
    text: str
    """Empty for a private memory."""


class Repair(msgspec.Struct, frozen=True, kw_only=True):
    applied: bool
    """False for a dry run."""
    sessions_read: int
    """The sessions whose transcripts were found. The rest were judged by their stored steps."""
    steps_added: int
    steps_amended: int
    learned: list[RepairedMemory]
    withdrawn: list[RepairedMemory]
    """`pin` brings one back."""


def repair(
    home: Home,
    paths: Iterable[PathName] | PathName = (),
    *,
    project: ProjectRef = None,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Repair:
    """Bring the whole home to what a fresh import would give, and keep the user's decisions.

    It reads again the clients' history, the rules files beside sessions, and `paths`, but takes in
    no session or file that the home lacks. `project` is the one that `paths` were imported into.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not dry_run:
        return _repair(home, paths, project, progress)
    with (
        tempfile.TemporaryDirectory(prefix="repair-", dir=home.path) as folder,
        closing(_Copy(backup(home, folder).parent, home.settings, home.clock)) as copy,
    ):
        return msgspec.structs.replace(_repair(copy, paths, project, progress), applied=False)


def needs_repair(home: Home) -> bool:
    """Whether an earlier release recorded in this home, and `repair` has not run since."""
    recorded = home.log.read(types=[Step.TYPE, MemoryNoted.TYPE], raw=True)
    return home.log.state(READING_STATE) != READING and next(recorded, None) is not None


class _Copy(Home):
    def finish_erasures(self) -> None:
        """A dry run leaves the checkouts that the home shares alone."""


def _repair(home: Home, paths: list[PathName], project: ProjectRef, progress: Progress) -> Repair:
    from yesterlog.processors.repair.rereading import Rereading
    from yesterlog.processors.repair.stored_steps import repair_stored_steps

    start = home.log.head()
    batch = Rereading(home.recorder, home.projects, lambda skip: None)
    given = open_importer(home, batch, project, progress=progress)
    given.run(paths)
    if given.failures:
        raise InvalidInput("\n".join(given.failures))
    # What cannot be read of these is left to the stored steps.
    open_importer(home, batch, None, progress=progress).run(_files_found(home))
    repair_stored_steps(home.recorder, other_than=batch.sessions)
    home.extraction.revise(progress=progress)
    home.log.set_state(READING_STATE, READING)
    return _since(home.log, start, len(batch.sessions))


def _files_found(home: Home) -> Iterator[Path]:
    from yesterlog.api.clients.registry import CLIENTS
    from yesterlog.events.sources.markdown.rule_folders import RULES_FILES

    yield from (path for history in find_history(home) for path in history.paths)
    starts = home.log.read(types=[SessionStarted.TYPE])
    folders = {start.read(SessionStarted).cwd for start in starts if start.body}
    folders |= {os.getcwd(), *(str(c.rules_folder) for c in CLIENTS if c.rules_folder)}
    files = (Path(folder, name) for folder in filter(None, folders) for name in RULES_FILES)
    yield from sorted(filter(os.path.isfile, files))


def _since(log: Log, start: int, sessions_read: int) -> Repair:
    def targets(type: str) -> set[str]:
        return {id for event in log.read(start, types=[type]) for id in event.envelope.targets}

    return Repair(
        applied=True,
        sessions_read=sessions_read,
        steps_added=sum(1 for _ in log.read(start, types=[Step.TYPE], raw=True)),
        steps_amended=len(targets(StepAmended.TYPE)),
        learned=_listed(log.read(start, types=[MemoryNoted.TYPE])),
        withdrawn=_listed(log.by_ids(targets(MemoryRetracted.TYPE)).values()),
    )


def _listed(memories: Iterable[Event]) -> list[RepairedMemory]:
    return [
        RepairedMemory(
            memory.envelope.id,
            memory.envelope.project,
            memory.read(MemoryNoted).text if memory.envelope.privacy == "open" else "",
        )
        for memory in sorted(memories, key=lambda memory: memory.position)
        if memory.body
    ]
