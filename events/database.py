"""Owner-only SQLite files that many threads and processes share."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw

from yesterlog.events.disk import lack_of_room

BUSY_TIMEOUT_SECONDS = 120
DAMAGE = (apsw.CorruptError, apsw.NotADBError)


def make_private_folder(path: Path) -> None:
    """Like `mkdir -p`, which would give the missing parents the default mode."""
    if not path.is_dir():
        make_private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


def open_private(path: Path, flags: int = os.O_WRONLY) -> int:
    return os.open(path, flags | os.O_CREAT, 0o600)


def write_private(path: Path, content: bytes) -> None:
    """Replace a small file atomically."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.{threading.get_ident()}.tmp")
    with os.fdopen(open_private(partial, os.O_WRONLY | os.O_TRUNC), "wb") as file:
        file.write(content)
    partial.replace(path)


class Database:
    """One file in WAL mode, with a connection for each thread that uses it."""

    def __init__(
        self,
        path: Path,
        *,
        durable: bool = False,
        prepare: Callable[[apsw.Connection], None] | None = None,
    ) -> None:
        self.path = path
        self._durable = durable
        self._prepare = prepare
        self._local = threading.local()
        self._connections: weakref.WeakSet[apsw.Connection] = weakref.WeakSet()
        # Opened only to read, for lack of room.
        self._cramped: weakref.WeakSet[apsw.Connection] = weakref.WeakSet()
        if not path.exists():
            make_private_folder(path.parent)
            # Not open and close: closing any descriptor drops this process's SQLite locks.
            _create_empty(path)

    @property
    def connection(self) -> apsw.Connection:
        connection: apsw.Connection | None = getattr(self._local, "connection", None)
        if connection is None or (connection in self._cramped and self._has_room(connection)):
            connection = self._local.connection = self._connect()
            self._connections.add(connection)
        return connection

    @contextmanager
    def transaction(self) -> Iterator[apsw.Connection]:
        """Hold the write lock until the block ends. An inner block joins the outer one."""
        connection = self.connection
        if connection.in_transaction:
            yield connection
            return
        try:
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")
        finally:
            if connection.in_transaction:
                connection.execute("ROLLBACK")

    def compact(self) -> None:
        """Rewrite the file with only its live rows. The old ones stay until `empty_wal` succeeds.

        `secure_delete` alone is not enough: moving rows between pages can leave stale copies.
        """
        self.connection.execute("VACUUM")

    def empty_wal(self) -> bool:
        """False if a reader or a writer is in the way. Waiting for it would block all writers."""
        connection = self.connection
        connection.set_busy_timeout(50)
        try:
            connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
        except apsw.BusyError:
            return False
        finally:
            connection.set_busy_timeout(BUSY_TIMEOUT_SECONDS * 1000)
        return True

    def close(self) -> None:
        for connection in list(self._connections):
            connection.close()
        self._local = threading.local()

    def open_read_only(self) -> apsw.Connection:
        """A connection of the caller's own, through which no statement can change the file."""
        can_share = self._is_writable and self.connection not in self._cramped
        return self._open("mode=ro" if can_share else self._without_writing())

    @property
    def _is_writable(self) -> bool:
        return os.access(self.path.parent, os.W_OK) and os.access(self.path, os.W_OK)

    def _has_room(self, cramped: apsw.Connection) -> bool:
        return not cramped.in_transaction and not lack_of_room(self.path.parent)

    def _connect(self) -> apsw.Connection:
        if not self._is_writable:
            return self._open(self._without_writing())
        try:
            return self._open("mode=rw")
        except (apsw.IOError, apsw.FullError, apsw.CantOpenError):
            if not lack_of_room(self.path.parent):
                raise
        connection = self._open(self._without_writing())
        self._cramped.add(connection)
        return connection

    def _without_writing(self) -> str:
        """Only to read, SQLite would otherwise have to create the WAL and its index."""
        wal = Path(f"{self.path}-wal")
        has_changes = wal.exists() and (wal.stat().st_size or not self._is_writable)
        return "mode=ro&readonly_shm=1" if has_changes else "mode=ro&immutable=1"

    def _open(self, options: str) -> apsw.Connection:
        uri = f"{self.path.absolute().as_uri()}?{options}"
        connection = apsw.Connection(uri, flags=apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI)
        try:
            connection.set_busy_timeout(BUSY_TIMEOUT_SECONDS * 1000)
            if self._prepare:
                self._prepare(connection)
            if not connection.readonly("main"):
                _enter_wal_mode(connection)
            connection.pragma("synchronous", "FULL" if self._durable else "NORMAL")
            # On macOS, a plain fsync leaves the data in the drive's cache.
            connection.pragma("fullfsync", self._durable)
            connection.pragma("checkpoint_fullfsync", True)
            connection.pragma("secure_delete", "ON")
            connection.pragma("journal_size_limit", 32 * 2**20)
        except BaseException:
            connection.close()
            raise
        return connection


def _create_empty(path: Path) -> None:
    """SQLite would create the file readable by all; its side files copy this one's mode."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.{threading.get_ident()}.tmp")
    os.close(open_private(partial))
    try:
        os.link(partial, path)
    except FileExistsError:
        pass
    finally:
        partial.unlink()


def _enter_wal_mode(connection: apsw.Connection) -> None:
    # Two processes that switch a new file at once get "busy" without the usual wait.
    deadline = time.monotonic() + BUSY_TIMEOUT_SECONDS
    while True:
        try:
            connection.pragma("journal_mode", "WAL")
            return
        except apsw.BusyError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.01)
