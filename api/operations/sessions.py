"""Sessions, and steps among their neighbours."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import apsw
import msgspec

from yesterlog.api.home import Core, guarded
from yesterlog.api.operations.arguments import strings
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Checkpoint, SessionEnded, Step, Tool
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.ids import derived_id, random_id
from yesterlog.events.model import Draft, Event, Origin, Privacy
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.projections.episodic import projection as episodic

_TITLE_CHARS = 120
_KINDS = {Step.TYPE: "step", Checkpoint.TYPE: "checkpoint", MemoryNoted.TYPE: "memory"}


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    """An event in full. `kind` is step, checkpoint, memory, erased, or else the event's type."""

    id: str
    kind: str
    text: str
    at: datetime
    project: str
    session: str | None
    branch: str | None
    agent: str | None
    author: str | None
    origin: Origin
    privacy: Privacy
    role: str | None = None
    title: str | None = None
    ref: str | None = None
    tool: Tool | None = None
    tags: tuple[str, ...] = ()


class Session(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    project: str
    title: str
    """The start of the first prompt, or of a subagent's task."""
    agent: str | None
    branch: str | None
    parent: str | None
    first_at: datetime
    last_at: datetime
    steps: int
    prompts: int
    tool_calls: int
    failures: int
    ended: bool


class Episodes(Core):
    @guarded
    def sessions(
        self,
        *,
        project: ProjectRef = None,
        limit: int | None = 50,
        offset: int = 0,
        include_private: bool = False,
        all_projects: bool = False,
    ) -> list[Session]:
        """The project's sessions, the last active first."""
        scope = None if all_projects else self._projects.scope(project)
        rows = episodic.sessions(
            self._episodic(), scope, limit=limit, offset=offset, include_private=include_private
        )
        return self._sessions(rows)

    @guarded
    def show(self, id: str, *, include_private: bool = False) -> Entry:
        """A step, memory or other event in full. Any unique start of an id will do."""
        return _entry(self._visible(id, include_private))

    @guarded
    def timeline(
        self, id: str, *, before: int = 5, after: int = 5, include_private: bool = False
    ) -> list[Entry]:
        """A step among its neighbours. A memory is placed after the first step it came from."""
        if before < 0 or after < 0:
            raise InvalidInput("`before` and `after` cannot be negative")
        event = self._visible(id, include_private)
        sources = self._log.by_ids(event.envelope.causes[:1]).values()
        anchor = event if event.envelope.type == Step.TYPE else next(iter(sources), event)
        order = episodic.thread(
            self._episodic(),
            self._projects.linked({event.envelope.project}),
            anchor.envelope.session,
            include_private=include_private,
        )
        if anchor.position not in order:
            return [_entry(event)]
        index = order.index(anchor.position)
        own = [] if anchor is event else [event.position]
        earlier = order[max(0, index - before) : index + 1]
        return self._entries([*earlier, *own, *order[index + 1 : index + 1 + after]])

    @guarded
    def thread(
        self,
        session: str,
        *,
        project: ProjectRef = None,
        limit: int | None = None,
        offset: int = 0,
        include_private: bool = False,
    ) -> list[Entry]:
        """A session's steps and checkpoints in order, from any project unless given one."""
        scope = None if project is None else self._projects.scope(project)
        session = self._recorder.admission.clean_text(session)
        order = episodic.thread(self._episodic(), scope, session, include_private=include_private)
        return self._entries(order[offset:][:limit])

    @guarded
    def checkpoint(
        self,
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
            project=self._projects.claim(project),
            origin="agent",
            at=self._clock(),
            session=session,
            agent=agent,
            privacy_tags=strings("privacy_tags", privacy_tags),
        )
        return draft.id if self._recorder.append([draft]) else None

    @guarded
    def end_session(self, session: str, *, project: ProjectRef = None, reason: str = "") -> bool:
        """Mark a session as ended, so that it gets a summary. False if there was nothing to end."""
        scope = None if project is None else self._projects.scope(project)
        session = self._recorder.admission.clean_text(session)
        rows = episodic.sessions(self._episodic(), scope, session=session, include_private=True)
        drafts = [
            Draft(
                id=derived_id(SessionEnded.TYPE, row.project, session, row.last_at.isoformat()),
                body=SessionEnded(reason),
                project=row.project,
                origin="yesterlog",
                at=max(self._clock(), row.last_at),
                session=session,
                agent=row.agent,
                privacy_tags=self._privacy_of_all(row),
            )
            for row in rows
            if not row.ended
        ]
        return bool(self._recorder.append(drafts))

    def _episodic(self) -> apsw.Connection:
        return self._current(["episodic"])["episodic"].db

    def _privacy_of_all(self, row: episodic.SessionRow) -> tuple[str, ...]:
        """The session's privacy levels, if nothing of it is open."""
        if episodic.sessions(self._episodic(), [row.project], session=row.session):
            return ()
        events = self._log.read(projects=[row.project], session=row.session)
        return tuple({event.envelope.privacy for event in events})

    def _sessions(self, rows: Sequence[episodic.SessionRow]) -> list[Session]:
        prompts = self._log.by_positions(row.first_prompt or 0 for row in rows)
        return [_session(row, prompts.get(row.first_prompt or 0)) for row in rows]

    def _visible(self, id: str, include_private: bool) -> Event:
        event = self._log.find(id)
        if event.envelope.privacy != "open" and not include_private:
            raise NotFound(f"{id} is {event.envelope.privacy}: ask for private events to see it")
        return event

    def _entries(self, positions: Sequence[int]) -> list[Entry]:
        events = self._log.by_positions(positions)
        return [_entry(events[position]) for position in positions]


def _entry(event: Event) -> Entry:
    envelope = event.envelope
    entry = Entry(
        id=envelope.id,
        kind="erased" if event.body is None else _KINDS.get(envelope.type, envelope.type),
        text=(event.body or b"").decode(),
        at=envelope.at,
        project=envelope.project,
        session=envelope.session,
        branch=envelope.branch,
        agent=envelope.agent,
        author=envelope.author,
        origin=envelope.origin,
        privacy=envelope.privacy,
    )
    replace = msgspec.structs.replace
    if entry.kind == "step":
        return replace(entry, **msgspec.structs.asdict(event.read(Step)))
    if entry.kind == "checkpoint":
        return replace(entry, **msgspec.structs.asdict(event.read(Checkpoint)))
    if entry.kind == "memory":
        memory = event.read(MemoryNoted)
        return replace(entry, text=memory.text, ref=memory.ref, tags=memory.tags)
    return entry


def _session(row: episodic.SessionRow, prompt: Event | None) -> Session:
    text = prompt.read(Step).text if prompt and prompt.body else ""
    return Session(
        id=row.session,
        project=row.project,
        title=" ".join(text.split())[:_TITLE_CHARS],
        agent=row.agent,
        branch=row.branch,
        parent=row.parent,
        first_at=row.first_at,
        last_at=row.last_at,
        steps=row.steps,
        prompts=row.prompts,
        tool_calls=row.tool_calls,
        failures=row.failures,
        ended=row.ended,
    )
