"""Sessions, and steps among their neighbours."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import apsw

from yesterlog.api.home import Home
from yesterlog.api.operations.arguments import strings
from yesterlog.events.bodies.sessions import Checkpoint, SessionEnded, Step
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.ids import derived_id, random_id
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft, Event
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.projections.episodic import projection as episodic
from yesterlog.projections.episodic.entries import Entry, Session, entries_at, entry_of, sessions_of
from yesterlog.projections.episodic.steps import session_steps

if TYPE_CHECKING:
    from yesterlog.processors.learning.episodes.episode import Episode


def sessions(
    home: Home,
    *,
    project: ProjectRef = None,
    limit: int | None = 50,
    offset: int = 0,
    include_private: bool = False,
    all_projects: bool = False,
) -> list[Session]:
    """The project's sessions, the last active first."""
    scope = None if all_projects else home.projects.scope(project)
    rows = episodic.sessions(
        home.projections.get("episodic").db,
        scope,
        limit=limit,
        offset=offset,
        include_private=include_private,
    )
    return sessions_of(home.log, rows)


def show(home: Home, id: str, *, include_private: bool = False) -> Entry:
    """A step, memory or other event in full. Any unique start of an id will do."""
    return entry_of(_visible(home, id, include_private))


def timeline(
    home: Home, id: str, *, before: int = 5, after: int = 5, include_private: bool = False
) -> list[Entry]:
    """A step among its neighbours. A memory is placed after the first step it came from."""
    if before < 0 or after < 0:
        raise InvalidInput("`before` and `after` cannot be negative")
    event = _visible(home, id, include_private)
    anchor = _anchor(home, event)
    order = episodic.thread(
        home.projections.get("episodic").db,
        home.projects.linked({event.envelope.project}),
        anchor.envelope.session,
        include_private=include_private,
    )
    if anchor.position not in order:
        return [entry_of(event)]
    index = order.index(anchor.position)
    own = [] if anchor is event else [event.position]
    earlier = order[max(0, index - before) : index + 1]
    return entries_at(home.log, [*earlier, *own, *order[index + 1 : index + 1 + after]])


def thread(
    home: Home,
    session: str,
    *,
    project: ProjectRef = None,
    limit: int | None = None,
    offset: int = 0,
    include_private: bool = False,
) -> list[Entry]:
    """A session's steps and checkpoints in order, from any project unless given one."""
    scope = None if project is None else home.projects.scope(project)
    session = home.recorder.admission.clean_text(session)
    db = home.projections.get("episodic").db
    order = episodic.thread(db, scope, session, include_private=include_private)
    return entries_at(home.log, order[offset:][:limit])


def episodes(
    home: Home, session: str, *, project: ProjectRef = None, include_private: bool = False
) -> "list[Episode]":
    """A session's tasks and how each ended, oldest first; from any project unless given one."""
    from yesterlog.processors.learning.episodes import episode as reading

    scope = None if project is None else home.projects.scope(project)
    session = home.recorder.admission.clean_text(session)
    steps = session_steps(home.log, session, scope, include_private=include_private)
    found = []
    while steps:  # two projects may each have a session of this name
        keys = home.projects.linked({steps[0].envelope.project})
        own = [step for step in steps if step.envelope.project in keys]
        found += reading.episodes(own, reading.merged_branches(home.log, keys))
        steps = [step for step in steps if step.envelope.project not in keys]
    return found


def episode(home: Home, id: str, *, include_private: bool = False) -> "Episode | None":
    """The episode of a step, or of the step that a memory came from. None if it is in none."""
    from yesterlog.processors.learning.episodes.episode import episode_of

    step = _anchor(home, _visible(home, id, include_private)).envelope
    keys = home.projects.linked({step.project})
    return episode_of(home.log, step, keys, include_private=include_private)


def checkpoint(
    home: Home,
    title: str,
    text: str,
    *,
    session: str | None = None,
    project: ProjectRef = None,
    agent: str | None = None,
    tags: Iterable[str] = (),
    privacy_tags: Iterable[str] = (),
) -> str | None:
    """Note the state of the work. Returns its id, or None if a privacy tag stopped it."""
    if not (title.strip() or text.strip()):
        raise InvalidInput("a checkpoint needs a title or a text")
    draft = Draft(
        id=random_id(),
        body=Checkpoint(title, text, strings("tags", tags)),
        project=home.projects.claim(project),
        origin="agent",
        at=home.clock(),
        session=session,
        agent=agent,
        privacy_tags=strings("privacy_tags", privacy_tags),
    )
    return draft.id if home.recorder.append([draft]) else None


def end_session(home: Home, session: str, *, project: ProjectRef = None, reason: str = "") -> bool:
    """Mark a session as ended, so that it gets a summary. False if there was nothing to end."""
    scope = None if project is None else home.projects.scope(project)
    session = home.recorder.admission.clean_text(session)
    db = home.projections.get("episodic").db
    drafts = [
        Draft(
            id=derived_id(SessionEnded.TYPE, row.project, session, row.last_at.isoformat()),
            body=SessionEnded(reason),
            project=row.project,
            origin="yesterlog",
            at=max(home.clock(), row.last_at),
            session=session,
            agent=row.agent,
            privacy_tags=_privacy_of_all(home.log, db, row),
        )
        for row in episodic.sessions(db, scope, session=session, include_private=True)
        if not row.ended
    ]
    return bool(home.recorder.append(drafts))


def _privacy_of_all(log: Log, db: apsw.Connection, row: episodic.SessionRow) -> tuple[str, ...]:
    """The session's privacy levels, if nothing of it is open."""
    if episodic.sessions(db, [row.project], session=row.session):
        return ()
    events = log.read(projects=[row.project], session=row.session)
    return tuple({event.envelope.privacy for event in events})


def _anchor(home: Home, event: Event) -> Event:
    """The event if it is a step, or else the first one that it came from."""
    sources = home.log.by_ids(event.envelope.causes[:1]).values()
    return event if event.envelope.type == Step.TYPE else next(iter(sources), event)


def _visible(home: Home, id: str, include_private: bool) -> Event:
    event = home.log.find(id)
    if event.envelope.privacy != "open" and not include_private:
        raise NotFound(f"{id} is {event.envelope.privacy}: ask for private events to see it")
    return event
