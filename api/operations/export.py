"""Taking the memory elsewhere: a backup, chat trajectories, a Letta folder, or a trace."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import apsw
import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.sessions import sessions, thread
from yesterlog.events.database import make_private_folder
from yesterlog.events.disk import lack_of_room, replacing
from yesterlog.events.errors import InvalidInput, NotFound, StorageError
from yesterlog.events.log.chain import find_break
from yesterlog.events.model import PERSONAL
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.events.telemetry import tracing
from yesterlog.projections.episodic.entries import Entry


class Trajectory(msgspec.Struct, frozen=True):
    session: str
    project: str
    agent: str | None
    messages: list[dict[str, Any]]


class ExportedTrace(msgspec.Struct, frozen=True):
    trace_id: str
    spans: int


def backup(home: Home, path: str | os.PathLike[str]) -> Path:
    """Copy the log as of one instant, while others write. A folder gets a `log.db`.

    The copy's hash chain is checked, and a damaged log is refused.
    """
    target = Path(os.path.expanduser(path)).absolute()
    if target.is_dir() or os.fspath(path).endswith("/"):
        target /= "log.db"
    if target.exists():
        raise InvalidInput(f"{target} exists already; a backup overwrites nothing")
    make_private_folder(target.parent)
    with replacing(target) as partial:
        try:
            home.log.database.connection.execute(
                "VACUUM INTO CAST(? AS TEXT)", (os.fsencode(partial),)
            )
        except (apsw.FullError, apsw.IOError) as error:
            cause = lack_of_room(target.parent) or error
            raise StorageError(f"cannot write {target}: {cause}") from error
        uri, flags = f"{partial.as_uri()}?immutable=1", apsw.SQLITE_OPEN_URI
        with closing(apsw.Connection(uri, flags | apsw.SQLITE_OPEN_READONLY)) as copy:
            if broken := find_break(copy):
                raise apsw.CorruptError(f"at position {broken.position}, {broken.problem}")
    return target


def trajectories(
    home: Home, *, project: ProjectRef = None, include_private: bool = False
) -> Iterator[Trajectory]:
    """Each session as chat messages, oldest first; of all projects unless given one."""
    found = home.run(
        lambda: sessions(
            home,
            project=project,
            limit=None,
            include_private=include_private,
            all_projects=project is None,
        )
    )
    for session in reversed(found):
        steps = thread(home, session.id, project=session.project, include_private=include_private)
        if messages := [message for step in steps for message in _messages(step)]:
            yield Trajectory(session.id, session.project, session.agent, messages)


def export_letta(
    home: Home,
    folder: str | os.PathLike[str],
    *,
    project: ProjectRef = None,
    include_private: bool = False,
) -> list[Path]:
    """Write current memories as a Letta Code memory folder; of all projects by default."""
    from yesterlog.processors.export.letta import earlier_export, letta_files, write_folder
    from yesterlog.projections.ledger.records import records

    folder, known = Path(os.path.expanduser(folder)), home.log.projects().keys()
    keys = known if project is None else home.projects.scope(project)
    if known.isdisjoint(keys) and earlier_export(folder):  # a mistyped project, or the wrong home
        raise NotFound(f"nothing is recorded for that project; {folder} was left as it is")
    with home.projections.ledger() as view:
        current = view.listed({*keys, PERSONAL}, retired=False, include_private=include_private)
        files = letta_files(records(view, current))
    return write_folder(folder, files)


def export_trace(
    home: Home, session: str, *, project: ProjectRef = None, include_text: bool = False
) -> ExportedTrace:
    """Send a session, without its private steps, to the collector that OTEL_* names."""
    from yesterlog.processors.export import traces

    steps = [entry for entry in thread(home, session, project=project) if entry.kind == "step"]
    if not steps:
        raise NotFound(f"the session {session!r} has no steps")
    keys = {step.project for step in steps}
    if not keys <= home.projects.linked({steps[0].project}):
        known = ", ".join(sorted(keys))
        raise InvalidInput(f"several projects have a session {session!r}; give one of {known}")
    ids = [step.id for step in steps]
    events = home.log.by_ids(ids)
    spans = traces.session_spans(
        [events[id] for id in ids], include_text=include_text or tracing.wants_text()
    )
    traces.send(spans)
    return ExportedTrace(f"{spans[0].context.trace_id:032x}", len(spans))


def _messages(step: Entry) -> list[dict[str, Any]]:
    if step.role != "tool":
        return [{"role": step.role, "content": step.text}] if step.role else []
    # Clients reuse call ids such as call_0; an event's id is unique.
    id = f"call_{step.id}"
    arguments = step.tool.input if step.tool else None
    if not isinstance(arguments, dict):
        arguments = {} if arguments is None else {"input": arguments}
    function = {
        "name": step.tool.name if step.tool else "tool",
        "arguments": msgspec.json.encode(arguments).decode(),
    }
    call = {"id": id, "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": id, "content": step.text},
    ]
