"""Native code that lets go of the interpreter can run on a second core."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def alongside(work: Callable[[], T]) -> Future[T]:
    """Not in an executor, which refuses work once a program's main thread has ended."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run).start()
    return future
