"""Lists the files to read under the given paths."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from yesterlog.events.errors import InvalidInput

STANDARD_INPUT = "<stdin>"
_NEVER_HISTORY = (".git", "node_modules", ".venv")
_SQLITE_ENDINGS = (".db", "-wal", "-shm")


class File(NamedTuple):
    label: str
    path: Path | None
    """The real path; None for standard input or a pipe, which can be read only once."""
    size: int
    top: Path | None = None
    """The folder that was asked for, if the file was found in one."""

    @property
    def named(self) -> bool:
        return self.top is None


class ClientHistory(msgspec.Struct, frozen=True):
    """One client's history on this machine."""

    client: str
    folder: Path
    paths: tuple[Path, ...]
    size: int


def list_files(paths: Iterable[str | os.PathLike[str]], *, home: Path) -> list[File]:
    """Each file once, in order. Raises InvalidInput if a path does not exist."""
    files: dict[Path | str, File] = {}
    own = home.resolve()
    for file in (file for path in paths for file in _files_at(os.fspath(path))):
        # Closing a second handle on one of our own databases would drop this process's locks.
        if file.path and file.path.name.endswith(_SQLITE_ENDINGS) and own in file.path.parents:
            if file.named:
                raise InvalidInput(f"{file.label} is part of this home, and cannot be imported")
        else:
            files.setdefault(file.path or file.label, file)
    return list(files.values())


def _files_at(name: str) -> Iterator[File]:
    if name == "-":
        yield File(STANDARD_INPUT, None, 0)
        return
    name = os.path.expanduser(name)
    try:
        status = os.stat(name)
        if stat.S_ISDIR(status.st_mode):
            os.listdir(name)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{name}: {getattr(error, 'strerror', error)}") from error
    if stat.S_ISDIR(status.st_mode):
        yield from _files_under(name)
    else:
        path = Path(name).resolve() if stat.S_ISREG(status.st_mode) else None
        yield File(name, path, status.st_size)


def _files_under(top: str) -> Iterator[File]:
    asked = Path(top).resolve()
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if name not in _NEVER_HISTORY)
        for path in (Path(folder, name) for name in sorted(names)):
            if os.path.isfile(path):
                yield File(str(path), path.resolve(), path.stat().st_size, asked)
