"""The callback through which a long task reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a task's name, the units done and the units in all."""


def no_progress(task: str, done: int, total: int) -> None:
    pass
