"""Small text files, as editors on any system save them."""

import codecs
import re
from pathlib import Path

from yesterlog.events.errors import InvalidInput

_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes())
    except InvalidInput as error:
        raise InvalidInput(f"{path} is {error}") from error


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32 with a byte order mark, or Windows-1252; line ends become LF."""
    encoding = next((name for marks, name in _MARKS if data.startswith(marks)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        text = data.decode("cp1252", "replace")
        if encoding != "utf-8-sig" or not _is_western_prose(text):
            raise InvalidInput(f"not UTF-8 or UTF-16 text (byte {error.start})") from error
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _is_western_prose(text: str) -> bool:
    """Other encodings, and damaged UTF-8, give runs of odd letters when read as Windows-1252."""
    return not (_CONTROL.search(text) or re.search(r"\ufffd|[^\0-\x7f]{3}|[ÂÃ][^\0-\x7f]", text))
