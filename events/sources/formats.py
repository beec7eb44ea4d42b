"""The table of formats, and telling which one a file is in."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from yesterlog.events.errors import InvalidInput
from yesterlog.events.limits import MAX_LINE_BYTES
from yesterlog.events.sources.claude_code.reader import ClaudeCodeReader
from yesterlog.events.sources.codex.reader import CodexReader
from yesterlog.events.sources.copilot import CopilotReader
from yesterlog.events.sources.cursor import CursorReader
from yesterlog.events.sources.gemini.reader import GeminiReader
from yesterlog.events.sources.markdown.reader import MarkdownReader
from yesterlog.events.sources.native import Export, Steps
from yesterlog.events.sources.opencode.reader import OpenCodeDatabase, OpenCodeExport
from yesterlog.events.sources.pi import PiReader
from yesterlog.events.sources.reader import FileReader, RowReader
from yesterlog.events.sources.rows import Row, decode

# In each table, the first reader that recognises a file gets it.
FILE_READERS: tuple[type[FileReader], ...] = (OpenCodeDatabase, MarkdownReader)
ROW_READERS: tuple[type[RowReader], ...] = (
    Export,
    Steps,
    CodexReader,
    PiReader,
    GeminiReader,
    CopilotReader,
    ClaudeCodeReader,
    CursorReader,
    OpenCodeExport,
)

_ROWS_TO_TRY = 100
_DECODER = msgspec.json.Decoder(dict[str, Any])


class UnknownFormat(InvalidInput):
    def __init__(self, detail: str = "") -> None:
        names = sorted(reader.NAME for reader in ROW_READERS + FILE_READERS)
        super().__init__(
            f"the format is not known{detail}. The known formats are {', '.join(names)};"
            ' a step is a line like {"role": "user", "text": "…"}'
        )


class Detected(NamedTuple):
    reader: type[RowReader]
    first_row: dict[str, Any]
    rows: Iterator[Row]
    """All the rows, including those that were looked at."""


def detect(rows: Iterator[Row], *, lenient: bool) -> Detected:
    """With `lenient`, a file of nothing but broken JSON is read, so that its lines are reported."""
    tried: list[Row] = []
    size, broken, detail = 0, 0, ""
    for row in rows:
        tried.append(row)
        size += len(row.data)
        try:
            fields = decode(row, _DECODER)
        except InvalidInput as error:
            detail = detail or f" (line {row.line}: {error})"
            broken += bool(row.problem) or row.data.startswith(b"{")
        else:
            if reader := next((r for r in ROW_READERS if r.recognises(fields)), None):
                return Detected(reader, fields, chain(tried, rows))
        if len(tried) == _ROWS_TO_TRY or size > MAX_LINE_BYTES:
            raise UnknownFormat(detail)
    if broken < len(tried) or not lenient:
        raise UnknownFormat(detail)
    return Detected(Steps, {}, iter(tried))
