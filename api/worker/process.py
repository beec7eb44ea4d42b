"""Puts a worker together and runs it."""

import asyncio
import atexit
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

import uvicorn

from yesterlog.api.http.guard import LOOPBACK
from yesterlog.api.http.server_config import server_config
from yesterlog.api.problems import Problems, describe, log
from yesterlog.api.settings import load_settings
from yesterlog.api.worker.access import NotReady
from yesterlog.api.worker.app import WorkerApp
from yesterlog.api.worker.forwarding import Forwarder
from yesterlog.api.worker.homes import Homes
from yesterlog.api.worker.memory import PartitionMemory
from yesterlog.api.worker.tokens import Tokens
from yesterlog.api.worker.watchdog import Watchdog
from yesterlog.events.database import make_private_folder
from yesterlog.events.errors import StorageError
from yesterlog.events.kafka.connection import Connection, StreamError
from yesterlog.events.kafka.topic import check_topic
from yesterlog.events.locks import acquire_lock
from yesterlog.processors.worker.stream import Stream
from yesterlog.processors.worker.writer import SharedWriter

_SECONDS_TO_STOP = 10

# Each runs on the partitions that the worker owns, with this many seconds between rounds.
_JOBS: list[tuple[str, float, Callable[[PartitionMemory], object]]] = [
    ("indexing", 1, PartitionMemory.keep_up),
    ("embedding", 2, lambda memory: memory.embed(seconds=2)),
    ("consulting the language model", 60, lambda memory: memory.consult_model(seconds=30)),
    ("dreaming", 5, lambda memory: memory.dream_when_due()),
]


class Worker:
    def __init__(self, home: Path, connection: Connection, *, patience: float) -> None:
        """Raises if the home or Kafka cannot be used."""
        # The libraries' messages may quote records, which erasure could not reach in a log file.
        logging.getLogger().addHandler(logging.NullHandler())
        settings = load_settings(home)
        self._connection = connection
        self._patience = patience
        self._folder = home / "worker" / connection.topic
        self._problems = Problems()
        self._homes = Homes(home, settings, check_topic(connection), SharedWriter(connection))
        _lock(self._folder)
        self._tokens = Tokens(connection)
        self._tokens.refresh()

    def run(self, listener: socket.socket, url: str, hosts: Collection[str]) -> NoReturn:
        """Serve until a signal or the watchdog ends the process."""
        names = {*LOOPBACK, *hosts, urlsplit(url).hostname or ""}
        asyncio.run(self._serve(listener, url, names))

    async def _serve(self, listener: socket.socket, url: str, hosts: Collection[str]) -> NoReturn:
        stream = Stream(self._connection, self._homes, url, self._folder / "faust")
        watchdog = Watchdog(stream, self._homes, self._patience)
        app = WorkerApp(self._homes, self._tokens, Forwarder(stream)).asgi(hosts)
        server = _Server(server_config(app))
        stopping = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        self._start_threads(watchdog)
        starting = asyncio.create_task(stream.start())
        serving = asyncio.create_task(server.serve([listener]))
        while not stopping.is_set():
            if serving.done():
                _exit(1, "the HTTP server has stopped")
            watchdog.feed()
            await asyncio.sleep(0.2)
        threading.Timer(_SECONDS_TO_STOP, _exit, [0, "stopped"]).start()
        server.should_exit = True
        await serving
        if starting.done():
            await stream.stop()  # leaves the group, so that the others take over at once
        _exit(0, "stopped")

    def _start_threads(self, watchdog: Watchdog) -> None:
        def watch() -> None:
            if reason := watchdog.reason_to_exit():
                _exit(1, f"exiting, because {reason}")

        self._repeat("watching", 0.5, watch)
        self._repeat("following the tokens", 0.2, lambda: self._tokens.refresh(1))
        self._repeat("writing to Kafka", 0.2, self._homes.tick)
        self._repeat("probing", min(30, self._patience / 4), self._homes.probe)
        self._repeat("discarding old partitions", 60, self._homes.discard_unowned)
        for name, seconds, job in _JOBS:
            self._repeat(name, seconds, self._on_each_partition(name, job))

    def _on_each_partition(
        self, name: str, job: Callable[[PartitionMemory], object]
    ) -> Callable[[], None]:
        def run() -> None:
            for number, memory in self._homes.caught_up().items():
                with self._watching(f"{name}, partition {number}"):
                    job(memory)

        return run

    def _repeat(self, name: str, seconds: float, work: Callable[[], object]) -> None:
        def run() -> None:
            while True:
                time.sleep(seconds)
                with self._watching(name):
                    work()

        threading.Thread(target=run, name=name, daemon=True).start()

    @contextmanager
    def _watching(self, task: str) -> Iterator[None]:
        """An outage gets one line in the log; only a fault gets its traceback."""
        try:
            yield
        except (StreamError, NotReady) as error:
            self._problems.report(task, str(error))
        except Exception as error:
            self._problems.report(task, describe(error), error)
        else:
            self._problems.clear(task)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the worker has to stop Faust as well


def _lock(folder: Path) -> None:
    """Held until the process ends."""
    make_private_folder(folder)
    if acquire_lock(folder / "lock", wait=False) is None:
        advice = "give each its own YESTERLOG_HOME"
        raise StorageError(f"another worker is using {folder}; {advice}")


def _exit(status: int, message: str) -> NoReturn:
    """Without waiting for threads, which may be stuck. Every write is a transaction."""
    log(message)
    atexit._run_exitfuncs()  # sends the last spans
    os._exit(status)
