"""Small text files, as editors on any system save them."""

from pathlib import Path

from yesterlog.events.errors import InvalidInput

# Given a free choice, the detector takes a short Western text for Cyrillic or Chinese.
_ENCODINGS = ["utf_16", "utf_32", "cp1252"]
# Its default of 0.2 refuses short texts with a few symbols; from 1 up, Cyrillic passes as cp1252.
_MAX_CHAOS = 0.9


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes())
    except InvalidInput as error:
        raise InvalidInput(f"{path} is {error}") from error


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32 with a byte order mark, or Windows-1252; line ends become LF."""
    try:
        # Not left to the detector, which misreads some valid UTF-8 and is slow to import.
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        from charset_normalizer import from_bytes

        match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=_MAX_CHAOS).best()
        if match is None:
            raise InvalidInput(f"not UTF-8 or UTF-16 text (byte {error.start})") from error
        text = str(match)
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
