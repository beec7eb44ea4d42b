"""status, embed, verify and salvage."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from yesterlog.api.cli.options import add_project, open_memory, progress_bars
from yesterlog.api.cli.terminal import counted, say, say_json, say_table, short_id, warn
from yesterlog.api.cli.track_records import say_track_records
from yesterlog.api.ipc import client
from yesterlog.api.memory import Memory
from yesterlog.api.operations.maintenance import ProjectionStatus
from yesterlog.api.settings import default_home
from yesterlog.events.errors import InvalidInput
from yesterlog.projections.store import DeadLetter


def status_arguments(parser: ArgumentParser) -> None:
    add_project(parser, "the whole home")


def status_command(args: Namespace) -> int:
    with open_memory() as memory:
        status = memory.status(args.project)
    daemon = client.ping(status.home) or {"problems": []}
    status.problems.extend(f"The daemon fails at {problem}" for problem in daemon["problems"])
    if args.json:
        say_json(status)
    else:
        projects = counted(len(status.projects), "project")
        say((status.home, "bold"), f"holds {counted(status.events, 'event')} of {projects}.")
        if status.head:
            say((f"Head {status.head}", "dim"))
            say()
            largest = sorted(status.projects.items(), key=lambda item: -item[1])
            say_table(("project", "events"), [(p or "(personal)", f"{n:,}") for p, n in largest])
        say()
        say_projections(status.projections)
        _warn_of_dead_letters("extraction", status.extraction.set_aside)
        if model := status.model:
            paused = "; the rest waits for tomorrow" if model.paused else ""
            spent = f"has used {model.spent:,} of today's {model.cap:,} tokens{paused}."
            say(f"\nThe model {model.name}", spent, f"Waiting: {counted(model.lag, 'event')}.")
        say_track_records(status.track_records)
    for problem in status.problems:
        warn(problem)
    return 1 if status.problems else 0


def embed_arguments(parser: ArgumentParser) -> None:
    pass


def embed_command(args: Namespace) -> int:
    with open_memory() as memory, progress_bars() as progress:
        result = memory.embed(workers=None, progress=progress)
    if args.json:
        say_json(result)
    else:
        say(f"Embedded {counted(result.embedded, 'passage')}; {result.remaining:,} to go.")
    if result.missing:
        warn(result.missing)
    return 1 if result.missing else 0


def verify_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--head", metavar="HASH", help="a head hash kept elsewhere, which the log must contain"
    )
    add_project(parser, "all projects share one chain, so all are checked")


def verify_command(args: Namespace) -> int:
    with open_memory() as memory, progress_bars() as progress:
        result = memory.verify(head=args.head, progress=progress)
    if args.json:
        say_json(result)
    elif result.ok:
        say(("OK:", "green"), f"{counted(result.events, 'event')}, and every projection matches.")
        say((f"Head {result.head}" if result.head else "", "dim"))
    if broken := result.broken:
        event = f" (event {broken.id})" if broken.id else ""
        warn(f"The chain breaks at position {broken.position}{event}: {broken.problem}.")
    for name in result.differing:
        warn(f"The {name} projection differs from the log. `yesterlog replay {name}` rebuilds it.")
    return 0 if result.ok else 1


def salvage_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("new_home", metavar="FOLDER", help="where to make the new home")


def salvage_command(args: Namespace) -> None:
    damaged = default_home()
    if Path(args.new_home, "log.db").exists():
        raise InvalidInput(f"{args.new_home} is a home already; name a new folder")
    with Memory.open(args.new_home) as memory:
        result, kept = memory.salvage(damaged), memory.choices()
    if args.json:
        say_json(result)
    else:
        say(f"Recovered {counted(result.recovered, 'event')}; at least {result.lost:,} are lost.")
        say(f"Hooks are off for: {', '.join(kept.switched_off) or 'nothing'}.")
        say(f"Shared: {', '.join(kept.teams + kept.shared_folders) or 'nothing'}.")
        say("If the damage took one of these, run `off`, `team join` or `share` again.")
        say(f"Move {damaged} away, and {memory.home} into its place.")
        say("`yesterlog import` then brings back what your clients' transcripts still hold.")


def say_projections(projections: dict[str, ProjectionStatus]) -> None:
    rows = [(n, f"{p.position:,}", f"{p.lag:,}", p.digest or "") for n, p in projections.items()]
    say_table(("projection", "position", "lag", "digest"), rows)
    for name, projection in projections.items():
        _warn_of_dead_letters(name, projection.set_aside)


def _warn_of_dead_letters(name: str, events: list[DeadLetter]) -> None:
    for event in events:
        warn(f"{name} dead-lettered event {short_id(event.id)} ({event.error}).")
