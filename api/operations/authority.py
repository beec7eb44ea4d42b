"""What an agent may reach and change by itself, and what it may only suggest."""

import re
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from yesterlog.api.home import Home
from yesterlog.events.bodies.lessons import REQUEST_TAG, Action, LessonProposed
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.clock import from_micros, to_micros
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.ids import derived_id
from yesterlog.events.model import PERSONAL, Draft, Envelope
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.projections.ledger.queries import find_memory
from yesterlog.projections.ledger.records import MemoryRecord, records
from yesterlog.projections.ledger.view import LedgerEntry, View

# "Drop that rule" shares no word with the rule.
_ABOUT_A_MEMORY = re.compile(
    r"\b(?:rules?|memory|memories|pin|forget|retract|withdraw)\b|规则|規則|记忆|記憶", re.IGNORECASE
)


def find_within(home: Home, id: str, project: ProjectRef) -> Envelope:
    """As amended. Another project's event is as good as none."""
    with suppress(NotFound):
        envelope = home.log.find(id).envelope
        if envelope.project in home.projects.scope(project) | {PERSONAL}:
            return envelope
    raise NotFound(f"no event has the id {id!r} in this project; for another's, give `project`")


def user_asked(
    home: Home, id: str, text: str, quotes: Iterable[str], *, project: ProjectRef, session: str
) -> bool:
    """Whether the quotes are the user's words from this session, about the memory or its new text.

    Raises NotFound for a quote that is in no recorded turn of the session since the memory.
    """
    from yesterlog.processors.learning.lessons.quoting import citations
    from yesterlog.processors.learning.lessons.selection import user_turns
    from yesterlog.processors.learning.resemblance import topic_terms

    with home.projections.ledger() as view:
        (old,) = records(view, [view.survivor(find_memory(home.log, view, id))])
    at, position = to_micros(old.at), home.log.find(old.id).position
    turns = [
        turn
        for turn in user_turns(home.projections.get("episodic").db, home.projects.scope(project))
        if turn.session == session and (turn.at > at or turn.position > position)
        if turn.id not in old.sources  # the words that made a rule cannot undo it
    ]
    topic, is_about = topic_terms(f"{old.text} {text}"), False
    for quote in map(home.recorder.admission.clean_text, quotes):
        if not (found := citations(home.log, turns, quote, session, ())):
            raise NotFound(f"no later turn of the user in this session holds {quote[:80]!r}")
        question = home.log.find(found[0].step).read(Step).question or ""
        is_about |= bool(
            topic & topic_terms(f"{quote} {question}") or _ABOUT_A_MEMORY.search(quote)
        )
    return is_about


def suggest_change(
    home: Home, id: str, action: Action, text: str, *, session: str | None, agent: str | None
) -> str | None:
    """The id of a suggestion, if the change needs the user; None if an agent may try it itself.

    Asking again gives the same suggestion. One that was dismissed is refused.
    """
    from yesterlog.processors.dreaming.consolidation import proposal_id

    with home.projections.changing_ledger() as view:
        old = view.survivor(find_memory(home.log, view, id))
        (record,) = records(view, [old])
        if (old.status, old.state.authority) == ("suggested", "user"):
            raise InvalidInput(f"the memory {old.id} is a suggestion, so only a user decides on it")
        if old.status != "current" or not _needs_the_user(view, old, record, action):
            return None
        words = home.recorder.admission.clean_text(text).strip()
        if action == "replace" and not words:
            raise InvalidInput("a memory needs some text, outside <private> spans")
        note = Draft(
            id=derived_id(REQUEST_TAG, action, old.id, words),
            body=_request(record, action, words),
            project=old.project,
            origin="agent",
            at=max(home.clock(), from_micros(old.at + 2)),
            branch=old.branch,
            session=session,
            agent=agent,
            targets=() if action == "replace" else (old.id,),
            privacy_tags=(old.privacy,),
        )
        if (earlier := view.get(note.id)) and earlier.status != "suggested":
            raise InvalidInput("the user has decided on this already, so leave it to them")
        retired = () if action == "pin" else (old.id,)
        proposal = replace(
            note,
            id=proposal_id(note.id),
            body=LessonProposed(quotes=(), supported=False, replaces=retired, action=action),
            origin="yesterlog",
            session=None,
            causes=(note.id,),
        )
        home.recorder.append([note, proposal])
    return note.id


def _needs_the_user(view: View, old: LedgerEntry, record: MemoryRecord, action: Action) -> bool:
    if action != "pin":
        return _is_users(old) or old.state.pinned
    if old.state.pinned or old.state.authority == "tool":
        return False
    if _is_users(old):
        return any(map(_is_users, view.by_ids(record.conflicts).values()))
    # A pin comes first in every session, and a personal one in every project.
    rules = view.select("status = 'current' AND (authority = 'user' OR suggested)")
    keys = {*view.transitions.keys(old.project), PERSONAL}
    return any(old.project == PERSONAL or rule.project in keys for rule in rules)


def _is_users(entry: LedgerEntry) -> bool:
    """A suggestion is current only because a user said it or accepted it."""
    return entry.state.authority == "user" or bool(entry.suggested)


def _request(old: MemoryRecord, action: Action, text: str) -> MemoryNoted:
    if action != "replace":
        text = f"{action.capitalize()} the memory “{old.text}”"
        return MemoryNoted(text, old.kind, (REQUEST_TAG,), suggested=True)
    tags = tuple(dict.fromkeys((*old.tags, REQUEST_TAG)))
    return MemoryNoted(
        text, old.kind, tags, paths=old.paths, situation=old.situation, suggested=True
    )
