"""What a format provides. A new one is a subclass of one of these, listed in formats.py."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from yesterlog.events.model import Draft, Event
from yesterlog.events.sources.rows import Row
from yesterlog.events.sources.templates import Templates
from yesterlog.events.sources.transcript import Workspace

Item = Draft | Event


class FindProject(Protocol):
    def __call__(self, folder: str | None = None, remote: str | None = None) -> str:
        """The project of a folder; with none, that of the current folder."""


@dataclass(frozen=True)
class Source:
    """What a reader knows about its file."""

    path: Path | None
    """None for standard input or a pipe."""
    head: bytes
    modified: datetime
    now: datetime
    project: FindProject
    is_captured: Callable[[str], bool]
    """Whether hooks record this session from their payloads, under ids of their own."""
    project_is_forced: bool = False
    top: Path | None = None
    """The folder that was asked for, if the file was found in one."""
    rules_folders: frozenset[Path] = frozenset()
    """Where clients find the rules files that a user writes for all projects; real paths."""
    first_row: Mapping[str, Any] = field(default_factory=dict)
    workspace: Callable[[str | None], Workspace] = lambda folder: Workspace()
    templates: Templates | None = None
    switch_off: Callable[[str], None] = lambda project: None


class RowReader(ABC):
    """Reads one file of JSON rows, in order. It may raise InvalidInput for any row."""

    NAME: ClassVar[str]
    FROM_CLIENT: ClassVar[bool] = True
    """False for a file that people write: its bad lines are reported until they are mended."""

    def __init__(self, source: Source, memo: str = "") -> None:
        """`memo` is what the reader had noted at the point where reading resumes."""
        self.source = source
        self.memo = memo

    @staticmethod
    @abstractmethod
    def recognises(row: Mapping[str, Any]) -> bool: ...

    @staticmethod
    def is_copy(head: bytes) -> bool:
        """Whether the file repeats rows of another, which should be read first and own them."""
        return False

    @abstractmethod
    def read(self, row: Row) -> Iterable[Item]: ...

    def finish(self) -> Iterable[Item]:
        """What was held back until the end of the file."""
        return ()

    @property
    def settled(self) -> bool:
        """Whether a new reader, given `memo`, could carry on after the last row."""
        return True

    @property
    def has_loose_ends(self) -> bool:
        """Whether rows from before the point of resuming could change what `finish` gives."""
        return False


class Part(NamedTuple):
    """A piece of a file that is read again whenever its version changes."""

    name: str
    version: str
    read: Callable[[], Iterable[Item | str]]
    """A string says why something was skipped."""


class FileReader(ABC):
    """Reads a file that is not made of JSON rows."""

    NAME: ClassVar[str]

    def __init__(self, source: Source) -> None:
        self.source = source

    @staticmethod
    @abstractmethod
    def recognises(path: Path, head: bytes) -> bool: ...

    @staticmethod
    def accepts(path: Path, head: bytes) -> bool:
        """Whether a file that would be passed over in a folder is read when it is named."""
        return False

    @abstractmethod
    def parts(self, session: str | None) -> Iterator[Part]:
        """With `session`, only that one and its subagents, if the file holds sessions."""
