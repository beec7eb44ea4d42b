"""Learning memories and summaries from sessions."""

import functools
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from yesterlog.api.home import guarded
from yesterlog.api.operations.memories import Remembering
from yesterlog.api.operations.sessions import Episodes
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import SessionEnded, Step
from yesterlog.events.errors import NotFound
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import PERSONAL, Draft, Event
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.processors.reactor import React, Reactor, append_derived
from yesterlog.projections.ledger.records import MemoryRecord, records
from yesterlog.projections.store import SetAside

if TYPE_CHECKING:
    from yesterlog.processors.learning.summaries import Summary
    from yesterlog.processors.learning.with_model import ModelExtractor
    from yesterlog.processors.llm.model import LanguageModel, ModelStatus

_RULES, _MODEL = "extraction", "model"
_RECENT_SESSIONS = 50


class ExtractionStatus(msgspec.Struct, frozen=True):
    position: int
    lag: int
    set_aside: list[SetAside]


class Extracting(Remembering, Episodes):
    @guarded
    def extract(self, *, progress: Progress = no_progress) -> list[str]:
        """Learn from the steps recorded since the last time; returns the new memories' ids."""

        def begin_batch() -> React:
            from yesterlog.processors.learning.extractor import Extractor

            return Extractor(self._log)

        return _memory_ids(self._reactor(_RULES).run(begin_batch, "Extracting", progress))

    @guarded
    def consult_model(
        self, *, seconds: float | None = None, progress: Progress = no_progress
    ) -> list[str]:
        """Let the language model, if there is one, read what waits; returns new memories' ids.

        It starts no request after `seconds`. At the cap or in an outage it returns, and
        `status` says why.
        """
        if self._model_extractor is None:
            return []
        self.extract()  # the model adds only what the rules missed
        until = self._reactor(_RULES).position
        return _memory_ids(self._model_extractor.run(until, seconds, progress))

    @guarded
    def summarize(
        self,
        session: str,
        *,
        project: ProjectRef = None,
        final: bool = False,
        store: bool = True,
        include_private: bool = False,
    ) -> "Summary":
        """Summarise a session, from any project unless given one, and store the summary.

        `final` also ends the session. Without `store`, nothing is appended and no model is asked.
        """
        from yesterlog.processors.learning.summaries import draft_summary, session_steps
        from yesterlog.processors.llm.model import Unavailable

        scope = None if project is None else self._projects.scope(project)
        name = self._recorder.admission.clean_text(session)
        steps = session_steps(self._log, name, scope, include_private=include_private)
        if scope is None and steps:
            # Two projects may each have a session of this name, and must not share a summary.
            keys = {step.envelope.project for step in steps}
            here = keys & self._projects.scope(None) if len(keys) > 1 else None
            scope = self._projects.linked(here or {steps[-1].envelope.project})
            steps = [step for step in steps if step.envelope.project in scope]
        if final and store:
            self.end_session(session, project=steps[-1].envelope.project if steps else project)
        plain = draft_summary(steps)
        if plain is None:
            raise NotFound(f"the session {name!r} has no steps to summarise")
        if store:
            append_derived(self._recorder, [plain])
            with suppress(Unavailable):
                if self._model_extractor and (draft := self._model_extractor.reword(plain, steps)):
                    append_derived(self._recorder, [draft])
        return self._best_summary(plain)

    @guarded
    def last_summary(
        self, *, project: ProjectRef = None, other_than: str | None = None
    ) -> "Summary | None":
        """The summary of the project's latest session, whether it ended or not. Appends nothing."""
        for session in self.sessions(project=project, limit=_RECENT_SESSIONS):
            if session.id != other_than and session.parent is None:
                with suppress(NotFound):
                    summary = self.summarize(session.id, project=session.project, store=False)
                    if summary.goal or summary.changed or summary.failed:
                        return summary
        return None

    @guarded
    def known_fix(self, error_text: str, *, project: ProjectRef = None) -> MemoryRecord | None:
        """The newest current fix for an error that the text states."""
        from yesterlog.processors.learning.fixes import cures, error_signatures

        signatures = error_signatures(self._recorder.admission.clean_text(error_text))
        if not signatures:
            return None
        projects = as_list(self._projects.scope(project) | {PERSONAL})
        with self._ledger() as view:
            fixes = view.select(f"project {IN_LIST} AND kind = 'fix'", projects)
            for fix in sorted(fixes, key=lambda entry: entry.order, reverse=True):
                if fix.text and fix.privacy == "open" and cures(fix.text, signatures):
                    heir = view.heir(fix)  # a correction need not quote the error again
                    if heir.status == "current" and heir.privacy == "open":
                        return records(view, [heir])[0]
        return None

    @guarded
    def extraction_status(self) -> ExtractionStatus:
        """How far the rules have read, and the events that they could not take."""
        reactor = self._reactor(_RULES)
        return ExtractionStatus(reactor.position, reactor.lag(), reactor.set_aside())

    @guarded
    def model_status(self) -> "ModelStatus | None":
        """The language model's spend, backlog and health. None unless the settings name one."""
        model = self._language_model
        return model.status(self._reactor(_MODEL).lag()) if model else None

    @functools.cached_property
    def _language_model(self) -> "LanguageModel | None":
        if self.settings.model is None:
            return None
        from yesterlog.processors.llm.model import LanguageModel

        return LanguageModel(self.settings.model, self._log, self._clock)

    @functools.cached_property
    def _model_extractor(self) -> "ModelExtractor | None":
        if self._language_model is None:
            return None
        from yesterlog.processors.learning.with_model import ModelExtractor

        return ModelExtractor(self._language_model, self._log, self._reactor(_MODEL))

    def _reactor(self, name: str) -> Reactor:
        return Reactor(name, self._recorder, (Step.TYPE, SessionEnded.TYPE))

    def _best_summary(self, plain: Draft) -> "Summary":
        """The stored summary, in the model's words if it has any; or else the draft itself."""
        from yesterlog.processors.learning.summaries import read_summary, reworded_id

        ids = (reworded_id(plain), plain.id)
        stored = self._log.by_ids(ids)
        event = next((stored[id] for id in ids if id in stored and stored[id].body), None)
        event = event or self._recorder.admit(plain)
        assert event is not None  # only a blocking tag stops a draft, and it has none
        return read_summary(event)


def _memory_ids(events: list[Event]) -> list[str]:
    return [event.envelope.id for event in events if event.envelope.type == MemoryNoted.TYPE]
