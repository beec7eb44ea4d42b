"""The `yesterlog` program. Exit status: 0 done, 1 failed, 2 wrong usage."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from collections.abc import Callable

from yesterlog.api import garbage
from yesterlog.api.cli.catalog import COMMANDS, GROUPS, GUESSES
from yesterlog.api.cli.options import TIME_HELP, timestamp
from yesterlog.api.cli.terminal import UsageError, say, warn
from yesterlog.events.errors import YesterlogError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_SERVERS = frozenset({"serve", "worker", "mcp"})


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Else `forget --all` would mean --all-projects, and a new flag could break a script.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        """The cause, without the many lines of usage that would bury it."""
        warn(f"{self.prog}: {message}\n`{self.prog} --help` says how to use it.")
        sys.exit(2)


def build_parser(only: str | None = None) -> argparse.ArgumentParser:
    """The parser of all commands, or, to start quickly, of one."""
    parser = _Parser(prog="yesterlog")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    for name in [only] if only else COMMANDS:
        module_name, summary = COMMANDS[name]
        module = importlib.import_module(f"yesterlog.api.cli.commands.{module_name}")
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description)
        command.add_argument("--json", action="store_true", help="print JSON")
        getattr(module, f"{name}_arguments")(command)
        if any(action.type is timestamp for action in command._actions):
            command.epilog = TIME_HELP
        command.set_defaults(run=getattr(module, f"{name}_command"), parser=command)
    return parser


def main(argv: list[str] | None = None) -> int:
    if argv is None:
        argv = sys.argv[1:]
        if _SERVERS.isdisjoint(argv[:1]):
            garbage.collect_seldom()
    match argv:
        case []:
            warn(_overview())
            return 2
        case ["help" | "--help" | "-h"]:
            say(_overview())
            return 0
        case ["--version", *_]:
            from importlib.metadata import version

            say(f"yesterlog {version('yesterlog')}")
            return 0
        case ["help" | "--help" | "-h", *command]:
            return main([*command, "--help"] if command[0] in COMMANDS else command[:1])
        case ["--json", name, *rest] if name in COMMANDS:
            return main([name, "--json", *rest])
        case [name, *_] if name not in COMMANDS:
            warn(f"yesterlog: {_not_a_command(name)} `yesterlog --help` lists the commands.")
            return 2
    return _run(_parse(argv))


def _overview() -> str:
    lines = [
        "usage: yesterlog COMMAND [ARGUMENTS]",
        "",
        "Memory for coding agents, kept as a log that you own.",
    ]
    for title, commands in GROUPS.items():
        lines += ["", title, *(f"  {name:<12}{line}" for name, (_, line) in commands.items())]
    lines += [
        "",
        "Start with `yesterlog import` in a project. It says what to run next.",
        "`yesterlog COMMAND --help` explains one, and --version prints the version.",
        "Every command takes --json. The home is $YESTERLOG_HOME, or ~/.yesterlog.",
    ]
    return "\n".join(lines)


def _not_a_command(word: str) -> str:
    from difflib import get_close_matches

    if word.startswith("-"):
        return f"the command comes first, then options such as {word}."
    close = get_close_matches(word.lower(), [*COMMANDS, *GUESSES], n=1, cutoff=0.7)
    guess = f" Did you mean `yesterlog {GUESSES.get(close[0], close[0])}`?" if close else ""
    return f"there is no command {word!r}.{guess}"


def _parse(argv: list[str]) -> argparse.Namespace:
    args, unknown = build_parser(argv[0]).parse_known_args(argv)
    flags = [word for word in unknown if word.startswith("-") and word != "-" and " " not in word]
    # argparse ends a list at the first option, as in `import a --json b`, and leaves the rest.
    lists = [a.dest for a in args.parser._actions if a.nargs in ("*", "+") and not a.option_strings]
    # Free text may start with a dash, as in `recall --no-verify`.
    free_text = getattr(args, "free_text", None)
    if lists and (not flags or (free_text and not getattr(args, free_text))):
        setattr(args, lists[0], [*getattr(args, lists[0]), *unknown])
    elif unknown:
        advice = "; if that is part of the text, put the text in quotes" if free_text else ""
        args.parser.error(f"unrecognized arguments: {' '.join(flags or unknown)}{advice}")
    return args


def _run(args: argparse.Namespace) -> int:
    try:
        status = _run_in_callers_trace(args) or 0
        sys.stdout.flush()
    except UsageError as error:
        args.parser.error(str(error))
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except YesterlogError as error:
        warn(f"yesterlog: {error}")
        return 1
    except UnicodeEncodeError as error:  # only a path may hold such bytes
        warn(f"yesterlog: {error.object[:60]!a} is not valid {error.encoding} text")
        return 1
    except OSError as error:
        plain = error.filename and error.strerror
        warn(f"yesterlog: {error.filename}: {error.strerror}" if plain else f"yesterlog: {error}")
        return 1
    except KeyboardInterrupt:
        warn("Interrupted. Nothing is lost: run the command again to go on.")
        return 130
    return status


def _run_in_callers_trace(args: argparse.Namespace) -> int | None:
    run: Callable[[argparse.Namespace], int | None] = args.run
    if "TRACEPARENT" not in os.environ:
        return run(args)
    from yesterlog.events.telemetry.tracing import continuing

    with continuing(os.environ["TRACEPARENT"]):
        return run(args)
