"""Owner-only SQLite files that many threads and processes share."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw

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
        if not path.exists():
            make_private_folder(path.parent)
            # Not open and close: closing any descriptor drops this process's SQLite locks.
            _create_empty(path)

    @property
    def connection(self) -> apsw.Connection:
        connection: apsw.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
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
        """Rewrite the file with only its live rows, and empty its WAL.

        `secure_delete` alone is not enough: moving rows between pages can leave stale copies.
        """
        self.connection.execute("VACUUM")
        self.connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)

    def close(self) -> None:
        for connection in list(self._connections):
            connection.close()
        self._local = threading.local()

    def _connect(self) -> apsw.Connection:
        writable = os.access(self.path.parent, os.W_OK) and os.access(self.path, os.W_OK)
        uri = f"{self.path.absolute().as_uri()}?mode={'rw' if writable else 'ro'}"
        if not writable and not os.path.exists(f"{self.path}-wal"):
            uri += "&immutable=1"  # or SQLite would have to create the WAL, only to read
        connection = apsw.Connection(uri, flags=apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI)
        try:
            connection.set_busy_timeout(BUSY_TIMEOUT_SECONDS * 1000)
            if self._prepare:
                self._prepare(connection)
            if writable:
                _enter_wal_mode(connection)
            connection.pragma("synchronous", "FULL" if self._durable else "NORMAL")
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
