"""resume and audit."""

import textwrap
from argparse import ArgumentParser, Namespace

from yesterlog.api.cli.options import add_project, open_memory, positive
from yesterlog.api.cli.terminal import local_time, one_line, say, say_json, short_id, warn
from yesterlog.api.facade.auditing import Delivery
from yesterlog.api.facade.delivering import RESUME_BUDGET


def resume_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "--budget",
        type=positive,
        default=RESUME_BUDGET,
        metavar="TOKENS",
        help="at most so many tokens (default: %(default)s)",
    )


def resume_command(args: Namespace) -> None:
    with open_memory() as memory:
        memory.extract()
        context = memory.resume(project=args.project, budget=args.budget)
    if args.json:
        say_json(context)
    elif context.text:
        say(context.text)
    else:
        warn("A new session here would be told nothing. Try `yesterlog import` or `remember`.")


def audit_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("session", help="a session's id, as `yesterlog sessions` lists it")
    parser.add_argument("--include-private", action="store_true", help="show private ones too")


def audit_command(args: Namespace) -> None:
    with open_memory() as memory:
        deliveries = memory.audit(args.session, include_private=args.include_private)
    if args.json:
        say_json({"session": args.session, "deliveries": deliveries})
        return
    for delivery in deliveries:
        _say_delivery(delivery)
    if not deliveries:
        warn("That session was told nothing.")


def _say_delivery(delivery: Delivery) -> None:
    say(
        (short_id(delivery.id), "yellow"),
        (local_time(delivery.at), "dim"),
        (one_line(delivery.occasion), "bold"),
        (one_line(delivery.agent or ""), "cyan"),
    )
    if delivery.query:
        say("  for:", one_line(delivery.query))
    for item in delivery.items:
        score = "    -" if item.score is None else f"{item.score:5.2f}"
        say(" ", (short_id(item.id), "yellow"), score, one_line(item.reason))
    say((textwrap.indent(delivery.text, "  | ", lambda _: True), "dim"))
    say()
