"""`remember`, `memories`, `correct`, `retract`, `pin` and `unpin`."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from yesterlog.api.cli import options
from yesterlog.api.cli.hints import explain_empty
from yesterlog.api.cli.terminal import (
    UsageError,
    local_time,
    one_line,
    say,
    say_json,
    short_id,
    warn,
)

if TYPE_CHECKING:
    from yesterlog.api.memory import Memory
    from yesterlog.processors.learning.lessons.results import Suggestion
    from yesterlog.projections.ledger.records import MemoryRecord

_KINDS = ("decision", "convention", "preference", "fix", "fact")


def remember_arguments(parser: argparse.ArgumentParser) -> None:
    _add_text(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--project",
        type=options.project,
        help="a project's name or folder (default: the current folder's)",
    )
    where.add_argument(
        "--global",
        dest="personal",
        action="store_true",
        help="a personal memory: recalled in every project, and never shared",
    )
    parser.add_argument("--at", type=options.timestamp, metavar="TIME", help="when it became true")
    parser.add_argument("--kind", choices=_KINDS, default="fact", help="what it is (default: fact)")
    parser.add_argument("--tag", action="append", default=[], help="a tag; may be repeated")
    parser.add_argument(
        "--path",
        action="append",
        default=[],
        metavar="GLOB",
        help="the files that it is about, relative to the repository; may be repeated",
    )
    parser.add_argument("--private", action="store_true", help="show it only when asked to")
    parser.add_argument("--pin", action="store_true", help="pin it as well")


def remember_command(args: argparse.Namespace) -> None:
    text = _text(args)
    with options.open_memory() as memory:
        id = memory.remember(
            text,
            project=args.project,
            personal=args.personal,
            at=args.at,
            kind=args.kind,
            tags=args.tag,
            paths=args.path,
            privacy_tags=["private"] if args.private else [],
        )
        if args.pin:
            memory.pin(id)
        _warn_of_redaction(memory, id, text)
    _report(args, "Remembered", id)


def memories_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_project(parser)
    parser.add_argument("--all", action="store_true", help="include retired memories")
    options.add_bound(parser, "as_of", "what was true then")
    options.add_bound(parser, "known_at", "what the log held then")
    add_include_private(parser)


def memories_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        found = memory.memories(
            project=args.project,
            all=args.all,
            as_of=args.as_of,
            known_at=args.known_at,
            include_private=args.include_private,
        )
        waiting = 0 if args.json or args.all else len(memory.suggestions(project=args.project))
        if not found and not waiting and not args.json:
            usual = "No memories here. Store one with `yesterlog remember TEXT`."
            then = args.as_of or args.known_at
            explain_empty(memory, args.project, "No memories at that time." if then else usual)
    if args.json:
        say_json({"memories": found})
        return
    for record in found:
        say_memory(record)
    if waiting:
        warn(f"Waiting for your review: {waiting:,}. Run `yesterlog suggestions`.")


def correct_arguments(parser: argparse.ArgumentParser) -> None:
    add_id(parser)
    _add_text(parser)


def correct_command(args: argparse.Namespace) -> None:
    text = _text(args)
    with options.open_memory() as memory:
        id = memory.correct(args.id, text)
        _warn_of_redaction(memory, id, text)
    _report(args, "Replaced it with", id)


def retract_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        _report(args, "Retracted", memory.retract(args.id))


def pin_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        _report(args, "Pinned", memory.pin(args.id))


def unpin_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        _report(args, "Unpinned", memory.unpin(args.id))


def add_id(
    parser: argparse.ArgumentParser,
) -> None:
    parser.add_argument("id", metavar="ID", help="a memory's id, or any unique start of it")
    options.accept_project(parser)


retract_arguments = pin_arguments = unpin_arguments = add_id


def add_include_private(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--include-private", action="store_true", help="show private memories too")


def say_memory(record: MemoryRecord, mark: str = "") -> None:
    needs_notice = record.stale or record.status != "current"
    say(
        mark,
        (short_id(record.id), "cyan"),
        (local_time(record.at), "dim"),
        one_line(record.text, 200) or "(erased)",
        (f"[{', '.join(_labels(record))}]", "yellow" if needs_notice else "dim"),
    )


def scope_labels(memory: MemoryRecord | Suggestion) -> list[str]:
    """Whose lesson it is, if one person's, and when it applies."""
    is_one_persons = memory.origin == "user" and memory.author
    return [
        f"by {one_line(memory.author or '', 40)}" if is_one_persons else "",
        f"for {one_line(' '.join(memory.paths))}" if memory.paths else "",
        f"when: {one_line(memory.situation.name, 60)}" if memory.situation else "",
    ]


def _labels(record: MemoryRecord) -> list[str]:
    heir = record.superseded_by or record.merged_into
    status = f"{record.status} {'by' if record.superseded_by else 'into'} {short_id(heir or '')}"
    labels = [
        record.kind,
        status if heir else record.status if record.status != "current" else "",
        "pinned" if record.pinned else "",
        "" if record.project else "personal",
        "" if record.privacy == "open" else record.privacy,
        "" if record.origin == "user" else f"from {record.origin}",
        *scope_labels(record),
        f"on {one_line(record.side_branch)}" if record.side_branch else "",
        f"stale: {one_line(' '.join(record.stale))}" if record.stale else "",
        f"{len(record.sources)} sources" if len(record.sources) > 1 else "",
        *(f"may conflict with {short_id(id)}" for id in record.conflicts[:3]),
        *(f"#{one_line(tag, 30)}" for tag in record.tags),
    ]
    return [label for label in labels if label]


def _add_text(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", metavar="TEXT", help="the memory, or - to read it")
    parser.set_defaults(free_text="text")


def _text(args: argparse.Namespace) -> str:
    if not args.text:
        raise UsageError("give the memory's text")
    if args.text == ["-"]:
        return sys.stdin.buffer.read().decode(errors="replace")
    return " ".join(args.text)


def _warn_of_redaction(memory: Memory, id: str, text: str) -> None:
    stored = memory.show(id, include_private=True).text
    if stored.count("[REDACTED") > text.count("[REDACTED"):
        warn(f"Part of it looks like a secret, so it is stored as: {one_line(stored, 200)}")


def _report(args: argparse.Namespace, verb: str, id: str) -> None:
    if args.json:
        say_json({"id": id})
    else:
        say(verb, (short_id(id), "cyan"))
