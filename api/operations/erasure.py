"""Forgetting for good, and the retention of raw tool output."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.arguments import strings
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.model import PERSONAL, Envelope, Event
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.erasure import selection

_SAMPLES_CHECKED = 20
_SAMPLE_CHARS = 60


class Forgotten(msgspec.Struct, frozen=True):
    id: str
    type: str
    derived: bool
    """It was not named itself, but cites or quotes an event that was."""


class Forgetting(msgspec.Struct, frozen=True):
    erased: bool
    """False for a preview."""
    events: list[Forgotten]
    sources: list[str]
    """Steps that a forgotten memory came from. They stay unless they are named too."""
    elsewhere: int
    """Events that match the text but are outside the given project or session, and stay."""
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
) -> Forgetting:
    """Erase events, and all that was derived from them, from every file of the home.

    Name them by `ids`; or by `match` (a text that they contain, in the project or among the
    personal memories), `session`, or both; or give only `project` to erase all of it.
    """
    ids = None if ids is None else strings("ids", ids)
    filters = [text for text in (match, session) if text is not None]
    # A list of ids that came out empty must not come to mean the whole project.
    whole_project = project is not None and ids is None
    if not (ids or filters or whole_project) or not all(map(str.strip, filters)):
        raise InvalidInput("an empty filter is refused: give ids, a text, a session or a project")
    if ids and filters:
        raise InvalidInput("give ids or a filter, not both")
    head = home.log.head()
    if ids:
        named, elsewhere = _with_rewordings(home, ids), 0
    else:
        named, elsewhere = _filtered(home, match, session, project, all_projects)
    named = selection.with_amended_steps(home.log, named)
    derived = selection.derived_from(home.log, named)
    going = _erasable(home, [*named, *derived])
    samples = [match] if match else _samples(home, going)
    if not dry_run:
        with home.log.transaction():
            # What was derived while we looked.
            going += _erasable(home, selection.derived_from(home.log, [*named, *derived], head))
            home.recorder.append(selection.erasures(going, "forget", home.clock()))
        home.finish_erasures()
    chosen, gone = {e.id for e in named}, {e.id for e in going}
    cited = (id for e in named if e.type == MemoryNoted.TYPE for id in e.causes)
    return Forgetting(
        erased=not dry_run,
        events=[Forgotten(e.id, e.type, e.id not in chosen) for e in going],
        sources=[id for id, e in home.log.by_ids(cited).items() if e.body and id not in gone],
        elsewhere=elsewhere,
        leftovers=[] if dry_run or not going else _files_holding(home, samples),
        unreachable=_unreachable(going),
    )


def prune(
    home: Home, *, days: float | None = None, megabytes: float | None = None, dry_run: bool = False
) -> Pruning:
    """Erase tool steps older than `days`, or beyond the newest `megabytes` of them.

    With neither, the settings' limits apply. Memories learned from those steps stay.
    """
    if days is None and megabytes is None:
        days, megabytes = home.settings.tool_output_days, home.settings.tool_output_megabytes
    if any(limit is not None and not 0 <= limit < 500_000 for limit in (days, megabytes)):
        raise InvalidInput("a retention limit must be between 0 and 500,000")
    if days is None and megabytes is None:
        return Pruning(not dry_run, 0, 0)
    before: datetime | None = None if days is None else home.clock() - timedelta(days=days)
    keep_bytes = None if megabytes is None else int(megabytes * 2**20)
    expired = selection.raw_output(home.log, before, keep_bytes)
    if dry_run or not expired:
        return Pruning(not dry_run, len(expired), 0)
    home.extraction.extract()
    size = _size_on_disk(home)
    home.recorder.append(selection.erasures(expired, "retention", home.clock()))
    home.finish_erasures()
    return Pruning(True, len(expired), max(0, size - _size_on_disk(home)))


def finish_erasures(home: Home) -> None:
    """Scrub the files of what was erased: by a teammate, say, or just before a crash."""
    home.finish_erasures()


def _with_rewordings(home: Home, ids: Iterable[str]) -> list[Envelope]:
    """The named events; for a merged memory, all the notes that say the same thing."""
    found = [home.log.find(id).envelope.id for id in ids]
    with home.projections.ledger() as view:
        entries = filter(None, map(view.get, found))
        found += [member.id for entry in entries for member in view.members(view.survivor(entry))]
    return [event.envelope for event in home.log.by_ids(found).values()]


def _filtered(
    home: Home, match: str | None, session: str | None, project: ProjectRef, all_projects: bool
) -> tuple[list[Envelope], int]:
    scope = None
    if not all_projects and (project is not None or session is None):
        scope = home.projects.scope(project) | ({PERSONAL} if match else set())
    if match is None:
        if scope is None and session is None:
            raise InvalidInput("forgetting all projects at once is refused; delete the home")
        named = [e.envelope for e in home.log.read(projects=scope, session=session)]
        if not named:
            raise NotFound(f"nothing is recorded for {session or project}")
        return named + (_subagents(home, session, scope) if session else []), 0
    ids = [e.envelope.id for e in home.log.read(raw=True) if selection.contains(e, match)]
    matching = [event.envelope for event in home.log.by_ids(ids).values()]
    named = [
        envelope
        for envelope in matching
        if scope is None or envelope.project in scope
        if session in (None, envelope.session, envelope.parent_session)
    ]
    return named, len(matching) - len(named)


def _subagents(home: Home, session: str, scope: frozenset[str] | None) -> list[Envelope]:
    envelopes = (event.envelope for event in home.log.read(projects=scope))
    return [e for e in envelopes if e.parent_session == session != e.session]


def _erasable(home: Home, envelopes: list[Envelope]) -> list[Envelope]:
    stored = (home.log.find(envelope.id, raw=True) for envelope in envelopes)
    return [event.envelope for event in stored if selection.is_erasable(event)]


def _samples(home: Home, going: list[Envelope]) -> list[str]:
    events = home.log.by_ids(e.id for e in going[:_SAMPLES_CHECKED]).values()
    return [sample for event in events if (sample := _sample(event))]


def _files_holding(home: Home, texts: list[str]) -> list[str]:
    from yesterlog.processors.erasure.leftovers import files_holding

    folders = [home.path, *home.shared_folders.paths()]
    return [name for folder in folders for name in files_holding(folder, texts)]


def _size_on_disk(home: Home) -> int:
    return sum(path.stat().st_size for path in home.path.rglob("*.db*"))


def _sample(event: Event) -> str:
    """A piece of the event's longest text, if that is long enough to be its own."""
    sample = max(selection.texts_of(event), key=len, default="")[:_SAMPLE_CHARS]
    return sample if len(sample) >= 12 else ""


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
