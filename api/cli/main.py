"""The `yesterlog` program. Exit status: 0 done, 1 failed, 2 wrong usage."""

import argparse
import importlib
import os
import sys
from collections.abc import Callable

from yesterlog.api.cli.commands import COMMANDS
from yesterlog.api.cli.terminal import UsageError, warn
from yesterlog.events.errors import YesterlogError


def build_parser(only: str | None = None) -> argparse.ArgumentParser:
    """The parser of all commands, or, to start quickly, of one."""
    parser = argparse.ArgumentParser(
        prog="yesterlog",
        description="Memory for coding agents, kept as a log that you own.",
        epilog="Start with `yesterlog import`, then `yesterlog recall QUESTION`.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    for name in [only] if only else COMMANDS:
        module_name, summary = COMMANDS[name]
        module = importlib.import_module(f"yesterlog.api.cli.{module_name}")
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description)
        command.add_argument("--json", action="store_true", help="print JSON")
        getattr(module, f"{name}_arguments")(command)
        command.set_defaults(run=getattr(module, f"{name}_command"), parser=command)
    return parser


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = build_parser(argv[0] if argv and argv[0] in COMMANDS else None)
    args, unknown = parser.parse_known_args(argv)
    # Free text may start with a dash, as in `recall --no-verify`; such commands say where it goes.
    if unknown and getattr(args, "free_text", None) and not getattr(args, args.free_text):
        setattr(args, args.free_text, unknown)
    elif unknown:
        getattr(args, "parser", parser).error(f"unrecognized arguments: {' '.join(unknown)}")
    if args.version:
        from importlib.metadata import version

        print(f"yesterlog {version('yesterlog')}")
        return 0
    if args.command is None:
        parser.print_help(sys.stderr)
        return 2
    return _run(args)


def _run(args: argparse.Namespace) -> int:
    try:
        status = _run_in_callers_trace(args) or 0
        sys.stdout.flush()
    except UsageError as error:
        args.parser.print_usage(sys.stderr)
        warn(f"yesterlog {args.command}: error: {error}")
        return 2
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (YesterlogError, OSError) as error:
        warn(f"yesterlog: {error}")
        return 1
    except KeyboardInterrupt:
        warn("Interrupted. Nothing is lost: run the command again to go on.")
        return 130
    return status


def _run_in_callers_trace(args: argparse.Namespace) -> int | None:
    run: Callable[[argparse.Namespace], int | None] = args.run
    if "TRACEPARENT" not in os.environ:
        return run(args)
    from yesterlog.events.tracing import continuing

    with continuing(os.environ["TRACEPARENT"]):
        return run(args)
