"""Small text files, as editors on any system save them."""

import codecs
from pathlib import Path

from yesterlog.events.errors import InvalidInput


def read_text(path: Path) -> str:
    """UTF-8, or UTF-16 with its byte order mark; line ends become LF."""
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path} is not UTF-8 or UTF-16 text (byte {error.start})") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")
