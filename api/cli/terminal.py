"""All printing goes through here, so that recorded text cannot send control codes."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# JSON escapes the C0 controls, but not these.
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}

Piece = str | tuple[str, str]
"""Text, or text and the name of a style."""


class UsageError(Exception):
    """The arguments make no sense together. The exit status is 2."""


def printable(text: str) -> str:
    text = _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n")
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(*pieces: Piece) -> None:
    """Print one result line, its pieces separated by spaces. Empty pieces are left out."""
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    words = []
    for piece in pieces:
        text, style = (piece, "") if isinstance(piece, str) else piece
        if text := printable(text):
            words.append(f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if style and colour else text)
    encoding = sys.stdout.encoding or "utf-8"
    print(" ".join(words).encode(encoding, "replace").decode(encoding))


def warn(message: str) -> None:
    """Print a message or a note, on standard error."""
    print(printable(message), file=sys.stderr)


def say_json(value: object) -> None:
    import msgspec

    say_json_line(msgspec.json.encode(value, enc_hook=str))


def say_json_line(line: bytes) -> None:
    if not line.isascii() or b"\x7f" in line:
        line = _RAW_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", line.decode()).encode()
    sys.stdout.buffer.write(line + b"\n")


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Aligned columns, one line per row."""
    table = [[printable(" ".join(cell.split())) for cell in row] for row in (header, *rows)]
    widths = [max(len(row[column]) for row in table) for column in range(len(header))]
    for index, row in enumerate(table):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        say((line.rstrip(), "" if index else "bold"))


def one_line(text: str, width: int = 100) -> str:
    line = " ".join(text[: 8 * width].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def local_time(time: datetime) -> str:
    with suppress(OverflowError, ValueError):  # at the very ends of the calendar, UTC will do
        time = time.astimezone()
    return time.strftime("%Y-%m-%d %H:%M")


def short_id(id: str) -> str:
    """Commands accept any unique start of an id."""
    return id[:10]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
