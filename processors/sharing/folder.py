"""`.yesterlog/memories` on disk. Anyone may have put anything there, so no link is followed."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from yesterlog.events import markdown
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import random_id
from yesterlog.processors.sharing import records
from yesterlog.processors.sharing.records import DecisionFile, MemoryFile, Written

_ID_LINE = re.compile(rb"^id: '?([\w.:-]+)", re.MULTILINE)


@dataclass
class Contents:
    """By each file's name within the folder."""

    memories: dict[str, MemoryFile] = field(default_factory=dict)
    decisions: dict[str, DecisionFile] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    broken: dict[str, list[str]] = field(default_factory=dict)
    """The ids that can still be made out in a file with a problem."""


class Folder:
    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self.path = checkout / records.FOLDER
        for path in (self.path.parent, self.path, self.path / records.DECISIONS_FOLDER):
            if path.is_symlink() or (path.exists() and not path.is_dir()):
                raise InvalidInput(f"{path} must be a plain folder, not a link or a file")

    def fingerprint(self) -> int:
        """Changes when any file does."""
        statuses = ((name, os.lstat(self.path / name)) for name in self._names())
        return hash(tuple((name, s.st_size, s.st_ctime_ns) for name, s in statuses))

    def read(self) -> Contents:
        contents = Contents()
        for name in self._names():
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

    def add(self, file: Written) -> bool:
        """Create the file, whole or not at all. One that exists is never changed."""
        path = self.path / file.name
        if os.path.lexists(path):
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{random_id()}.partial")
        try:
            with partial.open("xb") as stream:
                stream.write(file.content.encode())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return True

    def remove(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)

    def _names(self) -> Iterator[str]:
        for folder, inner, names in os.walk(self.path):
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            within = Path(folder).relative_to(self.path)
            for name in sorted(names):
                if _is_ours_to_read(name, within.name == records.DECISIONS_FOLDER):
                    yield (within / name).as_posix()

    def _bytes(self, name: str) -> bytes:
        path = self.path / name
        if not stat.S_ISREG(os.lstat(path).st_mode):
            raise InvalidInput("it is a link or a device, not a plain file")
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
            return stream.read(markdown.MAX_FILE_BYTES + 1)


def _is_ours_to_read(name: str, among_decisions: bool) -> bool:
    if name.startswith(".") or name.lower() == "readme.md":
        return False
    return name.lower().endswith((".md", ".markdown")) or (
        among_decisions and name.endswith(".yaml")
    )
