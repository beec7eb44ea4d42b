"""A projection's files: numbered generations, and a pointer to the one that is live."""

import re
import shutil
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw
import msgspec

from yesterlog.events.database import (
    DAMAGE,
    Database,
    make_private_folder,
    write_private,
)
from yesterlog.events.locks import file_lock
from yesterlog.events.log.store import Log
from yesterlog.projections.protocol import Projection

_BOOKKEEPING = """
CREATE TABLE _checkpoint(version TEXT NOT NULL, position INTEGER NOT NULL, hash BLOB);
CREATE TABLE _set_aside(id TEXT PRIMARY KEY, position INTEGER NOT NULL, error TEXT NOT NULL);
"""


def remove_strays(folder: Path, in_use: Collection[Path]) -> None:
    """Delete projections that are switched off or half built, and scratch folders."""
    for path in list(folder.iterdir()):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif ".db" in path.name and not any(path.name.startswith(u.name) for u in in_use):
            path.unlink(missing_ok=True)


class DeadLetter(msgspec.Struct, frozen=True):
    """An event that a consumer failed on. `error` is a class name, never recorded text."""

    id: str
    position: int
    error: str


class Generation:
    """One file of a projection, with the checkpoint that commits with its rows."""

    def __init__(self, projection: Projection, path: Path) -> None:
        self.projection = projection
        self.database = Database(path, prepare=getattr(projection, "prepare", None))
        self.cache: dict[Any, Any] = {}
        """For readers that keep part of this file in memory; it goes when the file does."""

    @property
    def db(self) -> apsw.Connection:
        return self.database.connection

    @property
    def position(self) -> int:
        return int(self.db.execute("SELECT position FROM _checkpoint").get)

    @contextmanager
    def snapshot(self) -> Iterator[apsw.Connection]:
        """All queries in the block see the same checkpoint."""
        with self.db as db:
            yield db

    def digest(self) -> str:
        with self.snapshot() as db:
            return self.projection.digest(db)

    def dead_letters(self) -> list[DeadLetter]:
        rows = self.db.execute("SELECT id, position, error FROM _set_aside ORDER BY position")
        return [DeadLetter(*row) for row in rows]

    def create(self) -> None:
        with self.database.transaction() as db:
            db.execute(_BOOKKEEPING)
            db.execute("INSERT INTO _checkpoint VALUES(?, 0, NULL)", (self._version,))
            self.projection.create(db)

    def fits(self, log: Log) -> bool:
        """Whether the file is readable, of this version, and built from this very log."""
        try:
            rows = list(self.db.execute("SELECT version, position, hash FROM _checkpoint"))
        except (*DAMAGE, apsw.SQLError, apsw.CantOpenError):
            return False
        return any(
            version == self._version and hash == log.hash_at(position)
            for version, position, hash in rows
        )

    @property
    def _version(self) -> str:
        return str(self.projection.version)


class ProjectionStore:
    def __init__(self, folder: Path, projection: Projection, log: Log) -> None:
        self.projection = projection
        self._folder = folder
        self._log = log
        self._live: Generation | None = None
        self._opening = threading.Lock()

    def live(self) -> Generation:
        """The generation to read. One that is missing, unreadable or outdated starts afresh."""
        live = self._live
        if live is not None and live.database.path == self._pointed_at("live"):
            return live
        with self._opening, self._choosing():
            if self._live is None or self._live.database.path != self._pointed_at("live"):
                self._live = self._open("live") or self._start("live")
            return self._live

    def building(self) -> Generation:
        """The generation that a rebuild fills: the one it was filling when killed, or a new one."""
        with self._choosing():
            return self._open("building") or self._start("building")

    def promote(self, generation: Generation) -> None:
        with self._opening, self._choosing():
            if self._pointed_at("building") == generation.database.path:
                self._pointer("building").replace(self._pointer("live"))
                self._live = generation
                self._remove_unused()

    def discard(self) -> None:
        """Delete the files, so that the next reader builds the projection from the log."""
        with self._choosing():
            self._pointer("live").unlink(missing_ok=True)
            self._pointer("building").unlink(missing_ok=True)
            self._remove_unused()

    def close(self) -> None:
        if self._live is not None:
            self._live.database.close()
            self._live = None

    def _choosing(self) -> AbstractContextManager[bool]:
        make_private_folder(self._folder)
        return file_lock(self._pointer("lock"))

    def _pointer(self, role: str) -> Path:
        return self._folder / f"{self.projection.name}.{role}"

    def _pointed_at(self, role: str) -> Path | None:
        with suppress(FileNotFoundError, ValueError):
            path = self._file(int(self._pointer(role).read_bytes()))
            if path.exists():
                return path
        return None

    def _file(self, number: int) -> Path:
        return self._folder / f"{self.projection.name}.{number}.db"

    def _open(self, role: str) -> Generation | None:
        path = self._pointed_at(role)
        if path is None:
            return None
        generation = Generation(self.projection, path)
        if generation.fits(self._log):
            return generation
        generation.database.close()
        return None

    def _start(self, role: str) -> Generation:
        # Numbered by the clock, so that no name is used again while a process has it open.
        number = time.time_ns() // 1000
        generation = Generation(self.projection, self._file(number))
        generation.create()
        write_private(self._pointer(role), str(number).encode())
        self._remove_unused()
        return generation

    def _remove_unused(self) -> None:
        used = {path.name for role in ("live", "building") if (path := self._pointed_at(role))}
        ours = re.compile(rf"({re.escape(self.projection.name)}\.\d+\.db)(-wal|-shm|-journal)?")
        for path in self._folder.iterdir():
            if (match := ours.fullmatch(path.name)) and match[1] not in used:
                path.unlink(missing_ok=True)
