"""What a language model does unasked: it answers lesson batches, and rewords summaries."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from yesterlog.events.bodies.sessions import SessionEnded
from yesterlog.events.recorder import Recorder
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.processors.reactor import Reactor

if TYPE_CHECKING:
    from yesterlog.processors.learning.lessons.asking import Unattended
    from yesterlog.processors.learning.rewording import Rewording
    from yesterlog.processors.llm.model import LanguageModel, ModelStatus


class Consultation:
    """A configured `server` does both. Without one, a `consented` command learns for the daemon."""

    def __init__(
        self,
        recorder: Recorder,
        server: LanguageModel | None,
        consented: Callable[[], LanguageModel | None],
        unattended: Callable[[], Unattended],
        extract: Callable[[], object],
    ) -> None:
        self._log, self._server, self._consented = recorder.log, server, consented
        self._unattended, self._extract = functools.cache(unattended), extract
        self._endings = Reactor("model", recorder, (SessionEnded.TYPE,))

    def run(
        self,
        *,
        by_daemon: bool = False,
        seconds: float | None = None,
        progress: Progress = no_progress,
    ) -> list[str]:
        """The ids of the lessons that are new or were said again."""
        model = self._server or (self._consented() if by_daemon else None)
        if model is None:
            return []
        until = None if seconds is None else time.monotonic() + seconds
        self._extract()  # so that the model is shown what the rules have found
        learned = self._unattended().run(model, "finished" if by_daemon else "own", until)
        if self.rewording:
            self.rewording.run(until, progress)
        return list(learned.memories)

    def status(self) -> ModelStatus | None:
        if (model := self._server or self._consented()) is None:
            return None
        return model.status(self._unattended().lag() + (self._endings.lag() if self._server else 0))

    def warning(self) -> str | None:
        """Quick, unless the model is failing."""
        model = self._server or self._consented()
        status = self.status() if model and model.status(0).cause else None
        return status.warning if status else None

    @functools.cached_property
    def rewording(self) -> Rewording | None:
        if self._server is None:
            return None
        from yesterlog.processors.learning.rewording import Rewording

        return Rewording(self._server, self._log, self._endings)
