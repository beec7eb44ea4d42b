"""Checks that each client is wired to this home, once, through programs that exist."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from yesterlog.api.clients.common import config_io, programs, wiring
from yesterlog.api.clients.common.client import Client
from yesterlog.api.clients.common.config_files import SharedFile, value_at
from yesterlog.api.clients.common.findings import Diagnosis
from yesterlog.api.clients.common.hooks import LATER_EVENTS
from yesterlog.api.clients.common.json_text import Place
from yesterlog.api.clients.common.programs import Programs
from yesterlog.events.errors import InvalidInput

Command = tuple[dict[str, str], list[str]]
"""Its variables, and its words."""


def check_clients(known: Sequence[Client], named: Sequence[Client], home: Path) -> list[Diagnosis]:
    """A client that is not set up is a fault only if it was named, or if none is set up."""
    findings, idle = [], []
    clients = list(dict.fromkeys(named)) or [each for each in known if each.is_installed()]
    for client in clients:
        try:
            if is_set_up(client, home):
                findings += _check(client, home)
            else:
                idle.append(client)
        except (InvalidInput, OSError) as error:
            findings.append(Diagnosis("fault", client.name, str(error), "Repair that file."))
    is_fault = bool(named) or len(idle) == len(clients)
    for each in idle:
        message = f"{each.title} is not set up."
        findings.append(
            Diagnosis("fault" if is_fault else "warning", each.name, message, each.setup_advice)
        )
    if not clients:
        fix = "Install one, then run `yesterlog setup`."
        findings.append(Diagnosis("warning", "clients", "No coding client was found.", fix))
    return findings


def is_set_up(client: Client, home: Path) -> bool:
    client.server()  # a file that does not parse is the better thing to report
    removal = wiring.plan(client, Programs(home), remove=True)
    return bool(client.plugin()) or any(change.action for change in removal)


def _check(client: Client, home: Path) -> list[Diagnosis]:
    connection = wiring.connection_for(client, home, preview=True)
    found = [*_check_wiring(client, connection), *_check_users_settings(client)]
    if not found:
        way = f"the plugin {client.plugin()}" if client.plugin() else "`yesterlog setup`"
        transport = "HTTP" if connection.http else "stdio"
        found.append(Diagnosis("ok", client.name, f"Set up by {way}, with MCP over {transport}."))
    return [*found, *client.further_checks()]


def _check_wiring(client: Client, connection: Programs) -> Iterator[Diagnosis]:
    files = [file for file in client.files(connection) if isinstance(file, SharedFile)]
    have: dict[Place, Any] = {}
    for file in files:
        have |= file.entries((config_io.read(file.path) or "").removeprefix(config_io.BOM))
    if client.plugin():
        problems = list(_plugin_problems(client, files, have))
    else:
        faults = [*_missing(client, files, have), *_unusable(client, connection, have)]
        problems = [(fault, client.setup_advice) for fault in dict.fromkeys(faults)]
    yield from (Diagnosis("fault", client.name, message, fix) for message, fix in problems)
    stale = [str(change.path) for change in wiring.plan(client, connection) if change.action]
    if stale and not problems:
        message = f"`yesterlog setup` would change {', '.join(stale)}."
        if new := [s[1] for f in files for s in f.wanted if s not in have and _is_later(client, s)]:
            names = " and ".join(map(str, new))
            message += f" It would add {names}, without which guards or subagents' rules are off."
        yield Diagnosis("warning", client.name, message, client.setup_advice)


def _check_users_settings(client: Client) -> Iterator[Diagnosis]:
    """What `setup` leaves as it is."""
    for what, path, setting in client.switched_off():
        message = f"{what} are switched off."
        yield Diagnosis("fault", client.name, message, f"Change `{setting}` in {path}.")
    script = client.script_path
    if script and script.is_file() and not client.commands_in_own_files():
        message = f"{script} is not our script, so sessions may not be captured."
        yield Diagnosis("warning", client.name, message, f"Move it away. {client.setup_advice}")


def _plugin_problems(
    client: Client, files: list[SharedFile], have: dict[Place, Any]
) -> Iterator[tuple[str, str]]:
    if have.keys() - {slot for file in files for slot in file.wanted}:
        message = f"Registered twice: by the plugin {client.plugin()} and by `yesterlog setup`."
        yield message, f"{client.setup_advice} It leaves only the plugin."
    for program in (programs.HOOK, "yesterlog"):
        if reason := programs.why_it_cannot_run([program]):
            fix = "Put its folder on the PATH; or remove the plugin and run `yesterlog setup`."
            yield f"The plugin cannot run: {reason}.", fix


def _missing(client: Client, files: list[SharedFile], have: dict[Place, Any]) -> Iterator[str]:
    for file in files:
        needed = (slot for slot in file.wanted if not _is_later(client, slot))
        absent = [".".join(map(str, slot[:2])) for slot in needed if slot not in have]
        if absent:
            yield f"{file.path} lacks our entry in {', '.join(absent)}."
    yield from (f"{path} is missing." for path in client.missing_files())


def _is_later(client: Client, slot: Place) -> bool:
    event = str(slot[1]) if slot[0] == "hooks" else ""
    return client.hooks.standard_names.get(event, event) in LATER_EVENTS


def _unusable(client: Client, connection: Programs, have: dict[Place, Any]) -> Iterator[str]:
    server = client.server() or {}
    if server.get("enabled") is False:
        yield "The MCP server is disabled."
    http = connection.http
    if http and not (f"{http.url}/" in str(server["url"]) and http.token in str(server)):
        yield "The MCP entry has another port or token than this home."
    for variables, words in _commands(client, have):
        if reason := programs.why_it_cannot_run(words):
            yield f"A command cannot run: {reason}."
        home = Path(variables.get(programs.HOME_VARIABLE) or programs.usual_home()).expanduser()
        if home.resolve() != connection.home.resolve():
            yield f"It uses the home {home}, not {connection.home}."


def _commands(client: Client, have: dict[Place, Any]) -> Iterator[Command]:
    for slot, entry in have.items():
        if slot[0] == "hooks":
            command = (entry.get("hooks") or [entry])[0]["command"]
            yield programs.split_environment(shlex.split(command))
    yield from map(programs.split_environment, client.commands_in_own_files())
    if (server := client.server()) is not None and "url" not in server:
        home = value_at(server.get("env") or server.get("environment"), (programs.HOME_VARIABLE,))
        if words := _words(server.get("command")):
            words += _words(server.get("args"))
        yield {programs.HOME_VARIABLE: str(home or "")}, words


def _words(value: object) -> list[str]:
    return [str(word) for word in (value if isinstance(value, list) else [value]) if word]
