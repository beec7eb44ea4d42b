"""What a tool call wrote and removed. It goes by the shape of the input, not by the client."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from yesterlog.events.bodies.sessions import Tool
from yesterlog.projections.code.edit import Edit
from yesterlog.projections.code.patches import file_edits, patch_edits
from yesterlog.projections.code.shell import shell_edits

_EDITOR = re.compile(r"edit|write|patch|replace|create|insert|delete", re.IGNORECASE)
_SHELL = re.compile(r"bash|shell|exec|command|terminal|^(?:run|sh|zsh|cmd)$", re.IGNORECASE)
_PATCH_IN_SCRIPT = re.compile(r'"\*\*\* Begin Patch(?:[^"\\]|\\.)*+"')
_PATH = ("file_path", "filePath", "path", "target_file", "notebook_path", "target_notebook")
_OLD = ("old_string", "oldString", "old_str", "oldText", "old_text")
_NEW = (
    *("new_string", "newString", "new_str", "newText", "new_text"),
    *("new_source", "insert_text", "code_edit"),
)
_WHOLE = ("content", "contents", "file_text")


def edits_of(tool: Tool) -> list[Edit]:
    """In order; none if the call failed.

    A path is relative to the repository where `tool.files` says so. One that starts with `./` is
    relative to some folder in it, and any other is as the call gave it.
    """
    if command := command_of(tool):
        # A script that fails in its last command has still written its here-documents.
        ran = tool.ok or (bool(tool.exit_code) and "<<" in command and "patch" not in command)
        edits = [*_scripted_patches(command)] or [*shell_edits(command)] if ran else []
    elif tool.ok and _EDITOR.search(tool.name):
        edits = [*_editor_edits(tool)]
    else:
        return []
    return [
        edit._replace(
            path=_located(edit.path, tool.files),
            moved_from=edit.moved_from and _located(edit.moved_from, tool.files),
        )
        for edit in edits
    ]


def command_of(tool: Tool) -> str:
    """The script that a shell was given; empty for any other tool."""
    if not _SHELL.search(tool.name):
        return ""
    given = tool.input
    if isinstance(given, dict):
        given = given.get("command") or given.get("cmd")
    if isinstance(given, list):
        is_script = len(given) == 3 and given[1] in ("-c", "-lc")
        given = given[2] if is_script else " ".join(map(str, given))
    return given if isinstance(given, str) else ""


def _scripted_patches(script: str) -> Iterator[Edit]:
    """A patch as a string in a program, or as the argument of `apply_patch`."""
    if script.startswith("apply_patch *** Begin Patch"):
        yield from patch_edits(script.removeprefix("apply_patch "))
    for literal in _PATCH_IN_SCRIPT.findall(script):
        with suppress(ValueError):
            yield from patch_edits(json.loads(literal, strict=False))


def _editor_edits(tool: Tool) -> Iterator[Edit]:
    given = tool.input if isinstance(tool.input, dict) else {"patch": tool.input}
    if path := _text(given, _PATH):
        yield from _edits_in_file(path, given, deletes="delete" in tool.name.lower())
        return
    for name, value in given.items():
        if isinstance(value, str) and "patch" in tool.name.lower():
            yield from patch_edits(value)
        elif isinstance(value, dict) and value.get("type") in ("add", "update", "delete"):
            yield from _file_change(name, value)


def _edits_in_file(path: str, given: Mapping[str, Any], *, deletes: bool) -> Iterator[Edit]:
    parts = given.get("edits")
    for part in parts if isinstance(parts, list) else [given]:
        if not isinstance(part, dict):
            continue
        old, new = _text(part, _OLD), _text(part, _NEW)
        if old != new:
            yield Edit(path, old, new)
        elif (content := _text(part, _WHOLE)) or deletes:
            yield Edit(path, new=content, whole=True)


def _file_change(path: str, change: Mapping[str, Any]) -> Iterator[Edit]:
    content = _text(change, ["content"])
    if content and change["type"] == "add":
        yield Edit(path, new=content, whole=True)
    elif content and change["type"] == "delete":
        yield Edit(path, old=content, whole=True)
    else:
        hunks, moved_to = _text(change, ["unified_diff"]), _text(change, ["move_path"])
        yield from file_edits(change["type"], path, hunks, moved_to)


def _text(fields: Mapping[str, Any], names: Any) -> str:
    return next((value for name in names if isinstance(value := fields.get(name), str)), "")


def _located(path: str, files: tuple[str, ...]) -> str:
    path = path.replace("\\", "/")
    if path.startswith(("/", "~")) or path[1:3] == ":/":
        return max((file for file in files if path.endswith(f"/{file}")), key=len, default=path)
    path = path.removeprefix("./")
    return next((file for file in files if f"/{file}".endswith(f"/{path}")), f"./{path}")
