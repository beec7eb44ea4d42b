"""Timing, and a row of the report."""

import os
import resource
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    ours: float
    baseline: float | None = None
    limit: float | None = None
    """The most that ours may be: as a multiple of the baseline, if there is one."""

    def cells(self) -> list[str]:
        value = self.ours / self.baseline if self.baseline else self.ours
        verdict = "" if self.limit is None else "met" if value <= self.limit else "MISSED"
        return [
            self.work,
            self._amount(self.ours),
            self._amount(self.baseline) if self.baseline else "",
            f"{value:.2f}" if self.baseline else "",
            verdict and f"≤ {round(self.limit, 2):,g}: {verdict}",
        ]

    def _amount(self, value: float) -> str:
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"


def keep_bytecode(scratch: Path) -> None:
    """The programs that are timed compile their source once, as an installed one does."""
    os.environ["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def processor_time() -> float:
    """With that of the programs that this one has run, such as git."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def in_turns(
    inputs: Sequence[T],
    *works: Callable[[T], object],
    clock: Callable[[], float] = time.perf_counter,
) -> list[list[float]]:
    """Each work's time on each input. They take turns, so that a noisy moment hits them alike."""
    times: list[list[float]] = [[] for _ in works]
    for item in inputs:
        for taken, work in zip(times, works, strict=True):
            started = clock()
            work(item)
            taken.append(1000 * (clock() - started))
    return times
