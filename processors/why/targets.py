"""What `why` is asked about: lines, a file or a commit, as people type them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.limits import MAX_LABEL_CHARS
from yesterlog.events.text_files import decode_text

MOST_LINES = 2000
MOST_FILE_BYTES = 16 * 2**20

# Also as compilers, grep and code hosts print them: a.py:12:5, a.py:12: and a.py#L12-L20.
_LINES = re.compile(r"(.+?)(?::|#(?=L))L?(\d{1,12})(?:[-–,]L?(\d{1,12})|:\d+)?:?", re.DOTALL)
_LINE = re.compile(r"(.+):(\d{1,12})(?:-(\d{1,12}))?", re.DOTALL)
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Target(NamedTuple):
    name: str
    """A path or a revision, as it was given."""
    lines: range | None = None
    """Counted from 1."""


def parse_target(text: str, folder: Path | None) -> Target:
    if not text.strip() or "\0" in text or len(text) > MAX_LABEL_CHARS:
        raise InvalidInput("give PATH, PATH:LINE, PATH:FIRST-LAST or a commit")
    if folder and os.path.lexists(folder / text):
        return Target(text)
    text = text.strip()
    is_last_colon = folder and os.path.lexists(folder / (text.rpartition(":")[0] or text))
    if not (match := (is_last_colon and _LINE.fullmatch(text)) or _LINES.fullmatch(text)):
        return Target(text.replace("\\", "/"))
    first, last = int(match[2]), int(match[3] or match[2])
    if not 1 <= first <= last:
        raise InvalidInput(f"{text}: lines count from 1, and the first comes before the last")
    if last - first >= MOST_LINES:
        raise InvalidInput(f"ask for at most {MOST_LINES:,} lines, or for the whole file")
    is_literal = folder and os.path.lexists(folder / match[1])
    return Target(match[1] if is_literal else match[1].replace("\\", "/"), range(first, last + 1))


def path_within(top: Path, folder: Path, name: str) -> str:
    """From the root. A relative name is tried from the folder, and then from the root."""
    tried = [base / os.path.expanduser(name) for base in (folder, top)]
    file = Path(os.path.realpath(next(filter(os.path.lexists, tried), tried[0])))
    if not file.is_relative_to(top):
        raise InvalidInput(f"{name} is outside the repository at {top}")
    if os.path.isdir(file):
        raise InvalidInput(f"{name} is a folder; give a file in it")
    return file.relative_to(top).as_posix()


def read_lines(top: Path, path: str, wanted: range) -> list[str]:
    """All of the file's lines, as git counts them."""
    file = top / path
    if not os.path.isfile(file):
        raise NotFound(f"there is no file {path}; without a line, `why` also knows deleted ones")
    try:
        with file.open("rb") as opened:
            data = opened.read(MOST_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MOST_FILE_BYTES:
        raise InvalidInput(f"{path} is over {MOST_FILE_BYTES >> 20} MiB; ask without a line")
    if b"\0" in data and not data.startswith(_WIDE_MARKS):
        raise InvalidInput(f"{path} is a binary file, which has no lines; ask without one")
    try:
        text = decode_text(data)
    except InvalidInput as error:
        raise InvalidInput(f"{path} is {error}; ask without a line") from error
    lines = text.removesuffix("\n").split("\n") if text else []
    if wanted[-1] > len(lines):
        raise InvalidInput(f"line {wanted[-1]:,} is past the end: {path} has {len(lines):,}")
    return lines
