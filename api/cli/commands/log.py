"""log."""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from yesterlog.api.cli.hints import explain_empty
from yesterlog.api.cli.options import add_project, full_session_id, open_memory, positive
from yesterlog.api.cli.terminal import (
    local_time,
    one_line,
    say,
    say_json_line,
    short_id,
    warn,
)
from yesterlog.api.memory import Memory
from yesterlog.events.codec import encode_event
from yesterlog.events.model import Event

_SHOWN_BY_DEFAULT = 50
_FOLLOW_SECONDS = 0.2


def log_arguments(parser: ArgumentParser) -> None:
    add_project(parser, "the whole home")
    parser.add_argument("--session", help="only this session's events")
    parser.add_argument("--type", action="append", help="only this type, such as memory.noted")
    parser.add_argument(
        "-n",
        type=positive,
        help=f"only the last N (default: {_SHOWN_BY_DEFAULT}; with --json, all)",
    )
    parser.add_argument("-f", "--follow", action="store_true", help="go on printing new events")


def log_command(args: Namespace) -> None:
    show = _say_json if args.json else _say_event
    with open_memory() as memory:
        args.session = args.session and full_session_id(memory, args.session)
        position = 0
        for event in _latest(memory, args):
            show(event)
            position = event.position
        while args.follow:
            sys.stdout.flush()
            time.sleep(_FOLLOW_SECONDS)
            for event in _matching(memory, args, position):
                show(event)
                position = event.position
        if not position and not args.json:
            explain_empty(memory, args.project, "No event matches.", whole_home=not args.project)


def _matching(
    memory: Memory, args: Namespace, after: int = 0, newest_first: bool = False
) -> Iterator[Event]:
    return memory.events(
        after,
        project=args.project,
        session=args.session,
        types=args.type,
        newest_first=newest_first,
    )


def _latest(memory: Memory, args: Namespace) -> Iterable[Event]:
    if args.json and args.n is None:
        return _matching(memory, args)
    count = args.n or _SHOWN_BY_DEFAULT
    events = list(islice(_matching(memory, args, newest_first=True), count + 1))
    if len(events) > count and args.n is None:
        warn(f"The last {count} events; -n shows more.")
    return reversed(events[:count])


def _say_json(event: Event) -> None:
    say_json_line(encode_event(event))


def _say_event(event: Event) -> None:
    envelope = event.envelope
    say(
        (f"{event.position:>6} {short_id(envelope.id)} {local_time(envelope.at)}", "dim"),
        (one_line(envelope.type, 40), "cyan"),
        (one_line(envelope.author or envelope.origin, 30), "bold"),
        one_line(_gist(event), 80),
    )


def _gist(event: Event) -> str:
    if event.body is None:
        return "(erased)"
    body = msgspec.json.decode(event.body)
    text = body.get("text") if isinstance(body, dict) else None
    return text if isinstance(text, str) else event.body.decode()
