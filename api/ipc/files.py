"""The files in a home's `daemon` folder, and the lock that allows one daemon. Imports little."""

import fcntl
import os
import struct
import sys

SOCKET = "daemon/socket"
LOCK = "daemon/lock"
START_LOCK = "daemon/start.lock"
LOG = "daemon/log"
FAILED = "daemon/failed"
FOLLOWING = "daemon/following.json"
CAPTURES = "daemon/captures"
SPOOL = "daemon/waiting"
GUARDED = "daemon/guarded"
TOKEN = "daemon/token"
PORT = "daemon/port"

Home = str | os.PathLike[str]

# The fields of `struct flock` differ in their order.
_FLOCK, _TYPE, _PID = ("hhqqi4x", 0, 4) if sys.platform == "linux" else ("qqihh8x", 3, 2)
_held: set[str] = set()


def prepare(home: Home) -> None:
    """Create the home and its `daemon` folder, for the owner alone."""
    os.makedirs(home, mode=0o700, exist_ok=True)
    os.makedirs(os.path.join(home, "daemon"), mode=0o700, exist_ok=True)


def open_owned(home: Home, name: str, flags: int = os.O_RDWR) -> int:
    return os.open(os.path.join(home, name), flags | os.O_CREAT, 0o600)


def take_lock(home: Home) -> int | None:
    """Become the home's daemon until this process ends. None if another one is.

    This is a POSIX record lock and not `file_lock`, as only that kind can name its holder.
    """
    descriptor = open_owned(home, LOCK)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        return None
    _held.add(os.path.realpath(home))
    return descriptor


def lock_holder(home: Home) -> int | None:
    """The daemon's process id as the kernel knows it, so it is never stale or a stranger's.

    It is 0 or less for a daemon in another container or on another machine.
    """
    if os.path.realpath(home) in _held:
        return os.getpid()  # closing a second descriptor of the file would release the lock
    try:
        descriptor = os.open(os.path.join(home, LOCK), os.O_RDWR)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        question = [fcntl.F_WRLCK if field == _TYPE else 0 for field in range(5)]
        answer = fcntl.fcntl(descriptor, fcntl.F_GETLK, struct.pack(_FLOCK, *question))
    finally:
        os.close(descriptor)
    fields = struct.unpack(_FLOCK, answer)
    return None if fields[_TYPE] == fcntl.F_UNLCK else int(fields[_PID])
