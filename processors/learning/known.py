"""What was known before a step, so that repeating it teaches nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import msgspec

from yesterlog.events.bodies.deliveries import ContextDelivered
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.log.store import Log
from yesterlog.events.model import PERSONAL, Draft, Event
from yesterlog.processors.learning.fixes.wording import gist
from yesterlog.processors.learning.sentences import content_words, share_of
from yesterlog.processors.learning.sources import is_extracted
from yesterlog.processors.learning.withdrawals import withdrawal_id

_REPEATS = 0.8


class _Text(msgspec.Struct):
    text: str = ""


class _Claim(NamedTuple):
    words: frozenset[str]
    since: int
    """The log position from which it was known."""
    causes: tuple[str, ...]


class Known:
    """Answers from the events before the step only, however far the log has grown since."""

    def __init__(self, log: Log | None, ignoring: Collection[str] = ()) -> None:
        """With no log, nothing is known. `ignoring` holds ids of memories."""
        self._log, self._ignoring = log, ignoring
        self._memories: dict[str, list[_Claim]] = {}
        self._learned: dict[str, dict[frozenset[str], list[datetime]]] = {}

    def add(self, draft: Draft, text: str) -> None:
        """Take in a memory that is not in the log yet."""
        self._load(draft.project)
        self._memories[draft.project].append(_Claim(content_words(text), 0, draft.causes))
        self._learned[draft.project][content_words(gist(text))].append(draft.at)

    def drop(self, memory: Event) -> None:
        """Leave out a memory that is being withdrawn."""
        project, text = memory.envelope.project, _text(memory)
        claim = _Claim(content_words(text), 0, memory.envelope.causes)
        if claim in self._load(project):
            self._memories[project].remove(claim)
            self._learned[project][content_words(gist(text))].pop()

    def times_learned(self, text: str, step: Event) -> int:
        """How often these very words were extracted before."""
        return len(self._times(text, step))

    def had_fix(self, text: str, step: Event) -> bool:
        """Whether it was known by the step's time. Sessions may be imported in any order."""
        return any(at <= step.envelope.at for at in self._times(text, step))

    def is_echo(self, text: str, step: Event) -> bool:
        """Whether the text restates a memory, or something that was delivered to the session."""
        words = content_words(text)
        claims = [*self._load(step.envelope.project), *self._load(PERSONAL)]
        known = [claim.words for claim in claims if claim.since < step.position]
        return any(_restates(words, other) for other in (*known, *self._delivered(step)))

    def _times(self, text: str, step: Event) -> list[datetime]:
        self._load(step.envelope.project)
        return self._learned[step.envelope.project].get(content_words(gist(text)), [])

    def _load(self, project: str) -> list[_Claim]:
        if project not in self._memories:
            claims = self._memories[project] = []
            learned = self._learned[project] = defaultdict(list)
            if self._log is None:
                return claims
            for event in _sound_memories(self._log, project, self._ignoring):
                words, causes = content_words(_text(event)), event.envelope.causes
                # An extracted memory is appended late, but its steps came before this one.
                if event.envelope.replica == self._log.replica and is_extracted(event.envelope):
                    claims.append(_Claim(words, 0, causes))
                    learned[content_words(gist(_text(event)))].append(event.envelope.at)
                else:
                    claims.append(_Claim(words, event.position, causes))
        return self._memories[project]

    def _delivered(self, step: Event) -> Iterable[frozenset[str]]:
        session = step.envelope.session
        if session is not None and self._log is not None:
            for event in self._log.read(
                until=step.position, session=session, types=[ContextDelivered.TYPE]
            ):
                yield from map(content_words, _text(event).splitlines())


def _sound_memories(log: Log, project: str, ignoring: Collection[str]) -> list[Event]:
    """Less those that were withdrawn, or are about to be: a prompt may be rewound and retyped."""
    memories = list(log.read(projects=[project], types=[MemoryNoted.TYPE]))
    learned = [memory.envelope for memory in memories if memory.envelope.causes]
    withdrawals = log.by_ids(withdrawal_id(memory.id) for memory in learned).values()
    amended = log.by_ids(log.amendments(memory.causes[0] for memory in learned))
    abandoned = {id for id, step in amended.items() if step.abandoned}
    unsound = {
        *ignoring,
        *(withdrawal.envelope.targets[0] for withdrawal in withdrawals),
        *(memory.id for memory in learned if memory.causes[0] in abandoned),
    }
    return [memory for memory in memories if memory.envelope.id not in unsound]


def _restates(words: frozenset[str], known: frozenset[str]) -> bool:
    return share_of(words, known) >= _REPEATS or (
        len(known) >= 3 and share_of(known, words) >= _REPEATS
    )


def _text(event: Event) -> str:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(event.body or b"{}", type=_Text).text
    return ""
