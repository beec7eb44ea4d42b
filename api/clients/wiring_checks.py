"""Checks that each client is wired to this home, once, through programs that exist."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from yesterlog.api.clients import codex_trust, config_io, programs, wiring
from yesterlog.api.clients.config_files import SharedFile, value_at
from yesterlog.api.clients.findings import Diagnosis
from yesterlog.api.clients.json_text import Place
from yesterlog.api.clients.platforms import PLATFORMS, ClaudeCode, Codex, OpenCode, Platform
from yesterlog.api.clients.programs import Programs
from yesterlog.events.errors import InvalidInput

Command = tuple[dict[str, str], list[str]]
"""Its variables, and its words."""


def check_clients(named: Sequence[Platform], home: Path) -> list[Diagnosis]:
    """A client that is not set up is a fault only if it was named, or if none is set up."""
    findings, idle = [], []
    platforms = list(dict.fromkeys(named)) or [p for p in PLATFORMS.values() if p.is_installed()]
    for platform in platforms:
        try:
            if _is_set_up(platform, home):
                findings += _check(platform, home)
            else:
                idle.append(platform)
        except (InvalidInput, OSError) as error:
            findings.append(Diagnosis("fault", platform.name, str(error), "Repair that file."))
    is_fault = bool(named) or len(idle) == len(platforms)
    for each in idle:
        message = f"{each.title} is not set up."
        findings.append(
            Diagnosis("fault" if is_fault else "warning", each.name, message, _run(each))
        )
    if not platforms:
        fix = "Install one, then run `yesterlog setup`."
        findings.append(Diagnosis("warning", "clients", "No coding client was found.", fix))
    return findings


def _is_set_up(platform: Platform, home: Path) -> bool:
    platform.server()  # a file that does not parse is the better thing to report
    removal = wiring.plan(platform, Programs(home), remove=True)
    return bool(platform.plugin()) or any(change.action for change in removal)


def _check(platform: Platform, home: Path) -> list[Diagnosis]:
    connection = wiring.connection_for(platform, home, preview=True)
    found = list(_check_wiring(platform, connection))
    if isinstance(platform, ClaudeCode):
        settings = platform.folder / "settings.json"
        if config_io.read_data(settings).get("disableAllHooks"):
            fix = f"Remove `disableAllHooks` from {settings}."
            found.append(Diagnosis("fault", platform.name, "All hooks are switched off.", fix))
    if not found:
        way = f"the plugin {platform.plugin()}" if platform.plugin() else "`yesterlog setup`"
        transport = "HTTP" if connection.http else "stdio"
        found.append(Diagnosis("ok", platform.name, f"Set up by {way}, with MCP over {transport}."))
    return [*found, _check_trust(platform)] if isinstance(platform, Codex) else found


def _check_wiring(platform: Platform, connection: Programs) -> Iterator[Diagnosis]:
    files = [file for file in platform.files(connection) if isinstance(file, SharedFile)]
    have: dict[Place, Any] = {}
    for file in files:
        have |= file.entries((config_io.read(file.path) or "").removeprefix(config_io.BOM))
    if platform.plugin():
        problems = list(_plugin_problems(platform, have))
    else:
        faults = [*_missing(platform, files, have), *_unusable(platform, connection, have)]
        problems = [(fault, _run(platform)) for fault in dict.fromkeys(faults)]
    yield from (Diagnosis("fault", platform.name, message, fix) for message, fix in problems)
    stale = [str(change.path) for change in wiring.plan(platform, connection) if change.action]
    if stale and not problems:
        message = f"`yesterlog setup` would change {', '.join(stale)}."
        yield Diagnosis("warning", platform.name, message, _run(platform))


def _plugin_problems(platform: Platform, have: dict[Place, Any]) -> Iterator[tuple[str, str]]:
    if any(slot[0] != "permissions" for slot in have):
        message = f"Registered twice: by the plugin {platform.plugin()} and by `yesterlog setup`."
        yield message, f"{_run(platform)} It leaves only the plugin."
    for program in (programs.HOOK, "yesterlog"):
        if reason := programs.why_it_cannot_run([program]):
            fix = "Put its folder on the PATH; or remove the plugin and run `yesterlog setup`."
            yield f"The plugin cannot run: {reason}.", fix


def _missing(platform: Platform, files: list[SharedFile], have: dict[Place, Any]) -> Iterator[str]:
    for file in files:
        absent = [".".join(map(str, slot[:2])) for slot in file.wanted if slot not in have]
        if absent:
            yield f"{file.path} lacks our entry in {', '.join(absent)}."
    if isinstance(platform, OpenCode) and not platform.plugin_path.is_file():
        yield f"{platform.plugin_path} is missing."


def _unusable(platform: Platform, connection: Programs, have: dict[Place, Any]) -> Iterator[str]:
    server = platform.server() or {}
    if server.get("enabled") is False:
        yield "The MCP server is disabled."
    http = connection.http
    if http and not (f"{http.url}/" in str(server["url"]) and http.token in str(server)):
        yield "The MCP entry has another port or token than this home."
    for variables, words in _commands(platform, have):
        if reason := programs.why_it_cannot_run(words):
            yield f"A command cannot run: {reason}."
        home = Path(variables.get(programs.HOME_VARIABLE) or programs.usual_home()).expanduser()
        if home.resolve() != connection.home.resolve():
            yield f"It uses the home {home}, not {connection.home}."


def _commands(platform: Platform, have: dict[Place, Any]) -> Iterator[Command]:
    for slot, entry in have.items():
        if slot[0] == "hooks":
            command = (entry.get("hooks") or [entry])[0]["command"]
            yield programs.split_environment(shlex.split(command))
    if isinstance(platform, OpenCode):
        source = config_io.read(platform.plugin_path) or ""
        if line := re.search(r"^const COMMAND = (\[.*\])", source, re.MULTILINE):
            with config_io.naming(platform.plugin_path):
                yield programs.split_environment(json.loads(line[1]))
    if (server := platform.server()) is not None and "url" not in server:
        home = value_at(server.get("env") or server.get("environment"), (programs.HOME_VARIABLE,))
        if words := _words(server.get("command")):
            words += _words(server.get("args"))
        yield {programs.HOME_VARIABLE: str(home or "")}, words


def _words(value: object) -> list[str]:
    return [str(word) for word in (value if isinstance(value, list) else [value]) if word]


def _check_trust(codex: Codex) -> Diagnosis:
    subject, fix = "codex hook trust", codex_trust.HOW_TO_TRUST
    if value_at(config_io.read_data(codex.server_path), ("features", "hooks")) is False:
        fix = f"Remove `hooks = false` under `[features]` in {codex.server_path}."
        return Diagnosis("fault", subject, "Codex has hooks switched off.", fix)
    hooks = codex_trust.hooks_known_to_codex()
    if hooks is None:
        if not codex_trust.ever_approved(codex.folder):
            return Diagnosis("fault", subject, "Our hooks were never trusted, so none runs.", fix)
        message = "`codex app-server` gives no answer, so trust could not be confirmed."
        return Diagnosis("warning", subject, message, fix)
    if not hooks:
        fix = f"{_run(codex)} Then start `codex` and look at `/hooks`: one bad entry spoils a file."
        return Diagnosis("fault", subject, "Codex does not load our hooks.", fix)
    runs = ("trusted", "managed")
    skipped = [h for h in hooks if h.get("trustStatus") not in runs or h.get("enabled") is False]
    if skipped:
        message = f"Codex silently skips {len(skipped)} of our {len(hooks)} hooks."
        return Diagnosis("fault", subject, message, fix)
    return Diagnosis("ok", subject, f"Codex trusts our {len(hooks)} hooks.")


def _run(platform: Platform) -> str:
    return f"Run `yesterlog setup --platform {platform.name}`."
