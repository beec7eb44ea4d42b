"""Has a language model reword the summary of each session that ends."""

import time
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from yesterlog.events.bodies.summaries import SessionSummarized
from yesterlog.events.locks import file_lock
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft, Event
from yesterlog.processors.learning.sentences import content_words, share_of, shorten
from yesterlog.processors.learning.summaries import (
    LONGEST_ITEM,
    MOST_ITEMS,
    draft_summary,
    reworded_id,
)
from yesterlog.processors.llm.model import LanguageModel, Unavailable
from yesterlog.processors.progress import Progress
from yesterlog.processors.reactor import Reactor
from yesterlog.projections.episodic.steps import SessionStep, session_steps

_GROUNDED = 0.3

_SUMMARIZE = """\
Summarise this session of a coding agent for the next one, from its `notes` and `turns`. Keep names
and commands exact, use one short sentence an item, and add nothing that the input does not say.
Shape: {"goal": "...", "outcome": "...", "failed": ["..."], "open": ["..."]}"""


class _Wording(msgspec.Struct):
    goal: str
    outcome: str = ""
    failed: list[str] = []
    open: list[str] = []


class Rewording:
    """It has a checkpoint of its own, so an outage holds up nothing else."""

    def __init__(self, model: LanguageModel, log: Log, endings: Reactor) -> None:
        self._model, self._log, self._endings = model, log, endings

    def run(self, until: float | None, progress: Progress) -> None:
        """Work until done, out of time, at the cap or cut off. The rest waits in the log."""
        if not self._endings.lag():
            return
        # One at a time across threads and processes, or the same work is paid for twice.
        lock = file_lock(self._log.database.path.with_name("model.lock"), wait=False)
        with lock as ours, suppress(Unavailable):
            first, head = self._endings.position, self._log.head()
            while ours and (start := self._endings.position) < head:
                ending = next(self._endings.inputs(start, head), None)
                end = ending.position if ending else head
                self._endings.commit(start, end, self._drafts(ending) if ending else [])
                progress("Asking the model", end - first, head - first)
                if until is not None and time.monotonic() >= until:
                    break

    def reword(self, plain: Draft, steps: Sequence[SessionStep]) -> Draft | None:
        """The summary in the model's words, unless it is private, stored or rejected.

        Raises Unavailable.
        """
        assert isinstance(plain.body, SessionSummarized)
        if set(plain.privacy_tags) != {"open"} or self._log.by_ids([reworded_id(plain)]):
            return None
        spoken = [s for s in steps if s.step.role != "tool" and s.envelope.privacy == "open"]
        shown = [*spoken[:2], *spoken[2:][-6:]]
        turns = [{"role": s.step.role, "text": shorten(s.step.text, 700)} for s in shown]
        data = {"notes": plain.body, "turns": turns}
        wording = self._model.ask(_SUMMARIZE, data, _Wording)
        if wording is None:
            return None
        said = content_words(
            " ".join([wording.goal, wording.outcome, *wording.failed, *wording.open])
        )
        given = content_words(" ".join([str(plain.body), *(turn["text"] for turn in turns)]))
        if share_of(said, given) < _GROUNDED:
            self._model.reject(1)
            return None
        body = msgspec.structs.replace(
            plain.body,
            goal=shorten(wording.goal, LONGEST_ITEM),
            outcome=shorten(wording.outcome, LONGEST_ITEM),
            failed=tuple(shorten(item, LONGEST_ITEM) for item in wording.failed[:MOST_ITEMS]),
            open=tuple(shorten(item, LONGEST_ITEM) for item in wording.open[:MOST_ITEMS]),
            model=self._model.name,
        )
        causes = (
            *(s.envelope.id for s in shown if s.envelope.id not in plain.causes),
            *plain.causes,
        )
        return msgspec.structs.replace(plain, id=reworded_id(plain), body=body, causes=causes)

    def _drafts(self, ending: Event) -> list[Draft]:
        session, project = ending.envelope.session, ending.envelope.project
        if not session:
            return []
        steps = session_steps(self._log, session, [project], until=ending.position)
        plain = draft_summary(steps)
        return [draft] if plain and (draft := self.reword(plain, steps)) else []
