"""A real coding agent solves a repository's tasks in order, with memory carried between them."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evals.experiments import context_metrics, retrieval
from evals.experiments.agents import Agent, require_client
from evals.experiments.budget import Budget
from evals.experiments.chat import BYTES_PER_TOKEN, require_ready, room
from evals.experiments.checkouts import Checkout
from evals.experiments.config import Cell, Options, digest
from evals.experiments.issues import Issue, Series
from evals.experiments.store import Result, Store
from evals.experiments.task_memory import CarriedMemory
from evals.experiments.usage_proxy import Meter
from yesterlog.api import Memory, Settings
from yesterlog.events.codec import encode_event

_PROMPT = (
    "Resolve the issue above by changing the repository in the current folder. Work on your own,"
    " ask no questions, and do not look for the fix online. Leave your changes in the working tree."
)


class _Attempt(NamedTuple):
    key: str
    issue: Issue
    retest: bool = False


class CodingTasks:
    def __init__(self, series: Series, options: Options) -> None:
        self._series, self._options = series, options
        self._store = Store(options.out)

    def types(self) -> dict[str, str]:
        return {issue.id: issue.type for issue in self._series.issues}

    def only(self, ids: set[str]) -> "CodingTasks":
        issues = tuple(issue for issue in self._series.issues if issue.id in ids)
        return CodingTasks(replace(self._series, issues=issues), self._options)

    def settings(self) -> dict[str, str]:
        return {"client": self._options.client, "minutes a task": f"{self._options.minutes:g}"}

    def keys(self, cell: Cell) -> list[str]:
        return [attempt.key for attempt in self._attempts(cell)]

    def prompt_tokens(self, cell: Cell) -> list[int]:
        search = self._options.memory_tokens
        memory = {"none": 0, "full": cell.model.window // 4}.get(cell.memory, search)
        return [memory + len(a.issue.text) // BYTES_PER_TOKEN for a in self._attempts(cell)]

    def run(self, cell: Cell, budget: Budget) -> Iterator[Result]:
        attempts = self._attempts(cell)
        if all(self._store.result(attempt.key) for attempt in attempts):
            return
        require_ready(cell.model)
        require_client(self._options.client, cell.model)
        with tempfile.TemporaryDirectory(prefix="task-", ignore_cleanup_errors=True) as scratch:
            root = Path(scratch).resolve()
            checkout = Checkout(root / "repository", self._series.repo)
            carried = CarriedMemory(root / "carried", checkout.folder, cell, self._options)
            for solved in self._series.experience:
                carried.add(solved.task, solved.transcript, from_elsewhere=True)
            for attempt in attempts:
                if (result := self._store.result(attempt.key)) is None:
                    result = self._solve(attempt, cell, budget, checkout, carried)
                    self._store.checkpoint(attempt.key, result)
                    yield result
                if not (attempt.retest or result.skipped):
                    carried.add(attempt.issue.id, self._store.folder / _trajectory(attempt))

    def _attempts(self, cell: Cell) -> list[_Attempt]:
        """With memory, a task's key takes in every task before it."""
        series, options, remembers = self._series, self._options, cell.memory != "none"
        model = cell.model.identity, cell.model.window
        setup = _PROMPT, model, options.memory_identity(cell), options.client, options.minutes
        past = digest([solved.session for solved in series.experience] if remembers else [])
        attempts = []
        for issue in series.issues:
            attempts.append(
                _Attempt(digest(setup, past, issue.id, issue.commit, issue.text), issue)
            )
            past = attempts[-1].key if remembers else past
        if remembers and series.retested and options.retest:
            attempts += [_Attempt(digest(past, first.key), first.issue, True) for first in attempts]
        return attempts

    def _solve(
        self,
        attempt: _Attempt,
        cell: Cell,
        budget: Budget,
        checkout: Checkout,
        carried: CarriedMemory,
    ) -> Result:
        issue, options = attempt.issue, self._options
        turns = carried.for_prompt(issue.text)
        # The issue leads, since Yesterlog takes the start of a prompt for the session's goal.
        prompt = f"{issue.text}\n\n{_PROMPT}\n\n{retrieval.quoted(turns)}".rstrip()
        # The agent needs the other half of the window for its work.
        if cell.memory == "full" and len(prompt.encode()) > room(cell.model) // 2:
            reason = retrieval.TOO_LONG
            return Result(task=issue.id, type=issue.type, skipped=reason, retest=attempt.retest)
        checkout.reset(issue.commit, options.repositories)
        lengths = checkout.lengths() if issue.gold_context else {}
        user = checkout.folder.with_name("user")
        shutil.rmtree(user, ignore_errors=True)
        home = user / "memory"
        with Meter(cell.model, budget) as meter:
            agent = Agent(options.client, user, meter)
            carried.lend(home)
            with Memory.open(home, settings=Settings(embedder="none")) as memory:
                before = next((e.position for e in memory.events(newest_first=True)), 0)
                try:
                    with agent.with_yesterlog(home) if cell.uses_yesterlog else nullcontext():
                        start = time.monotonic()
                        in_time = agent.solve(checkout.folder, prompt, options.minutes * 60)
                        seconds = time.monotonic() - start
                finally:
                    sessions = self._keep(attempt, memory, agent.transcripts, before)
                steps = [step for session in sessions for step in memory.thread(session)]
                told = [one for one in _sources(memory, before) if one not in sessions]
                told += [turn.session for turn in turns]
        read = context_metrics.lines_read(steps, checkout.folder, lengths)
        scores = context_metrics.context_scores(read, issue.gold_context)
        if cell.memory not in ("none", "full"):
            evidence = [task for task in carried.tasks if task in issue.related]
            scores |= retrieval.retrieval_scores(carried.tasks_of(told), evidence)
        return Result(
            task=issue.id,
            type=issue.type,
            output=checkout.patch(issue.commit),
            scores=scores,
            requests=meter.requests,
            seconds=seconds,
            session=next(iter(sessions), None),
            timed_out=not in_time,
            first=issue is self._series.issues[0] and not self._series.experience,
            retest=attempt.retest,
        )

    def _keep(
        self, attempt: _Attempt, memory: Memory, transcripts: list[Path], before: int
    ) -> list[str]:
        """Save the attempt's events, even if it was stopped. Returns its sessions."""
        memory.import_paths(transcripts)
        events = list(memory.events(before))
        content = b"".join(encode_event(event) + b"\n" for event in events)
        path = self._store.write_file(_trajectory(attempt), content)
        with self._store.log() as log:
            log.import_paths(path)
        steps = (event.envelope for event in events if event.envelope.type == "step.recorded")
        return list(dict.fromkeys(step.session for step in steps if step.session))


def _trajectory(attempt: _Attempt) -> str:
    return f"trajectories/{attempt.key}.jsonl"


def _sources(memory: Memory, before: int) -> list[str | None]:
    """The session behind each item that Yesterlog's hooks and tools delivered, in order."""
    deliveries = memory.events(before, types=["context.delivered"])
    ids = dict.fromkeys(id for delivery in deliveries for id in delivery.envelope.targets)
    return [memory.event(id).envelope.session for id in ids]
