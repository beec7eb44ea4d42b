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

from yesterlog.api.clients.common.client import Client
from yesterlog.api.clients.common.config_files import value_at
from yesterlog.api.clients.common.config_io import read_data
from yesterlog.api.clients.common.entries import find_hooks
from yesterlog.api.clients.common.findings import Diagnosis
from yesterlog.api.clients.common.programs import runs_our_hook

HOW_TO_TRUST = "Start `codex`, enter `/hooks`, and trust those that run yesterlog-hook."

_SECONDS = 20
_CLIENT = {"name": "yesterlog", "version": "1"}


def check_trust(codex: Client) -> Diagnosis:
    subject, fix = "codex hook trust", HOW_TO_TRUST
    if value_at(read_data(codex.server_path), ("features", "hooks")) is False:
        fix = f"Remove `hooks = false` under `[features]` in {codex.server_path}."
        return Diagnosis("fault", subject, "Codex has hooks switched off.", fix)
    hooks = hooks_known_to_codex()
    if hooks is None:
        if not _ever_approved(codex.folder):
            return Diagnosis("fault", subject, "Our hooks were never trusted, so none runs.", fix)
        message = "`codex app-server` gives no answer, so trust could not be confirmed."
        return Diagnosis("warning", subject, message, fix)
    if not hooks:
        advice = "Then start `codex` and look at `/hooks`: one bad entry spoils a file."
        fix = f"{codex.setup_advice} {advice}"
        return Diagnosis("fault", subject, "Codex does not load our hooks.", fix)
    runs = ("trusted", "managed")
    skipped = [h for h in hooks if h.get("trustStatus") not in runs or h.get("enabled") is False]
    if skipped:
        message = f"Codex silently skips {len(skipped)} of our {len(hooks)} hooks."
        return Diagnosis("fault", subject, message, fix)
    return Diagnosis("ok", subject, f"Codex trusts our {len(hooks)} hooks.")


def hooks_known_to_codex() -> list[dict[str, Any]] | None:
    """Ours, each with `key`, `enabled`, `trustStatus` and `currentHash`. None with no answer."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        hooks = ask_codex("hooks/list", {})["result"]["data"][0]["hooks"]
        return [hook for hook in hooks if runs_our_hook(hook.get("command"))]
    return None


def _ever_approved(folder: Path) -> bool:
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
