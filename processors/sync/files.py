"""A file of the sync folder: a header, then an event to a line, each with its own checksum."""

import codecs
import hashlib
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from yesterlog.events.codec import decode_event, encode_event
from yesterlog.events.disk import replacing
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Event

FORMAT = 1
FULL_BYTES = 4 * 2**20
"""A file takes no more lines once it is this large."""
_MAX_BYTES = 2 * FULL_BYTES
_MAX_LINES = FULL_BYTES // 100
_ID = re.compile(rb'"id": ?"([\w.:-]{1,128})"')


class _Header(msgspec.Struct, frozen=True):
    yesterlog_sync: int
    events: int = 0


class Line(NamedTuple):
    data: bytes
    event: Event | None
    """None if it is as its writer meant it, but no event that this release takes."""


class Contents(NamedTuple):
    lines: Sequence[Line] = ()
    """Those that are intact."""
    damaged_ids: Sequence[str] = ()
    """The ids that can still be made out in the others."""
    problem: str | None = None

    @property
    def events(self) -> list[Event]:
        return [line.event for line in self.lines if line.event]


def line_of(event: Event) -> bytes:
    line = encode_event(Event(event.envelope, event.body))
    return b'%s,"crc32":%d}' % (line[:-1], _checksum(msgspec.json.decode(line)))


def write_file(directory: Path, label: str, lines: Sequence[bytes]) -> Path:
    """The name ends in a digest, so two homes never put different bytes under one name."""
    data = b"\n".join([msgspec.json.encode(_Header(FORMAT, len(lines))), *lines, b""])
    path = directory / f"{label}-{hashlib.sha256(data).hexdigest()[:16]}.jsonl"
    if path.is_symlink():
        path.unlink()
    with replacing(path) as partial:
        partial.write_bytes(data)
    return path


def read_file(path: Path) -> Contents:
    """Whatever the bytes are. Raises only OSError."""
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES or data.count(b"\n") + data.count(b"\r") > 2 * _MAX_LINES:
        return Contents(problem="it is larger than any file that `sync` writes")
    lines: list[Line] = []
    header, damaged_ids, problem = None, [], None
    for number, text in enumerate(data.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if not text.strip():
            continue
        if header is None and not lines and (header := _header(text)):
            if header.yesterlog_sync > FORMAT:
                return Contents(problem="a later release wrote it; upgrade Yesterlog")
        elif (row := _intact(text)) is None:
            damaged_ids += [found[1].decode()] if (found := _ID.search(text)) else []
            problem = problem or f"line {number:,} is damaged, or not copied in full yet"
        else:
            try:
                lines.append(Line(text, decode_event(row)))
            except InvalidInput as error:
                lines.append(Line(text, None))
                problem = problem or f"line {number:,} is {str(error)[:200]}"
    if header is None and not lines:
        problem = "it is not a file of `sync`, or not copied yet"
    elif not problem and (header is None or len(lines) < header.events):
        problem = "lines are missing; it may not be copied in full yet"
    return Contents(lines, damaged_ids, problem)


def _header(text: bytes) -> _Header | None:
    try:
        return msgspec.json.decode(text, type=_Header)
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        return None


def _intact(text: bytes) -> dict[str, Any] | None:
    try:
        row = msgspec.json.decode(text, type=dict[str, Any])
        stated = row.pop("crc32", None)
        return row if stated == _checksum(row) else None
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        return None


def _checksum(row: object) -> int:
    return zlib.crc32(msgspec.json.encode(row, order="sorted"))
