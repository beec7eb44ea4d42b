"""Brings stored memories into line with what their steps teach now."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property

from msgspec.structs import replace

from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.model import Draft, Envelope, Event
from yesterlog.events.recorder import Recorder
from yesterlog.processors.learning.extractor import Extractor
from yesterlog.processors.learning.fixes.wording import gist
from yesterlog.processors.learning.known import Known
from yesterlog.processors.learning.order import steps_in_order
from yesterlog.processors.learning.sentences import content_words
from yesterlog.processors.learning.sources import MODEL_TAG, is_extracted, memory_ids
from yesterlog.processors.learning.withdrawals import Withdrawals
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.processors.projector import is_machine_fault

_Key = tuple[str, str, str, str]
"""What makes two extractions the same: project, origin, first source and text."""


class Revision:
    """Serves one batch. A memory is judged by extracting again, so no rule is repeated here."""

    def __init__(self, recorder: Recorder, known: Known) -> None:
        self._recorder, self._log, self._known = recorder, recorder.log, known
        self._drafted: dict[_Key, str] = {}

    def after(self, amendment: Event) -> Iterator[Draft]:
        """What follows from one amendment."""
        change = amendment.read(StepAmended)
        step = next(iter(self._log.by_ids(amendment.envelope.targets[:1]).values()), None)
        if step is None or step.body is None or change == StepAmended(author=change.author):
            return
        citing = self._citing[step.envelope.id]
        judged = [memory for memory in citing if self._is_by_rule(memory)]
        # A fix is found at its last step.
        lasts = self._log.by_ids(memory.envelope.causes[-1] for memory in judged).values()
        taught = {
            self._key(draft)
            for last in lasts
            for draft in self._extract(last, Extractor(self._log, Known(None)))
        }
        for memory in citing:
            if _key_of(memory) not in taught if memory in judged else self._is_baseless(memory):
                self._known.drop(memory)
                yield from self._withdraw(memory)
        yield from self._new(self._extract(step, Extractor(self._log, self._known)))

    def of_everything(self, progress: Progress = no_progress) -> Iterator[Draft]:
        """What it takes to end with the memories that extracting from the start would give."""
        judged = {m.envelope.id: m for m in self._memories if self._is_by_rule(m)}
        known, head = Known(self._log, ignoring=judged), self._log.head()
        extractors: dict[object, Extractor] = defaultdict(
            lambda: Extractor(self._log, known, sees_all=True)
        )
        drafts: list[Draft] = []
        for step, is_last in steps_in_order(self._log):
            session = (step.envelope.project, step.envelope.session)
            drafts += self._extract(step, extractors[session])
            if is_last:
                del extractors[session]
            progress("Extracting", step.position, head)
        taught = {self._key(draft) for draft in drafts}
        for memory in self._memories:
            is_judged = memory.envelope.id in judged
            if _key_of(memory) not in taught if is_judged else self._is_baseless(memory):
                yield from self._withdraw(memory)
        yield from self._new(drafts)

    @cached_property
    def _memories(self) -> list[Event]:
        """This home's memories that have sources."""
        found = self._log.read(types=[MemoryNoted.TYPE])
        return [m for m in found if m.envelope.causes and m.envelope.replica == self._log.replica]

    @cached_property
    def _citing(self) -> dict[str, list[Event]]:
        citing = defaultdict(list)
        for memory in self._memories:
            for id in memory.envelope.causes:
                citing[id].append(memory)
        return citing

    @cached_property
    def _withdrawals(self) -> Withdrawals:
        return Withdrawals(self._log)

    @cached_property
    def _rejected(self) -> dict[frozenset[str], datetime]:
        """The words of the memories that the user took back, and when that last happened."""
        times = (
            (at, _words(memory.read(MemoryNoted).text))
            for memory in self._memories
            if memory.body and (at := self._withdrawals.rejected_at(memory.envelope.id))
        )
        return {words: at for at, words in sorted(times, key=lambda pair: pair[0])}

    def _extract(self, step: Event, extractor: Extractor) -> list[Draft]:
        is_ours = step.envelope.type == Step.TYPE and step.envelope.replica == self._log.replica
        try:
            return list(extractor(step)) if is_ours and not step.abandoned else []
        except Exception as error:
            if is_machine_fault(error):
                raise
            return []  # the reactor has made it a dead letter

    def _is_by_rule(self, memory: Event) -> bool:
        """Whether the rules made it, and could make it again: retention takes steps away."""
        if memory.body is None or not is_extracted(memory.envelope):
            return False
        is_whole = all(step.body for step in self._sources(memory.envelope))
        return is_whole and MODEL_TAG not in memory.read(MemoryNoted).tags

    def _is_baseless(self, memory: Event) -> bool:
        """Whether each source was abandoned, or has turned out not to be the user's words."""
        sources = self._sources(memory.envelope)
        stored = self._log.by_ids(memory.envelope.causes, raw=True)
        return len(sources) == len(set(memory.envelope.causes)) and all(
            step.abandoned
            or step.envelope.origin != "user" == stored[step.envelope.id].envelope.origin
            for step in sources
        )

    def _sources(self, memory: Envelope) -> Sequence[Event]:
        return list(self._log.by_ids(memory.causes).values())

    def _withdraw(self, memory: Event) -> Iterator[Draft]:
        if memory.body is not None:
            yield from self._withdrawals.withdraw(memory.envelope, self._recorder.clock())

    def _new(self, drafts: Iterable[Draft]) -> Iterator[Draft]:
        """Those that are neither stored, nor forgotten or taken back, each under a free id."""
        for draft in drafts:
            assert isinstance(draft.body, MemoryNoted)
            key, earlier = self._key(draft), self._citing[draft.causes[0]]
            same = [memory.envelope.id for memory in earlier if _key_of(memory) == key]
            rejected_at = self._rejected.get(_words(key[-1]))
            if (
                key in self._drafted
                or not all(map(self._withdrawals.is_withdrawn, same))
                or any(memory.body is None for memory in earlier)  # it may be this one
                or (rejected_at and draft.at <= rejected_at)
            ):
                continue
            taken = {*(memory.envelope.id for memory in earlier), *self._drafted.values()}
            ids = (draft.id, *reversed(memory_ids(draft.body.kind, draft.causes)))
            if id := next((id for id in ids if id not in taken), None):
                self._drafted[key] = id
                yield replace(draft, id=id)

    def _key(self, draft: Draft) -> _Key:
        assert isinstance(draft.body, MemoryNoted)
        text = self._recorder.admission.clean_text(draft.body.text)
        return draft.project, draft.origin, draft.causes[0], text


def _key_of(memory: Event) -> _Key:
    envelope = memory.envelope
    text = memory.read(MemoryNoted).text if memory.body else ""
    return envelope.project, envelope.origin, envelope.causes[0], text


def _words(text: str) -> frozenset[str]:
    return content_words(gist(text))
