"""resume and audit."""

import textwrap
from argparse import ArgumentParser, Namespace

from yesterlog.api.cli.options import add_project, full_session_id, open_memory, positive
from yesterlog.api.cli.terminal import local_time, one_line, say, say_json, short_id, warn
from yesterlog.api.memory import Memory
from yesterlog.api.operations.delivery import RESUME_BUDGET
from yesterlog.events.errors import NotFound
from yesterlog.events.sources.client_names import CLIENT_NAMES
from yesterlog.processors.delivery.deliveries import Delivery


def resume_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "--budget",
        type=positive,
        default=RESUME_BUDGET,
        metavar="TOKENS",
        help=f"at most so many tokens (default: {RESUME_BUDGET})",
    )
    parser.add_argument(
        "--client",
        choices=CLIENT_NAMES,
        help="exactly what this client is told unasked: without the rules files that it loads, or a"
        " finished last session",
    )


def resume_command(args: Namespace) -> None:
    with open_memory() as memory:
        memory.extract()
        context = memory.resume(project=args.project, budget=args.budget, client=args.client)
    if args.json:
        say_json(context)
    elif context.text:
        say(context.text)
    else:
        warn("A new session here would be told nothing. Try `yesterlog import` or `remember`.")


def audit_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "session", nargs="?", metavar="SESSION", help="its id (default: the project's latest)"
    )
    add_project(parser)
    parser.add_argument("--include-private", action="store_true", help="show private ones too")


def audit_command(args: Namespace) -> None:
    with open_memory() as memory:
        session = (
            _latest(memory, args) if args.session is None else full_session_id(memory, args.session)
        )
        deliveries = memory.audit(session, include_private=args.include_private)
    if args.json:
        say_json({"session": session, "deliveries": deliveries})
        return
    for delivery in deliveries:
        _say_delivery(delivery)
    if not deliveries:
        warn(f"Session {session} was told nothing. Only those after `yesterlog setup` are told.")


def _latest(memory: Memory, args: Namespace) -> str:
    sessions = memory.sessions(project=args.project, include_private=args.include_private)
    if not sessions:
        raise NotFound("this project has no session; see `yesterlog sessions --all-projects`")
    return next((session.id for session in sessions if not session.parent), sessions[0].id)


def _say_delivery(delivery: Delivery) -> None:
    say(
        (short_id(delivery.id), "yellow"),
        (local_time(delivery.at), "dim"),
        (one_line(delivery.occasion), "bold"),
        (one_line(delivery.agent or ""), "cyan"),
    )
    if delivery.query:
        say("  for:", one_line(delivery.query))
    for item in dict.fromkeys(delivery.items):  # a summary is delivered in several parts
        score = "    -" if item.score is None else f"{item.score:5.2f}"
        say(" ", (short_id(item.id), "yellow"), score, one_line(item.reason))
    say((textwrap.indent(delivery.text, "  | ", lambda _: True), "dim"))
    say()
