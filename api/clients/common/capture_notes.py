"""For each client: when it was last captured, and where its reader last met a row that it left out.

They are small files, as a hook must not wait for the log. Losing one loses only a warning.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from yesterlog.api.ipc import files
from yesterlog.events.database import make_private_folder, write_private


def note_capture(home: Path, client: str) -> None:
    with suppress(OSError):
        make_private_folder(home / files.CAPTURES)
        (home / files.CAPTURES / client).touch(0o600)


def last_capture(home: Path, client: str) -> float:
    return modified(home / files.CAPTURES / client)


def note_unread(home: Path, client: str, places: Iterable[str]) -> None:
    """Keeps the first of the places; with none, the note is dropped."""
    with suppress(OSError):
        if place := next(iter(places), None):
            make_private_folder(home / files.CAPTURES)
            write_private(_unread_path(home, client), os.fsencode(place))
        else:
            _unread_path(home, client).unlink()


def unread_since(home: Path, client: str, since: float) -> str | None:
    path = _unread_path(home, client)
    with suppress(OSError):
        return path.read_text("utf-8", "replace") if modified(path) > since else None
    return None


def modified(path: Path) -> float:
    """0 if there is no such file."""
    with suppress(OSError):
        return path.stat().st_mtime
    return 0


def _unread_path(home: Path, client: str) -> Path:
    return home / files.CAPTURES / f"{client}.unread"
