"""The `repair` command."""

from argparse import ArgumentParser, Namespace

from yesterlog.api.cli.options import add_project, open_memory, progress_bars
from yesterlog.api.cli.terminal import counted, one_line, say, say_json, warn


def repair_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="transcripts or rules files that were imported from outside the clients' history",
    )
    parser.add_argument("--dry-run", action="store_true", help="only say what would change")
    add_project(parser, "none; give the one that PATH was imported with")


def repair_command(args: Namespace) -> None:
    with open_memory() as memory, progress_bars() as progress:
        done = memory.repair(
            args.paths, project=args.project, dry_run=args.dry_run, progress=progress
        )
        if done.applied:
            memory.index(progress=progress)
    if args.json:
        return say_json(done)
    for sign, memories in (("-", done.withdrawn), ("+", done.learned)):
        for each in memories:
            say(f"{sign} {each.id[:8]}  {one_line(each.text, 100) or '(private)'}")
    say(
        f"Read {counted(done.sessions_read, 'session')} again."
        f" Steps: {done.steps_added:,} added, {done.steps_amended:,} amended."
        f" Memories: {len(done.learned):,} learned, {len(done.withdrawn):,} withdrawn."
    )
    if not done.applied:
        warn("This was a dry run; nothing was changed.")
    elif done.withdrawn:
        warn("`yesterlog pin ID` brings a withdrawn memory back.")
