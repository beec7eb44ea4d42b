"""Writing a file whole or not at all, and telling when there is no room to."""

import os
import resource
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# SQLite fails on a full disk with a few pages still free.
_LEAST_ROOM = 2**20


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An empty file to write, which takes the place of `path` only if the block succeeds.

    A link is followed, and a file keeps its mode. A new one is for its owner alone.
    """
    target = Path(os.path.realpath(path))
    try:
        descriptor, name = tempfile.mkstemp(".partial", ".yesterlog-", target.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    partial = Path(name)
    try:
        yield partial
        os.fsync(descriptor)
        with suppress(FileNotFoundError):
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        os.close(descriptor)
        partial.unlink(missing_ok=True)


def lack_of_room(folder: Path) -> str | None:
    """Why files in the folder may be unable to grow. SQLite only says "disk I/O error"."""
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _LEAST_ROOM:
            return "the disk is full"
    limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
    if limit != resource.RLIM_INFINITY:
        return f"no file may grow past {limit:,} bytes (ulimit -f)"
    return None
