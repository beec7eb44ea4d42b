"""Forgetting for good, and the retention of raw tool output."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.ipc import files
from yesterlog.api.operations.arguments import strings
from yesterlog.api.operations.sync import (
    copies_in_sync_folder,
    receive_before_forgetting,
    sweep_sync_folder,
    sync_directories,
)
from yesterlog.events.bodies.deliveries import ContextDelivered
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.errors import InvalidInput, NotFound, StorageError
from yesterlog.events.model import PERSONAL, Envelope, Event, Privacy
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.erasure import retention, scrub, selection, texts

# A shorter text turns up in other events by chance.
_SHORTEST_CHECKED = 12


class Forgotten(msgspec.Struct, frozen=True):
    id: str
    type: str
    derived: bool
    """It was not named itself, but cites or quotes an event that was."""
    text: str = ""
    """In a preview, the start of what it says; but nothing if it is private, unless asked for."""
    privacy: Privacy = "open"


class Forgetting(msgspec.Struct, frozen=True):
    erased: bool
    """False for a preview."""
    events: list[Forgotten]
    sources: list[str]
    """Steps that a forgotten memory came from. They stay unless they are named too."""
    elsewhere: int
    """Events that have the text or the session's id, but are out of scope, and stay."""
    leftovers: list[str]
    """Files of the home in which the text was still found afterwards."""
    unreachable: list[str]
    """Copies that may exist outside the home."""


class Pruning(msgspec.Struct, frozen=True):
    erased: bool
    steps: int
    freed_bytes: int


def forget(
    home: Home,
    ids: Iterable[str] | str | None = None,
    *,
    match: str | None = None,
    session: str | None = None,
    project: ProjectRef = None,
    all_projects: bool = False,
    dry_run: bool = False,
    include_private: bool = False,
) -> Forgetting:
    """Erase events, and all that was derived from them, from every file of the home.

    Name them by `ids`; or by `match` (a text that they contain, in the project or among the
    personal memories), `session`, or both; or give only `project` to erase all of it.
    A session's id that several projects have means the current folder's. Private events go like
    any others; `include_private` shows their text in a preview.
    """
    ids = None if ids is None else strings("ids", ids)
    filters = [text for text in (match, session) if text is not None]
    # A list of ids that came out empty must not come to mean the whole project.
    whole_project = project is not None and ids is None
    if not (ids or filters or whole_project) or not all(map(str.strip, filters)):
        raise InvalidInput("an empty filter is refused: give ids, a text, a session or a project")
    if ids and filters:
        raise InvalidInput("give ids or a filter, not both")
    _record_spooled(home)
    pruned = receive_before_forgetting(home)
    head = home.log.head()
    if ids:
        named, elsewhere = _with_rewordings(home, ids), 0
    else:
        named, elsewhere = _filtered(home, match, session, project, all_projects, pruned)
    named = selection.with_amended_steps(home.log, named)
    derived = selection.derived_from(home.log, named)
    going = _erasable(home, [*named, *derived], pruned)
    chosen = {envelope.id for envelope in named}
    if not dry_run:
        sought = texts.spellings(match) if match else _own_texts(going, chosen)
        with home.log.transaction():
            # What was derived while we looked.
            late = selection.derived_from(home.log, [*named, *derived], head)
            going += _erasable(home, late, pruned)
            home.recorder.append(
                selection.erasures((event.envelope for event in going), "forget", home.clock())
            )
        _scrub_now(home)
    synced = sweep_sync_folder(home, dry_run=dry_run) if going else []
    leftovers = [] if dry_run else _files_holding(home, sought)
    if match and elsewhere and not dry_run:  # in whatever spelling
        leftovers = list(dict.fromkeys([str(home.log.database.path), *leftovers]))
    # Deliveries only repeat what stands above them, and there may be hundreds.
    going.sort(key=lambda event: event.envelope.type == ContextDelivered.TYPE)
    gone = {event.envelope.id for event in going}
    cited = (id for e in named if e.type == MemoryNoted.TYPE for id in e.causes)
    return Forgetting(
        erased=not dry_run,
        events=[_described(event, chosen, dry_run, include_private) for event in going],
        sources=[id for id, e in home.log.by_ids(cited).items() if e.body and id not in gone],
        elsewhere=elsewhere,
        leftovers=leftovers,
        unreachable=_unreachable([event.envelope for event in going]) + synced,
    )


