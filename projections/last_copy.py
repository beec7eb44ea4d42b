"""Refuses to start a new log where one was lost, since its projections may be the last copy."""

from contextlib import closing, suppress
from pathlib import Path

import apsw

from yesterlog.events.database import Database
from yesterlog.events.errors import StorageError
from yesterlog.events.log.store import Log


def open_log(path: Path, projections: Path) -> Log:
    """The log; a new one only if nothing shows that the home had another."""
    # Each sign is read before the log, which another process may be filling just now.
    wal = Path(f"{path}-wal")
    if _size(wal) and not _size(path):  # SQLite would delete this WAL
        raise _lost(path, f"{wal.name} remains, which `yesterlog salvage FOLDER` can read")
    if not _size(path) and _hold_events(projections) and not _size(path):
        raise _lost(path, f"{projections} was built from one")
    log = Log(path)
    if not log.head() and _hold_events(projections) and not log.head():
        log.close()
        raise _lost(path, f"{projections} was built from one")
    return log


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _hold_events(projections: Path) -> bool:
    for path in projections.glob("*.*.db"):
        with suppress(apsw.Error), closing(Database(path)) as database:
            if database.connection.execute("SELECT position FROM _checkpoint").get:
                return True
    return False


def _lost(path: Path, sign: str) -> StorageError:
    return StorageError(
        f"the log {path} is missing or empty, but {sign}. Nothing was changed."
        f" Put a backup in its place; or, to start afresh, move {path.parent} away."
    )
