"""Pi's sessions: ~/.pi/agent/sessions/FOLDER/TIME_SESSION.jsonl.

Entries form a tree. A fork copies them, and an upgrade from the first format gives them new ids,
so our ids come from their times.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any

import msgspec

from yesterlog.events.bodies.outcomes import Status
from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Draft
from yesterlog.events.sources import own_calls
from yesterlog.events.sources.reader import RowReader, Source
from yesterlog.events.sources.rows import Row, decode
from yesterlog.events.sources.transcript import Call, Calls, Result, Spot, call_steps
from yesterlog.events.sources.turns import Turns
from yesterlog.events.sources.wording import text_of, tool_output
from yesterlog.events.timestamps import parse_timestamp

_BOOKKEEPING = (
    *("model_change", "thinking_level_change", "usage", "label", "session_info"),
    *("custom", "custom_message", "context_edit", "branch_summary"),
)
_SHELLS = ("bash", "powershell")
_ENDING = re.compile(r"Command (?:exited with code (-?\d{1,10})|(aborted|timed out after .*))\s*\Z")
_NOT_RUN = re.compile(r"Tool execution was blocked|Blocked by (?:the )?user")
_ATTACHMENT = re.compile(r'<(file|skill) name="[^"\n]*"[^<>\n]*>')


class _Block(msgspec.Struct):
    type: str = ""
    text: str = ""
    id: str | None = None
    name: str = "unknown"
    arguments: Any = None


class _NestedCall(msgspec.Struct):
    id: str
    name: str
    arguments: Any = None
    status: str = "ok"
    error: str = ""


class _NestedCalls(msgspec.Struct):
    calls: list[_NestedCall] = []


class _Message(msgspec.Struct, rename="camel"):
    role: str
    content: str | list[_Block] = ""
    tool_call_id: str | None = None
    tool_name: str = "unknown"
    is_error: bool = False
    nested_calls: _NestedCalls | None = None
    command: str = ""
    output: str = ""
    exit_code: int | None = None
    exclude_from_context: bool = False


class _Entry(msgspec.Struct, rename="camel"):
    type: str
    timestamp: str | int | float
    id: str | None = None
    parent_id: str | None = None
    message: _Message | None = None
    summary: str = ""
    cwd: str | None = None
    parent_session: str | None = None


_ENTRY = msgspec.json.Decoder(_Entry)


class PiReader(RowReader):
    NAME = "Pi"

    def __init__(self, source: Source, memo: str = "") -> None:
        """The memo is the id of the last entry."""
        super().__init__(source, memo)
        self._calls, self._turns = Calls(), Turns()
        self._parents: dict[str, str] = {}
        self._branch = {memo: 0}
        """The entries from the root to the last one, each with its count."""
        self._branched_from_earlier = False

    @staticmethod
    def recognises(row: Mapping[str, Any]) -> bool:
        return row.get("type") == "session" and {"id", "cwd", "timestamp"} <= row.keys()

    @staticmethod
    def is_copy(head: bytes) -> bool:
        return b'"parentSession"' in head[:5000]

    @property
    def settled(self) -> bool:
        return self._calls.settled

    @property
    def has_loose_ends(self) -> bool:
        return self._calls.has_loose_ends or self._branched_from_earlier

    def finish(self) -> Iterable[Draft]:
        return self._calls.finish()

    def read(self, row: Row) -> Iterator[Draft]:
        entry, header = decode(row, _ENTRY), self.source.first_row
        folder, at = text_of(header["cwd"]), parse_timestamp(entry.timestamp)
        project, workspace = self.source.project(folder), self.source.workspace(folder)
        spot = Spot("pi", project, str(header["id"]), at, row.number, workspace=workspace)
        if entry.type == "session":
            original = PurePath(entry.parent_session or "").stem.partition("_")[2] or None
            yield spot.started(SessionStarted(folder, None, original))
            return
        yield from self._follow_branch(entry, spot)
        drafts = self._read(entry, spot)
        # What a fork copied stands in the first session still, whatever the fork takes back.
        is_copied = at < parse_timestamp(header["timestamp"])
        yield from drafts if is_copied else self._turns.noting(drafts)

    def _follow_branch(self, entry: _Entry, spot: Spot) -> Iterator[Draft]:
        """An entry whose parent is not the last one takes back what lies between."""
        if not entry.id or entry.id in self._parents or entry.id in self._branch:
            return
        shared = entry.parent_id or ""
        if shared not in self._branch and shared not in self._parents:
            self._branched_from_earlier, shared = True, self.memo  # or the parent's row is lost
        self._parents[entry.id] = shared
        while shared not in self._branch:
            shared = self._parents[shared]
        kept = self._branch[shared]
        yield from self._turns.keep_first(kept, spot)
        while len(self._branch) > kept + 1:
            self._branch.popitem()
        self._turns.begin()
        self._branch[entry.id], self.memo = len(self._turns), entry.id

    def _read(self, entry: _Entry, spot: Spot) -> Iterator[Draft]:
        stamp = spot.at.isoformat()
        if entry.type == "message" and entry.message:
            yield from self._message(entry.message, spot, stamp)
        elif entry.type == "compaction":
            yield spot.draft((stamp, entry.summary), SessionCompacted(entry.summary), "agent")
        elif entry.type not in _BOOKKEEPING:
            raise InvalidInput(f"an entry of the type {entry.type[:40]!r} is not understood")

    def _message(self, message: _Message, spot: Spot, stamp: str) -> Iterator[Draft]:
        """Other roles are the system prompt's, or an extension's."""
        content = message.content
        blocks = [_Block("text", content)] if isinstance(content, str) else content
        text = "\n".join(block.text for block in blocks if block.type == "text")
        if message.role == "user":
            self._calls.give_up()
            yield from spot.prompt(("user", stamp, text), without_attachments(text))
        elif message.role == "assistant":
            yield from spot.reply((stamp, text), text)
            for block in blocks:
                if block.type == "toolCall" and block.id:
                    call = Call(block.id, (block.id, stamp), spot, block.name, block.arguments)
                    yield from self._calls.call(block.id, call)
        elif message.role == "toolResult":
            yield from self._result(message, tool_output(text), spot, stamp)
        elif message.role == "bashExecution" and not message.exclude_from_context:
            call = Call(None, (stamp, message.command), spot, "bash", {"command": message.command})
            status: Status | None = "unfinished" if message.exit_code is None else None
            yield from call_steps(call, Result(message.output, message.exit_code, status=status))

    def _result(self, message: _Message, text: str, spot: Spot, stamp: str) -> Iterator[Draft]:
        if not (id := message.tool_call_id):
            raise InvalidInput("a tool result has no `toolCallId`")
        nested = message.nested_calls.calls if message.nested_calls else []
        for each in nested:  # made by a script, and only their errors are kept
            call = Call(each.id, (each.id, stamp), spot, each.name, each.arguments)
            ended = outcome(each.name, each.error, each.status == "error")
            is_open = each.status == "unfinished"
            yield from call_steps(call, Result("", status="unfinished") if is_open else ended)
        call = self._calls.open.get(id) or Call(id, (id, stamp), spot, message.tool_name)
        name, given = own_calls.inside(
            call.name, call.input, [(c.name, c.arguments) for c in nested]
        )
        call = call._replace(name=name, input=given)
        if id in self._calls.open:
            self._calls.open[id] = call
        result = outcome(message.tool_name, text, message.is_error)._replace(key=(id, stamp))
        yield from self._calls.result(id, result, call)


def outcome(tool: str, text: str, failed: bool) -> Result:
    """How a command ended is only in the last line of its output."""
    if not failed:
        return Result(text, 0 if tool in _SHELLS else None)
    if ending := tool in _SHELLS and _ENDING.search(text[-200:]):
        code = int(ending[1]) if ending[1] else None
        return Result(text, code, True, status="unfinished" if ending[2] else None)
    if text.startswith("Operation aborted"):
        return Result(text, None, True, status="unfinished")
    return Result(text, None, True, status="refused" if _NOT_RUN.match(text) else None)


def without_attachments(text: str) -> str:
    """The files and the skill that a prompt names are put in front of it."""
    start = 0
    while tag := _ATTACHMENT.match(text, start):
        end = text.find(closing := f"</{tag[1]}>", tag.end())
        if end < 0:
            break
        start = end + len(closing) + 1
    return text[start:]