def prune(
    home: Home, *, days: float | None = None, megabytes: float | None = None, dry_run: bool = False
) -> Pruning:
    """Erase tool steps older than `days`, or beyond the newest `megabytes` of them.

    With neither, the settings' limits apply. Memories learned from those steps stay.
    The files shrink once a tenth of the log has expired; until then, new events reuse the room.
    """
    if days is None and megabytes is None:
        days, megabytes = home.settings.tool_output_days, home.settings.tool_output_megabytes
    if any(limit is not None and not 0 <= limit < 500_000 for limit in (days, megabytes)):
        raise InvalidInput("a retention limit must be between 0 and 500,000")
    if days is None and megabytes is None:
        return Pruning(not dry_run, 0, 0)
    before: datetime | None = None if days is None else home.clock() - timedelta(days=days)
    keep_bytes = None if megabytes is None else int(megabytes * 2**20)
    expired = retention.expired_output(home.log, before, keep_bytes)
    if dry_run or not expired:
        return Pruning(not dry_run, len(expired), 0)
    home.extraction.extract()
    size = _size_on_disk(home)
    with home.log.transaction():
        steps = (step for step, _ in expired)
        home.recorder.append(selection.erasures(steps, "retention", home.clock()))
        scrub.note_expired(home.log, sum(size for _, size in expired))
    home.finish_erasures()
    return Pruning(True, len(expired), max(0, size - _size_on_disk(home)))


def finish_erasures(home: Home) -> None:
    """Scrub the files of what was erased: by a teammate, say, or just before a crash."""
    home.finish_erasures()


def _record_spooled(home: Home) -> None:
    """Hooks that wait for a daemon would be recorded after the erasure, and so outlive it."""
    if not any((home.path / files.SPOOL).glob("*")):
        return
    from yesterlog.api.hook import payloads, spool
    from yesterlog.api.hook.session_folders import SessionFolders
    from yesterlog.api.operations import capture, imports, sessions

    folders = SessionFolders(home.log.read)
    for request in spool.take(home.path):
        with suppress(InvalidInput):  # the daemon would drop it too
            hook = folders.placed(payloads.read_request(request))
            if not (hook.transcript and os.path.exists(hook.transcript)):
                capture.capture(home, hook)
            elif capture.is_on(home, Path(hook.folder)):
                only = hook.session if hook.protocol.shares_transcript else None
                imports.import_paths(home, hook.transcripts, session=only, captured=True)
                if hook.event == "SessionEnd":
                    sessions.end_session(home, hook.session, project=Path(hook.folder))


def _scrub_now(home: Home) -> None:
    home.finish_erasures()
    held = home.run(lambda: scrub.scrub(home.log, home.projections, expired_too=True))
    if held:
        raise StorageError(
            f"the events are erased, but their text is still in {', '.join(map(str, held))}, which"
            " another program is reading. Close it, and the next command removes the text"
        )


def _with_rewordings(home: Home, ids: Iterable[str]) -> list[Envelope]:
    """The named events; for a merged memory, all the notes that say the same thing."""
    found = [home.log.find(id).envelope.id for id in ids]
    with home.projections.ledger() as view:
        entries = filter(None, map(view.get, found))
        found += [member.id for entry in entries for member in view.members(view.survivor(entry))]
    return [event.envelope for event in home.log.by_ids(found).values()]


