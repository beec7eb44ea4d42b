"""guard."""

import shlex
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from yesterlog.api.cli.options import add_project, open_memory
from yesterlog.api.cli.terminal import UsageError, one_line, say, say_json, short_id, warn
from yesterlog.api.ipc import control
from yesterlog.api.memory import Memory
from yesterlog.processors.delivery.guards import Guard


def guard_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="a memory (default: list the guards)")
    parser.add_argument(
        "--command", dest="pattern", metavar="REGEX", help="refuse commands that hold this (RE2)"
    )
    parser.add_argument("--path", metavar="GLOB", help="refuse writes to these files")
    parser.add_argument("--off", action="store_true", help="lift the memory's guard")
    add_project(parser)


def guard_command(args: Namespace) -> None:
    has_pattern = args.pattern is not None or args.path is not None
    if args.off and has_pattern:
        raise UsageError("give --off or a pattern, not both")
    if args.id is None and (args.off or has_pattern):
        raise UsageError("name the memory that holds the rule; `yesterlog memories` lists them")
    with open_memory() as memory:
        if args.id is None:
            _list(args, memory.guards(project=args.project), "No guard is set here.")
        elif args.off:
            _lift(args, memory)
        elif has_pattern:
            _set(args, memory)
        else:
            _offer(args, memory)


def _set(args: Namespace, memory: Memory) -> None:
    guard = memory.guard(args.id, command=args.pattern, path=args.path)
    with suppress(OSError, control.DaemonUnavailable):  # starting takes longer than a call may wait
        control.ensure_running(str(memory.home))
    if args.json:
        say_json(guard)
        return
    _say_guard(guard)
    warn("`yesterlog backtest` shows what it would have stopped.")
    warn("`yesterlog doctor` says whether your clients have the hook that guards need.")


def _lift(args: Namespace, memory: Memory) -> None:
    lifted = memory.unguard(args.id)
    if args.json:
        say_json({"lifted": lifted})
    else:
        say("Lifted the guard. The memory stays." if lifted else "That memory has no guard.")


def _offer(args: Namespace, memory: Memory) -> None:
    """A model wrote the proposal, so it takes effect only when the user types it."""
    proposed, rule = memory.proposed_guard(args.id), memory.history(args.id).memory
    id = rule.merged_into or rule.id
    own = [g for g in memory.guards(project=rule.project or args.project) if g.memory == id]
    if args.json:
        say_json({"guards": own, "proposed": proposed})
        return
    _list(args, own, "That memory has no guard.")
    if proposed and not own:
        flags = {"--command": proposed.command, "--path": proposed.path}
        words = " ".join(f"{flag}={shlex.quote(text)}" for flag, text in flags.items() if text)
        say("`learn` proposed a pattern. To set it:")
        say(f"  yesterlog guard {short_id(id)} {words}")
    elif not own:
        warn("Give --command REGEX or --path GLOB to set one.")


def _list(args: Namespace, guards: list[Guard], if_none: str) -> None:
    if args.json:
        say_json({"guards": guards})
        return
    for guard in guards:
        _say_guard(guard)
    if not guards:
        warn(if_none)


def _say_guard(guard: Guard) -> None:
    say((short_id(guard.memory), "yellow"), one_line(guard.text))
    if guard.command:
        say("  refuses commands that match", (guard.command, "bold"))
    if guard.path:
        say("  refuses writes to", (guard.path, "bold"))
