"""Runs `yesterlog worker` on this machine and calls it, for tests and measures."""

import http.client
import itertools
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from yesterlog.events.kafka.records import partition_of


class Reply(NamedTuple):
    status: int
    json: Any
    headers: http.client.HTTPMessage


class LocalWorker:
    """Starts at once, on any free port of loopback. `options` must name the brokers."""

    def __init__(self, home: Path, *options: str, env: Mapping[str, str] | None = None) -> None:
        self.home = home
        self.log_file = home.with_suffix(".log")
        self._url = ""
        self._reading = threading.Lock()
        command = [sys.executable, "-m", "yesterlog.api.cli", "worker", "--json", "--port=0"]
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                [*command, *options],
                env={**os.environ, "YESTERLOG_HOME": str(home), **(env or {})},
                stdout=subprocess.PIPE,
                stderr=log,
            )

    @property
    def url(self) -> str:
        """Waits until the worker has said it."""
        with self._reading:
            if not self._url:
                assert self.process.stdout is not None
                if not (line := self.process.stdout.readline()):
                    raise RuntimeError(f"the worker did not start:\n{self.log_file.read_text()}")
                self._url = json.loads(line)["url"]
        return self._url

    def stop(self, *, kill: bool = False) -> int:
        self.process.kill() if kill else self.process.terminate()
        with self.process:  # waits, and closes the pipe
            pass
        return self.process.returncode

    def request(
        self, path: str, token: str, body: object = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        """A POST if there is a body."""
        sent = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            **(headers or {}),
        }
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)) as client:
            client.request("GET" if body is None else "POST", path, content, sent)
            reply = client.getresponse()
            return Reply(reply.status, json.loads(reply.read() or "null"), reply.headers)

    def get(self, route: str, token: str, **fields: object) -> Reply:
        return self.request(f"/v1/{route}?{urlencode(fields)}", token)

    def post(self, route: str, token: str, **fields: object) -> Reply:
        return self.request(f"/v1/{route}", token, fields)

    def serves(self) -> set[int]:
        """Its partitions, once they are all ready."""
        with suppress(OSError):
            if (health := self.request("/health", "").json)["ready"]:
                return set(map(int, health["partitions"]))
        return set()


def wait_until_serving(workers: list[LocalWorker], partitions: int, seconds: float = 120) -> None:
    """Until each worker has a share of the partitions, and each partition one worker."""
    deadline = time.monotonic() + seconds
    while True:
        shares = [worker.serves() for worker in workers]
        if all(shares) and sorted(n for share in shares for n in share) == [*range(partitions)]:
            return
        if time.monotonic() > deadline or any(w.process.poll() is not None for w in workers):
            logs = "\n".join(worker.log_file.read_text() for worker in workers)
            raise RuntimeError(f"the workers serve only {shares}:\n{logs}")
        time.sleep(0.2)


def project_in(partition: int, partitions: int) -> str:
    """The name of a project that this partition holds."""
    names = (f"project-{number}" for number in itertools.count())
    return next(name for name in names if partition_of(name, partitions) == partition)
