"""Memories: noting, listing, correcting and pinning them."""

import secrets
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from yesterlog.api.home import Home
from yesterlog.api.operations.arguments import strings
from yesterlog.api.operations.checkouts import checked_scope
from yesterlog.events.bodies import Body
from yesterlog.events.bodies import memories as bodies
from yesterlog.events.clock import from_micros, require_aware, require_not_future, to_micros
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id, random_id
from yesterlog.events.model import PERSONAL, Draft, Envelope, Event, Origin
from yesterlog.events.repository import git
from yesterlog.events.repository.globs import checked_glob
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.projections.ledger.queries import find_memory
from yesterlog.projections.ledger.records import MemoryRecord, records
from yesterlog.projections.ledger.rules import PINNED, RETIREMENTS
from yesterlog.projections.ledger.view import LedgerEntry, View

_LAST_NOTE = "remember:last"


def remember(
    home: Home,
    text: str,
    *,
    project: ProjectRef = None,
    at: datetime | None = None,
    kind: bodies.MemoryKind = "fact",
    tags: Iterable[str] = (),
    privacy_tags: Iterable[str] = (),
    personal: bool = False,
    origin: Origin = "user",
    branch: str | None = None,
    session: str | None = None,
    agent: str | None = None,
    author: str | None = None,
    ref: str | None = None,
    sources: Iterable[str] = (),
    paths: Iterable[str] = (),
) -> str:
    """Store a memory, durably, and return its id; or "" if a privacy tag stops the write.

    It takes the strictest privacy of its `sources`. A repeated `ref` is a no-op, and so is
    a current memory that an agent repeats word for word. `branch` defaults to the folder's.
    `paths` are globs, relative to the repository, of the files that it is about.
    """
    require_not_future("at", at, home.clock())
    _require_one_of("origin", origin, get_args(Origin))
    _require_labels(branch=branch, session=session, agent=agent, author=author, ref=ref)
    if personal and project is not None:
        raise InvalidInput("a personal memory belongs to no project; give one or the other")
    body = _note(home, text, kind, strings("tags", tags), ref)
    body = replace(body, paths=tuple(map(checked_glob, strings("paths", paths))))
    cited = [home.log.find(id).envelope for id in strings("sources", sources)]
    key = PERSONAL if personal else home.projects.claim(project)
    if branch is None and not personal and not isinstance(project, str):
        branch = git.current_branch(project or Path.cwd())
    if origin != "user":
        home.projections.get("ledger")  # catch up first, to hold the write lock only briefly
    with home.log.transaction():
        time = at or home.clock()
        draft = Draft(
            id=derived_id(body.TYPE, key, ref) if ref else _next_id(home, time),
            body=body,
            project=key,
            origin=_true_origin(origin, cited),
            at=time,
            branch=branch,
            session=session,
            agent=agent,
            author=author,
            causes=tuple(dict.fromkeys(source.id for source in cited)),
            privacy_tags=(*strings("privacy_tags", privacy_tags), *(s.privacy for s in cited)),
        )
        event = home.recorder.admit(draft)
        if event is None:
            return ""
        if draft.origin != "user" and not (at or ref) and (known := _echoed(home, event)):
            return known
        home.recorder.append([event])
    return draft.id


def memories(
    home: Home,
    *,
    project: ProjectRef = None,
    all: bool = False,
    as_of: datetime | None = None,
    known_at: datetime | None = None,
    include_private: bool = False,
) -> list[MemoryRecord]:
    """The project's current memories and the personal ones, oldest first.

    `all` adds the retired ones. `as_of` gives what was true then, and `known_at` what the
    log held then.
    """
    require_aware("as_of", as_of)
    projects = checked_scope(home, project) | {PERSONAL}
    with home.projections.ledger(as_of=as_of, until=home.projections.position_at(known_at)) as view:
        return records(view, view.listed(projects, retired=all, include_private=include_private))


def correct(
    home: Home,
    id: str,
    text: str,
    *,
    origin: Origin = "user",
    session: str | None = None,
    agent: str | None = None,
    author: str | None = None,
) -> str:
    """Replace a memory's words, and return the new one's id. All else carries over.

    A suggestion that a user corrects takes effect.
    """
    _require_labels(session=session, agent=agent, author=author)
    with home.projections.changing_ledger() as view:
        old = view.survivor(find_memory(home.log, view, id))
        if old.status != "current" and (old.status, origin) != ("suggested", "user"):
            heir = view.heir(old)
            advice = f"; correct {heir.id} instead" if heir.status == "current" else ""
            raise InvalidInput(f"the memory {old.id} is {old.status}{advice}")
        _require_authority(origin, old)
        _require_unguarded(home, view, origin, old)
        (record,) = records(view, [old])
        at = max(home.clock(), from_micros(old.at + 1))
        body = _note(home, text, record.kind, record.tags, None)
        note = Draft(
            id=_next_id(home, at),
            body=replace(
                body, paths=record.paths, situation=record.situation, sessions=record.sessions
            ),
            project=old.project,
            origin=origin,
            at=at,
            branch=old.branch,
            session=session,
            agent=agent,
            author=author,
            privacy_tags=(old.privacy,),
        )
        supersede = replace(note, id=random_id(), body=bodies.MemorySuperseded())
        drafts = [
            note,
            replace(supersede, targets=(old.id, note.id), overrides=_pins(view, old)),
        ]
        if old.state.pinned:
            pin = _act(home, bodies.MemoryPinned(), old, origin, ())
            drafts.append(replace(pin, targets=(note.id,)))
        home.recorder.append(drafts)
    return note.id


