"""Runs the installed programs as a scratch user, and puts frozen files back in place."""

import json
import os
import socket
import subprocess
import sysconfig
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
RELEASES = sorted(path.name for path in (FIXTURES / "release").glob("*/"))
BIN = Path(sysconfig.get_path("scripts"))
CLIENTS = ("claude-code", "codex", "opencode", "cursor")
ALL_CLIENTS = [f"--platform={client}" for client in CLIENTS]
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 0,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


def frozen_path(release, name):
    return FIXTURES / "release" / release / name


def frozen(release, name):
    return json.loads(frozen_path(release, f"{name}.json").read_text())


class User:
    """Has a HOME of its own, and a PATH on which no real client is found."""

    def __init__(self, folder, home=".yesterlog"):
        self.folder, self.home, self.work = folder, folder / home, folder / "work"
        self.work.mkdir(parents=True, exist_ok=True)
        tools = folder / "bin"
        tools.mkdir()
        (tools / "env").symlink_to("/usr/bin/env")
        # A client knows the home only from its settings.
        self.client_env = {"HOME": str(folder), "PATH": str(tools), "YESTERLOG_EMBEDDER": "none"}
        self.env = self.client_env | {"YESTERLOG_HOME": str(self.home)}

    def run(self, command, input="", env=None, check=True):
        done = subprocess.run(
            command,
            input=input,
            env=env or self.env,
            cwd=self.work,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert not (check and done.returncode), done.stderr
        return done.stdout

    def cli(self, *arguments, **options):
        output = self.run([BIN / "yesterlog", *arguments, "--json"], **options)
        return json.loads(output) if output else None

    @contextmanager
    def daemon(self):
        try:
            yield self.cli("serve", "--detach", "--idle=2")["url"]
        finally:
            self.cli("stop")

    def mcp_tools(self, command, env=None):
        messages = [
            INITIALIZE,
            {"jsonrpc": "2.0", "method": "notifications/initialized"},
            {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
        ]
        output = self.run(command, "".join(json.dumps(m) + "\n" for m in messages), env)
        replies = {reply.get("id"): reply for reply in map(json.loads, output.splitlines())}
        return replies[1]["result"]["tools"]

    def placeholders(self, port, token):
        return {
            "<USER>": str(self.folder),
            "<BIN>": str(BIN),
            "<TOKEN>": token,
            "<ADDRESS>": f"127.0.0.1:{port}",
        }

    def set_endpoint(self):
        """Gives the home a free port and a token, as its first daemon would have."""
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port, token = probe.getsockname()[1], os.urandom(32).hex()
        self.home.mkdir(mode=0o700, exist_ok=True)
        (self.home / "daemon").mkdir(mode=0o700)
        self.write({self.home / "daemon/port": str(port), self.home / "daemon/token": token})
        return port, token

    def write(self, files):
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.write_text(text)

    def client_files(self):
        return {
            str(path.relative_to(self.folder)): path.read_text()
            for path in sorted(self.folder.rglob("*"))
            if path.is_file() and not path.is_symlink() and self.home not in path.parents
        }


def http(url, headers, body=None):
    headers = headers | {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    request = urllib.request.Request(url, body and json.dumps(body).encode(), headers)
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(request, timeout=30) as response:
        return json.load(response)


def eventually(condition, seconds=20):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.05)
    return value
