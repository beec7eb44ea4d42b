"""team init, join, leave, status and sync."""

import getpass
import os
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from typing import get_args

from yesterlog.api.cli.options import add_project, open_memory, positive
from yesterlog.api.cli.terminal import (
    UsageError,
    counted,
    local_time,
    say,
    say_json,
    say_table,
    short_id,
    warn,
)
from yesterlog.events.errors import InvalidInput
from yesterlog.events.kafka.connection import DEFAULT_TOPIC, Connection, Mechanism
from yesterlog.processors.relay.membership import Round, TeamStatus

_ALL = "all that are shared"


def team_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True)

    def action(name: str, run: Callable[[Namespace], int | None], help: str) -> ArgumentParser:
        sub = actions.add_parser(name, help=help, description=f"{help[0].upper()}{help[1:]}.")
        sub.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON")
        sub.set_defaults(act=run, parser=sub)
        return sub

    init = action("init", _init, "create the team's topic, or check the one that exists")
    add_connection(init)
    init.add_argument("--partitions", type=positive, default=6, help="fixed for good (default: 6)")
    init.add_argument(
        "--compaction-hours",
        type=float,
        default=24,
        metavar="HOURS",
        help="how long erased text may wait for compaction (default: 24)",
    )
    join = action("join", _join, "share a project's memories with the team, and take theirs")
    add_connection(join)
    add_project(join)
    join.add_argument("--name", help="your name in the team (default: your login)")
    join.add_argument("--steps", action="store_true", help="share sessions too, with tool output")
    join.add_argument(
        "--as", dest="shared_as", metavar="NAME", help="the team's name for the project"
    )
    add_project(action("leave", _leave, "stop sharing a project"))
    add_project(action("status", _status, "show lag and members"), _ALL)
    add_project(action("sync", _sync, "receive and send once, without the daemon"), _ALL)


def team_command(args: Namespace) -> int:
    return args.act(args) or 0


def add_connection(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("Kafka").add_argument
    add("--brokers", required=True, metavar="HOST:PORT", help="one or more, with commas between")
    add("--topic", default=DEFAULT_TOPIC, help=f"the team's topic (default: {DEFAULT_TOPIC})")
    add("--tls", action="store_true", help="use TLS, trusting the system's authorities")
    add("--ca-file", metavar="FILE", help="use TLS, trusting this authority")
    add("--user", help="log in with SASL")
    add("--password-env", metavar="VARIABLE", help="the variable that holds the password")
    add("--password-file", metavar="FILE", help="a file with the password that only you can read")
    mechanisms = get_args(Mechanism)
    add("--mechanism", choices=mechanisms, default=mechanisms[0], help=f"default: {mechanisms[0]}")
    add("--cert-file", metavar="FILE", help="use mutual TLS, with this PEM certificate")
    add("--key-file", metavar="FILE", help="its key, unless the same file holds it")
    add("--token-url", metavar="URL", help="use OAuth; the user and password are the client's")
    add("--token-scope", metavar="SCOPE", help="the scope to ask that URL for")
    add("--token-file", metavar="FILE", help="use OAuth, with a token that you keep fresh there")


def connection_of(args: Namespace) -> Connection:
    try:
        return Connection(
            brokers=tuple(broker.strip() for broker in args.brokers.split(",")),
            topic=args.topic,
            tls=args.tls,
            ca_file=_absolute(args.ca_file),
            user=args.user,
            mechanism=args.mechanism,
            password_env=args.password_env,
            password_file=_absolute(args.password_file),
            cert_file=_absolute(args.cert_file),
            key_file=_absolute(args.key_file),
            token_url=args.token_url,
            token_scope=args.token_scope,
            token_file=_absolute(args.token_file),
        )
    except InvalidInput as error:
        raise UsageError(str(error)) from error


def _absolute(path: str | None) -> str | None:
    return os.path.abspath(os.path.expanduser(path)) if path else None


def _init(args: Namespace) -> None:
    connection = connection_of(args)
    with open_memory() as memory:
        topic = memory.team_init(
            connection, partitions=args.partitions, compaction_hours=args.compaction_hours
        )
    if args.json:
        say_json(topic)
    else:
        layout = f"{counted(topic.partitions, 'partition')}, {counted(topic.replicas, 'replica')}"
        say("Created" if topic.created else "Found", f"the topic {topic.name} ({layout}).")
        warn("Each member now runs `yesterlog team join` in the project's folder.")
    if topic.compaction_seconds is None:
        warn("Set max.compaction.lag.ms on the topic, or erased text may stay on it for long.")


def _join(args: Namespace) -> None:
    connection = connection_of(args)
    with open_memory() as memory:
        first = memory.team_join(
            connection,
            member=getpass.getuser() if args.name is None else args.name,
            project=args.project,
            steps=args.steps,
            shared_as=args.shared_as,
        )
    if args.json:
        say_json(first)
        return
    say(f"Sharing the {'memories and steps' if args.steps else 'memories'} of {first.project}.")
    _say_round(first)
    warn("The daemon (`yesterlog serve`) keeps it in step; `yesterlog team sync` does one round.")
    if connection.password_env:
        warn(f"The daemon needs {connection.password_env} too; --password-file avoids that.")


def _leave(args: Namespace) -> None:
    with open_memory() as memory:
        status = memory.team_leave(project=args.project)
    if args.json:
        say_json({"project": status.project, "unsent": status.to_send})
    else:
        say(f"{status.project} is no longer shared. What was shared stays with the team.")
    if status.to_send:
        warn(f"{counted(status.to_send, 'record')} could not be sent; joining again sends them.")


def _sync(args: Namespace) -> None:
    with open_memory() as memory:
        rounds = memory.team_sync(project=args.project)
    if args.json:
        say_json({"projects": rounds})
        return
    for one in rounds:
        _say_round(one)


def _status(args: Namespace) -> int:
    with open_memory() as memory:
        statuses = memory.team_status(project=args.project)
    if args.json:
        say_json({"projects": statuses})
    elif not statuses:
        warn("Nothing is shared with a team. `yesterlog team join` shares a project.")
    else:
        for status in statuses:
            _say_status(status)
    return int(any(status.problem for status in statuses))


def _say_round(one: Round) -> None:
    dead_letters = f"dead-lettered {one.set_aside:,} (see `team status`)" if one.set_aside else ""
    say(f"{one.project}: sent {one.sent:,}, received {one.received:,}", (dead_letters, "yellow"))


def _say_status(status: TeamStatus) -> None:
    connection = status.connection
    say((status.project, "bold"), f"on {connection.topic} at {', '.join(connection.brokers)}")
    behind = "unknown" if status.to_receive is None else f"{status.to_receive:,}"
    say(f"To send: {status.to_send:,}. To receive: {behind}.", (status.problem or "", "red"))
    rows = [
        (m.name, short_id(m.replica), "steps too" if m.steps else "memories", local_time(m.seen_at))
        for m in status.members
    ]
    say_table(("member", "home", "shares", "last heard"), rows)
    if status.set_aside:
        say((f"{counted(status.set_aside, 'dead letter')}. The latest:", "yellow"))
    for refusal in status.refusals:
        say(f"  offset {refusal.offset}: {refusal.reason}")
