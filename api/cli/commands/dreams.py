"""`dream`, `dreams`, `approve`, `undo` and `conflicts`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from yesterlog.api.cli import options
from yesterlog.api.cli.commands.memories import add_include_private, say_memory
from yesterlog.api.cli.terminal import (
    UsageError,
    counted,
    local_time,
    one_line,
    say,
    say_json,
    say_table,
    short_id,
    warn,
)

if TYPE_CHECKING:
    from yesterlog.processors.dreaming.runs import Decision, DreamRun

_SHOWN = 50


def dream_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_project(parser)
    parser.add_argument("--dry-run", action="store_true", help="show what it would decide")
    parser.add_argument("--replay", metavar="RUN", help="recompute a run from the log")
    parser.add_argument(
        "--policy", metavar="FILE", help="a policy in TOML (default: the home's dreaming.toml)"
    )
    parser.add_argument(
        "--now", type=options.timestamp, metavar="TIME", help="the time, for expiry"
    )
    parser.add_argument("--reexamine", action="store_true", help="look at old memories again too")


def dream_command(args: argparse.Namespace) -> int:
    if args.replay is not None:
        return _replay(args)
    with options.open_memory() as memory, options.progress_bars() as progress:
        run = memory.dream(
            project=args.project,
            dry_run=args.dry_run,
            now=args.now,
            policy=args.policy,
            reexamine=args.reexamine,
            progress=progress,
        )
    _say_run(args, run)
    return 0


def dreams_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_project(parser)
    parser.add_argument("--held", action="store_true", help="show runs that wait, in full")
    parser.add_argument(
        "-n",
        dest="limit",
        type=options.positive,
        default=20,
        metavar="N",
        help="at most N (default: 20)",
    )


def dreams_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        runs = memory.dream_runs(project=args.project, held=args.held, limit=args.limit)
    if args.json:
        say_json({"runs": runs})
    elif not runs:
        warn(
            "No run is waiting for review."
            if args.held
            else "No dream has run here. Try `yesterlog dream`."
        )
    elif args.held:
        for run in runs:
            _say_run(args, run)
    else:
        rows = [
            (
                *(short_id(run.id), local_time(run.at), run.status),
                "unattended" if run.unattended else "on request",
                *(f"{n:,}" for n in (run.examined, len(run.decisions), len(run.conflicts))),
            )
            for run in runs
        ]
        say_table(("run", "when", "status", "started", "examined", "decisions", "conflicts"), rows)


def approve_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="RUN", help="a run's id, as `yesterlog dreams` lists it")
    options.accept_project(parser)


def approve_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        _say_run(args, memory.approve(args.id))


def undo_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the id of a run, or of one of its decisions")
    options.accept_project(parser)


def undo_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        run = memory.undo(args.id)
    if args.json or run.status == "undone":
        _say_run(args, run)
    else:
        _say_decisions([*run.decisions, *run.conflicts])
        say(f"That decision is undone. The rest of run {short_id(run.id)} stands.")


def conflicts_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_project(parser)
    add_include_private(parser)
    parser.add_argument("--dismiss", nargs=2, metavar="ID", help="say that these two are both true")


def conflicts_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        if args.dismiss:
            memory.dismiss_conflict(*args.dismiss)
        found = memory.conflicts(project=args.project, include_private=args.include_private)
    if args.json:
        say_json({"conflicts": found})
        return
    for conflict in found:
        say_memory(conflict.newer, "newer")
        say_memory(conflict.older, "older")
        say()
    advice = "Retract the one that is wrong, or keep both with --dismiss ID ID."
    warn(advice if found else "No possible conflicts.")


def _replay(args: argparse.Namespace) -> int:
    if args.now or args.reexamine:
        raise UsageError("a replay takes its time and its memories from the run")
    with options.open_memory() as memory:
        replay = memory.replay_dream(args.replay, policy=args.policy)
    for note in replay.notes:
        warn(note)
    if args.json:
        say_json(replay)
    elif replay.matches:
        _say_decisions(replay.decisions)
        say(("The replay matches the run:", "green"), counted(len(replay.decisions), "decision"))
    else:
        _say_decisions(replay.added, "+")
        _say_decisions(replay.missing, "-")
        difference = f"{len(replay.added):,} more (+), {len(replay.missing):,} fewer (-)"
        say(("The replay's decisions differ from the run's:", "yellow"), difference)
    return 0 if replay.matches or args.policy else 1


def _say_run(args: argparse.Namespace, run: DreamRun) -> None:
    if args.json:
        say_json(run)
        return
    _say_decisions(run.decisions)
    id = short_id(run.id)
    found = counted(len(run.decisions), "decision")
    if run.conflicts and run.status != "undone":
        found += f" and {counted(len(run.conflicts), 'possible conflict')}"
    if not run.project:
        found += " on personal memories"
    if run.status == "preview":
        say(f"Dry run: {found}. Nothing was changed.")
    elif run.status == "undone":
        say(f"Run {id} is undone: {found} reverted.")
    elif run.status == "held":
        say(f"Run {id} waits with {found}: `yesterlog approve {id}` or `yesterlog undo {id}`.")
    else:
        say(f"Run {id}: {found}.", f"To revert: `yesterlog undo {id}`." if run.decisions else "")
    if run.personal and (run.personal.decisions or run.personal.conflicts):
        _say_run(args, run.personal)


def _say_decisions(decisions: Sequence[Decision], mark: str = "") -> None:
    for decision in decisions[:_SHOWN]:
        verb = (decision.type.partition(".")[2], "bold")
        say(mark, verb, (f"({decision.reason})", "dim"), (short_id(decision.id), "cyan"))
        for sign, id, text in zip(("   ", "  →"), decision.targets, decision.texts, strict=False):
            say(sign, (short_id(id), "cyan"), one_line(text or "(private or erased)"))
    if len(decisions) > _SHOWN:
        say((f"… and {len(decisions) - _SHOWN:,} more; --json lists them all", "dim"))
