"""The daemon's life: take the lock, open the home, serve, and leave when idle or told to."""

import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec

from yesterlog.api.daemon.follower import Follower
from yesterlog.api.daemon.hooks import Hooks, Send
from yesterlog.api.daemon.jobs import Jobs
from yesterlog.api.hook import spool
from yesterlog.api.http.listener import listen
from yesterlog.api.ipc import client, files
from yesterlog.api.ipc.endpoint import HOST, endpoint
from yesterlog.api.memory import Memory
from yesterlog.api.problems import Problems, log
from yesterlog.api.settings import SETTINGS_FILE
from yesterlog.api.work_queue import Busy, WorkQueue
from yesterlog.events.errors import YesterlogError
from yesterlog.events.limits import MAX_LINE_BYTES

_SECONDS_BETWEEN_CHECKS = 1
_SECONDS_FOR_A_REQUEST = 10
_SECONDS_TO_FINISH = 5
# The first hook has a deadline, and loading HTTP and the model would compete with it.
_SECONDS_BEFORE_WARMING = 1


class Report(msgspec.Struct):
    """The answer to `ping`."""

    pid: int
    home: str
    url: str | None
    """None while HTTP is not served; `problems` then says why."""
    embedder: str
    following: int
    warm: bool
    problems: list[str]


