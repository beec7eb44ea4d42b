"""Turns a file, however it was compressed or encoded, into a stream of UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from yesterlog.events.errors import InvalidInput

CHUNK_BYTES = 2**16
_HEAD_BYTES = 2**19
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class DamagedFile(InvalidInput):
    """The rest of the file cannot be read. What came before it is sound."""


def open_text(file: IO[bytes]) -> tuple[bytes, IO[bytes]]:
    """The start of the text, to tell its format by, and a stream of the whole of it."""
    head, chunks = _peek(iter(lambda: file.read(_HEAD_BYTES), b""))
    for magic, unpack in _PACKINGS.items():
        if head.startswith(magic):
            head, chunks = _peek(_unpacked(unpack, _stream(chunks)))
            break
    if encoding := _wide_encoding(head):
        head, chunks = _peek(text.encode() for text in _decoded(chunks, encoding))
    if b"\r" in head and (b"}\r{" in head or b"\n" not in head):
        head, chunks = _peek(chunk.replace(b"\r", b"\n") for chunk in chunks)
    return head.removeprefix(codecs.BOM_UTF8), _stream(chunks)


def _zstandard(file: IO[bytes]) -> Iterator[bytes]:
    import zstandard

    decoder = zstandard.ZstdDecompressor().decompressobj()
    try:
        # Small pieces, because the decoder has no bound on what one piece may unpack to.
        while piece := file.read(256):
            while piece:
                if decoder.eof:
                    decoder = zstandard.ZstdDecompressor().decompressobj()
                yield decoder.decompress(piece)
                piece = decoder.unused_data if decoder.eof else b""
    except zstandard.ZstdError as error:
        raise OSError(error) from error
    if not decoder.eof:
        raise EOFError("it ends too early")


def _through(opener: Callable[[IO[bytes]], Any]) -> Callable[[IO[bytes]], Iterator[bytes]]:
    def unpack(file: IO[bytes]) -> Iterator[bytes]:
        with opener(file) as unpacked:
            yield from iter(lambda: unpacked.read1(CHUNK_BYTES), b"")

    return unpack


_PACKINGS = {
    b"\x1f\x8b": _through(gzip.open),
    b"\xfd7zXZ\0": _through(lzma.open),
    b"BZh": _through(bz2.open),
    b"\x28\xb5\x2f\xfd": _zstandard,
}


def _unpacked(unpack: Callable[[IO[bytes]], Iterator[bytes]], file: IO[bytes]) -> Iterator[bytes]:
    try:
        yield from unpack(file)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise DamagedFile(f"the compressed file is damaged: {error}") from error


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark: JSON starts with two ASCII characters, so the zero bytes tell.
    if re.match(rb"([^\0]\0){2}", head):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(\0[^\0]){2}", head) else None


def _decoded(chunks: Iterator[bytes], encoding: str) -> Iterator[str]:
    return codecs.iterdecode(chunks, encoding, "replace")


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    taken, size, damage = [], 0, None
    try:
        while size < _HEAD_BYTES and (chunk := next(chunks, None)) is not None:
            taken.append(chunk)
            size += len(chunk)
    except DamagedFile as error:
        damage = error
    head = b"".join(taken)

    def whole() -> Iterator[bytes]:
        yield head
        if damage:
            raise damage
        yield from chunks

    return head[:_HEAD_BYTES], whole()


def _stream(chunks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Chunks(chunks), CHUNK_BYTES)


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size
