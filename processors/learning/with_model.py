"""What a language model adds: memories that the cues miss, and better-worded summaries."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import msgspec

from yesterlog.events.bodies.memories import MemoryKind
from yesterlog.events.bodies.sessions import SessionEnded, Step
from yesterlog.events.bodies.summaries import SessionSummarized
from yesterlog.events.locks import file_lock
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft, Event
from yesterlog.processors.learning.cues.statement import MAX_MEMORY_CHARS
from yesterlog.processors.learning.known import Known
from yesterlog.processors.learning.sentences import content_words, share_of, shorten
from yesterlog.processors.learning.sources import (
    MODEL_TAG,
    MOST_MEMORIES_A_STEP,
    draft_memory,
    is_speech,
)
from yesterlog.processors.learning.summaries import (
    LONGEST_ITEM,
    MOST_ITEMS,
    draft_summary,
    reworded_id,
)
from yesterlog.processors.llm.model import LanguageModel, Unavailable
from yesterlog.processors.progress import Progress
from yesterlog.processors.reactor import Reactor, failure
from yesterlog.projections.episodic.steps import SessionStep, session_steps
from yesterlog.projections.store import DeadLetter

_SHORTEST_TURN = 15
_LONGEST_TURN = 1500
_CHARS_A_REQUEST = 6000
_TURNS_A_REQUEST = 25
_GROUNDED = 0.6

_EXTRACT = """\
You keep the long-term memory of a coding agent. From these turns of one session, pick what a
later session on the project would need: standing rules, preferences, decisions with their reasons
and lasting facts. Leave out greetings, one-off instructions, progress reports and pasted text.
Most turns hold nothing. A memory is one short claim that stands alone, in the speaker's words,
and cites the ids of the turns that state it.
Shape: {"memories": [{"text": "...", "kind": "decision" | "convention" | "preference" | "fix" | \
"fact", "sources": ["id"]}]}"""

_SUMMARIZE = """\
Summarise this session of a coding agent for the next one, from its `notes` and `turns`. Keep names
and commands exact, use one short sentence an item, and add nothing that the input does not say.
Shape: {"goal": "...", "outcome": "...", "failed": ["..."], "open": ["..."]}"""


class _Proposal(msgspec.Struct):
    text: str
    kind: MemoryKind
    sources: list[str]


class _Claims(msgspec.Struct):
    memories: list[msgspec.Raw]
    """Decoded one by one, so that a bad claim does not take the good ones with it."""


class _Wording(msgspec.Struct):
    goal: str
    outcome: str = ""
    failed: list[str] = []
    open: list[str] = []


class _Job(msgspec.Struct):
    """The events up to `end`: turns of one session, or the end of one."""

    end: int
    turns: list[Event] = []
    ending: Event | None = None
    failures: list[DeadLetter] = []


class ModelExtractor:
    """It has a checkpoint of its own, so an outage holds up nothing else."""

    def __init__(self, model: LanguageModel, log: Log, reactor: Reactor) -> None:
        self._model = model
        self._log = log
        self._reactor = reactor

    def run(self, until: int, seconds: float | None, progress: Progress) -> list[Event]:
        """Work until done, out of time, at the cap or cut off. The rest waits in the log."""
        # One at a time across threads and processes, or the same work is paid for twice.
        with file_lock(self._log.database.path.with_name("model.lock"), wait=False) as ours:
            return self._run(until, seconds, progress) if ours else []

    def _run(self, until: int, seconds: float | None, progress: Progress) -> list[Event]:
        started, first = time.monotonic(), self._reactor.position
        appended: list[Event] = []
        while (start := self._reactor.position) < until:
            job = self._next_job(start, until)
            try:
                drafts = list(self._work(job))
            except Unavailable:
                break
            appended += self._reactor.commit(start, job.end, drafts, job.failures)
            progress("Asking the model", job.end - first, until - first)
            if seconds is not None and time.monotonic() - started >= seconds:
                break
        return appended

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
        if share_of(said, given) < _GROUNDED / 2:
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

    def _next_job(self, start: int, until: int) -> _Job:
        job, size = _Job(until), 0
        for event in self._reactor.inputs(start, until):
            envelope = event.envelope
            if envelope.type == SessionEnded.TYPE:
                job.end = event.position - bool(job.turns)
                job.ending = None if job.turns else event
                break
            if envelope.privacy != "open" or not is_speech(envelope):
                continue
            try:
                length = min(len(event.read(Step).text), _LONGEST_TURN)
            except msgspec.DecodeError as error:
                job.failures.append(failure(event, error))
                continue
            if length < _SHORTEST_TURN:
                continue
            size += length
            full = size > _CHARS_A_REQUEST or len(job.turns) == _TURNS_A_REQUEST
            if job.turns and (full or _stream(event) != _stream(job.turns[0])):
                job.end = event.position - 1
                break
            job.turns.append(event)
        return job

    def _work(self, job: _Job) -> Iterator[Draft]:
        if job.turns:
            yield from self._memories(job.turns)
        elif job.ending and (session := job.ending.envelope.session):
            project, until = job.ending.envelope.project, job.ending.position
            steps = session_steps(self._log, session, [project], until=until)
            if (plain := draft_summary(steps)) and (draft := self.reword(plain, steps)):
                yield draft

    def _memories(self, events: Sequence[Event]) -> Iterator[Draft]:
        turns = {str(number): event for number, event in enumerate(events, 1)}
        quoted = [_quote(id, event.read(Step)) for id, event in turns.items()]
        reply = self._model.ask(_EXTRACT, {"turns": quoted}, _Claims)
        if reply is None:
            return
        claims = [claim for raw in reply.memories if (claim := _validate(raw, turns))]
        self._model.reject(len(reply.memories) - len(claims))
        known = Known(self._log)
        ordinals: Counter[Any] = Counter()
        for claim in claims[:MOST_MEMORIES_A_STEP]:
            # An agent's turn goes first: a claim has the user's authority only if it is all theirs.
            cited = {turns[id].position: turns[id] for id in claim.sources}.values()
            sources = sorted(cited, key=lambda e: (e.envelope.origin == "user", e.position))
            text = " ".join(claim.text.split())
            if known.was_learned_from(text, sources) or (
                sources[0].envelope.origin != "user" and known.is_echo(text, sources[0])
            ):
                continue
            key = (claim.kind, *(source.position for source in sources))
            draft = draft_memory(
                claim.kind,
                text,
                [source.envelope for source in sources],
                sources[0].read(Step).ref,
                ordinal=MOST_MEMORIES_A_STEP + ordinals[key],  # the rules have the ones below
                tags=(MODEL_TAG,),
            )
            ordinals[key] += 1
            known.add(draft, text)
            yield draft


def _stream(event: Event) -> Collection[str | None]:
    return event.envelope.project, event.envelope.session


def _quote(id: str, step: Step) -> dict[str, str]:
    return {"id": id, "role": step.role, "text": step.text[:_LONGEST_TURN]}


def _validate(raw: msgspec.Raw, turns: dict[str, Event]) -> _Proposal | None:
    """The claim, if it is short, cites only turns that were shown, and keeps to their words."""
    try:
        fields = msgspec.json.decode(raw, type=dict[str, Any])
        claim = msgspec.convert({**fields, "sources": list(map(str, fields["sources"]))}, _Proposal)
    except (msgspec.DecodeError, KeyError, TypeError):
        return None
    if len(claim.text) > MAX_MEMORY_CHARS or not turns.keys() >= set(claim.sources):
        return None
    said = content_words(" ".join(turns[id].read(Step).text for id in claim.sources))
    return claim if share_of(content_words(claim.text), said) >= _GROUNDED else None
