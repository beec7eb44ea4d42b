"""Claude Code's transcripts: ~/.claude/projects/FOLDER/SESSION.jsonl, and its subagents'."""

import re
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any

import msgspec

from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Draft
from yesterlog.events.sources.reader import RowReader, Source
from yesterlog.events.sources.rows import Row, decode
from yesterlog.events.sources.transcript import Call, Calls, Result, Spot
from yesterlog.events.sources.wording import inside, text_of
from yesterlog.events.timestamps import parse_timestamp

_BOOKKEEPING = {"summary": "leafUuid", "file-history-snapshot": "messageId"}
_COPIED_FROM = (
    re.compile(rb'requestSessionId": ?"([\w-]+)"'),
    re.compile(rb'forkedFrom": ?\{"sessionId": ?"([\w-]+)"'),
)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
_SHELLS = ("Bash", "PowerShell")
_RECAP = "This session is being continued from a previous conversation"


class _Block(msgspec.Struct):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None


class _Message(msgspec.Struct):
    content: str | list[_Block | str] | None = None
    model: str | None = None


class _Attachment(msgspec.Struct, rename="camel"):
    type: str = ""
    prompt: Any = None
    command_mode: str | None = None
    is_meta: bool | None = None
    origin: Any = None


class _Row(msgspec.Struct, rename="camel"):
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
    origin: Any = None


class _Kind(msgspec.Struct):
    type: str = ""


_DECODER = msgspec.json.Decoder(_Row, strict=False)
_KIND = msgspec.json.Decoder(_Kind)


class ClaudeCodeReader(RowReader):
    NAME = "Claude Code"

    def __init__(self, source: Source, memo: str = "") -> None:
        super().__init__(source, memo)
        self._calls = Calls()
        # The folder in which each session began: `cwd` follows the shell wherever it goes.
        self._folders: dict[str, str | None] = msgspec.json.decode(memo or "{}")

    @staticmethod
    def recognises(row: Mapping[str, Any]) -> bool:
        kind = row.get("type")
        if not isinstance(kind, str):
            return False
        is_turn = kind in ("user", "assistant") and "uuid" in row and "message" in row
        return is_turn or "sessionId" in row or _BOOKKEEPING.get(kind) in row

    @staticmethod
    def is_copy(head: bytes) -> bool:
        return _copied_from(head) is not None

    @property
    def settled(self) -> bool:
        return self._calls.settled

    @property
    def has_loose_ends(self) -> bool:
        return self._calls.has_loose_ends

    def finish(self) -> Iterable[Draft]:
        return self._calls.finish()

    def read(self, row: Row) -> Iterator[Draft]:
        entry = _entry(row)
        kind, queued = entry.type.strip().lower(), _queued_prompt(entry)
        if kind not in ("user", "assistant") and not queued:
            return
        blocks = [_Block("text", queued)] if queued else _blocks(entry)
        spot = yield from self._spot(entry, row.number)
        text = "\n".join(block.text for block in blocks if block.type == "text" and block.text)
        key = (entry.uuid,) if entry.uuid else (spot.session or "", spot.at.isoformat(), text)
        if kind == "assistant":
            if not _is_notice(entry):
                yield from spot.reply(key, text)
            yield from self._calls_in(blocks, spot)
            return
        results = [block for block in blocks if block.type == "tool_result"]
        for block in results:
            yield from self._result(block, spot)
        if entry.is_compact_summary or text.startswith(_RECAP):
            yield spot.draft(key, SessionCompacted(text), "agent")
        elif text and not _is_machine_made(entry):
            # A local command, such as /model, can be run while a tool is still at work.
            if not (queued or results or entry.is_sidechain or text.startswith("<")):
                self._calls.give_up()
            yield from spot.prompt(key, _with_command(text), by_agent=bool(entry.is_sidechain))

    def _spot(self, entry: _Row, seq: int) -> Generator[Draft, None, Spot]:
        """The row's place, after the start of its session if this is the first row of it."""
        session, parent = entry.session_id, None
        if entry.is_sidechain and entry.agent_id:
            session, parent = entry.agent_id, session
        at = parse_timestamp(entry.timestamp) if entry.timestamp else self.source.modified
        is_new = (session or "") not in self._folders
        project = self.source.project(self._folders.setdefault(session or "", entry.cwd))
        spot = Spot("claude-code", project, session, at, seq, entry.git_branch, parent)
        if is_new:
            self.memo = msgspec.json.encode(self._folders).decode()
            if session:
                version = str(entry.version) if entry.version else None
                original = None if parent else _copied_from(self.source.head)
                forked_from = original if original != session else None
                yield spot.started(SessionStarted(entry.cwd, version, forked_from))
        return spot

    def _calls_in(self, blocks: list[_Block], spot: Spot) -> Iterator[Draft]:
        for block in blocks:
            if block.type.endswith("tool_use") and block.id:
                key = (block.id, spot.at.isoformat())
                call = Call(block.id, key, spot, block.name or "unknown", block.input)
                yield from self._calls.call(block.id, call)
            elif block.type.endswith("_tool_result"):  # of a tool that ran at the provider
                yield from self._result(block, spot)

    def _result(self, block: _Block, spot: Spot) -> Iterator[Draft]:
        if not (id := block.tool_use_id):
            raise InvalidInput("a tool result has no `tool_use_id`")
        text, key = text_of(block.content), (id, spot.at.isoformat())
        exit_code = None
        if block.is_error:
            exit_code = int(match[1]) if (match := _EXIT_CODE.match(text)) else None
        elif (call := self._calls.open.get(id)) and call.name in _SHELLS:
            exit_code = None if text.startswith("Command running in background") else 0
        result = Result(text, exit_code, bool(block.is_error), key=key)
        return self._calls.result(id, result, Call(id, key, spot))


def _entry(row: Row) -> _Row:
    try:
        return decode(row, _DECODER)
    except InvalidInput:
        if decode(row, _KIND).type in ("user", "assistant"):
            raise
        return _Row()  # bookkeeping may use the same names for other things


def _copied_from(head: bytes) -> str | None:
    matches = (pattern.search(head) for pattern in _COPIED_FROM)
    return next((match[1].decode() for match in matches if match), None)


def _blocks(entry: _Row) -> list[_Block]:
    if entry.message is None:
        raise InvalidInput("the row has no `message`")
    content = entry.message if isinstance(entry.message, str) else entry.message.content
    blocks = [content] if isinstance(content, str) else content or []
    return [_Block("text", block) if isinstance(block, str) else block for block in blocks]


def _queued_prompt(entry: _Row) -> str | None:
    """A prompt that was typed while the agent worked is stored as an attachment."""
    attached = entry.attachment
    if attached is None or attached.type != "queued_command" or attached.is_meta:
        return None
    typed = attached.command_mode in (None, "prompt") and _is_human(attached.origin)
    return text_of(attached.prompt) if typed else None


def _is_human(origin: Any) -> bool:
    return not isinstance(origin, dict) or origin.get("kind") in (None, "human", "user")


def _is_machine_made(entry: _Row) -> bool:
    return bool(entry.is_meta) or entry.prompt_source == "system" or not _is_human(entry.origin)


def _is_notice(entry: _Row) -> bool:
    """The client writes errors and fillers as if the model had said them."""
    synthetic = isinstance(entry.message, _Message) and entry.message.model == "<synthetic>"
    return synthetic or bool(entry.is_api_error_message)


def _with_command(text: str) -> str:
    """What follows a custom slash command is a request; the echo around it is not."""
    if text.startswith("<command-message>") and (request := inside("command-args", text)):
        return f"{inside('command-name', text) or ''} {request}"
    return text
