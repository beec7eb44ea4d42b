"""The `sync` command."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from yesterlog.api.cli.options import accept_project, confirm, open_memory, progress_bars, project
from yesterlog.api.cli.terminal import counted, local_time, say, say_json, warn
from yesterlog.api.memory import Memory
from yesterlog.api.operations.sync import SyncStatus
from yesterlog.events.errors import InvalidInput

_SKIPS_SHOWN = 10


def sync_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        metavar="FOLDER",
        help="one that something else carries; it is not encrypted (default: the last one)",
    )
    parser.add_argument(
        "--include-private", action=BooleanOptionalAction, help="send private events too"
    )
    for flag, text in (("--exclude", "leave a project out"), ("--include", "undo an --exclude")):
        parser.add_argument(
            flag, type=project, action="append", default=[], metavar="PROJECT", help=text
        )
    parser.add_argument(
        "-y", "--yes", action="store_true", help="do not ask about an unknown project"
    )
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--status", action="store_true", help="show the folder and what waits")
    only.add_argument("--stop", action="store_true", help="stop syncing; the files stay")
    accept_project(parser)


def sync_command(args: Namespace) -> None:
    if args.project:  # ignoring it would send the other projects too
        raise InvalidInput("sync covers the whole home; leave projects out with --exclude")
    has_choices = args.exclude or args.include or args.include_private is not None
    if (args.status or args.stop) and has_choices:
        raise InvalidInput("--status and --stop change no choices; give those by themselves")
    with open_memory() as memory:
        (_status if args.status else _stop if args.stop else _sync)(memory, args)


def say_sync(status: SyncStatus) -> None:
    away = "" if status.reachable else ", which is away or empty"
    say(f"Syncing through {status.folder}{away}. Waiting: {counted(status.waiting, 'event')}.")
    times = (("sent", status.sent_at), ("received", status.received_at))
    say(" ".join(f"Last {verb}: {local_time(at) if at else 'never'}." for verb, at in times))
    say("Private events are sent too." if status.private else "Private events stay here.")
    if status.excluded:
        say(f"Left out: {', '.join(status.excluded)}")
    _warn_of(status.skipped)


def _sync(memory: Memory, args: Namespace) -> None:
    before = memory.sync_status()
    for named in args.exclude:
        # A slip of the keys would send the very project that was to stay.
        if not memory.status(named, digests=False).projects:
            warn(f"Nothing is recorded for {named} yet. `yesterlog projects` lists the names.")
            if not (args.yes or confirm("Sync every other project?")):
                raise InvalidInput("nothing was sent or changed; add --yes to go ahead")
    with progress_bars() as progress:
        synced = memory.sync(
            args.folder,
            include_private=args.include_private,
            exclude=args.exclude,
            include=args.include,
            progress=progress,
        )
    _warn_of(synced.skipped)
    if args.json:
        return say_json(synced)
    say(f"Sent {counted(synced.sent, 'event')} and received {synced.received:,}: {synced.folder}")
    if before is None or before.folder != synced.folder:
        warn("The folder is not encrypted. While the daemon runs it syncs, until `sync --stop`.")
        if before:
            warn(f"The files in {before.folder} stay, and `forget` no longer reaches them.")
    elif args.exclude or args.include_private is False:
        warn("What was sent before stays in the folder and on your other machines.")


def _status(memory: Memory, args: Namespace) -> None:
    status = memory.sync_status()
    if args.json:
        say_json({"sync": status})
    elif status:
        say_sync(status)
    else:
        say("No folder is set for sync.")


def _stop(memory: Memory, args: Namespace) -> None:
    folder = memory.stop_syncing()
    if args.json:
        say_json({"stopped": folder})
    else:
        say(f"Stopped syncing through {folder}. The files stay, and erasures no longer cross.")


def _warn_of(skipped: list[str]) -> None:
    for skip in skipped[:_SKIPS_SHOWN]:
        warn(f"Not read in full: {skip}")
    if more := skipped[_SKIPS_SHOWN:]:
        warn(f"And {counted(len(more), 'more file')}.")
