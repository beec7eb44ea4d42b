"""A batch: what one request shows to a model, and the prompt that it makes. Pure."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.model import Event
from yesterlog.processors.learning.lessons.excerpts import clip, explanation, last_words

BYTES_A_TOKEN = 4
BYTES_A_TURN = 420
"""What a batch may cost for each of its turns, all included."""
INSTRUCTIONS = Path(__file__).with_name("instructions.md").read_text("utf-8")


class Shown(msgspec.Struct, frozen=True, array_like=True):
    """A step that a lesson may cite. `earlier` is a turn that another batch has read."""

    id: str
    part: Literal["turn", "conclusion", "earlier"]
    after: str | None = None
    """The agent's message that it answers."""


class Batch(msgspec.Struct, frozen=True, kw_only=True):
    """Ids only, so that it can wait for its reply outside the log, where nothing is erased."""

    id: str
    project: str
    steps: tuple[Shown, ...]
    """Session by session, in order."""
    known: tuple[str, ...] = ()
    dismissed: tuple[str, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()

    @property
    def turns(self) -> tuple[str, ...]:
        return tuple(step.id for step in self.steps if step.part == "turn")

    def labels(self) -> dict[str, str]:
        """The id behind each label of a step or a known lesson."""
        steps = {_label(number, step): step.id for number, step in enumerate(self.steps, 1)}
        return steps | {f"L{number}": id for number, id in enumerate(self.known, 1)}


class _Clips(NamedTuple):
    """The most bytes shown of each kind of text."""

    turn: int
    after: int
    conclusion: int


_MORE_OR_LESS = (
    _Clips(2000, 240, 900),
    _Clips(1200, 160, 700),
    _Clips(900, 120, 600),
    _Clips(700, 100, 500),
    _Clips(600, 80, 400),
    _Clips(500, 70, 320),
)
_LEAST = _Clips(400, 60, 250)
_LESSON_BYTES = 400


def prompt(batch: Batch, events: Mapping[str, Event], lessons: Mapping[str, str]) -> str:
    """Each recorded text is one line after a label, so none can pass for a label or a heading.

    What `events` or `lessons` lack has been erased, and is left out.
    """

    def line(label: str, id: str) -> str:
        return f"{label} {clip(lessons[id], _LESSON_BYTES)}" if id in lessons else ""

    pairs = (
        f"[P{number}] {line('older:', older)}\n     {line('newer:', newer)}"
        for number, (older, newer) in enumerate(batch.pairs, 1)
        if older in lessons and newer in lessons
    )
    head = [
        INSTRUCTIONS,
        *_section("Known lessons", (line(f"[L{n}]", id) for n, id in enumerate(batch.known, 1))),
        *_section("Dismissed lessons", (line("-", id) for id in batch.dismissed)),
        *_section("Doubtful pairs", pairs),
    ]
    for clips in (*_MORE_OR_LESS, _LEAST):
        text = "\n".join([*head, *_sessions(batch, events, clips), "\n# End of the data"])
        if len(text.encode()) <= BYTES_A_TURN * len(batch.turns):
            break
    return text


def _section(title: str, lines: Iterable[str]) -> list[str]:
    kept = list(filter(None, lines))
    return [f"\n# {title}", *kept] if kept else []


def _sessions(batch: Batch, events: Mapping[str, Event], clips: _Clips) -> Iterator[str]:
    steps = [
        (n, step, events[step.id]) for n, step in enumerate(batch.steps, 1) if step.id in events
    ]
    several_authors = len({event.envelope.author for *_, event in steps} - {None}) > 1
    for _, group in groupby(steps, lambda row: (row[2].envelope.session, row[1].part == "earlier")):
        rows = list(group)
        _, first, opening = rows[0]
        title = "From an earlier session" if first.part == "earlier" else "Session"
        author = opening.envelope.author if several_authors else None
        yield f"\n# {title}, {opening.envelope.at:%Y-%m-%d}, {clip(author or '', 60)}".rstrip(", ")
        for number, shown, event in rows:
            step = event.read(Step)
            if shown.part == "conclusion":
                yield f"[{_label(number, shown)}] agent: {explanation(step.text, clips.conclusion)}"
                continue
            if step.question:
                yield f"  agent asks: {clip(step.question, 2 * clips.after)}"
            elif shown.after and shown.after in events:
                yield f"  agent: {last_words(events[shown.after].read(Step).text, clips.after)}"
            yield f"[{_label(number, shown)}] {clip(step.text, clips.turn)}"


def _label(number: int, step: Shown) -> str:
    return f"{'a' if step.part == 'conclusion' else 'u'}{number}"
