"""Learning lessons from a project's history, and reviewing the suggested ones."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from yesterlog.api.home import Home
from yesterlog.api.operations.arguments import strings
from yesterlog.events.bodies import Body
from yesterlog.events.bodies import memories as bodies
from yesterlog.events.bodies.lessons import Action
from yesterlog.events.clock import from_micros
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.ids import random_id
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import PERSONAL, Draft
from yesterlog.events.repository.globs import checked_glob
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.projections.ledger.queries import find_memory
from yesterlog.projections.ledger.rules import PINNED, RETRACTED
from yesterlog.projections.ledger.view import LedgerEntry, View

if TYPE_CHECKING:
    from yesterlog.processors.learning.lessons.results import (
        Backlog,
        Learned,
        LearningBatch,
        Suggestion,
    )


def learn_backlog(home: Home, *, project: ProjectRef = None) -> "Backlog":
    """How much of the project's history no model has read yet."""
    return home.learner.backlog(home.projects.key(project))


def learn_batch(home: Home, *, project: ProjectRef = None) -> "LearningBatch":
    """The next prompt for a model. It stays the same until `learn_reply` answers it."""
    home.extraction.extract()  # so that the model is shown what the rules have found
    return home.learner.next_batch(home.projects.key(project))


def learn_reply(home: Home, batch: str, reply: str, *, model: str | None = None) -> "Learned":
    """Store the grounded lessons of a model's reply. After a bad one, the batch still waits."""
    return home.learner.take_reply(batch.strip(), reply, model)


def learn_quoted(
    home: Home,
    text: str,
    quotes: Iterable[str],
    *,
    project: ProjectRef = None,
    kind: bodies.MemoryKind = "fact",
    session: str | None = None,
    sources: Iterable[str] = (),
    paths: Iterable[str] = (),
) -> "Learned":
    """A lesson from an agent at work, grounded in the user's words. `sources` may hold memories
    that it repeats. Raises NotFound for a quote that is in no recorded turn."""
    from yesterlog.processors.learning.lessons.quoting import citations
    from yesterlog.processors.learning.lessons.reply import Answer
    from yesterlog.processors.learning.lessons.selection import user_turns

    globs, named = tuple(map(checked_glob, strings("paths", paths))), strings("sources", sources)
    turns = user_turns(home.projections.get("episodic").db, home.projects.scope(project))
    evidence = []
    for quote in map(home.recorder.admission.clean_text, strings("quotes", quotes)):
        if not (found := citations(home.log, turns, quote, session, named)):
            raise NotFound(f"no recorded turn of the user holds {quote[:80]!r}")
        evidence += found
    key = home.projects.key(project)
    with home.projections.ledger() as view:
        keys = view.transitions.keys(key)
        repeats = tuple(id for id, entry in view.by_ids(named).items() if entry.project in keys)
    answer = Answer(text, kind, tuple(evidence), paths=globs, same_as=repeats)
    return home.learner.keep(key, answer)


def suggestions(
    home: Home, *, project: ProjectRef = None, limit: int | None = None, offset: int = 0
) -> "list[Suggestion]":
    """What waits for review: the user's words first, then the most often met, then the newest."""
    from yesterlog.processors.learning.lessons.review import suggestion

    if min(limit or 0, offset) < 0:
        raise InvalidInput("`limit` and `offset` cannot be negative")
    projects = as_list(home.projects.scope(project) | {PERSONAL})
    with home.projections.ledger() as view:
        entries = view.select(f"project {IN_LIST} AND status = 'suggested'", projects)
        found = [suggestion(home.log, view, e) for e in entries if e.text and e.privacy == "open"]
    found.sort(key=lambda s: (s.origin == "user", len(s.sessions), s.at, s.id), reverse=True)
    return list(islice(found[offset:], limit))


