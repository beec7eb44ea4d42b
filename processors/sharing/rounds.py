"""One round of sharing: take the folder's files in, then write what it lacks."""

from typing import Literal

import msgspec

from yesterlog.events.recorder import Recorder
from yesterlog.events.repository import git_files
from yesterlog.events.sources.batch import Skip
from yesterlog.processors.sharing import records
from yesterlog.processors.sharing.checkouts import mark
from yesterlog.processors.sharing.folder import Folder
from yesterlog.processors.sharing.inbox import FolderInbox, OpenLedger
from yesterlog.processors.sharing.outbox import FolderOutbox

Writing = Literal["all", "new", "nothing"]


class Shared(msgspec.Struct, frozen=True, kw_only=True):
    project: str
    folder: str
    written: int
    """Files, of memories and of decisions about them."""
    received: int
    """Events."""
    removed: int
    """Files of forgotten memories."""
    skipped: list[Skip]
    ignored: bool
    """Whether git ignores the folder, so that nothing would reach the team."""


def run_round(
    recorder: Recorder, ledger: OpenLedger, project: str, folder: Folder, writing: Writing
) -> Shared:
    inbox = FolderInbox(recorder, ledger, project, folder)
    inbox.run()
    removed = _remove_forgotten(inbox, folder)
    files: list[tuple[str, records.Written]] = []
    if writing != "nothing":
        outgoing = FolderOutbox(recorder.log, inbox, folder.checkout, only_new=writing == "new")
        with ledger() as view:
            files += outgoing.memories(view)
        files += [*outgoing.decisions(), *outgoing.erasures()]
        files += [(record.id, records.write_decision(record)) for record in inbox.dates.values()]
    written = [(id, file, stamp) for id, file in files if (stamp := folder.add(file)) is not None]
    memories = {stamp: id for id, file, stamp in written if stamp and file.name.endswith(".md")}
    inbox.known.save(inbox.contents, dict(memories))
    mark(recorder.log, "filed", (id for id, _ in files))
    problems = sorted(inbox.contents.problems.items())
    return Shared(
        project=project,
        folder=str(folder.path),
        written=len(written),
        received=len(inbox.appended),
        removed=len(removed),
        skipped=[Skip(str(folder.path / n), 0, why) for n, why in problems if n not in removed],
        ignored=writing == "all" and git_files.is_ignored(folder.path / "memory.md"),
    )


def erase_from(
    recorder: Recorder, ledger: OpenLedger, project: str, folder: Folder, *, announce: bool
) -> None:
    """Remove forgotten memories' files, and with `announce` tell the team. Take nothing in."""
    inbox = FolderInbox(recorder, ledger, project, folder)
    _remove_forgotten(inbox, folder)
    if announce:
        files = list(FolderOutbox(recorder.log, inbox, folder.checkout, only_new=True).erasures())
        for _, file in files:
            folder.add(file)
        mark(recorder.log, "filed", (id for id, _ in files))


def _remove_forgotten(inbox: FolderInbox, folder: Folder) -> set[str]:
    names = set(inbox.forgotten())
    for name in names:
        folder.remove(name)
    return names
