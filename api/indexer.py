"""Indexes on a second core while a long import is still reading. Any process may project."""

import os
import select
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from yesterlog.api import garbage
from yesterlog.api.memory import Memory
from yesterlog.api.settings import Settings
from yesterlog.processors.progress import Progress

_WORTHWHILE_BYTES = 16 * 2**20
_POLL_SECONDS = 0.05


@contextmanager
def indexing_alongside(home: Path, progress: Progress) -> Iterator[Progress]:
    """Gives a `progress` for an import, which starts the indexer if there is much to read."""
    indexer: subprocess.Popen[bytes] | None = None

    def report(task: str, done: int, total: int) -> None:
        nonlocal indexer
        if indexer is None and total - done > _WORTHWHILE_BYTES and (os.cpu_count() or 1) > 1:
            # Whatever it fails at is done, and reported, by the caller's own catching up.
            command = [sys.executable, "-P", "-m", __name__, str(home)]
            indexer = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
            stack.enter_context(indexer)
        progress(task, done, total)

    with ExitStack() as stack:
        yield report


def _index_until_input_ends(home: str) -> None:
    with Memory.open(home, settings=Settings(embedder="none")) as memory:
        while not select.select([sys.stdin], [], [], _POLL_SECONDS)[0]:
            memory.index()


if __name__ == "__main__":
    garbage.collect_seldom()
    _index_until_input_ends(sys.argv[1])
