"""The shapes in which Codex stores a tool's call and its result."""

import json
import re
from collections.abc import Mapping
from typing import Any

from yesterlog.events.bodies.outcomes import Status
from yesterlog.events.sources.transcript import Result
from yesterlog.events.sources.wording import text_of, whole_number

Payload = Mapping[str, Any]

_HEADER = re.compile(
    r"(?:Command: .{0,20000}?\n(?=Chunk ID: ))?"
    r"(?P<facts>(?:(?:Chunk ID:|Wall time|Process |Exit code:|Original token|Total output|Script )"
    r"[^\n]*\n){1,8})Output:\n?",
    re.DOTALL,
)
_EXIT_CODE = re.compile(r"(?:exited with code|Exit code:) (-?\d{1,10})\b")
_RUNNING = re.compile(r"running with (?:session|cell) ID (\w+)")
_STATUSES: dict[str, Status] = {"declined": "refused", "in_progress": "unfinished"}
_FAILURE = re.compile(r"(?:[\w/]+ ){1,3}failed\b|failed to |aborted\b|unsupported call")


def call_of(payload: Payload) -> tuple[str, Any]:
    """The name and input of a `response_item` call."""
    name = str(payload.get("name") or payload["type"].removesuffix("_call"))
    if str(namespace := payload.get("namespace")).startswith("mcp__"):
        name = f"{str(namespace).removesuffix('__')}__{name}"
    given = payload.get("arguments") or payload.get("input") or payload.get("action")
    return name, _object_in(given) or given


def result_of(payload: Payload) -> Result:
    """A `response_item` output, without the lines that Codex puts before it."""
    text = text_of(payload.get("output", payload.get("tools")))
    if text.startswith('{"output"') and (wrapped := _object_in(text)) and "metadata" in wrapped:
        return Result(text_of(wrapped["output"]), _code(wrapped["metadata"]))
    header = _HEADER.match(text)
    if header is None:
        return Result(text, failed=bool(_FAILURE.match(text)))
    facts, code = header["facts"], _EXIT_CODE.search(header["facts"])
    result = Result(text[header.end() :], int(code[1]) if code else None, "Script failed" in facts)
    if running := _RUNNING.search(facts):
        return result._replace(status="unfinished", handle=running[1])
    return result._replace(status="unfinished") if "Script terminated" in facts else result


def completed_item(item: Payload) -> tuple[str, Any, Result] | None:
    """The name, input and result of an `item_completed` item, if it is a tool's."""
    failed = item.get("status") in ("failed", "declined")
    status = _STATUSES.get(str(item.get("status")))
    match item.get("type"):
        case "CommandExecution":
            output = text_of(item.get("aggregated_output"))
            result = Result(output, _code(item), failed, files_read(item), status=status)
            return "exec_command", {"cmd": _command(item.get("command"))}, result
        case "FileChange":
            changes = item.get("changes") or {}
            output = text_of([item.get("stdout"), item.get("stderr")])
            return (
                "apply_patch",
                changes,
                Result(output, None, failed, _changed(changes), status=status),
            )
        case "McpToolCall":
            reply = item.get("result") or {}
            output = text_of(reply or item.get("error"))
            result = Result(output, failed=failed or bool(reply.get("isError")))
            return f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments"), result
    return None


def files_read(command: Payload) -> tuple[str, ...]:
    """Codex reads files through the shell, and notes which."""
    parts = command.get("parsed_cmd") or ()
    return tuple(str(p["path"]) for p in parts if p.get("type") == "read" and p.get("path"))


def _changed(changes: Payload) -> tuple[str, ...]:
    moved = (change.get("move_path") for change in changes.values() if isinstance(change, dict))
    return (*changes, *filter(None, moved))


def _command(words: Any) -> Any:
    if isinstance(words, list):
        is_script = len(words) == 3 and words[1] in ("-c", "-lc", "-Command")
        return words[2] if is_script else " ".join(map(str, words))
    return words


def _code(fields: Any) -> int | None:
    return whole_number(fields.get("exit_code")) if isinstance(fields, dict) else None


def _object_in(text: Any) -> dict[str, Any] | None:
    try:
        value = json.loads(text) if isinstance(text, str) and text.startswith("{") else None
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
