"""Asks Codex which of our hooks it trusts. Granting that trust is for the user alone."""

import json
import os
import re
import shutil
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from yesterlog.api.clients.config_files import value_at
from yesterlog.api.clients.config_io import read_data
from yesterlog.api.clients.platforms import find_hooks
from yesterlog.api.clients.programs import runs_our_hook

HOW_TO_TRUST = "Start `codex`, enter `/hooks`, and trust those that run yesterlog-hook."

_SECONDS = 20
_CLIENT = {"name": "yesterlog", "version": "1"}


def hooks_known_to_codex() -> list[dict[str, Any]] | None:
    """Ours, each with `key`, `enabled`, `trustStatus` and `currentHash`. None with no answer."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        hooks = ask_codex("hooks/list", {})["result"]["data"][0]["hooks"]
        return [hook for hook in hooks if runs_our_hook(hook.get("command"))]
    return None


def ever_approved(folder: Path) -> bool:
    """Whether the settings hold an approval for each hook. Only Codex knows if it still counts."""
    states = value_at(read_data(folder / "config.toml"), ("hooks", "state"))
    for _, event, group, *handler in find_hooks(read_data(folder / "hooks.json")):
        name = re.sub(r"\B([A-Z])", r"_\1", str(event)).lower()
        key = f"{folder / 'hooks.json'}:{name}:{group}:{handler[-1] if handler else 0}"
        if not value_at(states, (key, "trusted_hash")):
            return False
    return True


def ask_codex(method: str, parameters: dict[str, Any]) -> Any:
    """The reply of `codex app-server` to one request, or None."""
    requests = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": _CLIENT}},
        {"method": "initialized"},
        {"id": 2, "method": method, "params": parameters},
    )
    with subprocess.Popen(
        [shutil.which("codex") or "codex", "app-server"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # npm's `codex` is a wrapper, whose child must end with it
    ) as server:

        def end() -> None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(server.pid, signal.SIGKILL)

        assert server.stdin and server.stdout
        deadline = threading.Timer(_SECONDS, end)
        deadline.start()
        try:
            server.stdin.write("".join(f"{json.dumps(each)}\n" for each in requests).encode())
            server.stdin.flush()
            replies = map(json.loads, server.stdout)
            return next((reply for reply in replies if value_at(reply, ("id",)) == 2), None)
        finally:
            with suppress(OSError):
                server.stdin.close()  # which asks it to leave
            server.wait()
            deadline.cancel()
