"""Reading clients' transcripts and other files into the log."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from yesterlog.api.home import Home
from yesterlog.events.errors import InvalidInput
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.progress import Progress, no_progress

if TYPE_CHECKING:
    from yesterlog.events.sources.batch import Batch, Skip
    from yesterlog.events.sources.files import ClientHistory
    from yesterlog.events.sources.importer import Importer

PathName = str | os.PathLike[str]
_FAILURES_SHOWN = 5
# A line that is still being written, one past a limit, and one that is not to be stored.
_NO_FAULT_OF_THE_READER = re.compile(r"cut short|the line (?:is|has) over|privacy tag")


class ImportResult(msgspec.Struct, frozen=True):
    appended: int
    duplicates: int
    """Events that the log already held."""
    skipped: int
    """Lines that were left out. Each was given to `on_skip`."""
    passed_over: int = 0
    """Files inside a folder that are in no known format."""


def import_paths(
    home: Home,
    paths: Iterable[PathName] | PathName,
    project: ProjectRef = None,
    *,
    session: str | None = None,
    progress: Progress = no_progress,
    on_skip: "Callable[[Skip], None] | None" = None,
    author: str | None = None,
    captured: bool = False,
) -> ImportResult:
    """Append what is new in these files and folders; `-` is standard input.

    `project` takes the place of each transcript's own. `session` picks one session, with its
    subagents, out of a database that holds many. A named file that cannot be read raises
    InvalidInput, once the other files are in.

    `author` names the person in user steps that have none. Without it, git's configuration does,
    for this user's own history and for files that were `captured` on this machine.
    """
    from yesterlog.processors.learning.rules_files import RulesBatch

    unread: dict[str, Skip] = {}

    def skipped(skip: "Skip") -> None:
        if not _NO_FAULT_OF_THE_READER.search(skip.reason):
            unread.setdefault(skip.path, skip)
        if on_skip:
            on_skip(skip)

    names = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    batch = RulesBatch(home.recorder, skipped)
    importer = open_importer(
        home, batch, project, session=session, progress=progress, author=author, captured=captured
    )
    importer.run(names)
    _note_clients(home, names if importer.files_read and not captured else [], unread.values())
    if failures := importer.failures:
        lines = failures[:_FAILURES_SHOWN]
        if len(failures) > _FAILURES_SHOWN:
            lines.append(f"{len(failures) - _FAILURES_SHOWN:,} more files could not be read.")
        if importer.files_read:
            lines.append(f"The other files were imported: {batch.appended:,} new events.")
        raise InvalidInput("\n".join(lines))
    return ImportResult(batch.appended, batch.duplicates, batch.skipped, importer.passed_over)


def _note_clients(home: Home, asked: list[PathName], unread: "Collection[Skip]") -> None:
    """An import that the user asks for makes up for missed sessions, and tells of what it skips."""
    from yesterlog.api.clients.common import capture_notes
    from yesterlog.api.clients.registry import CLIENTS

    def located(name: PathName) -> Path:
        return Path(os.path.realpath(os.path.expanduser(name)))

    paths = [located(name) for name in asked if name != "-"]
    for client in CLIENTS if paths or unread else ():
        folder = located(client.history_folder)
        own = (skip for skip in unread if located(skip.path).is_relative_to(folder))
        places = [f"{skip.path}:{skip.line}" if skip.line else skip.path for skip in own]
        is_asked = any(p.is_relative_to(folder) or folder.is_relative_to(p) for p in paths)
        if is_asked and folder.is_dir():
            capture_notes.note_capture(home.path, client.name)
        if is_asked or places:
            capture_notes.note_unread(home.path, client.name, places)


def open_importer(
    home: Home,
    batch: "Batch",
    project: ProjectRef,
    *,
    progress: Progress,
    session: str | None = None,
    author: str | None = None,
    captured: bool = False,
) -> "Importer":
    from yesterlog.api.clients.registry import CLIENTS
    from yesterlog.events.sources.importer import Importer

    if isinstance(project, str):
        home.projects.key(project)  # refuses an empty name once, not on every line
    return Importer(
        home.recorder,
        home.projects,
        batch,
        project=project,
        session=session,
        rules_folders=[folder for client in CLIENTS if (folder := client.rules_folder)],
        progress=progress,
        author=(author or "").strip() or None,
        own_folders=[client.history_folder for client in CLIENTS],
        captured=captured,
    )


def find_history(home: Home) -> "list[ClientHistory]":
    """The transcripts that coding clients keep on this machine. None of them is opened."""
    from yesterlog.api.clients.registry import CLIENTS
    from yesterlog.events.sources.files import ClientHistory

    found = []
    for client in CLIENTS:
        if paths := client.history():
            size = sum(path.stat().st_size for path in paths)
            found.append(ClientHistory(client.title, client.history_folder, tuple(paths), size))
    return found
