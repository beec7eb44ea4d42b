"""Paginated lists of projects, memories and steps."""

from datetime import datetime

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.audit import audit
from yesterlog.api.operations.checkouts import checked_scope
from yesterlog.events.bodies.sessions import SessionStarted
from yesterlog.events.clock import from_micros, require_aware
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import PERSONAL
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.delivery.deliveries import Delivery
from yesterlog.projections.episodic import projection as episodic
from yesterlog.projections.episodic.entries import Entry, Session, entries_at, sessions_of
from yesterlog.projections.ledger.records import MemoryRecord, records


class Project(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    """The key that it was last written under."""
    folder: str | None
    """Where its last session started, if the client said so."""
    events: int


class MemoryPage(msgspec.Struct, frozen=True, kw_only=True):
    memories: list[MemoryRecord]
    total: int
    """On all pages together."""
    first_at: datetime | None
    """The date of the oldest memory, whatever the filters."""


class SessionPage(msgspec.Struct, frozen=True, kw_only=True):
    session: Session | None
    """None for one that was told something, but has no steps."""
    entries: list[Entry]
    offset: int
    total: int
    deliveries: list[Delivery]
    """What the agent was told during these steps."""
    learned: dict[str, list[MemoryRecord]]
    """The memories that came from each of these steps, by the step's id."""


def projects(home: Home, *, project: ProjectRef = None) -> list[Project]:
    """The home's projects, the last written first; only the given one, if one is given."""
    counts = home.log.projects()
    keys = counts.keys() - {PERSONAL}
    if project is not None:
        keys &= home.projects.scope(project)
    found: list[Project] = []
    last = {key: _last_position(home, key) for key in keys}
    listed: set[str] = set()
    for key in sorted(filter(last.get, keys), key=last.__getitem__, reverse=True):
        if key not in listed:
            linked = home.projects.linked({key})
            listed |= linked
            events = sum(counts.get(one, 0) for one in linked)
            found.append(Project(name=key, folder=_last_folder(home, key), events=events))
    return found


def memory_page(
    home: Home,
    *,
    project: ProjectRef = None,
    limit: int = 50,
    offset: int = 0,
    match: str = "",
    all: bool = False,
    as_of: datetime | None = None,
    known_at: datetime | None = None,
    include_private: bool = False,
) -> MemoryPage:
    """Some of the memories that contain `match`: the pinned ones, then the newest."""
    _require_page(limit, offset)
    require_aware("as_of", as_of)
    projects, wanted = checked_scope(home, project) | {PERSONAL}, match.casefold()
    with home.projections.ledger(as_of=as_of, until=home.projections.position_at(known_at)) as view:
        listed = view.listed(projects, retired=all, include_private=include_private)
        entries = [entry for entry in listed if wanted in (entry.text or "").casefold()]
        entries.sort(key=lambda entry: (entry.state.pinned, entry.order), reverse=True)
        first = view.db.execute(
            f"SELECT min(at) FROM memories WHERE project {IN_LIST} AND text IS NOT NULL"
            " AND (? OR privacy = 'open')",
            (as_list(projects), include_private),
        ).get
        return MemoryPage(
            memories=records(view, entries[offset:][:limit]),
            total=len(entries),
            first_at=None if first is None else from_micros(first),
        )


def session_page(
    home: Home,
    session: str,
    *,
    project: ProjectRef = None,
    limit: int = 50,
    offset: int = 0,
    around: str | None = None,
    include_private: bool = False,
) -> SessionPage:
    """Some steps of a session, with what it was told meanwhile and what was learned from them.

    `around` is a step's id, and asks for the page that holds it.
    """
    _require_page(limit, offset)
    scope, db = home.projects.scope(project), home.projections.get("episodic").db
    session = home.recorder.admission.clean_text(session)
    told = audit(home, session, include_private=include_private)
    told = [delivery for delivery in told if delivery.project in scope]
    order = episodic.thread(db, scope, session, include_private=include_private)
    rows = episodic.sessions(db, scope, session=session, include_private=include_private)
    if not (rows or told):
        raise NotFound(f"this project has nothing to show of the session {session!r}")
    if around and (position := home.log.find(around).position) in order:
        offset = order.index(position) // limit * limit
    found = entries_at(home.log, order[offset:][: limit + 1])
    entries, beyond = found[:limit], found[limit:]
    return SessionPage(
        session=next(iter(sessions_of(home.log, rows)), None),
        entries=entries,
        offset=offset,
        total=len(order),
        deliveries=[
            delivery
            for delivery in told
            if offset == 0 or (entries and entries[0].at <= delivery.at)
            if not beyond or delivery.at < beyond[0].at
        ],
        learned=_learned_from(home, entries, include_private),
    )


def _last_position(home: Home, key: str) -> int:
    """0 if all its steps have moved to other projects."""
    return next((event.position for event in home.log.read(projects={key}, newest_first=True)), 0)


def _last_folder(home: Home, key: str) -> str | None:
    starts = home.log.read(projects={key}, types=[SessionStarted.TYPE], newest_first=True)
    shown = (event for event in starts if event.body and event.envelope.privacy == "open")
    return next((event.read(SessionStarted).cwd for event in shown), None)


def _learned_from(home: Home, steps: list[Entry], private: bool) -> dict[str, list[MemoryRecord]]:
    learned: dict[str, list[MemoryRecord]] = {}
    with home.projections.ledger() as view:
        cited: list[tuple[str, str]] = list(
            view.db.execute(
                f"SELECT source, memory FROM sources WHERE source {IN_LIST}",
                (as_list(step.id for step in steps),),
            )
        )
        for step, id in cited:
            entry = view.get(id)
            if entry and entry.status != "erased" and (private or entry.privacy == "open"):
                learned.setdefault(step, []).extend(records(view, [entry]))
    return learned


def _require_page(limit: int, offset: int) -> None:
    if limit < 1 or offset < 0:
        raise InvalidInput("`limit` must be above 0, and `offset` cannot be negative")
