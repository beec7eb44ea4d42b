"""The rows of Claude Code's transcripts, and what their fields say."""

import re
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from yesterlog.events.errors import InvalidInput
from yesterlog.events.sources.rows import Row, decode
from yesterlog.events.sources.wording import inside, text_of

# Each is searched for only in a text that holds its name, which is found several times sooner.
_COPIED_FROM = {
    b'requestSessionId"': re.compile(rb'requestSessionId": ?"([\w-]+)"'),
    b'forkedFrom"': re.compile(rb'forkedFrom": ?\{"sessionId": ?"([\w-]+)"'),
}


class Block(msgspec.Struct):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None


class _Message(msgspec.Struct):
    content: str | list[Block | str] | None = None
    model: str | None = None


class _Attachment(msgspec.Struct, rename="camel"):
    type: str = ""
    prompt: Any = None
    command_mode: str | None = None
    is_meta: bool | None = None
    origin: Any = None


class Entry(msgspec.Struct, rename="camel"):
    type: str = ""
    uuid: str | None = None
    timestamp: str | float | None = None
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    version: Any = None
    message: _Message | str | None = None
    attachment: _Attachment | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    prompt_source: str | None = None
    parent_uuid: str | UnsetType | None = UNSET
    entrypoint: Any = None
    subtype: Any = None
    content: Any = None
    plan_content: Any = None
    tool_use_result: msgspec.Raw = msgspec.Raw()
    origin: Any = None


class _Kind(msgspec.Struct):
    type: str = ""


class Details(msgspec.Struct, rename="camel"):
    """The little that is needed of a `toolUseResult`, which may hold whole files."""

    answers: Any = None
    annotations: Any = None
    interrupted: Any = None
    background_task_id: Any = None


_DECODER = msgspec.json.Decoder(Entry, strict=False)
_KIND = msgspec.json.Decoder(_Kind)


def entry_of(row: Row) -> Entry:
    try:
        return decode(row, _DECODER)
    except InvalidInput:
        if decode(row, _KIND).type in ("user", "assistant"):
            raise
        return Entry()  # bookkeeping may use the same names for other things


def details_of(entry: Entry) -> Details:
    try:
        return msgspec.json.decode(entry.tool_use_result, type=Details)
    except (ValueError, msgspec.DecodeError):
        return Details()


def copied_from(head: bytes) -> str | None:
    matches = (pattern.search(head) for name, pattern in _COPIED_FROM.items() if name in head)
    return next((match[1].decode() for match in matches if match), None)


def blocks_of(entry: Entry) -> list[Block]:
    if entry.message is None:
        raise InvalidInput("the row has no `message`")
    content = entry.message if isinstance(entry.message, str) else entry.message.content
    blocks = [content] if isinstance(content, str) else content or []
    return [Block("text", block) if isinstance(block, str) else block for block in blocks]


def queued_prompt(entry: Entry) -> str | None:
    """A prompt that was typed while the agent worked is stored as an attachment."""
    attached = entry.attachment
    if attached is None or attached.type != "queued_command" or attached.is_meta:
        return None
    typed = attached.command_mode in (None, "prompt") and _is_human(attached.origin)
    return text_of(attached.prompt) if typed else None


def _is_human(origin: Any) -> bool:
    return not isinstance(origin, dict) or origin.get("kind") in (None, "human", "user")


def is_machine_made(entry: Entry) -> bool:
    return bool(entry.is_meta) or entry.prompt_source == "system" or not _is_human(entry.origin)


def is_notice(entry: Entry) -> bool:
    """The client writes errors and fillers as if the model had said them."""
    synthetic = isinstance(entry.message, _Message) and entry.message.model == "<synthetic>"
    return synthetic or bool(entry.is_api_error_message)


def with_command(text: str) -> str:
    """What follows a custom slash command is a request; the echo around it is not."""
    if text.startswith("<command-message>") and (request := inside("command-args", text)):
        return f"{inside('command-name', text) or ''} {request}"
    return text
