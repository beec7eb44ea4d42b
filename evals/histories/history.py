"""An unpacked history, as the measurements read it."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evals.files import CACHE
from evals.histories.catalog import PUBLISHED
from evals.model import EvalError
from yesterlog.api import Memory, Settings

UNPACKED = CACHE / "histories"
_TIMESTAMP = re.compile(rb'"timestamp": ?"([^"]+)"')


@dataclass(frozen=True)
class History:
    folder: Path
    held_out: bool = True

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def checkout(self) -> Path:
        """Also the project that the sessions are imported into."""
        return self.folder / "checkout"

    @cached_property
    def transcripts(self) -> list[Path]:
        """Oldest first. Each is named after its session."""
        return sorted(self.folder.glob("sessions/*.jsonl"), key=_started)

    @cached_property
    def checkpoints(self) -> dict[str, list[str]]:
        """The sessions of each checkpoint that a commit's trailer may name. For scoring only."""
        sessions: dict[str, list[str]] = json.loads((self.folder / "checkpoints.json").read_text())
        return sessions

    @contextmanager
    def imported(
        self, transcripts: Iterable[Path] | None = None, embedder: str = "none"
    ) -> Iterator[Memory]:
        """A scratch home with these transcripts, or with all."""
        paths = self.transcripts if transcripts is None else list(transcripts)
        with (
            tempfile.TemporaryDirectory() as home,
            Memory.open(home, settings=Settings(embedder=embedder)) as memory,
        ):
            if paths:
                memory.import_paths(paths, project=self.checkout)
            yield memory


def histories(names: Iterable[str] = ()) -> list[History]:
    """Those that are named, or the held-out ones."""
    held_out = {each.name: each.held_out for each in PUBLISHED}
    chosen = list(names) or [name for name in held_out if held_out[name]]
    for name in chosen:
        if not (UNPACKED / name / "checkpoints.json").exists():
            raise EvalError(f"{name} is not unpacked: see `python -m evals histories --help`")
    return [History(UNPACKED / name, held_out.get(name, True)) for name in chosen]


def _started(transcript: Path) -> tuple[bytes, str]:
    with transcript.open("rb") as file:
        first = next(filter(None, map(_TIMESTAMP.search, file)), None)
    return first[1] if first else b"", transcript.name
