"""A session's messages, in the shape of version 1, and the events that they give.

A fork copies messages under new ids but keeps their times, so ids come from the times.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from yesterlog.events.bodies.outcomes import Status
from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.model import Draft
from yesterlog.events.sources import own_calls
from yesterlog.events.sources.reader import Source
from yesterlog.events.sources.side_files import side_file
from yesterlog.events.sources.transcript import Call, Calls, Result, Spot, abandoned_step
from yesterlog.events.sources.wording import text_of, whole_number
from yesterlog.events.timestamps import parse_timestamp

SHELL_ENDED = "shell-ended"
"""The type that we give the notice at the end of a command in the background."""


class Times(msgspec.Struct):
    created: int | float | str | None = None
    completed: int | float | str | None = None
    start: int | float | str | None = None
    end: int | float | str | None = None


class Session(msgspec.Struct):
    id: str
    parent: str | None = msgspec.field(default=None, name="parentID")
    directory: str | None = None
    version: str | None = None
    time: Times | None = None
    location: dict[str, Any] = {}
    """Holds the directory in an export of version 2."""
    fork: dict[str, Any] = {}


class State(msgspec.Struct):
    status: str = ""
    input: Any = None
    output: Any = None
    error: Any = None
    metadata: dict[str, Any] | None = None
    time: Times | None = None
    cut_short: Status | None = None
    """Version 2 says it in a field, and version 1 in the text."""
    feedback: str = ""


class Part(msgspec.Struct):
    type: str = ""
    text: str | None = None
    synthetic: bool | None = None
    ignored: bool | None = None
    time: Times | None = None
    tool: str = "unknown"
    call_id: str | None = msgspec.field(default=None, name="callID")
    state: State | None = None


class Info(msgspec.Struct):
    role: str = ""
    time: Times | None = None
    summary: Any = None


class Message(msgspec.Struct):
    info: Info
    parts: list[Part] = []


def read_session(source: Source, session: Session, messages: Iterable[Message]) -> Iterator[Draft]:
    created = session.time and session.time.created
    at = parse_timestamp(created) if created else source.modified
    folder = session.directory or text_of(session.location.get("directory")) or None
    project, workspace = source.project(folder), source.workspace(folder)
    spot = Spot("opencode", project, session.id, at, 0, None, session.parent, workspace)
    original = text_of(session.fork.get("sessionID")) or None
    yield spot.started(SessionStarted(folder, session.version, original))
    calls = Calls()
    pending: list[Draft] = []
    for message in messages:
        role, times = message.info.role.strip().lower(), message.info.time or Times()
        if role == "assistant":
            # What an earlier reply left unfinished will now stay so.
            yield from pending
            pending = []
        at = parse_timestamp(times.created) if times.created else spot.at
        stamp = at.isoformat() if times.created else f"{session.id}/{spot.seq}"
        for index, part in enumerate(message.parts):
            spot = spot._replace(at=at, seq=spot.seq + 1)
            drafts = _read_part(source, calls, part, message.info, spot, stamp, index)
            if _is_finished(part) or times.completed:
                yield from drafts
            else:
                pending += drafts


def _is_finished(part: Part) -> bool:
    if part.state:
        return part.state.status in ("completed", "error")
    return part.time is None or part.time.end is not None


def _read_part(
    source: Source, calls: Calls, part: Part, info: Info, spot: Spot, stamp: str, index: int
) -> Iterator[Draft]:
    times = part.state.time if part.state else part.time
    if times and times.start:
        spot = spot._replace(at=parse_timestamp(times.start))
    if part.type == "tool" and (state := part.state):
        name, given = own_calls.inside(part.tool, state.input, _nested_calls(state))
        call = Call(part.call_id, (id := part.call_id or str(index), stamp), spot, name, given)
        if _is_finished(part):
            yield from calls.call(id, call)
            yield from calls.result(id, _result(source, state), call)
        else:
            yield abandoned_step(call)
    elif part.type == SHELL_ENDED and (state := part.state):
        ended = _result(source, state)
        yield from calls.later_result(str(ended.details.get("shellID")), ended, spot)
    elif part.type == "text" and part.text and not part.synthetic and not part.ignored:
        key = (stamp, part.text)
        if info.summary is True:
            yield spot.draft(key, SessionCompacted(part.text), "agent")
        elif info.role.strip().lower() == "user":
            yield from spot.prompt(("user", *key), part.text, by_agent=bool(spot.parent_session))
        else:
            yield from spot.reply(key, part.text)


def _result(source: Source, state: State) -> Result:
    details = state.metadata or {}
    code, failed = whole_number(details.get("exit")), state.status == "error"
    text = text_of(state.error if failed else state.output)
    if source.path and isinstance(named := details.get("outputPath"), str):
        text = side_file(source.path.parent / "tool-output", named) or text
    # A process that was killed has a null exit code.
    stopped = details.get("interrupted") or ("exit" in details and code is None)
    status = state.cut_short or ("unfinished" if stopped else None)
    handle = text_of(details.get("shellID")) or None
    said = (("", state.feedback),) if state.feedback else ()
    return Result(text, code, failed, status=status, details=details, handle=handle, replies=said)


def _nested_calls(state: State) -> list[tuple[str, Any]]:
    """Version 2 calls MCP tools from a script."""
    nested = (state.metadata or {}).get("toolCalls")
    calls = [each for each in nested if isinstance(each, dict)] if type(nested) is list else []
    return [(str(each.get("tool")), each.get("input")) for each in calls]
