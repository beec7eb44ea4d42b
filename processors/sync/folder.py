"""The sync folder: which of its files are new to this home, and where it writes its own."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec

from yesterlog.events.admission.admit import repair_unicode
from yesterlog.events.ids import derived_id
from yesterlog.events.log.store import Log
from yesterlog.events.model import Event
from yesterlog.processors.sync.files import read_file, write_file
from yesterlog.processors.sync.state import SyncState

# A carrier's conflict copy adds to the end of a name.
_DIRECTORY = re.compile(r"yesterlog-[0-9a-f]{12}-\d")
_FILES_PER_DIRECTORY = 128
# Some file systems keep times to two seconds, so a later change might leave a recent one as it is.
_SETTLED_SECONDS = 3

Stamp = tuple[int, int]
"""A file's size, and when it was written."""


class _Seen(msgspec.Struct, frozen=True, array_like=True):
    stamp: Stamp | None
    """None if it could not be opened, so that it is tried again."""
    lines: int
    is_sound: bool


class Changes(NamedTuple):
    files: list[tuple[Path, Stamp]]
    """New or changed, oldest first."""
    lost: bool
    """A file that was read is gone."""


def directories(folder: Path) -> list[Path]:
    """Those that homes made. Nothing else in the folder is read or touched."""
    with os.scandir(folder) as entries:
        ours = (entry for entry in entries if _DIRECTORY.match(entry.name))
        return [folder / entry.name for entry in ours if entry.is_dir(follow_symlinks=False)]


def is_event_file(name: str) -> bool:
    """Carriers give a hidden name to what they are still writing."""
    return ".jsonl" in name and not name.startswith((".", "~"))


def files_in(directory: Path) -> Iterator[os.DirEntry[str]]:
    with os.scandir(directory) as entries:
        yield from [entry for entry in entries if entry.is_file(follow_symlinks=False)]


def events_in(folder: Path) -> Iterator[Event]:
    """As far as the files can be read."""
    with suppress(OSError):
        for entry in (entry for each in directories(folder) for entry in files_in(each)):
            with suppress(OSError):
                yield from read_file(Path(entry.path)).events


class Folder:
    def __init__(self, path: Path, log: Log) -> None:
        self.path = path
        self._log = log
        self._state = SyncState(log)

    def changes(self, *, thorough: bool) -> Changes:
        """A full directory is sealed: unless `thorough`, one look at its times stands for all."""
        seals = self._state.first("seal", -1)
        present = {derived_id(path.name): path for path in directories(self.path)}
        files, lost = [], not self._state.ids("listing") <= present.keys()
        for key, directory in present.items():
            stat = directory.stat()
            seal = b"%d %d" % (stat.st_mtime_ns, stat.st_ctime_ns)
            if seals.get(key) == seal and not thorough:
                continue
            listing, stamps = self._listing(directory), _stamps(directory)
            changed = [
                (directory / name, stamp)
                for id, (name, stamp) in stamps.items()
                if id not in listing or listing[id].stamp != stamp
            ]
            files += changed
            lost |= not listing.keys() <= stamps.keys()
            is_full = len(listing) >= _FILES_PER_DIRECTORY and not changed
            is_settled = abs(time.time() - stat.st_ctime) > _SETTLED_SECONDS
            if is_full and is_settled and all(seen.is_sound for seen in listing.values()):
                if seals.get(key) != seal:
                    self._state.put("seal", {key: seal})
            elif key in seals:
                self._state.remove("seal", [key])
        return Changes(sorted(files, key=lambda file: file[0].name), lost)

    def lines_seen(self, path: Path) -> int:
        seen = self._listing(path.parent).get(derived_id(path.name))
        return seen.lines if seen else 0

    def note(self, path: Path, stamp: Stamp | None, lines: int, problem: str | None) -> None:
        self._relist(path, _Seen(stamp, lines, problem is None))
        if problem:
            text = repair_unicode(f"{path}: {problem}")
            self._state.put("problem", {_key(path): text.encode()})

    def problems(self) -> list[str]:
        return sorted(text.decode() for text in self._state.first("problem", -1).values())

    def add(self, lines: Sequence[bytes], now: datetime) -> None:
        path = write_file(self._own_directory(), f"{now:%Y%m%dT%H%M%S%f}", lines)
        self.note(path, _stamp(path.stat()), len(lines), None)

    def replace(self, path: Path, lines: Sequence[bytes]) -> None:
        """Every home that does this writes the same file, so they cannot conflict."""
        label = path.name.partition("-")[0][:32]
        if not lines or write_file(path.parent, label, lines) != path:
            self._relist(path, None)
            path.unlink(missing_ok=True)

    def _own_directory(self) -> Path:
        # A copy of a home has its replica id, but not its log's place on a disk.
        log = self._log.database.path
        writer = derived_id(self._log.replica, str(log), str(log.stat().st_ino))[:12]
        for number in count(1):
            directory = self.path / f"yesterlog-{writer}-{number}"
            if not os.path.lexists(directory):
                directory.mkdir(mode=0o700)
            is_plain = directory.is_dir() and not directory.is_symlink()
            if is_plain and len(os.listdir(directory)) < _FILES_PER_DIRECTORY:
                break
        return directory

    def _listing(self, directory: Path) -> dict[str, _Seen]:
        key = derived_id(directory.name)
        saved = self._state.among("listing", [key]).get(key, b"{}")
        return msgspec.json.decode(saved, type=dict[str, _Seen])

    def _relist(self, path: Path, seen: _Seen | None) -> None:
        listing = self._listing(path.parent) | {derived_id(path.name): seen}
        kept = msgspec.json.encode({id: entry for id, entry in listing.items() if entry})
        with self._log.transaction():
            self._state.put("listing", {derived_id(path.parent.name): kept})
            self._state.remove("problem", [_key(path)])


def _stamps(directory: Path) -> dict[str, tuple[str, Stamp]]:
    stamps = {}
    for entry in files_in(directory):
        if is_event_file(entry.name):
            with suppress(FileNotFoundError):
                stamps[derived_id(entry.name)] = entry.name, _stamp(entry.stat())
    return stamps


def _stamp(stat: os.stat_result) -> Stamp:
    return stat.st_size, stat.st_mtime_ns


def _key(path: Path) -> str:
    return derived_id(path.parent.name, path.name)
