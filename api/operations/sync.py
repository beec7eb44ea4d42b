"""Keeping one person's machines in step through a folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from yesterlog.api.home import Home
from yesterlog.events.admission.admit import repair_unicode
from yesterlog.events.errors import InvalidInput, NotFound, StorageError
from yesterlog.events.locks import file_lock
from yesterlog.events.model import Event
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.processors.sync.state import SyncChoices, SyncState, load_choices, save_choices

_NOT_SET = "no folder is set for sync; name one, as in `yesterlog sync ~/Sync/yesterlog`"


class Synced(msgspec.Struct, frozen=True):
    sent: int
    received: int
    folder: str
    skipped: list[str]
    """Files that could not be read in full, each with the cause. Their intact events are taken."""


class SyncStatus(msgspec.Struct, frozen=True):
    folder: str
    reachable: bool
    private: bool
    excluded: list[str]
    waiting: int
    """Events that have yet to be sent."""
    sent_at: datetime | None
    received_at: datetime | None
    skipped: list[str]


def sync(
    home: Home,
    folder: str | os.PathLike[str] | None = None,
    *,
    include_private: bool | None = None,
    exclude: Iterable[str | Path] | str | Path = (),
    include: Iterable[str | Path] | str | Path = (),
    progress: Progress = no_progress,
) -> Synced:
    """Exchange events with your other machines through a folder, which is not encrypted.

    The folder and the choices are kept, and the daemon goes on with them. `exclude` leaves
    projects out, both ways, and `include` takes that back. Private events stay at home unless
    `include_private` was given for this folder.
    """
    with _lock(home):
        before = load_choices(home.log)
        if folder is None and before.folder is None:
            raise NotFound(_NOT_SET)
        if folder is None and not _is_reachable(home, before):
            raise StorageError(
                f"{before.folder} is away or empty. Mount it, or name it again to fill it anew"
            )
        excluded = (set(before.excluded) | _keys(home, exclude)) - _keys(home, include)
        path = Path(before.folder or "") if folder is None else _prepared(home, folder)
        if include_private is None:
            include_private = before.private and before.folder == str(path)
        choices = SyncChoices(str(path), bool(include_private), tuple(sorted(excluded)))
        save_choices(home.log, choices)
        return _run(home, choices, progress)


def stop_syncing(home: Home) -> str:
    """Leave the sync folder alone, and return it. No file is removed."""
    with _lock(home):
        choices = load_choices(home.log)
        if choices.folder is None:
            raise NotFound(_NOT_SET)
        save_choices(home.log, replace(choices, folder=None, private=False))
    return choices.folder


def sync_status(home: Home) -> SyncStatus | None:
    """The sync folder, the choices and what waits; None if no folder is set."""
    choices = load_choices(home.log)
    if choices.folder is None:
        return None
    from yesterlog.processors.sync.rounds import Round

    next_round = Round(home.recorder, choices, Path(choices.folder))
    checkpoint = SyncState(home.log).get()
    return SyncStatus(
        folder=choices.folder,
        reachable=_is_reachable(home, choices),
        private=choices.private,
        excluded=list(choices.excluded),
        waiting=next_round.waiting(),
        sent_at=checkpoint.sent_at,
        received_at=checkpoint.received_at,
        skipped=next_round.folder.problems(),
    )


def keep_syncing(home: Home) -> Synced | None:
    """A round, if a folder is set and is there. A drive that is away is no fault."""
    return _run_if_there(home, sending=True)


def receive_before_forgetting(home: Home) -> set[str]:
    """Take in what `forget` may have to find. Nothing is sent, as it may be about to go.

    Returns the ids of the steps that were pruned here, but are still in the folder.
    """
    if load_choices(home.log).folder is None:
        return set()
    from yesterlog.processors.sync.erasures import Erasures

    with suppress(StorageError):
        _run_if_there(home, sending=False)
    return Erasures(home.recorder).pruned_copies()


def copies_in_sync_folder(home: Home, ids: set[str]) -> Iterator[Event]:
    if ids and (folder := load_choices(home.log).folder):
        from yesterlog.processors.sync.folder import events_in

        yield from (event for event in events_in(Path(folder)) if event.envelope.id in ids)


def sweep_sync_folder(home: Home, *, dry_run: bool) -> list[str]:
    """A round for `forget`, which must not fail for it. Returns the copies that it leaves."""
    folder = load_choices(home.log).folder
    if folder is None:
        return []
    left = ["your other machines until they sync, and old versions that the folder's carrier keeps"]
    with suppress(StorageError):
        if dry_run or keep_syncing(home):
            return left
    return [f"{folder}, which is out of reach, until the next sync", *left]


def sync_directories(home: Home) -> list[Path]:
    from yesterlog.processors.sync.folder import directories

    folder = load_choices(home.log).folder
    try:
        return directories(Path(folder)) if folder else []
    except OSError:
        return []


def _run_if_there(home: Home, *, sending: bool) -> Synced | None:
    if load_choices(home.log).folder is None:
        return None
    with _lock(home):
        choices = load_choices(home.log)
        return _run(home, choices, no_progress, sending) if _is_reachable(home, choices) else None


def _run(home: Home, choices: SyncChoices, progress: Progress, sending: bool = True) -> Synced:
    from yesterlog.processors.sync.rounds import Round

    # No other home extracts from this one's steps, and this may be its last round.
    home.extraction.extract(progress=progress)
    done = Round(home.recorder, choices, Path(choices.folder or ""))
    try:
        (done.run if sending else done.receive)(progress)
    except OSError as error:
        raise StorageError(f"cannot sync through {choices.folder}: {error}") from error
    finally:
        home.finish_erasures()
    return Synced(done.sent, done.received, str(done.folder.path), done.folder.problems())


def _lock(home: Home) -> AbstractContextManager[bool]:
    return file_lock(home.path / "sync.lock")


def _prepared(home: Home, folder: str | os.PathLike[str]) -> Path:
    name = os.fspath(folder)
    if not name.strip() or repair_unicode(name) != name:
        raise InvalidInput(f"{name!r} is not a folder's name")
    path = Path(os.path.abspath(os.path.expanduser(name)))
    if Path(os.path.realpath(path)).is_relative_to(home.path.resolve()):
        raise InvalidInput(f"{path} is in the home, which must not be carried between machines")
    try:
        path.mkdir(mode=0o700, exist_ok=True)  # a missing parent may be a drive that is away
    except FileExistsError as error:
        raise InvalidInput(f"{path} is not a folder") from error
    except OSError as error:
        raise InvalidInput(f"cannot make {path} in {path.parent}: {error.strerror}") from error
    return path


def _is_reachable(home: Home, choices: SyncChoices) -> bool:
    """An empty folder that had files may be the mount point of a drive that is away."""
    if choices.folder is None or not os.path.isdir(choices.folder):
        return False
    return bool(sync_directories(home)) or not SyncState(home.log).first("listing", 1)


def _keys(home: Home, projects: Iterable[str | Path] | str | Path) -> set[str]:
    named = [projects] if isinstance(projects, str | Path) else projects
    return {key for project in named for key in home.projects.scope(project)}
