"""setup and doctor."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path

from yesterlog.api.cli.options import add_project, confirm, open_memory
from yesterlog.api.cli.terminal import UsageError, counted, say, say_json, warn
from yesterlog.api.ipc.client import home_from_environment
from yesterlog.api.ipc.profiles import PATHS
from yesterlog.events.errors import InvalidInput, YesterlogError
from yesterlog.events.sources.client_names import CLIENT_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yesterlog.api.clients.common.client import Client
    from yesterlog.api.clients.common.wiring import FileChange

_NAMES = f"{', '.join(CLIENT_NAMES[:-1])} or {CLIENT_NAMES[-1]}"
_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


def setup_arguments(parser: ArgumentParser) -> None:
    _add_client_option(parser)
    parser.add_argument(
        "--transport", choices=("stdio", "http"), help="of MCP (default: as it is, or stdio)"
    )
    parser.add_argument("--profile", choices=PATHS, help="the set of MCP tools (default: as it is)")
    parser.add_argument("--remove", action="store_true", help="undo it; memories are kept")
    parser.add_argument("--dry-run", action="store_true", help="only show what would change")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def setup_command(args: Namespace) -> int:
    from yesterlog.api.clients.common import wiring

    clients, home = _clients_to_set_up(args), Path(home_from_environment())
    changes = _plan(args, clients, home, preview=True)
    due = [change for change in changes if change.action]
    asks = bool(due) and not (args.yes or args.dry_run) and sys.stdin.isatty()
    if not args.json:
        _say_changes(clients, due)
    if asks and not confirm(f"Change {counted(len(due), 'file')}?"):
        warn("Nothing was changed.")
        return 1
    if not args.dry_run:
        # Planned anew: a running client may have saved its settings while we asked.
        changes = _plan(args, clients, home, preview=False)
        wiring.apply(changes, home)
        _settle_learning(args, home)
    notes = [] if args.remove or args.dry_run else _next_steps(clients, changes)
    if args.json:
        rows = [
            {"platform": c.client, "path": c.path, "action": c.action, "details": c.details}
            for c in changes
            if c.action
        ]
        names = [client.name for client in clients]
        say_json({"platforms": names, "changes": rows, "applied": not args.dry_run, "notes": notes})
        return 0
    if not due:
        say("Nothing to remove." if args.remove else "Nothing to change.")
    elif args.dry_run:
        say("This was a dry run: nothing was changed.")
    elif args.remove:
        say(f"Removed. Your memories stay in {home}.")
    else:
        say("Done. It takes effect in each client's next session; `yesterlog doctor` checks it.")
    for note in notes:
        say((note, "yellow"))
    return 0


def doctor_arguments(parser: ArgumentParser) -> None:
    _add_client_option(parser)
    add_project(parser)


def doctor_command(args: Namespace) -> int:
    from yesterlog.api.cli.health import check_home
    from yesterlog.api.clients.common.checks import check_clients
    from yesterlog.api.clients.registry import CLIENTS
    from yesterlog.api.daemon.capture_check import check_capture

    home = Path(home_from_environment())
    findings = check_clients(CLIENTS, args.platform, home)
    findings += check_capture(home, dict.fromkeys(args.platform) or CLIENTS)
    findings += check_home(home, args.project)
    ok = all(finding.status != "fault" for finding in findings)
    if args.json:
        say_json({"ok": ok, "checks": findings})
    else:
        for finding in findings:
            status = (finding.status.ljust(7), _COLOURS[finding.status])
            say(status, (f"{finding.subject}:", "bold"), finding.message)
            if finding.fix:
                say(" " * 7, ("Fix:", "cyan"), finding.fix)
    return 0 if ok else 1


def _add_client_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--platform",
        type=_named_clients,
        action="extend",
        default=[],
        metavar="NAME",
        help=f"{_NAMES}; may be repeated (default: those that are installed)",
    )


def _named_clients(text: str) -> list[Client]:
    from yesterlog.api.clients.registry import CLIENTS

    known = {name: client for client in CLIENTS for name in (client.name, *client.aliases)}
    try:
        return [known[name.strip().lower()] for name in text.split(",")]
    except KeyError as error:
        raise ArgumentTypeError(f"{error} is not {_NAMES}") from None


def _clients_to_set_up(args: Namespace) -> list[Client]:
    from yesterlog.api.clients.registry import CLIENTS

    if args.remove and (args.transport or args.profile):
        raise UsageError("--remove takes neither --transport nor --profile")
    found = args.platform or [each for each in CLIENTS if args.remove or each.is_installed()]
    if not found:
        raise YesterlogError(f"found no coding client; name one with --platform {_NAMES}")
    return list(dict.fromkeys(found))


def _plan(args: Namespace, clients: list[Client], home: Path, preview: bool) -> list[FileChange]:
    from yesterlog.api.clients.common import wiring
    from yesterlog.api.clients.common.programs import Programs

    changes = []
    try:
        for each in clients:
            connection = Programs(home)
            if not args.remove:
                choices = (args.transport, args.profile)
                connection = wiring.connection_for(each, home, *choices, preview=preview)
            changes += wiring.plan(each, connection, remove=args.remove)
    except InvalidInput as error:
        raise InvalidInput(f"{error}. Nothing was changed.") from error
    return changes


def _settle_learning(args: Namespace, home: Path) -> None:
    """`--yes` agrees to the changes of files. It is no consent to spend tokens."""
    if args.remove:
        if not args.platform and (home / "log.db").exists():
            with suppress(YesterlogError), open_memory() as memory:
                memory.learn_unattended(False)
    elif sys.stdin.isatty() and not (args.yes or args.json):
        from yesterlog.api.cli.commands.learn import offer_unattended

        with open_memory() as memory:
            offer_unattended(memory)


def _say_changes(clients: list[Client], changes: list[FileChange]) -> None:
    for client in clients:
        if own := [change for change in changes if change.client == client.name]:
            say((client.title, "bold"))
        for change in own:
            say(f"  {change.action}", (str(change.path), "cyan"))
            for line in change.details:
                say(f"    {line}")
    sys.stdout.flush()


def _next_steps(clients: list[Client], changes: list[FileChange]) -> list[str]:
    notes = [
        f"{client.title} has the plugin {plugin}, which brings the hooks and the server itself."
        for client in clients
        if (plugin := client.plugin())
    ]
    changed = [change.path for change in changes if change.action]
    notes += [note for client in clients for note in client.notes_after_setup(changed)]
    if any("url" in (client.server() or {}) for client in clients):
        notes.append(
            "HTTP cannot start the daemon: run `yesterlog serve --detach --idle 0`."
            " The clients' settings now hold this home's token, so keep them out of git."
        )
    return notes
