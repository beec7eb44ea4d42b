"""A thread for each shared project, which reconnects for as long as it takes."""

import threading
from collections.abc import Callable, Collection

from yesterlog.events.errors import YesterlogError
from yesterlog.processors.relay.membership import Membership
from yesterlog.processors.relay.relay import Relay

# A teammate's record ends the wait at once. Any process may append to the log, so that is polled.
_SECONDS_PER_STEP = 0.2
_FIRST_RETRY_SECONDS = 0.5
_LAST_RETRY_SECONDS = 30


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