class Daemon:
    """Takes over the process: its current folder, its signals and its end."""

    def __init__(self, home: Path, lock: int, idle_seconds: float) -> None:
        self._home = home
        self._lock = lock
        self._idle_seconds = idle_seconds
        self._settings_time = _modified(home / SETTINGS_FILE)
        self._memory = Memory.open(home)
        self._problems = Problems()
        self._queue = WorkQueue()
        self._jobs = Jobs(self._memory, self._problems)
        self._follower = Follower(self._memory, self._problems, self._jobs.wake)
        self._hooks = Hooks(self._memory, self._follower, self._problems)
        self._requests: list[threading.Thread] = []
        self._last_used = time.monotonic()
        self._warm = False
        self._endpoint = endpoint(home)
        self._web = self._listen_for_http()
        self._listener = _listen_locally(home)

    def report(self) -> Report:
        url = self._endpoint.url if self._web else None
        embedder, problems = self._memory.settings.embedder, self._problems.current()
        following = len(self._follower)
        return Report(os.getpid(), str(self._home), url, embedder, following, self._warm, problems)

    def run(self) -> NoReturn:
        sys.setswitchinterval(0.001)  # a hook waits this long whenever another thread is busy
        told_to_stop = _signal_pipe()
        for task in (self._drain_spool, self._follower.run, self._warm_up):
            _spawn(task)
        while self._has_its_home() and not self._may_leave():
            sources = [self._listener.fileno(), told_to_stop]
            ready = select.select(sources, [], [], _SECONDS_BETWEEN_CHECKS)[0]
            if told_to_stop in ready:
                break
            if ready:
                self._accept()
        if self._has_its_home():
            self._finish()
        # Threads may be in the middle of anything, and every write survives that.
        os._exit(0)

    def _has_its_home(self) -> bool:
        try:
            same_lock = os.path.samestat(os.fstat(self._lock), os.stat(self._home / files.LOCK))
        except OSError:
            return False
        return same_lock and (self._home / "log.db").exists()

    def _may_leave(self) -> bool:
        """Only a daemon that was started on demand leaves, since demand will start the next."""
        if not self._idle_seconds:
            return False
        if _modified(self._home / SETTINGS_FILE) != self._settings_time:
            return True
        idle = time.monotonic() - self._last_used > self._idle_seconds
        return idle and not self._jobs.busy

    def _finish(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(files.SOCKET)
        self._listener.close()
        give_up = time.monotonic() + _SECONDS_TO_FINISH
        for request in self._requests:
            request.join(max(give_up - time.monotonic(), 0) / 2)
        self._follower.finish(give_up - time.monotonic())

    def _accept(self) -> None:
        with suppress(OSError):
            connection, _ = self._listener.accept()
            self._requests = [request for request in self._requests if request.is_alive()]
            self._requests.append(_spawn(lambda: self._serve(connection)))

    def _serve(self, connection: socket.socket) -> None:
        def send(data: bytes) -> bool:
            try:
                connection.sendall(data)
            except OSError:
                return False
            return True

        with connection, self._problems.watching("answering a request"):
            if request := _receive(connection):
                self._answer(request, send)

    def _answer(self, request: bytes, send: Send) -> None:
        if request.startswith(b"ping"):
            send(b"+" + msgspec.json.encode(self.report()) + b"\n")
            return
        self._note_use()
        if request.startswith(b"hook "):
            self._hooks.answer(request, send)
        elif request.startswith(b"call "):
            self._call(request, send)
        elif request.startswith(b"mcp "):
            self._relay_mcp(request, send)

    def _relay_mcp(self, request: bytes, send: Send) -> None:
        from yesterlog.api.mcp.relayed import answer

        send(b"+")
        send(answer(self._memory, self._queue, request) + b"\n")
        self._note_route_use("POST")

    def _call(self, request: bytes, send: Send) -> None:
        from yesterlog.api.http.routes import ROUTES

        header, _, arguments = request.partition(b"\n")
        _, name, circumstances = f"{header.decode(errors='replace')} ".split(" ", 2)
        if name not in ROUTES or circumstances.strip() != client.circumstances():
            return
        try:
            work = self._queue.submit(lambda: ROUTES[name].call(self._memory, arguments))
            reply = {"result": work.result()}
        except Busy:
            return
        except YesterlogError as error:
            reply = {"error": str(error), "type": type(error).__name__}
        send(b"+" + msgspec.json.encode(reply) + b"\n")
        self._note_route_use(ROUTES[name].method)

    def _note_use(self) -> None:
        self._last_used = time.monotonic()

    def _note_route_use(self, method: str) -> None:
        self._note_use()
        if method != "GET":
            self._follower.wake()

    def _drain_spool(self) -> None:
        with self._problems.watching("recording the hooks that had to wait"):
            for request in spool.take(self._home):
                self._hooks.answer(request, lambda _: False)

    def _listen_for_http(self) -> socket.socket | None:
        """Hooks work without HTTP, so a port that is taken is a problem, but not the end."""
        try:
            return listen(HOST, self._endpoint.port)
        except OSError as error:
            self._problems.report("serving HTTP", f"{error}; `yesterlog serve --port N` moves it")
            return None

    def _warm_up(self) -> None:
        select.select([self._web] if self._web else [], [], [], _SECONDS_BEFORE_WARMING)
        self._queue.submit(self._memory.warm_up)
        with self._problems.watching("starting the periodic jobs"):
            self._jobs.start()
        if self._web:
            self._serve_http(self._web)
        self._web, self._warm = None, True

    def _serve_http(self, listener: socket.socket) -> None:
        with listener, self._problems.watching("serving HTTP"):
            from yesterlog.api.daemon.app import build_app, serve_app

            token = self._endpoint.token
            app = build_app(self._memory, token, queue=self._queue, on_use=self._note_route_use)
            self._warm = True
            serve_app(app, listener)


def start(home: Path, idle_seconds: float) -> Daemon | None:
    """The home's daemon, listening and ready to `run`. None if there is one already."""
    files.prepare(home)
    lock = files.take_lock(home)
    if lock is None:
        return None
    daemon = Daemon(home, lock, idle_seconds)
    (home / files.FAILED).unlink(missing_ok=True)
    log(f"process {os.getpid()} serves {home}")
    return daemon


def _listen_locally(home: Path) -> socket.socket:
    os.chdir(home)  # the whole path may be too long for a socket
    os.umask(0o077)
    with suppress(FileNotFoundError):
        os.unlink(files.SOCKET)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(files.SOCKET)
    os.chmod(files.SOCKET, 0o600)
    listener.listen(512)
    listener.setblocking(False)
    return listener


def _receive(connection: socket.socket) -> bytes:
    connection.settimeout(_SECONDS_FOR_A_REQUEST)
    request = bytearray()
    try:
        while part := connection.recv(1 << 16):
            if len(request) < MAX_LINE_BYTES:  # past that it is cut, and so refused as not JSON
                request += part
    except OSError:
        return b""
    return bytes(request)


def _signal_pipe() -> int:
    """A descriptor that becomes readable when the process is told to stop."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return reading


def _spawn(task: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=task, daemon=True)
    thread.start()
    return thread


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None
