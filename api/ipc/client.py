"""Talks to the daemon on its owner-only socket. Imports little, so that commands start quickly.

A request is a line that starts with a verb, then any bytes, then the end of the stream. The reply
is `+`, once the request is safe with the daemon, then at most one line of JSON.

    hook SENT DEADLINE   a hook payload follows; the reply is what the hook prints
    call ROUTE VARIABLES a route's arguments follow; the reply has `result` or `error`
    mcp CONNECTION       an MCP request follows; the reply is the SDK's (see api/mcp/stdio.py)
    ping                 the reply describes the daemon
"""

from __future__ import annotations

import _socket
import json
import os

from yesterlog.api.ipc.files import SOCKET, Home
from yesterlog.events import errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_ADDRESS_BYTES = 100


def home_from_environment() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("YESTERLOG_HOME") or "~/.yesterlog"))


def exchange(home: Home, request: bytes, timeout: float) -> bytes:
    """The whole reply. Raises OSError if there is no daemon, or it is silent for `timeout`."""
    daemon = _socket.socket(_socket.AF_UNIX)
    try:
        daemon.settimeout(timeout)
        _connect(daemon, os.path.abspath(home))
        daemon.sendall(request)
        daemon.shutdown(_socket.SHUT_WR)
        return b"".join(iter(lambda: daemon.recv(1 << 16), b""))
    finally:
        daemon.close()


def ping(home: Home, timeout: float = 2) -> dict[str, Any] | None:
    """The fields of `daemon.Report`, or None if no daemon answers."""
    try:
        report: dict[str, Any] = json.loads(exchange(home, b"ping\n", timeout)[1:])
    except (OSError, ValueError):
        return None
    return report


def call(home: Home, route: str, arguments: dict[str, Any], timeout: float = 5) -> Any:
    """What the HTTP route of that name would answer, as plain JSON values.

    None means that no daemon answered, or that its `circumstances` differ: do the work yourself.
    A write may have taken effect all the same, so repeat only those that are safe to repeat.
    """
    request = f"call {route} {circumstances()}\n{json.dumps(arguments)}".encode()
    try:
        reply = json.loads(exchange(home, request, timeout)[1:])
    except (OSError, ValueError):
        return None
    if "error" in reply:
        raise getattr(errors, reply["type"], errors.YesterlogError)(reply["error"])
    return reply["result"]


def circumstances() -> str:
    """The environment variables that change an answer."""
    return json.dumps([os.environ.get(name, "") for name in ("YESTERLOG_EMBEDDER", "TZ")])


def _connect(daemon: _socket.socket, home: str) -> None:
    address = os.path.join(home, SOCKET)
    if len(os.fsencode(address)) <= _MAX_ADDRESS_BYTES:
        daemon.connect(address)
        return
    import tempfile

    # Too long for a socket's address, and a library must not change the current folder.
    with tempfile.TemporaryDirectory(prefix="yesterlog-", dir="/tmp") as folder:
        os.symlink(address, os.path.join(folder, "socket"))
        daemon.connect(os.path.join(folder, "socket"))
