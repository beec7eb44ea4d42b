"""A scratch user, and the real clients as that user runs them without a terminal."""

import json
import os
import shutil
import subprocess
import sysconfig
import uuid
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from tests.clients.model_server import Move
from tests.daemons import eventually
from tests.support import ROOT
from yesterlog.api.clients.codex.trust import ask_codex, hooks_known_to_codex
from yesterlog.api.ipc import client

PROGRAMS = ROOT / ".cache" / "clients" / "node_modules" / ".bin"
NODE = PROGRAMS.parents[1] / "node" / "bin"
"""Is there if the system's Node is too old."""
KEY = "made-up-" + "key-4417"
NEARLY_FULL = 99_000
_OFFLINE = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")
VARIABLES = {
    **dict.fromkeys(("ANTHROPIC_API_KEY", "SCRIPTED_KEY"), KEY),
    **dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"), "1"),
    **{f"OPENCODE_DISABLE_{name}": "1" for name in _OFFLINE},
    "PI_OFFLINE": "1",
    "npm_config_offline": "true",
}
"""With these, each client has a key and stays offline."""


class Run(NamedTuple):
    session: str
    requests: list[str]
    """What the model was sent, except for titles and compactions."""


def install(folder, kinds):
    """Only these clients. Both majors of OpenCode call their program the same."""
    folder.mkdir()
    for kind in kinds:
        name, target = kind.program
        (folder / name).symlink_to((PROGRAMS / target).resolve(strict=True))
    return folder


class User:
    """Has a folder of their own, and none of the real user's environment."""

    def __init__(self, root, model, kinds=None):
        self.folder, self.model = root / "user", model
        self.home = self.folder / "my memory"
        for folder in (self.folder, root / "tmp"):
            folder.mkdir()
        kinds = kinds or (ClaudeCode, Codex, OpenCode)
        path = [
            install(root / "bin", kinds),
            NODE,
            sysconfig.get_path("scripts"),
            Path(shutil.which("node")).parent,
        ]
        self.environment = {
            "HOME": str(self.folder),
            "TMPDIR": str(root / "tmp"),
            "PATH": os.pathsep.join([*map(str, path), os.defpath]),
            "HF_HOME": os.environ["HF_HOME"],
        }
        self.clients = {kind.name: kind(self) for kind in kinds}

    def run(self, *command, folder=None, input="", check=True, **variables):
        done = subprocess.run(
            command,
            cwd=folder or self.folder,
            env=self.environment | variables,
            input=input,
            capture_output=True,
            text=True,
            timeout=150,
            check=False,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    def yesterlog(self, *arguments, **options):
        """Only here is the home named: the clients must learn it from their settings."""
        command = ["yesterlog", *arguments, "--json"]
        return json.loads(self.run(*command, YESTERLOG_HOME=str(self.home), **options))

    def start_daemon(self):
        self.yesterlog("serve", "--detach")
        eventually(lambda: (client.ping(self.home) or {}).get("warm"))


class Client:
    denied_tools = ()
    """Those that it offers to `learn`'s model, though no call of them is allowed."""

    def __init__(self, user):
        self.user = user
        self.configure()

    def configure(self):
        pass

    def write(self, name, settings):
        path = self.user.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))

    def ask(self, folder, prompt, *moves, session=None):
        model = self.user.model
        model.moves, model.requests = list(moves), []
        session = self.run(folder, prompt, session)
        assert not model.moves
        return Run(session, model.requests)

    def through_compaction(self, folder, prompt):
        """The run ends with a request made after the compaction."""
        return self.ask(folder, prompt, self.shell("true")._replace(tokens=NEARLY_FULL))


class ClaudeCode(Client):
    name, program = "claude-code", ("claude", "claude")
    server = "yesterlog"

    def run(self, folder, prompt, session):
        output = self.user.run(
            *("claude", "-p", prompt, "--output-format", "json", "--allowedTools", "Bash"),
            *("--permission-mode", "default", *(["--resume", session] if session else [])),
            folder=folder,
            ANTHROPIC_BASE_URL=self.user.model.url,
            **VARIABLES,
        )
        return json.loads(output)["session_id"]

    def shell(self, command):
        return Move(tool="Bash", input={"command": command})

    def mcp(self, tool, **arguments):
        return Move(tool=f"mcp__{self.server}__{tool}", input=arguments)

    def through_compaction(self, folder, prompt):
        session = self.ask(folder, prompt).session
        self.ask(folder, "/compact", session=session)
        return self.ask(folder, "Go on.", session=session)


