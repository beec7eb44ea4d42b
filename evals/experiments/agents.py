"""The real OpenCode or Claude Code, run without a terminal as a user who has nothing else."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

from evals.experiments.budget import Stopped
from evals.experiments.config import Client, Model
from evals.experiments.usage_proxy import Meter
from yesterlog.api.ipc import client as daemon
from yesterlog.api.ipc import control

_PROGRAMS = {"opencode": "opencode", "claude-code": "claude"}
_TRANSCRIPTS = {
    "opencode": ".local/share/opencode/opencode.db",
    "claude-code": ".claude/projects",
}
_SECONDS_TO_WARM = 120


def require_client(client: Client, model: Model) -> None:
    if shutil.which(_PROGRAMS[client]) is None:
        raise Stopped(f"{_PROGRAMS[client]} is not on the PATH: install it, or change --client")
    if client == "claude-code" and model.api != "anthropic":
        raise Stopped(f"Claude Code cannot use {model.name}, which is not on the anthropic API")


class Agent:
    """For one task, so that nothing but Yesterlog's home can carry over to the next."""

    def __init__(self, client: Client, folder: Path, meter: Meter) -> None:
        self._client, self._folder, self._meter = client, folder, meter
        (folder / "tmp").mkdir(parents=True)
        self._environment = {
            "HOME": str(folder),
            "TMPDIR": str(folder / "tmp"),
            "PATH": os.environ.get("PATH", os.defpath),
            "LANG": "C.UTF-8",
        }
        self._command = self._opencode() if client == "opencode" else self._claude_code()

    @property
    def transcripts(self) -> list[Path]:
        path = self._folder / _TRANSCRIPTS[self._client]
        return [path] if path.is_file() else sorted(path.rglob("*.jsonl"))

    @contextlib.contextmanager
    def with_yesterlog(self, home: Path) -> Iterator[None]:
        """Hooks, tools and skill as `yesterlog setup` gives them to anyone, and a warm daemon."""
        from huggingface_hub.constants import HF_HUB_CACHE

        self._environment |= {"YESTERLOG_HOME": str(home), "HF_HUB_CACHE": HF_HUB_CACHE}
        try:
            self._yesterlog("setup", "--platform", self._client, "--yes")
            self._yesterlog("serve", "--detach")
            give_up = time.monotonic() + _SECONDS_TO_WARM
            while not (daemon.ping(home) or {}).get("warm"):
                if time.monotonic() > give_up:
                    raise Stopped("Yesterlog's daemon did not get ready")
                time.sleep(0.05)
            yield
        finally:
            control.stop(home)

    def solve(self, checkout: Path, prompt: str, seconds: float) -> bool:
        """False if time ran out. Raises Stopped if the attempt says nothing about the model."""
        meter, said, asked = self._meter, self._folder / "output", self._folder / "prompt"
        asked.write_text(prompt, "utf-8")
        with asked.open("rb") as source, said.open("wb") as sink:
            process = subprocess.Popen(
                self._command,
                cwd=checkout,
                env=self._environment,
                stdin=source,
                stdout=sink,
                stderr=sink,
                start_new_session=True,
            )
        give_up = time.monotonic() + seconds
        try:
            while process.poll() is None and not meter.stop and time.monotonic() < give_up:
                time.sleep(0.05)
            in_time = process.poll() is not None
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if problem := meter.stop or meter.outage:
            raise Stopped(problem)
        if not meter.answered:
            end = said.read_text("utf-8", "replace")[-500:].strip()
            raise Stopped(f"{self._client} got no answer from the model: {end!r}")
        return in_time

    def _opencode(self) -> list[str]:
        meter, model = self._meter, self._meter.model
        anthropic = model.api == "anthropic"
        provider = {
            "npm": "@ai-sdk/anthropic" if anthropic else "@ai-sdk/openai-compatible",
            "options": {"baseURL": meter.url + ("/v1" if anthropic else ""), "apiKey": meter.token},
            "models": {
                model.name: {"limit": {"context": model.window, "output": model.reply_tokens}}
            },
        }
        settings = {
            "model": f"metered/{model.name}",
            "provider": {"metered": provider},
            "enabled_providers": ["metered"],
            "permission": {"webfetch": "deny", "websearch": "deny"},
            "snapshot": False,
        }
        path = self._folder / ".config" / "opencode" / "opencode.json"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(settings))
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")
        self._environment |= {f"OPENCODE_DISABLE_{name}": "1" for name in off}
        self._environment["npm_config_offline"] = "true"  # or each new HOME installs packages
        return ["opencode", "run", "--format", "json", "--title", "Task"]

    def _claude_code(self) -> list[str]:
        meter, model = self._meter, self._meter.model
        self._environment |= {
            "ANTHROPIC_BASE_URL": meter.url,
            "ANTHROPIC_API_KEY": meter.token,
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(model.reply_tokens),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        return [
            *("claude", "-p", "--model", model.name, "--permission-mode", "acceptEdits"),
            *("--allowedTools", "Bash", "--disallowedTools", "WebFetch,WebSearch"),
        ]

    def _yesterlog(self, *arguments: str) -> None:
        done = subprocess.run(
            [Path(sysconfig.get_path("scripts")) / "yesterlog", *arguments],
            cwd=self._folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise Stopped(f"yesterlog {arguments[0]} failed: {done.stderr.strip()}")
