"""Runs the reactor that learns from sessions by rules."""

import msgspec

from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import SessionEnded, Step
from yesterlog.events.model import Event
from yesterlog.events.recorder import Recorder
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.processors.reactor import React, Reactor, append_derived
from yesterlog.projections.store import DeadLetter

_INPUTS = (Step.TYPE, SessionEnded.TYPE)


class ExtractionStatus(msgspec.Struct, frozen=True):
    position: int
    lag: int
    set_aside: list[DeadLetter]


class Extraction:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._log = recorder, recorder.log
        self._by_rules = Reactor("extraction", recorder, (*_INPUTS, StepAmended.TYPE))

    def extract(self, *, progress: Progress = no_progress) -> list[str]:
        def begin_batch() -> React:
            from yesterlog.processors.learning.extractor import Extractor
            from yesterlog.processors.learning.known import Known
            from yesterlog.processors.learning.revision import Revision

            known = Known(self._log)
            extract, revise = Extractor(self._log, known), Revision(self._recorder, known).after
            return lambda e: revise(e) if e.envelope.type == StepAmended.TYPE else extract(e)

        return _memory_ids(self._by_rules.run(begin_batch, "Extracting", progress))

    def revise(self, *, progress: Progress = no_progress) -> None:
        """Extract from all steps anew. Add what is missing, and withdraw what no longer follows."""
        from yesterlog.processors.learning.extractor import Extractor
        from yesterlog.processors.learning.known import Known
        from yesterlog.processors.learning.revision import Revision

        reactor, head = self._by_rules, self._log.head()
        drafts = list(Revision(self._recorder, Known(None)).of_everything(progress))
        append_derived(self._recorder, drafts)
        # That covers the steps which the reactor has not reached, but not the ends of sessions.
        if (start := reactor.position) < head:
            ends = (e for e in reactor.inputs(start, head) if e.envelope.type == SessionEnded.TYPE)
            reactor.commit(start, head, [d for end in ends for d in Extractor(self._log)(end)])

    def status(self) -> ExtractionStatus:
        reactor = self._by_rules
        return ExtractionStatus(reactor.position, reactor.lag(), reactor.dead_letters())


def _memory_ids(events: list[Event]) -> list[str]:
    return [event.envelope.id for event in events if event.envelope.type == MemoryNoted.TYPE]
