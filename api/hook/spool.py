"""The spool: hooks' requests, redacted and kept on disk while no daemon can start."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from yesterlog.api.hook.payloads import read_request
from yesterlog.api.ipc import files
from yesterlog.events.admission.admit import Admission
from yesterlog.events.database import make_private_folder, write_private
from yesterlog.events.ids import derived_id

MOST_SPOOLED = 10_000


def keep(home: str, request: bytes) -> None:
    hook = read_request(request)
    if hook.transcript and os.path.exists(hook.transcript):
        locating = hook.protocol.locating_fields
        payload = {name: value for name, value in hook.payload.items() if name in locating}
        name = derived_id(hook.transcript, hook.session, hook.event, hook.text("agent_id"))
    else:
        payload = _redacted(hook.payload, hook.protocol.json_text_fields)
        name = f"{hook.sent:.3f}-{os.getpid()}"
    folder = Path(home, files.SPOOL)
    make_private_folder(folder)
    if len(os.listdir(folder)) < MOST_SPOOLED:
        write_private(folder / name, f"hook {hook.sent:.3f} 0\n{json.dumps(payload)}".encode())


def take(home: Path) -> Iterator[bytes]:
    """Each kept request, oldest first. It is deleted when the next is asked for."""
    kept = []
    for path in (home / files.SPOOL).glob("*"):
        with suppress(FileNotFoundError):  # the daemon and `forget` may both be taking them
            kept += [(path.stat().st_mtime, path)] * (path.suffix != ".tmp")
    for _, path in sorted(kept):
        try:
            request = path.read_bytes()
        except FileNotFoundError:
            continue
        yield request
        path.unlink(missing_ok=True)


def _redacted(payload: dict[str, Any], json_text_fields: tuple[str, ...]) -> Any:
    clean_text = Admission(replica="").clean_text

    def clean(value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {clean_text(key): clean(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [clean(item, name) for item in value]
        if name in json_text_fields and isinstance(value, str):
            with suppress(ValueError):  # parsed first, as escapes would hide a secret's edges
                return json.dumps(clean(json.loads(value), ""))
        return clean_text(value, name) if isinstance(value, str) else value

    return clean(payload, "")
