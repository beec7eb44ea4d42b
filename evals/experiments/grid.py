"""Running a benchmark for one cell, or for a grid of them."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import msgspec

from evals.experiments import issues, quizzes
from evals.experiments.budget import Budget, Stopped
from evals.experiments.coding_tasks import CodingTasks
from evals.experiments.config import Cell, Config, Options, Usage, load_config
from evals.experiments.grading import RESOLVED
from evals.experiments.question_tasks import QuestionTasks
from evals.experiments.store import Plan, PlannedCell, Result, Store
from evals.experiments.summary import CellSummary, summarise
from evals.model import EvalError
from evals.sampling import stratified


class Part(Protocol):
    """Tasks that share one memory, and so stay in one shard."""

    def types(self) -> dict[str, str]:
        """Each task's id and stratum, in the order of running."""

    def only(self, ids: set[str]) -> "Part": ...

    def settings(self) -> dict[str, str]:
        """What a report should say about how these tasks are run."""

    def keys(self, cell: Cell) -> list[str]: ...

    def prompt_tokens(self, cell: Cell) -> list[int]:
        """A guess at the first request of each task."""

    def run(self, cell: Cell, budget: Budget) -> Iterator[Result]:
        """Do the tasks that have no checkpoint yet."""


class Suite(NamedTuple):
    summary: str
    load: Callable[[Path], Sequence[Any]]
    part: Callable[[Any, Options], Part] = QuestionTasks
    headline: str = "accuracy"


SUITES = {
    "longmemeval-s": Suite(
        "LongMemEval-S: judged answers", partial(quizzes.load_longmemeval, size="s")
    ),
    "longmemeval-m": Suite(
        "LongMemEval-M: judged answers", partial(quizzes.load_longmemeval, size="m")
    ),
    "locomo": Suite("LoCoMo: F1 of the answers", quizzes.load_locomo),
    "memoryagentbench": Suite("MemoryAgentBench: every split", quizzes.load_memoryagentbench),
    "factconsolidation": Suite(
        "FactConsolidation: single-hop answers", partial(quizzes.load_facts, hops="sh")
    ),
    "factconsolidation-multihop": Suite(
        "FactConsolidation: multi-hop answers", partial(quizzes.load_facts, hops="mh")
    ),
    "swe-bench-cl": Suite(
        "SWE-Bench-CL: tasks resolved", issues.load_swe_bench_cl, CodingTasks, RESOLVED
    ),
    "swe-contextbench": Suite(
        "SWE-ContextBench Lite: tasks resolved", issues.load_swe_contextbench, CodingTasks, RESOLVED
    ),
    "contextbench": Suite(
        "ContextBench: F1 of the lines read", issues.load_contextbench, CodingTasks, "line F1"
    ),
}


class Experiment:
    """A benchmark's fixed subset, for some cells. Making one spends and writes nothing."""

    def __init__(self, benchmark: str, cells: Sequence[Cell], options: Options) -> None:
        if benchmark not in SUITES:
            raise EvalError(f"no benchmark is called {benchmark!r}: use {', '.join(SUITES)}")
        self._benchmark, self._options = benchmark, options
        self.cells = list({cell.name: cell for cell in cells}.values())
        self.store = Store(options.out)
        self.budget = Budget(options.max_dollars, options.max_tokens)
        parts = _load(benchmark, options)
        types = {id: type for part in parts for id, type in part.types().items()}
        if not types:
            raise EvalError(f"{options.data} holds no tasks of {benchmark}")
        self._of_tasks = len(types)
        self._chosen = stratified(types, math.ceil(len(types) * options.percent / 100))
        self._parts = [kept for part in parts if (kept := part.only(self._chosen)).types()]

    def prompts(self, cell: Cell) -> tuple[int, float]:
        """About how many tokens and dollars the first request of every task takes."""
        sizes = [size for part in self._parts for size in part.prompt_tokens(cell)]
        return sum(sizes), sum(cell.model.dollars(Usage(input=size)) for size in sizes)

    def put_cheapest_first(self) -> None:
        self.cells.sort(key=lambda cell: self.prompts(cell)[::-1])

    def plan(self) -> Plan:
        options = self._options
        settings = {
            "a search brings at most": f"{options.depth} items, {options.memory_tokens:,} tokens",
            "embedding model": "on" if options.vectors else "off",
        }
        return Plan(
            benchmark=self._benchmark,
            headline=SUITES[self._benchmark].headline,
            tasks=len(self._chosen),
            of_tasks=self._of_tasks,
            settings=settings | {k: v for part in self._parts for k, v in part.settings().items()},
            cells=[
                PlannedCell(cell, [key for part in self._parts for key in part.keys(cell)])
                for cell in self.cells
            ],
        )

    def run(self, progress: Callable[[str], None] = lambda message: None) -> str | None:
        """Returns why it stopped early, if it did."""
        before = self.store.read("plan", Plan)
        if before and before.benchmark != self._benchmark:
            raise EvalError(f"{self.store.folder} holds an experiment on {before.benchmark}")
        self.store.write("plan", self.plan())
        shard, shards = self._options.shard
        try:
            for cell in self.cells:
                for part in self._parts[shard - 1 :: shards]:
                    for result in part.run(cell, self.budget):
                        spent = f"${self.budget.dollars:.2f}, {self.budget.tokens:,} tokens so far"
                        progress(f"{cell.name} {result.task}: {result.skipped or spent}")
        except Stopped as stop:
            return str(stop)
        except KeyboardInterrupt:
            return "interrupted"
        return None


def run(
    benchmark: str,
    model: str,
    memory: str,
    options: Options,
    config: Config | None = None,
) -> CellSummary:
    """The metrics of one cell. `done` is less than `planned` if the run was stopped."""
    config = config or load_config()
    options = msgspec.structs.replace(options, judge=options.judge or config.model(config.judge))
    experiment = Experiment(benchmark, [config.cell(f"{model}:{memory}")], options)
    if stopped := experiment.run():
        warnings.warn(f"stopped early: {stopped}", stacklevel=2)
    return summarise(experiment.store, experiment.plan()).cells[0]


def _load(benchmark: str, options: Options) -> list[Part]:
    suite = SUITES[benchmark]
    try:
        return [suite.part(loaded, options) for loaded in suite.load(options.data)]
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        problem = f"{type(error).__name__}: {error}"
        raise EvalError(f"{options.data} is not in {benchmark}'s format ({problem})") from error
