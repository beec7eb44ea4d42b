"""The daemon's periodic work, on threads of low priority."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Sequence
from datetime import UTC, timedelta
from typing import Any, NamedTuple

from yesterlog.api.memory import Memory
from yesterlog.api.problems import Problems
from yesterlog.events.clock import utc_now

# Not the lowest: a starved thread would keep the others waiting for Python's own lock.
_NICENESS = 10
_SOON = timedelta(seconds=1)


class Job(NamedTuple):
    name: str
    seconds: float
    run: Callable[[Memory], object]
    """Returns True to be run again at once."""
    eager: bool = False
    """Also runs soon after the daemon has appended events."""


def _embed(memory: Memory) -> bool:
    result = memory.embed(seconds=2, workers=1)
    return bool(result.embedded and result.remaining)


# Each decides from the log what is due, so a tick that a sleeping laptop missed needs no making up.
JOBS = [
    Job("indexing", 30, lambda memory: memory.catch_up(vectors=False)),
    Job("embedding", 60, _embed, eager=True),
    Job("consulting the language model", 60, lambda memory: memory.learn_when_due(seconds=30)),
    Job("checking checkouts", 30, lambda memory: memory.check_checkouts()),
    Job("dreaming", 60, lambda memory: memory.dream_when_due()),
    Job("relaying to the team", 5, lambda memory: memory.keep_relaying()),
    Job("sharing through git", 10, lambda memory: memory.keep_sharing(), eager=True),
    Job("syncing through the folder", 30, lambda memory: memory.keep_syncing()),
    Job("erasing old tool output", 3600, lambda memory: memory.prune()),
]


class Jobs:
    def __init__(self, memory: Memory, problems: Problems, jobs: Sequence[Job] = JOBS) -> None:
        self._memory = memory
        self._problems = problems
        self._jobs = jobs
        self._eager: list[Any] = []
        self._running: set[str] = set()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(self) -> None:
        from apscheduler.executors.pool import ThreadPoolExecutor
        from apscheduler.schedulers.background import BackgroundScheduler

        logging.getLogger("apscheduler").setLevel(
            logging.ERROR
        )  # a skipped tick is not worth a warning
        pool = ThreadPoolExecutor(len(self._jobs), {"initializer": _lower_priority})
        scheduler = BackgroundScheduler(
            timezone=UTC, executors={"default": pool}, job_defaults={"misfire_grace_time": None}
        )
        scheduler.start()
        for job in self._jobs:
            scheduled = scheduler.add_job(
                self._run, "interval", [job], seconds=job.seconds, next_run_time=utc_now()
            )
            if job.eager:
                self._eager.append(scheduled)

    def wake(self) -> None:
        for scheduled in self._eager:
            scheduled.modify(next_run_time=utc_now() + _SOON)

    def _run(self, job: Job) -> None:
        self._running.add(job.name)
        with self._problems.watching(job.name):
            while job.run(self._memory) is True:
                pass
        self._running.discard(job.name)


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere a priority is the whole process's
        niceness = max(_NICENESS, os.getpriority(os.PRIO_PROCESS, 0))
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), niceness)
