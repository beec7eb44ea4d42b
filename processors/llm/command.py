"""A model behind a command that reads a prompt and prints a reply."""

import os
import selectors
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from yesterlog.events.errors import InvalidInput
from yesterlog.processors.llm.transport import ModelReply, ModelRequest, Outage, TooSlow

_MOST_OUTPUT_BYTES = 4 * 2**20
_BYTES_A_TOKEN = 4
_LONGEST_DETAIL = 300
# Ends the group when its input closes, so that no command outlives a caller that was killed.
_WATCHER = ("/bin/sh", "-c", "read _; kill -s KILL 0")

Options = Callable[[], tuple[Sequence[str], Mapping[str, str]]]
"""Gives the arguments and the variables. They may depend on a client's settings at the time."""


class Command:
    """It runs in an empty folder, with our hooks off, and ends with all that it started."""

    def __init__(self, name: str, program: str, options: Options, seconds: float) -> None:
        self.name = name
        self._program, self._options, self._seconds = program, options, seconds

    def problem(self) -> str | None:
        program = self._program
        return None if shutil.which(program) else f"there is no program `{program}` on the PATH"

    def complete(self, request: ModelRequest) -> ModelReply:
        prompt = f"{request.instructions}{request.data}".encode()
        try:
            status, output, errors = self._run(prompt)
        except OSError as error:
            raise Outage(f"it cannot be started ({error.strerror})") from error
        except InvalidInput as error:
            raise Outage("its settings cannot be read", detail=str(error)) from error
        text = output.decode(errors="replace")
        if status or not text.strip():
            what = f"it exited with status {status}" if status else "it printed no reply"
            said = (_last_line(text), _last_line(errors.decode(errors="replace")))
            raise Outage(f"{what}; is it logged in?", detail=" ".join(filter(None, said)))
        return ModelReply(text, (len(prompt) + len(output)) // _BYTES_A_TOKEN)

    def _run(self, prompt: bytes) -> tuple[int, bytes, bytes]:
        program = os.path.abspath(shutil.which(self._program) or self._program)
        arguments, variables = self._options()
        with (
            tempfile.TemporaryDirectory(prefix="yesterlog-") as folder,
            tempfile.TemporaryFile() as given,
            _process_group() as group,
        ):
            given.write(prompt)
            given.seek(0)
            with subprocess.Popen(
                [program, *arguments],
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env={**os.environ, **variables, "PWD": folder, "YESTERLOG_HOOKS": "off"},
                process_group=group,
            ) as process:
                try:
                    return self._wait_for(process)
                finally:
                    process.kill()

    def _wait_for(self, process: "subprocess.Popen[bytes]") -> tuple[int, bytes, bytes]:
        """Until it exits, not until its pipes close: a child of its own may keep them open."""
        deadline, output, errors = time.monotonic() + self._seconds, bytearray(), bytearray()
        assert process.stdout and process.stderr
        with selectors.DefaultSelector() as pipes:
            pipes.register(process.stdout, selectors.EVENT_READ, output)
            pipes.register(process.stderr, selectors.EVENT_READ, errors)
            while time.monotonic() < deadline:
                status = process.poll()
                ready = pipes.select(0.05 if status is None else 0)
                for pipe, _ in ready:
                    pipe.data.extend(chunk := os.read(pipe.fd, 2**16))
                    if not chunk:
                        pipes.unregister(pipe.fileobj)
                del errors[: -(2**16)]
                if len(output) > _MOST_OUTPUT_BYTES:
                    cause = f"it printed over {_MOST_OUTPUT_BYTES:,} bytes"
                    raise Outage(cause, maybe_billed=True)
                if status is not None and not ready:
                    return status, bytes(output), bytes(errors)
        raise TooSlow(self._seconds)


def split_command(line: str) -> list[str]:
    """Its words. Files that it names here are made absolute, as it will run elsewhere."""

    def located(word: str) -> str:
        is_file = ("/" in word or "." in word) and os.path.isfile(os.path.expanduser(word))
        return str(Path(word).expanduser().absolute()) if is_file else word

    return list(map(located, shlex.split(line)))


@contextmanager
def _process_group() -> Iterator[int]:
    with subprocess.Popen(_WATCHER, stdin=subprocess.PIPE, process_group=0) as watcher:
        try:
            yield watcher.pid
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(watcher.pid, signal.SIGKILL)


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()[:_LONGEST_DETAIL]
