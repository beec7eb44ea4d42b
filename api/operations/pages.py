"""Paginated lists of projects, memories and steps."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Literal, TypeVar, get_args

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.audit import audit
from yesterlog.api.operations.checkouts import checked_scope
from yesterlog.events.bodies.deliveries import ContextDelivered
from yesterlog.events.bodies.memories import MemoryKind
from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.clock import from_micros, require_aware, to_micros
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import PERSONAL, Origin
from yesterlog.events.repository import globs
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.delivery.deliveries import Delivery
from yesterlog.processors.erasure.texts import texts_of
from yesterlog.processors.sharing.checkouts import project_folders
from yesterlog.projections.code.parsing import edits_of
from yesterlog.projections.episodic import projection as episodic
from yesterlog.projections.episodic.entries import Entry, Session, entries_at, entry_of, sessions_of
from yesterlog.projections.ledger.records import MemoryRecord, records
from yesterlog.projections.ledger.stale import stale_names
from yesterlog.projections.ledger.view import LedgerEntry, View

StepFilter = Literal["prompts", "failures", "changes"]
_Aside = TypeVar("_Aside", Delivery, Entry)


class Project(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    """The key that it was last written under."""
    folder: str | None
    """Where its last session started if the client said so, or else where this home saw it."""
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
    recaps: list[Entry] = []
    """What the client wrote when it compacted the session during these steps."""
    diffs: dict[str, dict[str, list[str]]] = {}
    """What these steps did to files, by the step's id and the path: lines as in a unified diff."""
    last: str | None = None
    """The id of the last step of all pages."""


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
    kind: MemoryKind | None = None,
    origin: Origin | None = None,
    path: str = "",
    stale: bool = False,
    never_delivered: bool = False,
) -> MemoryPage:
    """Some of the memories that contain `match`: the pinned ones, then the newest.

    `path` keeps those that apply to a file or name it; a part of a path will do.
    """
    _require_page(limit, offset)
    require_aware("as_of", as_of)
    projects, wanted = checked_scope(home, project) | {PERSONAL}, match.casefold()
    with home.projections.ledger(as_of=as_of, until=home.projections.position_at(known_at)) as view:
        listed = view.listed(projects, retired=all, include_private=include_private)
        entries = [entry for entry in listed if wanted in (entry.text or "").casefold()]
        entries = [
            entry
            for entry in entries
            if kind in (None, entry.kind) and origin in (None, entry.state.authority)
            if not path.strip() or _is_about(entry, path.strip())
        ]
        if stale:
            gone = stale_names(view, entries)
            entries = [entry for entry in entries if entry.id in gone]
        if never_delivered:
            entries = _never_delivered(view, entries)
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
    match: str = "",
    only: StepFilter | None = None,
) -> SessionPage:
    """Some steps of a session, with what it was told meanwhile and what was learned from them.

    `around` is the id of a step, a delivery or a recap, and asks for the page that holds it.
    With `match` or `only`, the page holds the steps that pass, and nothing between them.
    """
    _require_page(limit, offset)
    if only not in (None, *get_args(StepFilter)):
        raise InvalidInput(f"`only` must be one of {', '.join(get_args(StepFilter))}")
    scope, db = home.projects.scope(project), home.projections.get("episodic").db
    session = home.recorder.admission.clean_text(session)
    told = audit(home, session, include_private=include_private)
    told = [delivery for delivery in told if delivery.project in scope]
    order = episodic.thread(db, scope, session, include_private=include_private)
    rows = episodic.sessions(db, scope, session=session, include_private=include_private)
    if not (rows or told):
        raise NotFound(f"this project has nothing to show of the session {session!r}")
    recaps = _recaps(home, scope, session, include_private)
    if match.strip() or only:
        order, told, recaps = _passing(home, order, match.strip().casefold(), only), [], []
    if around:
        offset = _place_of(home, around, order) // limit * limit
    found = entries_at(home.log, order[offset:][: limit + 1])
    entries, beyond = found[:limit], found[limit:]

    def on_page(asides: list[_Aside]) -> list[_Aside]:
        return [
            aside
            for aside in asides
            if offset == 0 or (entries and entries[0].at <= aside.at)
            if not beyond or aside.at < beyond[0].at
        ]

    return SessionPage(
        session=next(iter(sessions_of(home.log, rows)), None),
        entries=entries,
        offset=offset,
        total=len(order),
        deliveries=on_page(told),
        learned=_learned_from(home, entries, include_private),
        recaps=on_page(recaps),
        diffs={entry.id: diff for entry in entries if (diff := _diffs(entry))},
        last=next((entry.id for entry in entries_at(home.log, order[-1:])), None),
    )


