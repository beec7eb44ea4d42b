"""The file lock that excludes other threads and processes. Light enough for the hook to import.

The system releases a lock when its holder dies, so none is ever stale.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager


def acquire_lock(path: str | os.PathLike[str], *, wait: bool = True) -> int | None:
    """A descriptor that holds the lock until closed. None if it is taken and `wait` is false."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BaseException as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError):
            return None
        raise
    return descriptor


@contextmanager
def file_lock(path: str | os.PathLike[str], *, wait: bool = True) -> Iterator[bool]:
    """Hold the lock for the block. Yields whether it was acquired, as it always is with `wait`."""
    descriptor = acquire_lock(path, wait=wait)
    try:
        yield descriptor is not None
    finally:
        if descriptor is not None:
            os.close(descriptor)
