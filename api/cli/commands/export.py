"""export, backup and trace."""

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import msgspec

from yesterlog.api.cli.hints import explain_empty
from yesterlog.api.cli.options import add_project, full_session_id, open_memory
from yesterlog.api.cli.terminal import UsageError, counted, say, say_json, say_json_line, warn
from yesterlog.api.memory import Memory
from yesterlog.api.settings import default_home
from yesterlog.events.codec import encode_event, with_switches
from yesterlog.events.disk import replacing
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.repository.projects import ProjectRef

_OWN_FILES = re.compile(r"log\.db(-\w+)?$|\w+\.(toml|lock)$|(projections|daemon|worker)(/|$)")
_SQLITE = b"SQLite format 3\0"


def export_arguments(parser: ArgumentParser) -> None:
    add_project(parser, "the whole home")
    parser.add_argument(
        "--format",
        choices=["events", "chat", "letta"],
        default="events",
        help="events: everything, as import reads it (default); chat: a session's messages a line;"
        " letta: memories, as a Letta Code memory folder",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=_output,
        metavar="PATH",
        help="a file, or for letta a folder (default: standard output)",
    )
    parser.add_argument(
        "--include-private", action="store_true", help="in formats other than events, which has all"
    )


def export_command(args: Namespace) -> None:
    if args.format == "letta":
        return _export_letta(args)
    if args.output:
        _require_replaceable(args.output)
    with open_memory() as memory:
        lines: Iterable[bytes]
        if args.format == "chat":
            sessions = memory.trajectories(
                project=args.project, include_private=args.include_private
            )
            noun, lines = "session", map(msgspec.json.encode, sessions)
        else:
            noun, lines = "event", _event_lines(memory, args.project)
        count = _write(lines, args.output)
        if not count:
            usual = f"There is no {noun} to export."
            explain_empty(memory, args.project, usual, whole_home=not args.project)
    if args.output and args.json:
        say_json({"path": args.output, "written": count})
    elif args.output:
        say(f"Wrote {counted(count, noun)} to {args.output}.")


def backup_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", help="a new file, or a folder, which then is a home of its own"
    )


def backup_command(args: Namespace) -> None:
    with open_memory() as memory:
        path = memory.backup(args.path)
    if args.json:
        say_json({"path": path})
    else:
        say(f"Wrote {path}. To restore it, put it into an empty home as log.db.")


def trace_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sessions", nargs="+", metavar="SESSION", help="a session's id")
    add_project(parser, "any")
    parser.add_argument("--include-text", action="store_true", help="send the steps' text too")


def trace_command(args: Namespace) -> None:
    with open_memory() as memory:
        traces = [
            memory.export_trace(
                full_session_id(memory, session),
                project=args.project,
                include_text=args.include_text,
            )
            for session in args.sessions
        ]
    if args.json:
        say_json({"traces": traces})
        return
    for trace in traces:
        say(f"Sent {counted(trace.spans, 'span')} as trace {trace.trace_id}.")


def _event_lines(memory: Memory, project: ProjectRef) -> Iterator[bytes]:
    choices = memory.choices(project=project)
    lines = map(encode_event, memory.events(project=project))
    if off := choices.switched_off:
        if first := next(lines, None):
            yield with_switches(first, off)
        else:
            warn(f"An empty export cannot say that hooks are off for {', '.join(off)}.")
    yield from lines
    # Importing a file must never make a home send its memories somewhere.
    for key in choices.teams:
        warn(f"The team membership of {key} is not exported: run `yesterlog team join` again.")
    for folder in choices.shared_folders:
        warn(f"That {folder} is shared is not exported: run `yesterlog share` there again.")


def _export_letta(args: Namespace) -> None:
    if args.output is None:
        raise UsageError("--format letta writes a folder; name it with -o FOLDER")
    with open_memory() as memory:
        files = memory.export_letta(
            args.output, project=args.project, include_private=args.include_private
        )
    if args.json:
        say_json({"files": files})
    else:
        say(f"Wrote {counted(len(files), 'file')} to {args.output}.")


def _output(text: str) -> Path | None:
    return None if text == "-" else Path(text)


def _require_replaceable(path: Path) -> None:
    """Call it before the home is open: closing a database's file drops this process's locks."""
    target, home = Path(os.path.realpath(path)), Path(os.path.realpath(default_home()))
    if target.is_relative_to(home) and _OWN_FILES.match(str(target.relative_to(home))):
        raise InvalidInput(f"{path} is one of the home's own files; export to another")
    if path.is_file():
        with path.open("r+b") as file:  # which also respects a file that is write-protected
            if file.read(len(_SQLITE)) == _SQLITE:
                raise InvalidInput(f"{path} is a database, perhaps a log; export to another file")


def _write(lines: Iterable[bytes], path: Path | None) -> int:
    count = 0
    if path is None:
        for line in lines:
            say_json_line(line)
            count += 1
        return count
    is_stream = path.exists() and not path.is_file()
    with nullcontext(path) if is_stream else replacing(path) as target, target.open("wb") as file:
        for line in lines:
            file.write(line + b"\n")
            count += 1
        if not count and path.is_file() and path.stat().st_size:
            raise NotFound(f"there is nothing to export; {path} was left as it is")
    return count
