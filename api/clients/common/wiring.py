"""Plans the changes to the clients' files, then makes all of them or none."""

import json
import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from yesterlog.api.clients.common import config_io
from yesterlog.api.clients.common.client import Client
from yesterlog.api.clients.common.config_files import ConfigFile, Data, SharedFile, UndoNote
from yesterlog.api.clients.common.config_io import BOM
from yesterlog.api.clients.common.json_text import END, Place
from yesterlog.api.clients.common.programs import Programs
from yesterlog.api.ipc import files
from yesterlog.api.ipc.endpoint import Endpoint, endpoint
from yesterlog.api.ipc.profiles import PATHS
from yesterlog.api.settings import load_settings
from yesterlog.events.errors import InvalidInput, YesterlogError

RECEIPT = "setup.json"

_VARIABLES = ("YESTERLOG_EMBEDDER", "HF_HOME", "XDG_CACHE_HOME", "TZ")
_TOKEN_PREFIX = "Bearer "


class Receipt(msgspec.Struct):
    """Kept in the home. Without it `--remove` still works, but may leave empty files."""

    files: dict[str, UndoNote] = {}
    folders: list[str] = []
    """Those that `setup` made."""


@dataclass(frozen=True)
class FileChange:
    client: str
    path: Path
    before: str | None
    after: str | None
    mode: int | None
    note: UndoNote | None
    details: list[str]
    """Our entries only, without the token: the file may hold the user's keys."""

    @property
    def action(self) -> str | None:
        if self.before == self.after:
            return None
        return "create" if self.before is None else "delete" if self.after is None else "edit"


def connection_for(
    client: Client,
    home: Path,
    transport: str | None = None,
    profile: str | None = None,
    *,
    preview: bool = False,
) -> Programs:
    """What is not given stays as the client has it. A preview does not choose port and token."""
    entry = client.server() or {}
    profile = profile or _profile_of(entry)
    if (transport or ("http" if "url" in entry else "stdio")) == "http":
        http = Endpoint(0, "") if preview and not _has_endpoint(home) else endpoint(home)
        return Programs(home, http, profile)
    return Programs(home, None, profile, (*_VARIABLES, *_key_variable(home)))


def plan(client: Client, connection: Programs, *, remove: bool = False) -> list[FileChange]:
    """One for each of the client's files, changed or not. Writes nothing."""
    notes = _load_receipt(connection.home).files
    return [
        _change(client, file, notes.get(str(file.path)), remove)
        for file in client.files(connection)
    ]


def apply(changes: list[FileChange], home: Path) -> None:
    receipt = _load_receipt(home)
    due = [change for change in changes if change.action]
    for change in due:
        config_io.check_writable(change.path)
    for change in changes:
        receipt.files.pop(str(change.path), None)
        if change.note:
            receipt.files[str(change.path)] = change.note
    written = [change.path for change in due if change.after is not None]
    for path in written + ([home / RECEIPT] if receipt.files else []):
        receipt.folders = sorted({*receipt.folders, *map(str, config_io.missing_folders(path))})
    with ExitStack() as undo:
        undo.callback(_remove_if_empty, receipt.folders)
        for change in due:
            if config_io.read(change.path) != change.before:
                raise YesterlogError(f"{change.path} has just changed; run the command again")
            mode = config_io.mode_of(change.path)
            config_io.write(change.path, change.after, change.mode)
            undo.callback(config_io.write, change.path, change.before, mode)
        _save_receipt(receipt, home)
        undo.pop_all()


def _change(client: Client, file: ConfigFile, note: UndoNote | None, remove: bool) -> FileChange:
    before, mode = config_io.read(file.path), config_io.mode_of(file.path)
    text = before and before.removeprefix(BOM)
    if note and note.mode:
        mode = note.mode if mode == note.mode & 0o700 else mode
        note = msgspec.structs.replace(note, mode=None)
    old: dict[Place, Any] = {}
    new: dict[Place, Any] = {}
    with config_io.naming(file.path):
        after, note = (
            (file.without_ours(text, note), None) if remove else file.with_ours(text, note)
        )
        if isinstance(file, SharedFile) and (after != text or not remove):
            old, new = file.entries(text), file.entries(after)
    if mode and mode & 0o077 and _TOKEN_PREFIX in str(new):
        note, mode = msgspec.structs.replace(note or UndoNote(), mode=mode), mode & 0o700
    if after is not None and before and before.startswith(BOM):
        after = BOM + after
    return FileChange(client.name, file.path, before, after, mode, note, _details(old, new))


def _details(old: dict[Place, Any], new: dict[Place, Any]) -> list[str]:
    """Entries that differ only in their name, as hooks do, share a line."""
    names: dict[tuple[str, str, str], list[str]] = {}
    for slot in old | new:
        if old.get(slot) != new.get(slot):
            sign = "-" if slot not in new else "~" if slot in old else "+"
            parent, *name = (str(key) for key in slot if key != END)
            value = f": {_brief(new[slot])}" if slot in new else ""
            names.setdefault((sign, parent, value), []).append(".".join(name))
    return [f"{sign} {key}.{', '.join(all)}{value}" for (sign, key, value), all in names.items()]


def _brief(entry: Any) -> str:
    if not isinstance(entry, dict):
        return str(entry)
    if "url" in entry:
        return f"{entry['url'].replace(':0/', ':PORT/')}, with this home's token"
    entry = entry.get("hooks", [entry])[0]
    command = entry["command"] if isinstance(entry["command"], list) else [entry["command"]]
    return " ".join([*command, *entry.get("args", [])])


def _profile_of(entry: Data) -> str:
    text = json.dumps([entry.get(key) for key in ("url", "args", "command")])
    return next(
        (p for p, path in PATHS.items() if f'"{p}"' in text or f'{path}"' in text), "default"
    )


def _key_variable(home: Path) -> list[str]:
    with suppress(InvalidInput):  # no fault of a client's; `doctor` names it with the home
        if (model := load_settings(home).model) and model.api_key_env:
            return [model.api_key_env]
    return []


def _has_endpoint(home: Path) -> bool:
    return all((home / name).exists() for name in (files.PORT, files.TOKEN))


def _load_receipt(home: Path) -> Receipt:
    with suppress(InvalidInput, msgspec.MsgspecError):
        return msgspec.json.decode(config_io.read(home / RECEIPT) or "{}", type=Receipt)
    return Receipt()


def _save_receipt(receipt: Receipt, home: Path) -> None:
    text = msgspec.json.format(msgspec.json.encode(receipt)).decode() + "\n"
    config_io.write(home / RECEIPT, text if receipt.files else None, None)
    _remove_if_empty(receipt.folders)


def _remove_if_empty(folders: Iterable[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)
