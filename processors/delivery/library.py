"""The memories that may be delivered, and which of them a moment calls for. Pure."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from yesterlog.events.repository import globs
from yesterlog.processors.delivery import situations
from yesterlog.processors.delivery.items import RULE_KINDS
from yesterlog.processors.delivery.relevance import Similarities, Topics, subject_terms
from yesterlog.processors.learning.lessons.grounding import LESSON_TAG
from yesterlog.projections.ledger.records import MemoryRecord

# A routine that the user had to ask for again is needed before any sign of its situation shows,
# since the first sign is often the user asking once more.
_SESSIONS_OF_A_HABIT = 2
_MOST_HABITS = 10
_ROUTINES = ("convention", "preference")
_DOCUMENTS = (".md", ".mdx", ".rst")
_ASKS = re.compile(r"^\W*(?:what|which|why|how|where|when|who)\b|[?？]", re.IGNORECASE)


class Library:
    """Each list is best first: pins, the user's words, the most repeated, rules, the newest."""

    def __init__(self, memories: Iterable[MemoryRecord]) -> None:
        self.memories = sorted(memories, key=_rank, reverse=True)
        self._lessons = [m for m in self.memories if m.pinned or not _is_found_fix(m)]

    def standing(self) -> list[MemoryRecord]:
        """What every session should know from its start."""
        habits = {m.id for m in islice(filter(_is_habit, self._of_situations), _MOST_HABITS)}
        return [
            memory
            for memory in self._lessons
            if memory.pinned or memory.id in habits or _always_applies(memory, "user")
        ]

    def notes(self) -> list[MemoryRecord]:
        """What agents kept, about no file or situation in particular."""
        return [m for m in self._lessons if _always_applies(m, "agent")]

    def about_files(self, paths: Collection[str], *, edited: bool) -> list[MemoryRecord]:
        """Documents are read for any reason, so what a model tied to one waits for an edit."""
        at_work = [path for path in paths if edited or not path.endswith(_DOCUMENTS)]
        return [
            m
            for m in self._of_files
            if any(globs.matches(m.paths, p) for p in (at_work if LESSON_TAG in m.tags else paths))
        ]

    def begun_by_prompt(self, prompt: str) -> list[MemoryRecord]:
        request = situations.Prompt(prompt)
        return [
            m for m in self._of_situations if m.situation and request.begins(m.situation, m.text)
        ]

    def begun_by_command(self, script: str) -> list[MemoryRecord]:
        commands = situations.commands_in(script) if self._of_situations else []
        return [
            memory
            for memory in self._of_situations
            if memory.situation and situations.begins_with(memory.situation, commands)
        ]

    def about(
        self, prompt: str, similarities: Similarities
    ) -> Iterator[tuple[MemoryRecord, float]]:
        """Those that are clearly about the prompt, each with a score."""
        found = self._topics.about(prompt, similarities)
        scored = ((self._lessons[index], score) for index, score in found)
        return (pair for pair in scored if _may_add_to(prompt, pair[0]))

    @cached_property
    def _topics(self) -> Topics:
        return Topics([memory.text for memory in self._lessons])

    @cached_property
    def _of_files(self) -> Sequence[MemoryRecord]:
        return [memory for memory in self._lessons if memory.paths]

    @cached_property
    def _of_situations(self) -> Sequence[MemoryRecord]:
        return [memory for memory in self._lessons if memory.situation]


def _always_applies(memory: MemoryRecord, origin: str) -> bool:
    return memory.origin == origin and not (memory.paths or memory.situation)


def _is_habit(memory: MemoryRecord) -> bool:
    is_routine = memory.kind in _ROUTINES and not memory.paths
    return is_routine and len(memory.sessions) >= _SESSIONS_OF_A_HABIT


def _may_add_to(prompt: str, memory: MemoryRecord) -> bool:
    """A memory with phrases has said when it applies, and a prompt that restates one needs none."""
    said = subject_terms(prompt)
    is_order = memory.kind in _ROUTINES and len(said) > 2 and not _ASKS.search(prompt)
    is_restated = is_order and 4 * len(said & subject_terms(memory.text)) >= 3 * len(said)
    return not (is_restated or (memory.situation and memory.situation.phrases))


def _is_found_fix(memory: MemoryRecord) -> bool:
    """A fix that the rules found is for its error alone."""
    return memory.origin == "tool" or (memory.kind == "fix" and memory.sources != (memory.id,))


def _rank(memory: MemoryRecord) -> tuple[object, ...]:
    repeats = max(len(memory.sessions), memory.evidence)
    is_rule = memory.kind in RULE_KINDS
    return memory.pinned, memory.origin == "user", repeats, is_rule, memory.at, memory.id
