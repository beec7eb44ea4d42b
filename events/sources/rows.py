"""Splits text into JSON rows, in bounded memory, and decodes a row, repairing it if need be."""

import codecs
import io
import json
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import IO, NamedTuple, TypeVar

import msgspec

from yesterlog.events.admission.admit import repair_unicode
from yesterlog.events.errors import InvalidInput
from yesterlog.events.limits import MAX_LINE_BYTES, MAX_LINE_VALUES, MAX_NESTING
from yesterlog.events.sources.streams import CHUNK_BYTES, DamagedFile

T = TypeVar("T")

_TOO_LONG = f"the line is over {MAX_LINE_BYTES // 2**20} MiB"
_TOO_DEEP = f"the line is nested more than {MAX_NESTING} levels deep"
_MARGIN = codecs.BOM_UTF8 + b" \t\r\n\0\x1a\x1e"
_LAID_OUT = re.compile(rb"\s*(?:\[\s*(?:\]\s*$|\{)|\{[ \t\r]*\n\s*\")")
_JSON_LINE = re.compile(rb"^[ \t]*[\[{]", re.MULTILINE)
_STRUCTURE = re.compile(rb'["{}\[\]]')
_STRUCTURE_OR_SCALAR = re.compile(rb"[^\s,\xef\xbb\xbf]")
_SCALAR = re.compile(rb'[^,"{}\[\]]*')
_IN_STRING = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
_STRING_OR_COUNTED = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|([\[{,])', re.DOTALL)
# What `cat` makes of files that lack their last newline.
_GLUED = re.compile(rb'\}[ \t\r\xef\xbb\xbf]*\{[ \t]*"')


class Place(NamedTuple):
    """A point between two lines, with the checksum of all the text before it."""

    offset: int = 0
    line: int = 0
    rows: int = 0
    checksum: int = 0


START = Place()


class Row(NamedTuple):
    line: int
    number: int
    """Counts rows alone, so it does not depend on the file's layout."""
    data: bytes
    after: Place | None = None
    """Where reading could resume, if the row is a whole line."""
    problem: str | None = None


def may_hold_json(head: bytes) -> bool:
    return bool(_JSON_LINE.search(head))


def split_rows(head: bytes, text: IO[bytes]) -> Iterator[Row]:
    """JSON Lines, the items of an array, or objects that are laid out over many lines."""
    return _Values(text).rows() if _LAID_OUT.match(head) else lines(text, START)


def skip_to(text: IO[bytes], place: Place, start: Place = START) -> bool:
    """Move on from `start` to the place, and say whether the text between is what it was."""
    left, checksum = place.offset - start.offset, start.checksum
    try:
        while left and (chunk := text.read(min(left, CHUNK_BYTES))):
            left, checksum = left - len(chunk), zlib.crc32(chunk, checksum)
    except DamagedFile:
        return False
    return not left and checksum == place.checksum


def lines(text: IO[bytes], start: Place) -> Iterator[Row]:
    offset, line, number, checksum = start
    try:
        while data := text.readline(MAX_LINE_BYTES + 1):
            line, offset, checksum = line + 1, offset + len(data), zlib.crc32(data, checksum)
            problem = _TOO_LONG if len(data) > MAX_LINE_BYTES else None
            while problem and data and not data.endswith(b"\n"):
                data = text.readline(CHUNK_BYTES)
                offset, checksum = offset + len(data), zlib.crc32(data, checksum)
            whole = data.endswith(b"\n")
            if problem or not data.startswith(b"{"):
                data = b"" if problem else data.strip(_MARGIN)
            if _GLUED.search(data) and not _is_one_value(data):
                values = _Values(io.BytesIO(data)).rows()
                last = next(values)
                for value in values:
                    number += 1
                    yield Row(line, number, last.data)
                    last = value
                data, problem = last.data, last.problem
            if data or problem:
                number += 1
                after = Place(offset, line, number, checksum) if whole else None
                yield Row(line, number, data, after, problem)
    except DamagedFile as error:
        yield Row(line + 1, number + 1, b"", problem=str(error))


def decode(row: Row, decoder: msgspec.json.Decoder[T]) -> T:
    """Raises InvalidInput, with the reason, if the row is not JSON of the decoder's type."""
    if row.problem:
        raise InvalidInput(row.problem)
    if len(row.data) > MAX_LINE_VALUES and _has_too_many_values(row.data):
        raise InvalidInput(f"the line has over {MAX_LINE_VALUES:,} brackets and commas")
    try:
        try:
            return decoder.decode(row.data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeError):
            return decoder.decode(_repaired(row.data))
    except RecursionError:
        raise InvalidInput(_TOO_DEEP) from None
    except msgspec.ValidationError as error:
        raise InvalidInput(f"unexpected JSON: {error}") from error
    except json.JSONDecodeError as error:
        if error.pos >= len(error.doc) or error.msg.startswith("Unterminated"):
            raise InvalidInput("not valid JSON: the line is cut short") from error
        raise InvalidInput(f"not valid JSON: {error.msg} at column {error.colno}") from error
    except (ValueError, msgspec.DecodeError) as error:
        raise InvalidInput(f"not valid JSON: {error}") from error


def _is_one_value(data: bytes) -> bool:
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _has_too_many_values(data: bytes) -> bool:
    if sum(map(data.count, (b"{", b"[", b","))) <= MAX_LINE_VALUES:
        return False
    outside_strings = (match for match in _STRING_OR_COUNTED.finditer(data) if match.lastindex)
    return next(islice(outside_strings, MAX_LINE_VALUES, None), None) is not None


def _repaired(data: bytes) -> bytes:
    """The standard parser accepts half an emoji, NaN and raw tabs, all of which clients write."""
    text = _as_text(data.rstrip(b" \t\r\n\0\x1a,"))
    value = json.loads(text, strict=False, parse_constant=lambda _: None)
    return repair_unicode(json.dumps(value, ensure_ascii=False)).encode()


def _as_text(data: bytes) -> str:
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        text = data.decode("utf-8", "replace")
    # Saved as "ANSI" on Windows: no UTF-8 at all, whole or cut, and no byte that suggests binary.
    if text.replace("\ufffd", "").isascii() and len(text) == len(data) and b"\xff" not in data:
        return data.decode("cp1252", "replace")
    return text


class _Values:
    """Finds where each value ends by its brackets, without parsing it."""

    def __init__(self, text: IO[bytes]) -> None:
        self._text = text
        self._buffer = bytearray()
        self._at = 0
        self._line = 1

    def rows(self) -> Iterator[Row]:
        number, in_array = 0, False
        try:
            while first := self._next(_STRUCTURE_OR_SCALAR):
                self._take(self._at - 1)
                if first == (b"]" if in_array else b"["):
                    in_array = not in_array
                    continue
                self._pass_value(first)
                number += 1
                yield Row(self._line, number, self._take(self._at))
            if in_array:
                raise DamagedFile("not valid JSON: the array is cut short")
        except InvalidInput as error:
            yield Row(self._line, number + 1, b"", problem=str(error))

    def _pass_value(self, token: bytes | None) -> None:
        if token not in (b"{", b"[", b'"'):
            self._pass(_SCALAR)
            return
        depth = 0
        while token:
            if token == b'"':
                self._pass(_IN_STRING)
                self._at += 1
            else:
                depth += 1 if token in b"{[" else -1
            if depth == 0:
                return
            if depth > MAX_NESTING:
                raise InvalidInput(f"{_TOO_DEEP}; the rest of the file was not read")
            token = self._next(_STRUCTURE)
        raise DamagedFile("not valid JSON: the file is cut short")

    def _next(self, pattern: re.Pattern[bytes]) -> bytes | None:
        while not (match := pattern.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._fill():
                return None
        self._at = match.end()
        return bytes(match[0])

    def _pass(self, run: re.Pattern[bytes]) -> None:
        while match := run.match(self._buffer, self._at):
            self._at = match.end()
            # A last byte that was not matched may be the backslash of an escape.
            if self._at < len(self._buffer) - 1 or not self._fill():
                return

    def _fill(self) -> bool:
        if len(self._buffer) > MAX_LINE_BYTES:
            raise InvalidInput(f"{_TOO_LONG}; the rest of the file was not read")
        chunk = self._text.read(CHUNK_BYTES)
        self._buffer += chunk
        return bool(chunk)

    def _take(self, end: int) -> bytes:
        taken = bytes(self._buffer[:end])
        del self._buffer[:end]
        self._at -= end
        self._line += taken.count(b"\n")
        return taken
