"""Recovers events from a damaged log by reading its pages directly.

SQLite stops at the first bad page, or at a bad header. Each leaf page stands alone, though, and
each event carries its own digest. The layout is that of https://sqlite.org/fileformat.html.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from yesterlog.events.log import chain
from yesterlog.events.log.schema import PAGE_BYTES
from yesterlog.events.model import Envelope, Event

_TABLE_LEAF = 13
# For leaves and inner pages, where the pointers to their cells start, and a cell's size does.
_INDEX_LAYOUTS = {10: (8, 0), 2: (12, 4)}
# The longest record that a page holds without overflow.
_MOST_IN_TABLE, _MOST_IN_INDEX = PAGE_BYTES - 35, (PAGE_BYTES - 12) * 64 // 255 - 23
_COLUMNS = 10
_INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)
_WAL_HEADER, _FRAME_HEADER = 32, 24
_UNREADABLE = (IndexError, ValueError, TypeError, struct.error, msgspec.MsgspecError)


def readable_events(path: Path) -> Iterator[Event]:
    """Every event that is still intact, in log order. Reads only."""
    with _open(path) as pages:
        previous_position, previous_hash = 0, chain.GENESIS
        for position, (number, offset) in sorted(_find_rows(pages).items()):
            event, raw, digest, hash = _read_event(pages, pages.read(number), offset)
            # After a gap, there is no hash to check the envelope against.
            if position != previous_position + 1 or hash == chain.link(previous_hash, raw, digest):
                yield event
            previous_position, previous_hash = position, hash


def readable_state(path: Path, prefixes: tuple[str, ...]) -> dict[str, bytes]:
    """The intact rows of `state` whose names start so. That table is stored as an index."""
    state = {}
    with _open(path) as pages:
        for page in map(pages.read, range(2, pages.count + 1)):
            if len(page) < PAGE_BYTES or page[0] not in _INDEX_LAYOUTS:
                continue
            pointers, child = _INDEX_LAYOUTS[page[0]]
            for offset in _cells(page, pointers):
                with suppress(*_UNREADABLE):
                    size, start = _varint(page, offset + child)
                    record = _payload(pages, page, start, size, _MOST_IN_INDEX)
                    name, value = _columns(record)
                    if name and name.decode().startswith(prefixes) and _ends_in_blob(record):
                        state[name.decode()] = value
    return state


def _ends_in_blob(pair: bytes) -> bool:
    """The rows of the true indexes end in a position or a text."""
    kind, _ = _varint(pair, _varint(pair, 1)[1])
    return kind >= 12 and kind % 2 == 0


@contextmanager
def _open(path: Path) -> Iterator["_Pages"]:
    wal = Path(f"{path}-wal")
    with io.BytesIO() if wal.exists() and not path.exists() else path.open("rb") as file:
        yield _Pages(file, wal.read_bytes() if wal.exists() else b"")


class _Pages:
    def __init__(self, file: BinaryIO, wal: bytes) -> None:
        self._file = file
        self._newer = _committed_frames(wal)
        self.count = max([file.seek(0, 2) // PAGE_BYTES, *self._newer])

    def read(self, number: int) -> bytes:
        if not 1 <= number <= self.count:
            raise ValueError("no such page")
        self._file.seek((number - 1) * PAGE_BYTES)
        return self._newer.get(number) or self._file.read(PAGE_BYTES)


def _committed_frames(wal: bytes) -> dict[int, bytes]:
    committed: dict[int, bytes] = {}
    pending: dict[int, bytes] = {}
    size = _FRAME_HEADER + PAGE_BYTES
    for start in range(_WAL_HEADER, len(wal) - size + 1, size):
        number, is_commit, salt = struct.unpack_from(">II8s", wal, start)
        if salt == wal[16:24] and number < 2**27:
            pending[number] = wal[start + _FRAME_HEADER : start + size]
            if is_commit:
                committed |= pending
                pending = {}
    return committed


def _find_rows(pages: _Pages) -> dict[int, tuple[int, int]]:
    """For each position, the page and the offset of a cell that holds the event intact."""
    rows = {}
    for number in range(2, pages.count + 1):
        page = pages.read(number)
        if len(page) < PAGE_BYTES or page[0] != _TABLE_LEAF:
            continue
        for offset in _cells(page, 8):
            try:
                rows[_read_event(pages, page, offset)[0].position] = (number, offset)
            except _UNREADABLE:
                continue  # damaged, or a row of another table
    return rows


def _cells(page: bytes, pointers: int) -> tuple[int, ...]:
    count = min(int.from_bytes(page[3:5]), PAGE_BYTES // 4)
    return struct.unpack_from(f">{count}H", page, pointers)


def _read_event(pages: _Pages, page: bytes, offset: int) -> tuple[Event, bytes, bytes, bytes]:
    size, offset = _varint(page, offset)
    position, offset = _varint(page, offset)
    record = _payload(pages, page, offset, size, _MOST_IN_TABLE)
    raw, digest, hash, salt, body = _columns(record)[5:_COLUMNS]
    if body is not None and digest != chain.body_digest(salt, body):
        raise ValueError("the body is damaged")
    return Event(msgspec.json.decode(raw, type=Envelope), body, position), raw, digest, hash


def _payload(pages: _Pages, page: bytes, offset: int, size: int, most: int) -> bytes:
    least = (PAGE_BYTES - 12) * 32 // 255 - 23
    if size <= most:
        return page[offset : offset + size]
    if size > 2**21:
        raise ValueError("no event is that large")
    local = least + (size - least) % (PAGE_BYTES - 4)
    end = offset + (local if local <= most else least)
    payload, following = page[offset:end], page[end : end + 4]
    for _ in range(-((len(payload) - size) // (PAGE_BYTES - 4))):
        overflow = pages.read(int.from_bytes(following))
        payload, following = payload + overflow[4:], overflow[:4]
    return payload[:size]


def _columns(record: bytes) -> list[Any]:
    """Each column's bytes, or None for NULL."""
    start, offset = _varint(record, 0)
    header_end, columns = start, []
    while offset < header_end:
        kind, offset = _varint(record, offset)
        end = start + ((kind - 12) // 2 if kind >= 12 else _INTEGER_BYTES[kind])
        columns.append(record[start:end] if kind else None)
        start = end
    return columns


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    value = 0
    for index in range(offset, offset + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    raise ValueError("no length or position is that large")