def _filtered(
    home: Home,
    match: str | None,
    session: str | None,
    project: ProjectRef,
    all_projects: bool,
    pruned: set[str],
) -> tuple[list[Envelope], int]:
    scope = None
    if not all_projects and (project is not None or session is None):
        scope = home.projects.scope(project) | ({PERSONAL} if match else set())
    of_session = [] if session is None else _of_session(home, session)
    if session is not None and scope is None and not all_projects:
        scope = _scope_of_session(home, session, of_session)
    if match is not None:
        searched = chain(home.log.read(raw=True), copies_in_sync_folder(home, pruned))
        ids = [event.envelope.id for event in searched if texts.contains(event, match)]
        found = list(home.log.by_ids(ids).values())
    elif session is not None:
        found = of_session
    elif scope is not None:
        return _of_project(home, project, scope), 0
    else:
        raise InvalidInput("forgetting all projects at once is refused; delete the home")
    named, elsewhere = [], 0
    for event in found:
        envelope = event.envelope
        is_of_session = session in (None, envelope.session, envelope.parent_session)
        if is_of_session and (scope is None or envelope.project in scope):
            named.append(envelope)
        else:
            elsewhere += selection.is_erasable(event)
    if match is None and not named:
        raise NotFound(f"nothing is recorded for {session}")
    return named, elsewhere


def _of_project(home: Home, project: ProjectRef, scope: frozenset[str]) -> list[Envelope]:
    if named := [event.envelope for event in home.log.read(projects=scope)]:
        return named
    raise NotFound(f"nothing is recorded for {project}")


def _of_session(home: Home, session: str) -> list[Event]:
    """With its subagents."""
    return [
        e for e in home.log.read() if session in (e.envelope.session, e.envelope.parent_session)
    ]


def _scope_of_session(home: Home, session: str, events: list[Event]) -> frozenset[str] | None:
    """Callers choose their own ids, so two projects may have a `run-1` each."""
    keys = {event.envelope.project for event in events} - {PERSONAL}
    if not keys or keys <= home.projects.linked({min(keys)}):
        return None
    if keys & (here := home.projects.scope(None)):
        return here
    raise InvalidInput(
        f"several projects have a session {session!r}: {', '.join(sorted(keys))}."
        " Name one, or ask for all projects"
    )


def _erasable(home: Home, envelopes: list[Envelope], pruned: set[str]) -> list[Event]:
    stored = (home.log.find(envelope.id, raw=True) for envelope in envelopes)
    return [e for e in stored if selection.is_erasable(e) or e.envelope.id in pruned]


def _described(event: Event, chosen: set[str], is_preview: bool, private_too: bool) -> Forgotten:
    envelope = event.envelope
    is_shown = is_preview and (private_too or envelope.privacy == "open")
    text = texts.preview(event) if is_shown else ""
    return Forgotten(envelope.id, envelope.type, envelope.id not in chosen, text, envelope.privacy)


def _own_texts(going: list[Event], chosen: set[str]) -> set[str]:
    """Each event's longest text, whole. Recaps and deliveries also quote events that stay."""
    own = (e for e in going if e.envelope.id in chosen or e.envelope.type == MemoryNoted.TYPE)
    longest = (max(texts.texts_of(event), key=len, default="") for event in own)
    return {text for text in longest if len(text) >= _SHORTEST_CHECKED}


def _files_holding(home: Home, sought: set[str]) -> list[str]:
    from yesterlog.processors.erasure.leftovers import files_holding

    folders = [home.path, *home.shared_folders.paths(), *sync_directories(home)]
    return [name for folder in folders for name in files_holding(folder, sought)]


def _size_on_disk(home: Home) -> int:
    return sum(path.stat().st_size for path in home.path.rglob("*.db*"))


def _unreachable(going: list[Envelope]) -> list[str]:
    if not going:
        return []
    agents = sorted({envelope.agent for envelope in going if envelope.agent})
    copies = [
        f"the client's own transcripts ({', '.join(agents)})"
        if agents
        else "any file that it came from",
        "backups and exports made earlier",
    ]
    if any(e.privacy == "open" and e.project != PERSONAL for e in going):
        copies += [
            "git history, if the project shares its memories as files",
            "the team's Kafka broker until it compacts, and teammates until they are online",
        ]
    return copies
