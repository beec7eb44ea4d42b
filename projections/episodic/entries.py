"""Sessions and steps as the API returns them: order from the projection, text from the log."""

from collections.abc import Sequence
from datetime import datetime

import msgspec

from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Checkpoint, Step, Tool
from yesterlog.events.log.store import Log
from yesterlog.events.model import Event, Origin, Privacy
from yesterlog.projections.episodic.projection import SessionRow
from yesterlog.projections.episodic.requests import request_of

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
    question: str | msgspec.UnsetType = msgspec.UNSET
    """The agent's question, if the step is the user's answer to one."""


class Session(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    project: str
    title: str
    """The start of the first request, or of a subagent's task."""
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


def entry_of(event: Event) -> Entry:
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


def _session(row: SessionRow, prompt: Event | None) -> Session:
    text = prompt.read(Step).text if prompt and prompt.body else ""
    return Session(
        id=row.session,
        project=row.project,
        title=request_of(text)[:_TITLE_CHARS],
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


def entries_at(log: Log, positions: Sequence[int]) -> list[Entry]:
    events = log.by_positions(positions)
    return [entry_of(events[position]) for position in positions]


def sessions_of(log: Log, rows: Sequence[SessionRow]) -> list[Session]:
    prompts = log.by_positions(row.first_prompt or 0 for row in rows)
    return [_session(row, prompts.get(row.first_prompt or 0)) for row in rows]