def _is_about(entry: LedgerEntry, path: str) -> bool:
    own: list[str] = msgspec.json.decode(entry.paths or "[]")
    named = " ".join([*own, entry.text or ""]).casefold()
    return path.casefold() in named or globs.matches(own, path)


def _never_delivered(view: View, entries: list[LedgerEntry]) -> list[LedgerEntry]:
    query = "SELECT DISTINCT target FROM mentions WHERE type = ?"
    told = {id for (id,) in view.db.execute(query, (ContextDelivered.TYPE,))}
    return [e for e in entries if told.isdisjoint(member.id for member in view.members(e))]


def _recaps(home: Home, scope: frozenset[str], session: str, private: bool) -> list[Entry]:
    events = home.log.read(projects=scope, session=session, types=[SessionCompacted.TYPE])
    return [
        msgspec.structs.replace(entry_of(event), text=event.read(SessionCompacted).summary)
        for event in events
        if event.body and (private or event.envelope.privacy == "open")
    ]


def _passing(home: Home, order: list[int], wanted: str, only: StepFilter | None) -> list[int]:
    tests: dict[StepFilter | None, Callable[[Entry], object]] = {
        None: lambda entry: True,
        "prompts": lambda entry: entry.role == entry.origin == "user",
        "failures": lambda entry: entry.tool and entry.tool.outcome == "failed",
        "changes": lambda entry: entry.tool and edits_of(entry.tool),
    }
    events = home.log.by_positions(order)
    return [
        position
        for position in order
        if tests[only](entry_of(events[position]))
        if not wanted or any(wanted in text.casefold() for text in texts_of(events[position]))
    ]


def _place_of(home: Home, id: str, order: Sequence[int]) -> int:
    """A step's index; for another event, that of the last step which is not later."""
    event = home.log.find(id)
    if event.position in order:
        return order.index(event.position)
    query = f"SELECT count(*) FROM entries WHERE position {IN_LIST} AND at <= ?"
    db = home.projections.get("episodic").db
    earlier: int = db.execute(query, (as_list(order), to_micros(event.envelope.at))).get
    return max(0, earlier - 1)


def _diffs(entry: Entry) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for edit in edits_of(entry.tool) if entry.tool else ():
        if edit.moved_from:
            heading = f"moved from {edit.moved_from}"
        elif edit.restores:
            heading = "put back as it was committed"
        else:
            heading = "deleted" if edit.deletes_file else "written whole" if edit.whole else ""
        lines = found.setdefault(edit.path.removeprefix("./"), [])
        lines += [f"@@ {heading}".strip(), *edit.diff(context=3)]
    return found


def _last_position(home: Home, key: str) -> int:
    """0 if all its steps have moved to other projects."""
    return next((event.position for event in home.log.read(projects={key}, newest_first=True)), 0)


def _last_folder(home: Home, key: str) -> str | None:
    starts = home.log.read(projects={key}, types=[SessionStarted.TYPE], newest_first=True)
    shown = (event for event in starts if event.body and event.envelope.privacy == "open")
    started = next((event.read(SessionStarted).cwd for event in shown), None)
    return started or min(project_folders(home.log, {key}), key=len, default=None)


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
