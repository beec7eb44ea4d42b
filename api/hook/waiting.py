"""Keeps hooks' requests, redacted, while no daemon can start: say, until Yesterlog is upgraded."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from yesterlog.api.hook.payloads import read_request
from yesterlog.api.ipc import files
from yesterlog.events.admission.admit import Admission
from yesterlog.events.database import make_private_folder, write_private
from yesterlog.events.ids import derived_id

MOST_WAITING = 10_000
_LOCATING = {"client", "hook_event_name", "session_id", "cwd", "transcript_path", "reason"}
_LOCATING |= {"agent_id", "agent_type", "agent_transcript_path", "prompt_id", "turn_id"}


def keep(home: str, request: bytes) -> None:
    hook = read_request(request)
    if hook.transcript and os.path.exists(hook.transcript):
        payload = {name: value for name, value in hook.payload.items() if name in _LOCATING}
        name = derived_id(hook.transcript, hook.session, hook.event, hook.text("agent_id"))
    else:
        payload = _cleaned(hook.payload, "", Admission(replica=""))
        name = f"{hook.sent:.3f}-{os.getpid()}"
    folder = Path(home, files.WAITING)
    make_private_folder(folder)
    if len(os.listdir(folder)) < MOST_WAITING:
        write_private(folder / name, f"hook {hook.sent:.3f} 0\n{json.dumps(payload)}".encode())


def take(home: Path) -> Iterator[bytes]:
    """Each kept request, oldest first. It is deleted when the next is asked for."""
    kept = [path for path in (home / files.WAITING).glob("*") if path.suffix != ".tmp"]
    for path in sorted(kept, key=os.path.getmtime):
        yield path.read_bytes()
        path.unlink()


def _cleaned(value: Any, name: str, admission: Admission) -> Any:
    if isinstance(value, dict):
        return {admission.clean_text(key): _cleaned(value[key], key, admission) for key in value}
    if isinstance(value, list):
        return [_cleaned(item, name, admission) for item in value]
    if name in ("tool_input", "tool_output", "result_json") and isinstance(value, str):
        try:
            # Cursor nests JSON in text, where escapes would hide a secret's edges.
            return json.dumps(_cleaned(json.loads(value), "", admission))
        except ValueError:
            pass
    return admission.clean_text(value, name) if isinstance(value, str) else value
