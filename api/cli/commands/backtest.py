"""backtest."""

import textwrap
from argparse import ArgumentParser, Namespace
from collections import Counter

from yesterlog.api.cli.hints import explain_empty
from yesterlog.api.cli.options import add_project, open_memory, positive, progress_bars
from yesterlog.api.cli.terminal import counted, local_time, one_line, say, say_json, short_id
from yesterlog.api.memory import Memory
from yesterlog.processors.delivery.backtest.replay import Backtest, BacktestDelivery
from yesterlog.projections.code.parsing import command_of

_SHOWN = 10


def backtest_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "--last", type=positive, default=_SHOWN, metavar="N", help=f"deliveries (default: {_SHOWN})"
    )
    parser.add_argument("--full", action="store_true", help="show their exact text")


def backtest_command(args: Namespace) -> None:
    with open_memory() as memory:
        with progress_bars() as progress:
            result = memory.backtest(project=args.project, progress=progress)
        if args.json:
            say_json(result)
            return
        if not result.sessions:
            explain_empty(memory, args.project, "No sessions here. Try `yesterlog import`.")
            return
        for delivery in _worth_showing(result)[-args.last :]:
            _say_delivery(memory, delivery, args.full)
        for refusal in result.refusals[-args.last :]:
            when = (local_time(refusal.at), "dim"), (short_id(refusal.session), "cyan")
            say(*when, ("refused", "bold"), one_line(refusal.subject, 100))
            say(" ", (short_id(refusal.memory), "yellow"), one_line(refusal.rule, 140))
            say()
        _say_totals(result)
        if memory.learn_backlog(project=args.project).turns:
            say("`yesterlog learn` finds the lessons in this history; then run this again.")


def _worth_showing(result: Backtest) -> list[BacktestDelivery]:
    """Sessions start much alike, so the latest start stands for all."""
    starts = [each for each in result.deliveries if each.occasion == "start"][-1:]
    packs = ("start", "subagent", "compaction")
    return [each for each in result.deliveries if each.occasion not in packs or each in starts]


def _say_delivery(memory: Memory, delivery: BacktestDelivery, full: bool) -> None:
    cause = memory.show(delivery.step) if delivery.step else None
    about = cause.text if cause else ""
    if cause and cause.tool:
        about = command_of(cause.tool) or " ".join(cause.tool.files)
    say(
        (local_time(delivery.at), "dim"),
        (short_id(delivery.session), "cyan"),
        (delivery.occasion, "bold"),
        one_line(about, 70),
        (f"({counted(delivery.tokens, 'token')})", "dim"),
    )
    if full or not delivery.items:
        say(textwrap.indent(delivery.text, "  | "))
    for item in () if full else delivery.items:
        say(
            " ",
            (short_id(item.id), "yellow"),
            one_line(item.text, 300 if delivery.occasion == "failure" else 140),
            (f"[{item.reason}]", "dim"),
        )
    say()


def _say_totals(result: Backtest) -> None:
    occasions = Counter(delivery.occasion for delivery in result.deliveries)
    say(f"Replayed {counted(result.sessions, 'session')}.")
    say(f"  Prompts that got something: {occasions['prompt']:,} of {result.prompts:,}")
    say(f"  Failures that got a fix: {occasions['failure']:,} of {result.failures:,}")
    if result.recurring_failures:
        met = f"{result.recurring_failures_met:,} of {result.recurring_failures:,}"
        say(f"  Of the kinds that two earlier sessions had got past: {met}")
    say(f"  Files and commands that got a lesson: {occasions['file'] + occasions['command']:,}")
    if result.repeats:
        met = f"{sum(repeat.met for repeat in result.repeats):,} of {len(result.repeats):,}"
        say(f"  Instructions that you repeated, and the agent would have been told first: {met}")
    if result.refusals:
        say(f"  Calls that your guards would have stopped: {len(result.refusals):,}")
    say(f"  Tokens for the median session: {result.median_tokens:,}")
    for note in result.notes:
        say((note, "dim"))