def accept(home: Home, ids: Iterable[str]) -> list[str]:
    """Put suggestions into effect, dismissed ones too, all or none; return their whole ids."""
    from yesterlog.processors.dreaming.consolidation import proposals
    from yesterlog.processors.learning.lessons.review import replaced_by

    drafts, accepted = [], []
    with home.projections.changing_ledger() as view:
        for entry in (view.survivor(find_memory(home.log, view, id)) for id in strings("ids", ids)):
            if entry.status == "retracted" and entry.suggested:
                undone = [t.id for t in view.transitions.on([entry.id]) if t.type == RETRACTED]
                drafts.append(_decision(home, bodies.DecisionReverted(), entry, (), undone))
            elif entry.status not in ("suggested", "current"):
                raise InvalidInput(f"the memory {entry.id} is {entry.status}, not a suggestion")
            proposal = proposals(home.log, [entry.id]).get(entry.id)
            if proposal and proposal.action and entry.status != "current":
                drafts += _granted(home, view, entry, proposal.action)
            elif entry.status != "current" or entry.state.authority != "user":
                drafts.append(_decision(home, bodies.MemoryAccepted(), entry, [entry.id]))
                drafts += (
                    _decision(home, bodies.MemorySuperseded(), entry, [old.id, entry.id])
                    for old in replaced_by(home.log, view, entry)
                )
            accepted.append(entry.id)
        home.recorder.append(drafts)
    return accepted


def dismiss(home: Home, ids: Iterable[str]) -> list[str]:
    """Turn lessons down for good, all or none, and return their whole ids. `accept` undoes it."""
    with home.projections.changing_ledger() as view:
        entries = [view.survivor(find_memory(home.log, view, id)) for id in strings("ids", ids)]
        for entry in entries:
            if entry.state.pinned or not entry.suggested:
                raise InvalidInput(f"the memory {entry.id} is not a suggestion; retract it instead")
        home.recorder.append(
            _decision(home, bodies.MemoryRetracted(), entry, [entry.id])
            for entry in entries
            if entry.status in ("suggested", "current")
        )
    return [entry.id for entry in entries]


def _granted(home: Home, view: View, request: LedgerEntry, action: Action) -> list[Draft]:
    """What an agent asked for, done in the user's name."""
    from yesterlog.processors.learning.lessons.review import replaced_by

    event = home.log.find(request.id)
    if action == "replace":
        # Merged with a note of the user's, it has the authority of the rule that it replaces.
        words = replace(event.read(bodies.MemoryNoted), suggested=False)
        own = _decision(home, words, request, ())
        own = replace(own, at=from_micros(request.at - 1), branch=request.branch)
        drafts = [
            own,
            _decision(home, bodies.MemoryAccepted(), request, [request.id]),
            _decision(home, bodies.MemoryMerged(), request, [own.id, request.id]),
        ]
        for old in replaced_by(home.log, view, request):
            pins = _pins(view, old)
            drafts.append(
                _decision(home, bodies.MemorySuperseded(), old, [old.id, request.id], pins)
            )
            if old.state.pinned:
                drafts.append(_decision(home, bodies.MemoryPinned(), request, [request.id]))
        return drafts
    old = view.survivor(find_memory(home.log, view, event.envelope.targets[0]))
    if old.status != "current":
        raise InvalidInput(f"the memory {old.id} is {old.status} by now; dismiss {request.id}")
    if action == "pin":
        done = _decision(home, bodies.MemoryPinned(), old, [old.id])
    else:
        done = _decision(home, bodies.MemoryRetracted(), old, [old.id], _pins(view, old))
    return [done, _decision(home, bodies.MemoryExpired(), request, [request.id])]


def _pins(view: View, entry: LedgerEntry) -> list[str]:
    return [each.id for each in view.transitions.on([entry.id]) if each.type == PINNED]


def _decision(
    home: Home, body: Body, entry: LedgerEntry, targets: Iterable[str], undone: Iterable[str] = ()
) -> Draft:
    return Draft(
        id=random_id(),
        body=body,
        project=entry.project,
        origin="user",
        at=home.clock(),
        targets=tuple(targets),
        overrides=tuple(undone),
        privacy_tags=(entry.privacy,),
    )