class Codex(Client):
    name, program = "codex", ("codex", "codex")

    def configure(self):
        config = self.user.folder / ".codex" / "config.toml"
        config.parent.mkdir()
        config.write_text(
            'model_provider = "scripted"\n'
            "model_auto_compact_token_limit = 50000\n"
            "check_for_update_on_startup = false\n"
            "analytics.enabled = false\n\n"
            "[model_providers.scripted]  # on loopback\n"
            'name = "scripted"\n'
            f'base_url = "{self.user.model.url}/v1"\n'
            'env_key = "SCRIPTED_KEY"\n'
            'wire_api = "responses"\n'
        )

    def trust_hooks(self):
        """Approve as the user would, through Codex itself."""
        with mock.patch.dict(os.environ, self.user.environment, clear=True):
            states = {h["key"]: {"trusted_hash": h["currentHash"]} for h in hooks_known_to_codex()}
            edit = {"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": states}
            assert ask_codex("config/batchWrite", {"edits": [edit]})["result"]["status"] == "ok"

    def run(self, folder, prompt, session):
        output = self.user.run(
            *("codex", "exec", "--json", "-s", "workspace-write"),
            *(["resume", session] if session else []),
            prompt,
            folder=folder,
            **VARIABLES,
        )
        return json.loads(output.splitlines()[0])["thread_id"]

    def shell(self, command):
        return self._code("exec_command", {"cmd": command, "login": False})

    def mcp(self, tool, **arguments):
        return self._code(f"mcp__yesterlog__{tool}", arguments)

    def _code(self, function, arguments):
        return Move(tool="exec", input=f"text(await tools.{function}({json.dumps(arguments)}))")


class OpenCode(Client):
    name, program = "opencode", ("opencode", "../opencode-ai/bin/opencode.exe")
    options = ()

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.user.model.url}/v1", "apiKey": KEY},
            "models": {"one": {"limit": {"context": 100_000, "output": 4000}}},
        }
        settings = {"model": "scripted/one", "provider": {"scripted": provider}}
        config = self.user.folder / ".config" / "opencode" / "opencode.jsonc"
        config.parent.mkdir(parents=True)
        config.write_text(f"// on loopback\n{json.dumps(settings, indent=2)}\n")

    def run(self, folder, prompt, session):
        output = self.user.run(
            *("opencode", "run", *self.options, "--format", "json"),
            *(["-s", session] if session else []),
            folder=folder,
            input=prompt,
            **VARIABLES,
        )
        return json.loads(output.splitlines()[0])["sessionID"]

    def shell(self, command):
        return Move(tool="bash", input={"command": command, "description": "Run it"})

    def mcp(self, tool, **arguments):
        return Move(tool=f"yesterlog_{tool}", input=arguments)


class OpenCode2(OpenCode):
    program = ("opencode", "opencode2")
    options = ("--standalone",)  # or else its background service would outlive the test
    denied_tools = ("skill",)

    def shell(self, command):
        return Move(tool="shell", input={"command": command})

    def mcp(self, tool, **arguments):
        code = f"return await tools.yesterlog.{tool}({json.dumps(arguments)})"
        return Move(tool="execute", input={"code": code})


class Pi(Client):
    name, program = "pi", ("pi", "pi")

    def configure(self):
        provider = {
            "baseUrl": f"{self.user.model.url}/v1",
            "api": "openai-completions",
            "apiKey": KEY,
            "models": [{"id": "one", "contextWindow": 100_000}],
        }
        settings = {"defaultProvider": "scripted", "defaultModel": "one"}
        self.write(".pi/agent/models.json", {"providers": {"scripted": provider}})
        self.write(".pi/agent/settings.json", settings | {"compaction": {"keepRecentTokens": 10}})

    def run(self, folder, prompt, session):
        again = ["--session", session] if session else []
        output = self.user.run("pi", "--mode", "json", *again, prompt, folder=folder, **VARIABLES)
        return json.loads(output.splitlines()[0])["id"]

    def shell(self, command):
        return Move(tool="bash", input={"command": command})

    def mcp(self, tool, **arguments):
        return Move(tool=f"mcp__yesterlog__{tool}", input=arguments)


class Gemini(Client):
    name, program = "gemini", ("gemini", "gemini")

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.write(".gemini/settings.json", settings)

    def run(self, folder, prompt, session):
        output = self.user.run(
            *("gemini", "--allowed-tools", "run_shell_command", "-o", "json"),
            *(*(["--resume", session] if session else []), "-p", prompt),
            folder=folder,
            GEMINI_API_KEY=KEY,
            GOOGLE_GEMINI_BASE_URL=self.user.model.url,
            GEMINI_CLI_TRUST_WORKSPACE="true",
            GEMINI_CLI_NO_RELAUNCH="true",
        )
        return json.loads(output)["session_id"]

    def shell(self, command):
        return Move(tool="run_shell_command", input={"command": command})

    def mcp(self, tool, **arguments):
        return Move(tool=f"mcp_yesterlog_{tool}", input=arguments)


class Copilot(Client):
    name, program = "copilot", ("copilot", "copilot")

    def run(self, folder, prompt, session):
        session = session or str(uuid.uuid4())
        self.user.run(
            *("copilot", "--session-id", session, "--allow-tool", "shell", "-p", prompt),
            folder=folder,
            COPILOT_OFFLINE="true",
            COPILOT_PROVIDER_BASE_URL=f"{self.user.model.url}/v1",
            COPILOT_MODEL="one",
        )
        return session

    def shell(self, command):
        return Move(tool="bash", input={"command": command, "description": "Run it"})

    def mcp(self, tool, **arguments):
        return Move(tool=f"yesterlog-{tool}", input=arguments)
