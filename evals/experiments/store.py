"""An experiment's folder. Files are named by hash and appear whole, so shards can share it."""

import os
import uuid
from pathlib import Path
from typing import TypeVar

import msgspec

from evals.experiments.config import Cell, Usage
from evals.model import EvalError
from yesterlog.api import Memory, Settings

T = TypeVar("T")


class Result(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One task in one cell: the checkpoint."""

    task: str
    type: str
    output: str = ""
    """The answer, or the patch."""
    scores: dict[str, float] = {}
    requests: list[Usage] = []
    seconds: float = 0
    session: str | None = None
    """Its trajectory in the experiment's log."""
    skipped: str | None = None
    """Why the model was not asked."""
    timed_out: bool = False
    first: bool = False
    """No task came before it in its sequence."""
    retest: bool = False


class PlannedCell(msgspec.Struct, frozen=True):
    cell: Cell
    keys: list[str]


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """The whole grid, of all shards. A report needs nothing but this and the results."""

    benchmark: str
    headline: str
    tasks: int
    of_tasks: int
    settings: dict[str, str]
    cells: list[PlannedCell]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, name: str, shape: type[T]) -> T | None:
        path = self.folder / f"{name}.json"
        try:
            return msgspec.json.decode(path.read_bytes(), type=shape)
        except FileNotFoundError:
            return None
        except (OSError, msgspec.DecodeError) as error:
            raise EvalError(f"cannot read {path}: {error}. Delete it to redo that part") from error

    def write(self, name: str, value: object) -> Path:
        return self.write_file(f"{name}.json", msgspec.json.encode(value))

    def write_file(self, name: str, content: bytes) -> Path:
        path = self.folder / name
        partial = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            return partial.replace(path)
        except OSError as error:
            raise EvalError(f"cannot write {path}: {error.strerror}") from error

    def result(self, key: str) -> Result | None:
        return self.read(f"results/{key}", Result)

    def checkpoint(self, key: str, result: Result) -> None:
        self.write(f"results/{key}", result)

    def results(self, planned: PlannedCell) -> list[Result]:
        return list(filter(None, map(self.result, planned.keys)))

    def plan(self) -> Plan:
        if (plan := self.read("plan", Plan)) is None:
            raise EvalError(f"{self.folder} holds no experiment: it has no plan.json")
        return plan

    def log(self) -> Memory:
        """A Yesterlog home that holds every trajectory. No model is ever shown it."""
        return Memory.open(self.folder / "log", settings=Settings(embedder="none"))
