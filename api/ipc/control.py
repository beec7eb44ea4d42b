"""Starting, replacing and stopping a home's daemon, from another process."""

import _thread
import os
import signal
import sys
import time
from collections.abc import Callable

from yesterlog.api.ipc import client, files
from yesterlog.api.ipc.files import Home
from yesterlog.events.errors import YesterlogError
from yesterlog.events.locks import file_lock

IDLE_MINUTES = 30
SECONDS_UNTIL_FROZEN = 3
SECONDS_TO_START = 30
SECONDS_TO_STOP = 10
SECONDS_BETWEEN_FAILED_STARTS = 60
_MAX_LOG_BYTES = 2**20


class DaemonUnavailable(YesterlogError):
    """No daemon could be started. The message says why."""


def ensure_running(
    home: Home, *, back_off: bool = False, idle_minutes: float = IDLE_MINUTES
) -> None:
    """Return once a daemon answers, starting one or replacing a frozen one if need be.

    With `back_off`, a start that failed a moment ago is not tried again.
    """
    files.prepare(home)
    with file_lock(os.path.join(home, files.START_LOCK)):
        if answers(home):
            return
        if back_off and (reason := last_failure(home, SECONDS_BETWEEN_FAILED_STARTS)):
            raise DaemonUnavailable(reason)
        _start(home, idle_minutes)


def stop(home: Home) -> bool:
    """Stop the daemon and wait for its end. False if there was none."""
    pid = files.lock_holder(home)
    if pid is None:
        return False
    _send(home, pid, signal.SIGTERM)
    _send(home, pid, signal.SIGCONT)
    if not _wait_until(lambda: files.lock_holder(home) != pid, SECONDS_TO_STOP):
        _kill(home, pid)
    return True


def last_failure(home: Home, within: float = float("inf")) -> str | None:
    """Why the last start failed, unless one has succeeded since."""
    path = os.path.join(home, files.FAILED)
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            recent = abs(time.time() - os.stat(path).st_mtime) < within
            return (file.read() or "the daemon could not start") if recent else None
    except FileNotFoundError:
        return None


def note_failure(home: Home, reason: str) -> None:
    descriptor = files.open_owned(home, files.FAILED, os.O_WRONLY | os.O_TRUNC)
    with os.fdopen(descriptor, "w", encoding="utf-8", errors="replace") as file:
        file.write(reason)


def answers(home: Home) -> bool:
    """Whether a daemon answers. A frozen one is ended, so after False there is none."""
    give_up = time.monotonic() + SECONDS_TO_START
    while (pid := files.lock_holder(home)) is not None:
        try:
            if client.exchange(home, b"ping\n", SECONDS_UNTIL_FROZEN):
                return True
        except (TimeoutError, BlockingIOError):
            give_up = 0
        except OSError:
            pass  # it is starting or stopping
        if time.monotonic() > give_up:
            _kill(home, pid)
        time.sleep(0.01)
    return False


def _start(home: Home, idle_minutes: float) -> None:
    import subprocess

    log = files.open_owned(home, files.LOG, os.O_WRONLY | os.O_APPEND)
    try:
        if os.fstat(log).st_size > _MAX_LOG_BYTES:
            os.ftruncate(log, 0)
        # The daemon serves every later session, so it must not continue this one's trace.
        environment = {name: value for name, value in os.environ.items() if name != "TRACEPARENT"}
        daemon = subprocess.Popen(
            [sys.executable, "-P", "-m", "yesterlog.api.server", str(idle_minutes)],
            cwd=home,
            env=environment | {"YESTERLOG_HOME": os.path.abspath(home)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    finally:
        os.close(log)
    _thread.start_new_thread(daemon.wait, ())  # or it would end as this process's zombie
    _wait_until(lambda: daemon.returncode or client.ping(home), SECONDS_TO_START)
    if not client.ping(home):
        if not last_failure(home, SECONDS_TO_START):
            note_failure(home, f"the daemon did not start; see {os.path.join(home, files.LOG)}")
        raise DaemonUnavailable(last_failure(home))


def _kill(home: Home, pid: int) -> None:
    _send(home, pid, signal.SIGKILL)
    if not _wait_until(lambda: files.lock_holder(home) != pid, SECONDS_TO_STOP):
        raise DaemonUnavailable(f"the daemon (process {pid}) does not answer and does not end")


def _send(home: Home, pid: int, number: int) -> None:
    if pid <= 0:
        raise DaemonUnavailable(f"the daemon of {home} runs in another container or machine")
    try:
        if files.lock_holder(home) == pid:
            os.kill(pid, number)
    except ProcessLookupError:
        pass


def _wait_until(condition: Callable[[], object], seconds: float) -> bool:
    give_up = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > give_up:
            return False
        time.sleep(0.01)
    return True
