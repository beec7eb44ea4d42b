"""A thread for each shared project, which reconnects for as long as it takes."""

import threading
from collections.abc import Callable, Collection

from yesterlog.events.errors import YesterlogError
from yesterlog.events.kafka.connection import StreamError
from yesterlog.events.recorder import Recorder
from yesterlog.processors.relay.membership import Membership, load_memberships
from yesterlog.processors.relay.relay import Relay

# A teammate's record ends the wait at once. Any process may append to the log, so that is polled.
_SECONDS_PER_STEP = 0.2
_FIRST_RETRY_SECONDS = 0.5
_LAST_RETRY_SECONDS = 30


class RelayThreads:
    def __init__(self, recorder: Recorder, after_erasure: Callable[[], None]) -> None:
        self._recorder = recorder
        self._after_erasure = after_erasure
        self._threads: dict[Membership, RelayThread] = {}
        self._starting = threading.Lock()

    def connect(self, membership: Membership) -> Relay:
        return Relay(self._recorder, membership, self._after_erasure)

    def keep_running(self) -> None:
        """Start a thread for each membership that has none. Raises while a relay is failing."""
        memberships, threads = self._memberships(), self._threads
        with self._starting:
            for membership in [m for m, thread in threads.items() if not thread.is_alive()]:
                del threads[membership]
            for membership in set(memberships) - set(threads):
                threads[membership] = RelayThread(membership, self.connect, self._memberships)
                threads[membership].start()
            problems = [
                f"{m.project}: {threads[m].problem}" for m in memberships if threads[m].problem
            ]
        if problems:
            raise StreamError("; ".join(problems))

    def stop(self) -> None:
        threads = list(self._threads.values())
        for thread in threads:
            thread.stop()
        for thread in threads:
            thread.join()

    def _memberships(self) -> list[Membership]:
        return load_memberships(self._recorder.log)


class RelayThread(threading.Thread):
    def __init__(
        self,
        membership: Membership,
        connect: Callable[[Membership], Relay],
        wanted: Callable[[], Collection[Membership]],
    ) -> None:
        super().__init__(name="relay", daemon=True)
        self.problem: str | None = None
        self._membership = membership
        self._connect = connect
        self._wanted = wanted
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while not self._stopping.is_set():
            try:
                if not self._is_wanted():
                    return
                with self._connect(self._membership) as relay:
                    relay.sync()
                    self.problem, pause = None, _FIRST_RETRY_SECONDS
                    while self._is_wanted():
                        relay.step(_SECONDS_PER_STEP)
            except Exception as error:
                # Other messages may quote recorded text.
                is_plain = isinstance(error, YesterlogError) and isinstance(error, OSError)
                self.problem = str(error) if is_plain else type(error).__name__
                self._stopping.wait(pause)
                pause = min(2 * pause, _LAST_RETRY_SECONDS)

    def _is_wanted(self) -> bool:
        """Asked at every step, so that nothing written after `team leave` is sent."""
        return not self._stopping.is_set() and self._membership in self._wanted()
