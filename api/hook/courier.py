"""Delivers a hook's request when no daemon took it, from a process that outlives the hook."""

import os
import select
import time

_SECONDS_FOR_THE_DAEMON = 150  # longer than it waits for the log's lock
_ATTEMPTS = 2


def hand_over(home: str, request: bytes, deadline: float) -> bytes:
    """The daemon's reply, if it comes by the deadline. The request arrives in any case."""
    reading, writing = os.pipe()
    if os.fork() == 0:
        try:
            _detach(keep=writing)
            os.write(writing, _deliver(home, request))
        finally:
            os._exit(0)
    os.close(writing)
    reply = b""
    while select.select([reading], [], [], max(deadline - time.time(), 0))[0]:
        if not (part := os.read(reading, 1 << 16)):
            break
        reply += part
    return reply


def _detach(keep: int) -> None:
    """A client waits until every copy of the hook's streams is closed."""
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    os.closerange(3, keep)
    os.closerange(keep + 1, 256)


def _deliver(home: str, request: bytes) -> bytes:
    from yesterlog.api.ipc import client, control

    for _ in range(_ATTEMPTS):
        try:
            control.ensure_running(home, back_off=True)
            if reply := client.exchange(home, request, _SECONDS_FOR_THE_DAEMON):
                return reply
        except (OSError, control.DaemonUnavailable):
            continue
    from yesterlog.api.hook import spool

    spool.keep(home, request)
    return b""
