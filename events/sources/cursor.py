"""Cursor's transcripts: ~/.cursor/projects/SLUG/agent-transcripts/ID/ID.jsonl.

The rows have no ids, times or results, so an id comes from a digest of the rows so far.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from yesterlog.events.bodies.sessions import SessionStarted
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft
from yesterlog.events.sources.reader import RowReader, Source
from yesterlog.events.sources.rows import Row, decode
from yesterlog.events.sources.transcript import Call, Result, Spot, tool_step
from yesterlog.events.sources.wording import inside
from yesterlog.events.timestamps import parse_timestamp

_NOT_IN_SLUG = re.compile(r"[^A-Za-z0-9]+")


class _CursorBlock(msgspec.Struct):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str = "unknown"
    input: Any = None


class _CursorMessage(msgspec.Struct):
    content: str | list[_CursorBlock] = ""


class _CursorRow(msgspec.Struct):
    role: str = ""
    message: _CursorMessage | str | None = None


_DECODER = msgspec.json.Decoder(_CursorRow)


class CursorReader(RowReader):
    NAME = "Cursor"

    def __init__(self, source: Source, memo: str = "") -> None:
        super().__init__(source, memo)
        self._digest, _, at = memo.partition(" ")
        self._stated_time = parse_timestamp(at) if at else None
        path = source.path
        self._session = path.name.partition(".")[0] if path else None
        self._parent = path.parent.parent.name if path and path.parent.name == "subagents" else None
        self._is_captured = bool(self._session and source.is_captured(self._session))
        self._folder = _workspace(path) if path else None

    @staticmethod
    def recognises(row: Mapping[str, Any]) -> bool:
        return "role" in row and isinstance(row.get("message"), dict)

    def read(self, row: Row) -> Iterator[Draft]:
        if self._is_captured:
            return
        entry = decode(row, _DECODER)
        role = entry.role.strip().lower()
        if not isinstance(entry.message, _CursorMessage) or role in ("system", "tool"):
            return
        if role not in ("user", "assistant"):
            raise InvalidInput(f"`role` must be user or assistant, not {entry.role[:20]!r}")
        content = entry.message.content
        blocks = [_CursorBlock("text", content)] if isinstance(content, str) else content
        text = "\n".join(block.text for block in blocks if block.type == "text" and block.text)
        if role == "user" and (stated := inside("timestamp", text)):
            with suppress(InvalidInput):
                self._stated_time = parse_timestamp(stated.replace("(", "").replace(")", ""))
        at, project = self._stated_time or self.source.modified, self.source.project(self._folder)
        said = msgspec.json.encode(blocks, order="sorted").decode()
        is_first = not self._digest
        self._digest = derived_id(self._digest or self._session or "", role, said)
        self.memo = f"{self._digest} {self._stated_time or ''}"
        self._session = self._session or self._digest
        spot = Spot(
            "cursor",
            project,
            self._session,
            at,
            row.number,
            None,
            self._parent,
            self.source.workspace(self._folder),
        )
        if is_first:
            yield spot.started(SessionStarted(self._folder))
        if role == "user":
            query = inside("user_query", text) or text
            yield from spot.prompt((self._digest,), query, by_agent=bool(self._parent))
            return
        # Cursor leaves this word in place of the model's reasoning.
        yield from spot.reply((self._digest,), text.rstrip().removesuffix("[REDACTED]"))
        for index, block in enumerate(blocks):
            if block.type == "tool_use":
                call = Call(block.id, (self._digest, str(index)), spot, block.name, block.input)
                # With no result, nothing shows that a command ran to its end.
                is_command = isinstance(block.input, dict) and "command" in block.input
                yield tool_step(call, Result("", status="unfinished" if is_command else None))


def _workspace(path: Path) -> str | None:
    """The folder that the slug in the path stands for; if it is gone, the slug's own folder."""
    for parent in path.parents:
        if parent.name == "agent-transcripts":
            return _find(path.anchor, _slug(parent.parent.name)) or str(parent.parent)
    return None


def _find(folder: str, slug: str) -> str | None:
    # A dash may have been a slash, a dot or a dash, so only the disk can tell.
    with suppress(OSError):
        for name in sorted(os.listdir(folder)):
            part, inner = _slug(name), os.path.join(folder, name)
            if not (part and f"{slug}-".startswith(f"{part}-") and os.path.isdir(inner)):
                continue
            if found := inner if part == slug else _find(inner, slug[len(part) + 1 :]):
                return found
    return None


def _slug(name: str) -> str:
    return _NOT_IN_SLUG.sub("-", name).strip("-")
