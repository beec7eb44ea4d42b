"""Reviewing memories in the viewer: suggestions in context, and decisions that can be undone."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations import lessons, memories
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.clock import to_micros
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Event
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.dreaming.restore import draft_restore
from yesterlog.processors.learning.lessons.results import Quotation, Suggestion
from yesterlog.projections.ledger.projection import STANDING_TYPES
from yesterlog.projections.ledger.view import View

Verb = Literal["accept", "dismiss", "correct", "retract", "pin", "unpin"]

_AROUND_CHARS = 240


class QuoteInContext(msgspec.Struct, frozen=True, kw_only=True):
    quote: Quotation
    before: str = ""
    after: str = ""
    answers: str = ""
    """The end of what the agent had just said, if the quote is the user's."""


class ReviewItem(msgspec.Struct, frozen=True, kw_only=True):
    suggestion: Suggestion
    quotes: list[QuoteInContext]
    replaces: dict[str, str]
    """The text of each memory that accepting it retires, by its id."""


class ReviewPage(msgspec.Struct, frozen=True, kw_only=True):
    items: list[ReviewItem]
    total: int


class Decided(msgspec.Struct, frozen=True, kw_only=True):
    ids: list[str]
    """What each chosen memory is now called."""
    refused: list[str]
    """Why others were left as they were."""
    position: int
    """Of the log, just before."""
    changed: list[str]
    """Every memory that it changed. With `position`, this is what `take_back` needs."""


def review_page(
    home: Home, *, project: ProjectRef = None, limit: int = 20, offset: int = 0
) -> ReviewPage:
    """Some suggestions, each quote among the words around it."""
    found = lessons.suggestions(home, project=project)
    shown = found[offset:][:limit]
    steps = home.log.by_ids(quote.step for one in shown for quote in one.quotes)
    with home.projections.ledger() as view:
        replaced = view.by_ids(id for one in shown for id in one.replaces)
    texts = {id: e.text or "" if e.privacy == "open" else "(private)" for id, e in replaced.items()}
    items = [
        ReviewItem(
            suggestion=one,
            quotes=[_in_context(home, quote, steps[quote.step]) for quote in one.quotes],
            replaces={id: texts[id] for id in one.replaces},
        )
        for one in shown
    ]
    return ReviewPage(items=items, total=len(found))


def decide(home: Home, verb: Verb, ids: Iterable[str], *, text: str = "") -> Decided:
    """Do one thing to each of the memories that allows it. `text` is a correction's."""
    acts: dict[Verb, Callable[[str], str]] = {
        "accept": lambda id: lessons.accept(home, [id])[0],
        "dismiss": lambda id: lessons.dismiss(home, [id])[0],
        "correct": lambda id: memories.correct(home, id, text),
        "retract": lambda id: memories.retract(home, id),
        "pin": lambda id: memories.pin(home, id),
        "unpin": lambda id: memories.unpin(home, id),
    }
    chosen = [home.log.find(id).envelope for id in ids]
    position, done, refused = home.log.head(), [], []
    for memory in chosen:
        try:
            done.append(acts[verb](memory.id))
        except InvalidInput as error:
            refused.append(str(error))
    if not done:
        raise InvalidInput(refused[0])
    # An agent's request names the memory that accepting it changes. Others may append meanwhile.
    named = {*done, *(id for memory in chosen for id in memory.targets)}
    appended = (event.envelope for event in home.log.read(position, types=STANDING_TYPES))
    ours = (e for e in appended if e.origin == "user" and not named.isdisjoint(e.targets))
    changed = sorted({id for envelope in ours for id in envelope.targets})
    return Decided(ids=done, refused=refused, position=position, changed=changed)


def take_back(home: Home, position: int, changed: Iterable[str]) -> None:
    """Bring these memories, and no others, back to where they stood at a position of the log."""
    with home.projections.changing_ledger() as now:
        entries = now.by_ids(changed)
        projects, then = {e.project for e in entries.values()}, View(now.db, until=position)
        home.recorder.append(draft_restore(then, now, projects, home.clock(), only=entries))


def _in_context(home: Home, quote: Quotation, event: Event) -> QuoteInContext:
    if event.body is None or event.envelope.privacy != "open":
        return QuoteInContext(quote=quote)
    step = event.read(Step)
    text, sought = " ".join(step.text.split()), " ".join(quote.text.split())
    found = re.search(re.escape(sought), text, re.IGNORECASE)
    before, after = (text[: found.start()], text[found.end() :]) if found else ("", "")
    answers = (step.question or _said_before(home, event)) if quote.origin == "user" else ""
    return QuoteInContext(
        quote=quote,
        before=_end(before),
        after=after if len(after) <= _AROUND_CHARS else f"{_start(after)}…",
        answers=_end(" ".join(answers.split())),
    )


def _said_before(home: Home, event: Event) -> str:
    """Nothing if the user spoke last."""
    turn = event.envelope
    last = (
        home.projections.get("episodic")
        .db.execute(
            "SELECT position, kind FROM entries WHERE session = ? AND project = ? AND NOT private"
            " AND (at, seq, position) < (?, ?, ?) AND (kind = 'assistant' OR prompt)"
            " ORDER BY at DESC, seq DESC, position DESC LIMIT 1",
            (turn.session, turn.project, to_micros(turn.at), turn.seq, event.position),
        )
        .get
    )
    if last is None or last[1] != "assistant":
        return ""
    return home.log.by_positions([last[0]])[last[0]].read(Step).text


def _start(text: str) -> str:
    start = text[:_AROUND_CHARS]
    return start.rpartition(" ")[0] or start


def _end(text: str) -> str:
    if len(text) <= _AROUND_CHARS:
        return text
    end = text[-_AROUND_CHARS:]
    return f"…{end.partition(' ')[2] or end}"
