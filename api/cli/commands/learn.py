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
    how.add_argument(
        "--unattended",
        choices=("on", "off"),
        help="let it run by itself after sessions end, in every project, under the daily cap",
    )
    who = parser.add_mutually_exclusive_group()
    who.add_argument(
        "--platform",
        metavar="NAME",
        help="the client that answers, or `server` (default: the configured server, or else the"
        " client that this project uses most)",
    )
    who.add_argument(
        "--command", dest="program", metavar="COMMAND", help="one that reads a prompt and replies"
    )
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def learn_command(args: argparse.Namespace) -> int:
    if (args.batch or args.reply is not None) and (args.platform or args.program):
        raise UsageError("--batch and --reply take neither --platform nor --command")
    with options.open_memory() as memory:
        if args.batch:
            _print_batch(memory, args)
        elif args.reply is not None:
            _take_reply(memory, args)
        elif args.unattended:
            _switch_unattended(memory, args)
        else:
            return _learn(memory, args)
    return 0


def offer_unattended(memory: Memory) -> None:
    """For `setup`, on a terminal."""
    if memory.learn_unattended() is None and (recipient := memory.default_learner()):
        warn(
            f"Yesterlog can learn by itself, by sending your turns to {recipient}: those of past"
            " sessions, then each session's when it ends, in every project that is switched on,"
            f" up to {memory.settings.learning.daily_tokens:,} tokens a day."
        )
        if options.confirm("Allow that?"):
            memory.learn_unattended(True)
            warn("`yesterlog learn --unattended off` stops it.")


def _learn(memory: Memory, args: argparse.Namespace) -> int:
    who = {"project": args.project, "client": args.platform, "command": args.program}
    plan = memory.learn_plan(**who)
    backlog = plan.backlog
    if not backlog.turns:
        explain_empty(memory, args.project, _NOTHING_NEW)
        if args.json:
            say_json(memory.learn(**who))
        return 0
    warn(
        f"This sends {counted(backlog.turns, 'turn')} of yours from"
        f" {counted(backlog.sessions, 'session')} of {one_line(plan.project)}, with clips of the"
        " agent's messages and the project's memories. Nothing private is sent, and no tool output."
        f"\nTo: {plan.recipient}"
        f"\nCost: about {backlog.tokens:,} tokens,"
        f" in {counted(backlog.batches, 'batch', 'batches')}."
    )
    if not args.yes and not options.confirm("Go on?"):
        warn("Nothing was sent." + ("" if sys.stdin.isatty() else " Add --yes to agree."))
        return 1

    def report(task: str, done: int, total: int) -> None:
        warn(f"Read {done:,} of {counted(total, 'turn')}." if done else "Asking the model...")

    learned = memory.learn(**who, progress=report)
    _report(args, learned)
    if learned.kept and not args.json:
        say("`yesterlog memories` shows what is in effect, and `yesterlog dismiss ID` ends one.")
    return 0


def _switch_unattended(memory: Memory, args: argparse.Namespace) -> None:
    on = args.unattended == "on"
    recipient = memory.learn_unattended(on, client=args.platform, command=args.program)
    if args.json:
        say_json({"unattended": recipient})
    elif recipient is None:
        say("Nothing is sent unless you run `yesterlog learn`.")
    elif on:
        say(f"After sessions end, the daemon sends your unread turns to {recipient}.")
    else:
        say(f"{recipient} still learns unattended, until you remove `[model]` from the settings.")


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
