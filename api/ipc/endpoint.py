"""Where a home's HTTP API is. Both parts are chosen once, since clients' settings hold them."""

import random
import secrets
import socket
from pathlib import Path
from typing import NamedTuple

from yesterlog.api.ipc import files
from yesterlog.events.database import write_private
from yesterlog.events.errors import YesterlogError
from yesterlog.events.locks import file_lock

HOST = "127.0.0.1"
# Below the ports that systems hand to outgoing connections.
_PORTS = range(20_000, 32_000)


class Endpoint(NamedTuple):
    port: int
    token: str

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}


def endpoint(home: Path, *, move_to: int | None = None) -> Endpoint:
    """The home's port and token, whether or not a daemon runs."""
    files.prepare(home)
    with file_lock(home / f"{files.PORT}.lock"):
        port, token = _read(home / files.PORT), _read(home / files.TOKEN)
        if move_to or not (port.isdecimal() and 0 < int(port) < 2**16):
            port = str(move_to or _free_port())
            write_private(home / files.PORT, port.encode())
        if not token:
            token = secrets.token_hex(32)
            write_private(home / files.TOKEN, token.encode())
    return Endpoint(int(port), token)


def _read(path: Path) -> str:
    try:
        return path.read_text("ascii", "ignore").strip()
    except FileNotFoundError:
        return ""


def _free_port() -> int:
    for port in random.sample(_PORTS, 100):
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        return port
    raise YesterlogError(f"no port is free on {HOST}")
