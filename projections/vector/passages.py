"""What of an event is embedded, in which pieces, and how soon."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Checkpoint, Step
from yesterlog.events.model import Event
from yesterlog.projections.episodic.requests import plan_title
from yesterlog.projections.error_lines import error_lines
from yesterlog.projections.vector.embedder import MAX_CHARS

MOST_PASSAGES = 16

# About what the model reads at once, in prose, in code and in Chinese alike.
_PASSAGE_BYTES = 480
_BRIEF_BYTES = 160
_SENTENCE = re.compile(r"\S.{0,159}?(?:[.!?](?=\s)|[。！？]|$)|\S.{0,159}(?=\s)|\S.{159}", re.M)
_LAYOUT = re.compile(r"(?:[\s*`#|─-╿]|-{2,}|={3,})+")


class Urgency(IntEnum):
    """The order of the queue."""

    OPENING = 0
    """Of a memory, a prompt, a plan or a reply that has something to say."""
    REST = 1
    ASIDE = 2
    """Brief narration, error lines, subagents' talk and what a program wrote."""


class Passage(NamedTuple):
    span: range
    """Where it is in the event's text; empty for the opening."""
    text: str
    urgency: Urgency


def passages_of(event: Event) -> list[Passage]:
    """Prompts, replies, memories and error lines. Raw tool output would cost far too much."""
    envelope = event.envelope
    if event.body is None:
        return []
    if envelope.type == MemoryNoted.TYPE:
        return _whole(event.read(MemoryNoted).text)
    if envelope.type == Checkpoint.TYPE:
        checkpoint = event.read(Checkpoint)
        return _whole(f"{checkpoint.title}\n{checkpoint.text}".strip())
    if envelope.type != Step.TYPE or envelope.origin == "yesterlog":
        return []
    step = event.read(Step)
    if step.role == "tool":
        failed = step.tool is None or not step.tool.ok
        return _opening("\n".join(error_lines(step.text)), Urgency.ASIDE) if failed else []
    if step.role == "assistant":
        if envelope.parent_session or len(step.text.encode()) < _BRIEF_BYTES:
            return _opening(step.text, Urgency.ASIDE)
        return _whole(step.text)
    if plan_title(step.text):
        return _whole(step.text)
    # The rest of a long prompt is mostly something pasted.
    return _opening(step.text, Urgency.OPENING if envelope.origin == "user" else Urgency.ASIDE)


def span_of(event: Event, number: int) -> range:
    """Empty if the event has no such passage any more."""
    return next((passage.span for passage in passages_of(event)[number:]), range(0))


def _opening(text: str, urgency: Urgency) -> list[Passage]:
    opening = text.strip()[:MAX_CHARS]
    return [Passage(range(0), opening, urgency)] if opening else []


def _whole(text: str) -> list[Passage]:
    rest = [
        Passage(range(start, end), plain, Urgency.REST)
        for start, end in islice(_spans(text), 1, MOST_PASSAGES)
        if (plain := _LAYOUT.sub(" ", text[start:end]).strip())
    ]
    return _opening(text, Urgency.OPENING) + rest


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Runs of whole sentences and lines. A brief last one takes in the sentences before it."""
    starts: list[int] = []
    sizes: list[int] = []
    first = 0
    for sentence in _SENTENCE.finditer(text):
        size = len(sentence[0].encode()) + 1
        if first < len(starts) and sum(sizes[first:]) + size > _PASSAGE_BYTES:
            yield starts[first], sentence.start()
            first = len(starts)
        starts.append(sentence.start())
        sizes.append(size)
    while first and sum(sizes[first:]) < _BRIEF_BYTES:
        first -= 1
    if starts:
        yield starts[first], len(text)
