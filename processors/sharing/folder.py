"""`.yesterlog/memories` on disk. Anyone may have put anything there, so no link is followed."""

import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from yesterlog.events import markdown
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import random_id
from yesterlog.processors.sharing import records
from yesterlog.processors.sharing.records import DecisionFile, MemoryFile, Written

_ID_LINE = re.compile(rb"^id: '?([\w.:-]+)", re.MULTILINE)
# Some file systems keep times in steps of two seconds, so an edit that soon might not show.
_TIME_STEP_NS = 2 * 10**9

Known = dict[str, str | DecisionFile]
"""By a file's stamp: the id of its intact memory, or its decision. Neither is recorded text."""


@dataclass
class Contents:
    """By each file's name within the folder."""

    memories: dict[str, MemoryFile] = field(default_factory=dict)
    decisions: dict[str, DecisionFile] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    broken: dict[str, list[str]] = field(default_factory=dict)
    """The ids that can still be made out in a file with a problem."""
    settled: dict[str, str] = field(default_factory=dict)
    """The memory in each file that was not read, as it is still what a home wrote."""
    stamps: dict[str, str] = field(default_factory=dict)
    """Of the files in which any further change would change the stamp."""


class Folder:
    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self.path = checkout / records.FOLDER
        for path in (self.path.parent, self.path, self.path / records.DECISIONS_FOLDER):
            if path.is_symlink() or (path.exists() and not path.is_dir()):
                raise InvalidInput(f"{path} must be a plain folder, not a link or a file")

    def fingerprint(self) -> int:
        """Changes when any file does."""
        return hash(tuple((name, _stamp(status)) for name, status in self._files()))

    def read(self, known: Known) -> Contents:
        contents, now = Contents(), time.time_ns()
        for name, status in self._files():
            stamp = _stamp(status)
            if status.st_mtime_ns <= now - _TIME_STEP_NS:
                contents.stamps[name] = stamp
            if held := known.get(stamp):
                if isinstance(held, str):
                    contents.settled[name] = held
                else:
                    contents.decisions[name] = held
                continue
            data = b""
            try:
                data = self._bytes(name)
                if not name.endswith(".yaml"):
                    contents.memories[name] = records.read_memory(markdown.decode(data))
                elif decision := records.read_decision(markdown.decode(data)):
                    contents.decisions[name] = decision
            except (InvalidInput, OSError) as error:
                contents.problems[name] = getattr(error, "strerror", None) or str(error)
                contents.broken[name] = [id.decode() for id in _ID_LINE.findall(data)]
        return contents

    def add(self, file: Written) -> str | None:
        """Create the file, whole or not at all, and give its stamp. One that exists is left."""
        path = self.path / file.name
        if os.path.lexists(path):
            return None
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{random_id()}.partial")
        try:
            with partial.open("xb") as stream:
                stream.write(file.content.encode())
            earlier = time.time_ns() - _TIME_STEP_NS
            with suppress(OSError):  # it is then read once more
                os.utime(partial, ns=(earlier, earlier))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        status = path.lstat()
        return _stamp(status) if status.st_mtime_ns <= earlier else ""

    def remove(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)

    def _files(self) -> Iterator[tuple[str, os.stat_result]]:
        for folder, inner, names in os.walk(self.path):
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            within = Path(folder).relative_to(self.path)
            prefix = "".join(f"{part}/" for part in within.parts)
            among_decisions = within.name == records.DECISIONS_FOLDER
            for name in sorted(names):
                if _is_ours_to_read(name, among_decisions):
                    try:
                        yield prefix + name, os.lstat(f"{folder}/{name}")
                    except FileNotFoundError:  # git is switching branches
                        continue

    def _bytes(self, name: str) -> bytes:
        path = self.path / name
        if not stat.S_ISREG(os.lstat(path).st_mode):
            raise InvalidInput("it is a link or a device, not a plain file")
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
            return stream.read(markdown.MAX_FILE_BYTES + 1)


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _is_ours_to_read(name: str, among_decisions: bool) -> bool:
    if name[0] == "." or (lower := name.lower()) == "readme.md":
        return False
    return lower.endswith((".md", ".markdown")) or (among_decisions and name.endswith(".yaml"))
