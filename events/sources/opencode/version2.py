"""Puts a message of OpenCode 2 into the shape of version 1."""

import re
from typing import Any

import msgspec

from yesterlog.events.bodies.outcomes import Status
from yesterlog.events.errors import InvalidInput
from yesterlog.events.sources.opencode.messages import (
    SHELL_ENDED,
    Info,
    Message,
    Part,
    State,
    Times,
)
from yesterlog.events.sources.wording import text_of

_BOOKKEEPING = ("agent-switched", "model-switched", "location-switched", "system", "skill", "idle")
_BY_A_RULE = re.compile(r"Permission denied|The user (?:declined|rejected|has specified)")


class _Error(msgspec.Struct):
    type: str = ""
    message: str = ""


class _State(msgspec.Struct):
    status: str
    input: Any = None
    content: Any = None
    error: _Error | None = None
    metadata: dict[str, Any] = {}


class _Content(msgspec.Struct):
    type: str
    text: str = ""
    id: str | None = None
    name: str = "unknown"
    state: _State | None = None
    time: Times | None = None


class _Entry(msgspec.Struct):
    time: Times
    text: str | None = None
    content: list[_Content] | None = None
    status: str = ""
    summary: str = ""
    metadata: dict[str, Any] = {}
    command: str = ""
    exit: Any = None
    output: Any = None


def message(kind: object, fields: dict[str, Any]) -> Message:
    """Raises InvalidInput for a type or a shape that is not known."""
    if kind in _BOOKKEEPING:
        return Message(Info())
    try:
        entry = msgspec.convert(fields, _Entry)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"unexpected JSON: {error}") from error
    if kind == "user" and entry.text is not None:
        return Message(Info("user", entry.time), [Part("text", entry.text)])
    if kind == "assistant" and entry.content is not None:
        # Text has no time of its own, and is whole once something follows it.
        growing = None if entry.time.completed else len(entry.content) - 1
        parts = [_part(each, index == growing) for index, each in enumerate(entry.content)]
        return Message(Info("assistant", entry.time), parts)
    if kind == "compaction":
        summary = entry.summary if entry.status == "completed" else ""
        return Message(Info("", entry.time, summary=True), [Part("text", summary)])
    if kind == "shell":
        return Message(Info("", entry.time), [_users_command(entry)])
    if kind == "synthetic":
        state = State("completed", output=_unwrapped(entry.text or ""), metadata=entry.metadata)
        ended = [Part(SHELL_ENDED, state=state)] if entry.metadata.get("source") == "shell" else []
        return Message(Info("", entry.time), ended)
    raise InvalidInput(f"a message of the type {str(kind)[:40]!r} is not understood")


def _part(content: _Content, is_growing: bool) -> Part:
    if content.type in ("text", "reasoning"):
        return Part(content.type, content.text, time=Times() if is_growing else None)
    if content.type != "tool" or not (given := content.state):
        raise InvalidInput(f"content of the type {content.type[:40]!r} is not understood")
    output = text_of(given.content)
    error = "\n".join(filter(None, [given.error.message if given.error else "", output]))
    started = Times(start=content.time.created if content.time else None)
    state = State(given.status, given.input, output, error, given.metadata, started, _status(given))
    # Where no rule refused the call, the message is what the user typed.
    if state.cut_short == "refused" and not _BY_A_RULE.match(error):
        state.feedback = error
    return Part("tool", tool=content.name, call_id=content.id, state=state)


def _status(state: _State) -> Status | None:
    kind = state.error.type if state.error else ""
    if kind.startswith("permission"):
        return "refused"
    is_open = state.metadata.get("timeout") or state.metadata.get("status") == "running"
    return "unfinished" if is_open or kind in ("aborted", "tool.interrupted") else None


def _users_command(entry: _Entry) -> Part:
    output = entry.output.get("output") if isinstance(entry.output, dict) else entry.output
    status = "running" if entry.status == "running" else "completed"
    state = State(status, {"command": entry.command}, output, metadata={"exit": entry.exit})
    return Part("tool", tool="shell", state=state)


def _unwrapped(notice: str) -> str:
    return notice.partition('">\n')[2].removesuffix("\n</shell>") or notice
