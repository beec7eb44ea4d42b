"""`learn`."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from yesterlog.api.cli import options
from yesterlog.api.cli.hints import explain_empty
from yesterlog.api.cli.terminal import UsageError, counted, one_line, say, say_json, warn

if TYPE_CHECKING:
    from yesterlog.api.memory import Memory
    from yesterlog.processors.learning.lessons.results import Learned

_NOTHING_NEW = "Nothing is left to learn from: every turn has been read."


def learn_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_project(parser)
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--batch", action="store_true", help="print the next prompt, for any model")
    how.add_argument("--reply", metavar="BATCH", help="read that batch's reply from standard input")


def learn_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        if args.batch:
            _print_batch(memory, args)
        elif args.reply is not None:
            _take_reply(memory, args)
        else:
            raise UsageError("give --batch or --reply")


def _print_batch(memory: Memory, args: argparse.Namespace) -> None:
    batch = memory.learn_batch(project=args.project)
    if args.json:
        say_json(batch)
    elif batch.batch is None:
        explain_empty(memory, args.project, _NOTHING_NEW)
    else:
        say(batch.prompt)
        sys.stdout.flush()
        warn(f"Give the reply to `yesterlog learn --reply {batch.batch}`, on standard input.")


def _take_reply(memory: Memory, args: argparse.Namespace) -> None:
    from yesterlog.events.text_files import decode_text
    from yesterlog.processors.learning.lessons.reply import MAX_REPLY_BYTES, BadReply

    data = sys.stdin.buffer.read(MAX_REPLY_BYTES + 1)
    try:
        if len(data) > MAX_REPLY_BYTES:
            raise BadReply(f"the reply is over {MAX_REPLY_BYTES:,} bytes")
        learned = memory.learn_reply(args.reply, decode_text(data))
    except BadReply as error:
        raise BadReply(f"{error}. Nothing was stored, and the batch still waits.") from error
    _report(args, learned)


def _report(args: argparse.Namespace, learned: Learned) -> None:
    if args.json:
        say_json(learned)
        return
    say(f"{counted(learned.kept, 'lesson')} took effect, or gained evidence.")
    if learned.suggested:
        say(f"Waiting for your review: {learned.suggested:,}. Run `yesterlog suggestions`.")
    if learned.dropped:
        say(f"Dropped: {learned.dropped:,} ({one_line('; '.join(learned.reasons), 300)}).")