def retract(home: Home, id: str, *, origin: Origin = "user") -> str:
    """Withdraw a memory, and return its whole id. What it replaced stays retired."""
    with home.projections.changing_ledger() as view:
        entry = view.survivor(find_memory(home.log, view, id))
        _require_authority(origin, entry)
        _require_unguarded(home, view, origin, entry)
        if entry.status in ("current", "suggested"):
            pins = _pins(view, entry)
            home.recorder.append([_act(home, bodies.MemoryRetracted(), entry, origin, pins)])
        elif entry.status != "retracted":
            raise InvalidInput(f"the memory {entry.id} is already {entry.status}")
    return entry.id


def pin(home: Home, id: str, *, origin: Origin = "user") -> str:
    """Keep a memory current, and return its whole id. A user's pin revives a retired one."""
    _require_one_of("origin", origin, get_args(Origin))
    with home.projections.changing_ledger() as view:
        entry = find_memory(home.log, view, id)
        if origin != "user" and entry.status != "current":
            raise InvalidInput(f"the memory {entry.id} is {entry.status}; only a user revives it")
        if origin != "user" and "tool" in (origin, entry.state.authority):
            raise InvalidInput(f"only a user can pin {entry.id}, as it rests on tool output")
        if not entry.state.pinned:
            retirements = [a.id for a in view.transitions.on([entry.id]) if a.type in RETIREMENTS]
            home.recorder.append([_act(home, bodies.MemoryPinned(), entry, origin, retirements)])
    return entry.id


def unpin(home: Home, id: str) -> str:
    """Let dreaming decide about a memory again; return its whole id."""
    with home.projections.changing_ledger() as view:
        entry = find_memory(home.log, view, id)
        if pins := _pins(view, entry):
            home.recorder.append([_act(home, bodies.MemoryUnpinned(), entry, "user", pins)])
    return entry.id


def _note(
    home: Home, text: str, kind: bodies.MemoryKind, tags: tuple[str, ...], ref: str | None
) -> bodies.MemoryNoted:
    if not isinstance(text, str) or not home.recorder.admission.clean_text(text).strip():
        raise InvalidInput("a memory needs some text, outside <private> spans")
    _require_one_of("kind", kind, get_args(bodies.MemoryKind))
    return bodies.MemoryNoted(text.strip(), kind, tags, ref)


def _act(
    home: Home, body: Body, entry: LedgerEntry, origin: Origin, overrides: Iterable[str]
) -> Draft:
    return Draft(
        id=random_id(),
        body=body,
        project=entry.project,
        origin=origin,
        at=home.clock(),
        targets=(entry.id,),
        overrides=tuple(overrides),
        privacy_tags=(entry.privacy,),
    )


def _next_id(home: Home, at: datetime) -> str:
    """A random id. Memories sort by (`at`, id), so within one instant the ids must rise."""
    instant = str(to_micros(at))
    last_instant, _, last_id = (home.log.state(_LAST_NOTE) or b"").decode().partition(" ")
    if instant == last_instant:
        id = f"{(int(last_id, 16) + 2**88 + secrets.randbits(96)) % 2**128:032x}"
    else:
        id = random_id()
    home.log.set_state(_LAST_NOTE, f"{instant} {id}".encode())
    return id


def _echoed(home: Home, event: Event) -> str | None:
    from yesterlog.processors.dreaming.evidence import echoed

    with home.projections.ledger() as view:
        return echoed(view, event.envelope, event.read(bodies.MemoryNoted).text)


def _pins(view: View, entry: LedgerEntry) -> tuple[str, ...]:
    return tuple(
        transition.id for transition in view.transitions.on([entry.id]) if transition.type == PINNED
    )


def _true_origin(claimed: Origin, sources: list[Envelope]) -> Origin:
    """What rests on tool output, and on nothing that a user said, has the origin `tool`."""
    origins = {source.origin for source in sources}
    return "tool" if "tool" in origins and "user" not in origins else claimed


def _require_authority(origin: Origin, entry: LedgerEntry) -> None:
    _require_one_of("origin", origin, get_args(Origin))
    if origin != "user" and entry.state.pinned:
        raise InvalidInput(f"the memory {entry.id} is pinned, so only a user can change it")
    if origin == "tool" and entry.state.authority != "tool":
        raise InvalidInput(f"tool output cannot overrule the memory {entry.id}")


def _require_unguarded(home: Home, view: View, origin: Origin, entry: LedgerEntry) -> None:
    """Or an agent that was refused could lift the guard by withdrawing its rule."""
    from yesterlog.processors.delivery.guards import in_force

    if origin != "user" and any(guard.memory == entry.id for guard in in_force(home.log, view)):
        raise InvalidInput(f"the memory {entry.id} has a guard, so only a user can change it")


def _require_one_of(name: str, value: str, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise InvalidInput(f"`{name}` must be one of {', '.join(allowed)}, not {value!r}")


def _require_labels(**labels: object) -> None:
    for name, value in labels.items():
        if value is not None and not isinstance(value, str):
            raise InvalidInput(f"`{name}` must be a string, not {value!r}")
