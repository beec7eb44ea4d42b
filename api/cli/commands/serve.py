"""serve, stop, off and on."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from yesterlog.api.cli.options import add_project, open_memory
from yesterlog.api.cli.terminal import say, say_json, warn
from yesterlog.api.ipc import client, control, files
from yesterlog.events.errors import YesterlogError


def serve_arguments(parser: ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("-d", "--detach", action="store_true", help="run in the background")
    mode.add_argument("--status", action="store_true", help="only report on the running daemon")
    parser.add_argument("--port", type=_port, help="move the HTTP API to this port, for good")
    parser.add_argument(
        "--idle",
        type=_minutes,
        metavar="MINUTES",
        help=f"exit after so long unused; 0 is never (default: 0, detached {control.IDLE_MINUTES})",
    )


def serve_command(args: Namespace) -> int:
    home = Path(client.home_from_environment())
    if args.port and not args.status:
        _move(home, args.port)
    if args.detach:
        minutes = control.IDLE_MINUTES if args.idle is None else args.idle
        control.ensure_running(home, idle_minutes=minutes)
    elif not args.status:
        _run_here(home, args)
    report = client.ping(home)
    if report is None:
        reason = control.last_failure(home)
        silent = files.lock_holder(home) is not None
        state = "the daemon does not answer" if silent else "no daemon is running"
        raise YesterlogError(f"{state}; the last start failed: {reason}" if reason else state)
    _say_report(report, args)
    return 1 if args.status and report["problems"] else 0


def _run_here(home: Path, args: Namespace) -> None:
    """Returns only if another daemon serves the home."""
    import sys

    import msgspec

    from yesterlog.api.daemon import process

    while not control.answers(home):
        if started := process.start(home, 60 * (args.idle or 0)):
            _say_report(msgspec.to_builtins(started.report()), args)
            sys.stdout.flush()
            started.run()
    warn("A daemon is running already.")


def _move(home: Path, port: int) -> None:
    from yesterlog.api.ipc.endpoint import endpoint

    if endpoint(home).port != port:
        endpoint(home, move_to=port)
        control.stop(home)
        warn("The port has changed. Run `yesterlog setup` again if a client uses MCP over HTTP.")


def _say_report(report: dict[str, Any], args: Namespace) -> None:
    token_file = str(Path(report["home"], files.TOKEN))
    if args.json:
        say_json(report | {"token_file": token_file})
        return
    say(f"Process {report['pid']} serves {report['home']}")
    if report["url"]:
        say(f"HTTP API: {report['url']} (its token is in {token_file})")
    for problem in report["problems"]:
        warn(f"Problem {problem}")


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**16:
        raise ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def _minutes(text: str) -> float:
    try:
        minutes = float(text)
    except ValueError:
        minutes = math.nan
    if not minutes >= 0:
        raise ArgumentTypeError(f"{text!r} is not a number of minutes")
    return minutes


def stop_arguments(parser: ArgumentParser) -> None:
    pass


def stop_command(args: Namespace) -> None:
    stopped = control.stop(client.home_from_environment())
    if args.json:
        say_json({"stopped": stopped})
    else:
        warn("Stopped. The next hook starts it again." if stopped else "No daemon was running.")


def off_arguments(parser: ArgumentParser) -> None:
    add_project(parser)


def off_command(args: Namespace) -> None:
    _switch(args, on=False, effect="Hooks record and deliver nothing in {}. Its history stays.")


def on_arguments(parser: ArgumentParser) -> None:
    add_project(parser)


def on_command(args: Namespace) -> None:
    _switch(args, on=True, effect="Hooks are on in {}, and record from the next session.")


def _switch(args: Namespace, *, on: bool, effect: str) -> None:
    with open_memory() as memory:
        key = memory.switch(on, project=args.project)
    if args.json:
        say_json({"project": key, "on": on})
    else:
        warn(effect.format(key))
