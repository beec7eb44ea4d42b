"""A bounded queue in front of a few threads, so that load is refused rather than piled up."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from yesterlog.events.errors import YesterlogError

R = TypeVar("R")


class Busy(YesterlogError):
    """The queue is full. The work was not started."""


class WorkQueue:
    def __init__(self, threads: int = 4, waiting: int = 64) -> None:
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="work")
        self._places = threading.Semaphore(threads + waiting)

    def submit(self, work: Callable[[], R]) -> Future[R]:
        if not self._places.acquire(blocking=False):
            raise Busy("too many requests are waiting; try again in a second")
        future = self._pool.submit(work)
        future.add_done_callback(lambda _: self._places.release())
        return future

    async def run(self, work: Callable[[], R]) -> R:
        """Do the work off the event loop."""
        import asyncio

        return await asyncio.wrap_future(self.submit(work))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
