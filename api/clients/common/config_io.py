"""Reads and replaces a client's files, keeping their line ends, links, owners and modes."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from yesterlog.api.clients.common.config_files import Data, parse
from yesterlog.events.errors import InvalidInput

BOM = "\ufeff"


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file it is that does not parse."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} cannot be used as it is: {error}") from error


def read(path: Path) -> str | None:
    """The exact text, with any byte order mark. None if there is no file."""
    try:
        with naming(path):
            return path.read_bytes().decode()
    except FileNotFoundError:
        return None


def read_data(path: Path) -> Data:
    text = (read(path) or "").removeprefix(BOM)
    with naming(path):
        return parse(path, text).data


def mode_of(path: Path) -> int | None:
    return stat.S_IMODE(path.stat().st_mode) if path.exists() else None


def missing_folders(path: Path) -> list[Path]:
    """Those that writing the file would make, outermost first."""
    return [folder for folder in reversed(_target(path).parents) if not folder.exists()]


def check_writable(path: Path) -> None:
    target = _target(path)
    folder = next(folder for folder in target.parents if folder.exists())
    # Replacing needs only the folder, but a read-only file is the user's wish.
    if not os.access(folder, os.W_OK) or not (mode_of(target) or stat.S_IWUSR) & stat.S_IWUSR:
        raise InvalidInput(f"{target} is read-only")


def write(path: Path, text: str | None, mode: int | None) -> None:
    """Replace the file at once, or delete it. A new file is for its owner alone."""
    target = _target(path)
    if text is None:
        target.unlink(missing_ok=True)
        return
    for folder in missing_folders(target):
        folder.mkdir(mode=0o700)
    descriptor, partial = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode())
            with suppress(FileNotFoundError, PermissionError):
                os.fchown(descriptor, target.stat().st_uid, target.stat().st_gid)
            os.fchmod(descriptor, mode or 0o600)
            file.flush()
            os.fsync(descriptor)
        os.replace(partial, target)
    finally:
        Path(partial).unlink(missing_ok=True)


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))
