"""A browser never gets the token. A link holds a ticket, exchanged once for an API key."""

import hmac
import secrets
import time
from contextlib import suppress
from pathlib import Path

from yesterlog.events.database import write_private

FOLDER = "daemon/viewer"
TICKET_MINUTES = 10
KEY_DAYS = 7

_SECONDS = {".ticket": TICKET_MINUTES * 60, ".key": KEY_DAYS * 86_400}


class Access:
    """Each secret is an empty file, so it outlives the daemon. A new token voids them all."""

    def __init__(self, home: Path, token: str) -> None:
        self._folder = home / FOLDER
        self._token = token.encode()

    def new_ticket(self) -> str:
        return self._issue(".ticket")

    def redeem(self, ticket: str) -> str | None:
        """A new key; None if the ticket is unknown, used or too old."""
        file = self._file(ticket, ".ticket")
        if not _is_fresh(file):
            return None
        try:
            file.unlink()
        except FileNotFoundError:  # another request was first
            return None
        return self._issue(".key")

    def is_key(self, secret: str) -> bool:
        return _is_fresh(self._file(secret, ".key"))

    def _issue(self, kind: str) -> str:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file in self._folder.iterdir():
            if file.suffix in _SECONDS and not _is_fresh(file):
                file.unlink(missing_ok=True)
        secret = secrets.token_hex(16)
        write_private(self._file(secret, kind), b"")
        return secret

    def _file(self, secret: str, kind: str) -> Path:
        return self._folder / (hmac.digest(self._token, secret.encode(), "sha256").hex() + kind)


def _is_fresh(file: Path) -> bool:
    with suppress(OSError):
        return abs(time.time() - file.stat().st_mtime) < _SECONDS[file.suffix]
    return False
