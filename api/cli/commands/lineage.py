"""`history`, `diff` and `restore`."""

from __future__ import annotations

import argparse
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from yesterlog.api.cli import options
from yesterlog.api.cli.commands.memories import add_id, add_include_private, say_memory
from yesterlog.api.cli.terminal import (
    UsageError,
    local_time,
    one_line,
    say,
    say_json,
    short_id,
    warn,
)
from yesterlog.api.cli.track_records import say_track_record

if TYPE_CHECKING:
    from yesterlog.processors.dreaming.history import MemoryChange
    from yesterlog.projections.ledger.changes import Changes


def history_arguments(parser: argparse.ArgumentParser) -> None:
    add_id(parser)
    add_include_private(parser)


def history_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        history = memory.history(args.id, include_private=args.include_private)
    if args.json:
        say_json(history)
        return
    for record in history.lineage:
        say_memory(record, "*" if record.id == history.memory.id else " ")
    if history.sources:
        say(("\nLearned from", "bold"))
    for source in history.sources:
        text = one_line(source.text or f"({source.type}, not shown)")
        said = f"{source.origin}: {f'“{one_line(source.quote, 300)}”' if source.quote else text}"
        say(" ", (short_id(source.id), "cyan"), (local_time(source.at), "dim"), said)
    if history.changes:
        say(("\nChanges", "bold"))
    for change in history.changes:
        _say_change(change)
    if history.deliveries:
        say(("\nDelivered", "bold"))
    for told in history.deliveries:
        to = f"{short_id(told.memory)} to {told.agent or 'an agent'}"
        say(" ", (local_time(told.at), "dim"), to, f"in {told.session}" if told.session else "")
    if (track := history.track_record) and (track.delivered or track.refused):
        say_track_record(track)


def diff_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_project(parser)
    parser.add_argument(
        "--from",
        dest="start",
        type=options.timestamp,
        metavar="TIME",
        default="24h",
        help="the start (default: 24h)",
    )
    parser.add_argument(
        "--to", dest="end", type=options.timestamp, metavar="TIME", help="the end (default: now)"
    )
    parser.add_argument(
        "--dated", action="store_true", help="go by when things became true, not when recorded"
    )
    add_include_private(parser)


def diff_command(args: argparse.Namespace) -> None:
    if args.end and args.end < args.start:
        raise UsageError("--to is before --from, which is 24 hours ago unless given")
    with options.open_memory() as memory:
        changes = memory.diff(
            args.start,
            args.end,
            project=args.project,
            dated=args.dated,
            include_private=args.include_private,
        )
    if not _say_changes(args, changes):
        hint = "" if args.dated else " For the memories' own dates, add --dated."
        warn(f"No memory changed in that period.{hint}")


def restore_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_project(parser)
    parser.add_argument(
        "--to", type=options.timestamp, metavar="TIME", required=True, help="the time to go back to"
    )
    parser.add_argument("--dry-run", action="store_true", help="show what would change")
    add_include_private(parser)


def restore_command(args: argparse.Namespace) -> None:
    before = datetime.now(UTC).isoformat()
    with options.open_memory() as memory:
        changes = memory.restore(
            args.to,
            project=args.project,
            dry_run=args.dry_run,
            include_private=args.include_private,
        )
    if not _say_changes(args, changes):
        warn("No change to show.")
    elif args.dry_run:
        warn("Dry run: nothing was changed.")
    else:
        warn(f"Restored. To take this back, restore --to {before}")


def _say_change(change: MemoryChange) -> None:
    who = f"dream {short_id(change.run)}" if change.run else change.author or change.origin
    similarity = "" if change.similarity is None else f", similarity {change.similarity:.2f}"
    say(
        " ",
        (local_time(change.decided_at), "dim"),
        change.type.removeprefix("memory.").replace("conflict.noted", "possible conflict"),
        (" → ".join(map(short_id, change.targets)), "cyan"),
        f"by {who}" + (f": {change.reason}{similarity}" if change.reason else ""),
        ("(cancelled)" if change.cancelled else "", "yellow"),
    )


def _say_changes(args: argparse.Namespace, changes: Changes) -> bool:
    groups = {name: getattr(changes, name) for name in changes.__struct_fields__}
    if args.json:
        say_json(changes)
    else:
        for name, group in groups.items():
            for record in group:
                say_memory(record, name.ljust(8))
    return any(groups.values())
