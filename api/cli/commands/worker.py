"""worker, and token create, list and revoke."""

import ipaddress
import socket
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from yesterlog.api.cli.commands.team import add_connection, connection_of
from yesterlog.api.cli.options import positive
from yesterlog.api.cli.terminal import UsageError, local_time, say, say_json, say_table, warn
from yesterlog.api.http.listener import listen
from yesterlog.events.errors import YesterlogError

if TYPE_CHECKING:
    from yesterlog.api.worker.tokens import Grant, Tokens

DEFAULT_PORT = 8470


def worker_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=_port, default=DEFAULT_PORT, help=f"0 takes any (default: {DEFAULT_PORT})")
    add("--url", type=_url, help="where other workers reach this one (default: host and port)")
    add(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="another name that clients call it by, such as a load balancer's; may be repeated",
    )
    add(
        "--patience",
        type=positive,
        default=120,
        metavar="SECONDS",
        help="exit after this long without joining, or without progress (default: 120)",
    )
    add_connection(parser)


def worker_command(args: Namespace) -> None:
    from yesterlog.api.settings import default_home
    from yesterlog.events.kafka.clients import needing_the_extra

    connection = connection_of(args)
    with _listen(args.host, args.port) as listener:
        address, port = listener.getsockname()[:2]
        if args.url is None and ipaddress.ip_address(address).is_unspecified:
            raise UsageError(f"with --host {args.host}, give the --url that other workers can use")
        with needing_the_extra():
            from yesterlog.api.worker.process import Worker

        worker = Worker(default_home().absolute(), connection, patience=args.patience)
        url = args.url or f"http://{f'[{args.host}]' if ':' in args.host else args.host}:{port}"
        if args.json:
            say_json({"url": url})
        else:
            say(f"Serving the topic {connection.topic} at {url}")
        sys.stdout.flush()
        worker.run(listener, url, args.allow_host)


def token_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True)

    def action(name: str, run: Callable[["Tokens", Namespace], None], help: str) -> ArgumentParser:
        sub = actions.add_parser(name, help=help, description=f"{help[0].upper()}{help[1:]}.")
        sub.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON")
        sub.set_defaults(act=run, parser=sub)
        add_connection(sub)
        return sub

    add = action("create", _create, "make a token and print it, once").add_argument
    add("member", help="the author of what it writes")
    add("--project", action="append", required=True, help="the team's name for it; may be repeated")
    add("--write", action="store_true", help="let it write as well as read")
    action("list", _list, "list the valid tokens")
    revoke = action("revoke", _revoke, "end a token, on every worker")
    revoke.add_argument("id", help="the token's id, or a member's name for all of theirs")


def token_command(args: Namespace) -> None:
    from yesterlog.api.worker.tokens import Tokens

    with closing(Tokens(connection_of(args))) as tokens:
        args.act(tokens, args)


def _create(tokens: "Tokens", args: Namespace) -> None:
    import msgspec

    token, grant = tokens.create(args.member, args.project, write=args.write)
    if args.json:
        say_json({"token": token, **msgspec.structs.asdict(grant)})
        return
    say(token)
    warn(f"Its id is {grant.id}. Only its hash is stored, so it cannot be shown again.")


def _list(tokens: "Tokens", args: Namespace) -> None:
    tokens.refresh()
    _say_grants(tokens.grants(), "tokens", args)


def _revoke(tokens: "Tokens", args: Namespace) -> None:
    _say_grants(tokens.revoke(args.id), "revoked", args)


def _say_grants(grants: list["Grant"], name: str, args: Namespace) -> None:
    if args.json:
        say_json({name: grants})
        return
    rows = []
    for grant in grants:
        may, created = "write" if grant.write else "read", local_time(grant.created_at)
        rows.append((grant.id, grant.member, may, created, ", ".join(grant.projects)))
    say_table((name, "member", "may", "created", "projects"), rows)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return listen(host, port)
    except OSError as error:
        raise YesterlogError(f"cannot listen on {host}, port {port}: {error.strerror}") from error


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**16:
        raise ArgumentTypeError(f"{text!r} is not a port")
    return int(text)


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ArgumentTypeError(f"{text!r} is not an address such as http://worker-1:8470")
    return text
