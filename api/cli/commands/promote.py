"""`promote`."""

import argparse
import sys
from functools import partial
from pathlib import Path

from yesterlog.api.cli import options
from yesterlog.api.cli.terminal import counted, say, say_json, warn

_COLOURS = {"+": "green", "-": "red"}


def promote_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="an id, or any unique start of it")
    options.add_project(parser)
    parser.add_argument(
        "--platform",
        metavar="NAME",
        help="use this client's rules file (default: the one that is there, or AGENTS.md)",
    )
    parser.add_argument("--dry-run", action="store_true", help="only show the diff")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def promote_command(args: argparse.Namespace) -> int:
    folder = args.project if isinstance(args.project, Path) else None
    with options.open_memory() as memory:
        promote = partial(memory.promote, args.ids, folder=folder, client=args.platform)
        result = promote(dry_run=True)
        asks = result.written and not (args.yes or args.dry_run) and sys.stdin.isatty()
        if not args.json:
            for line in result.diff.splitlines():
                say((line, _COLOURS.get(line[:1], "")))
            sys.stdout.flush()
        elif asks:
            warn(result.diff)
        if asks and not options.confirm("Write it?"):
            warn("Nothing was changed.")
            return 1
        if not args.dry_run:
            result = promote()
    if args.json:
        say_json(result)
    elif not result.written:
        warn(f"{result.path} has it already.")
    elif args.dry_run:
        warn("Dry run: nothing was changed.")
    else:
        warn(f"Wrote {counted(len(result.written), 'lesson')} to {result.path}.")
    return 0
