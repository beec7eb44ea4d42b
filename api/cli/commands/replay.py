"""replay and query."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import msgspec

from yesterlog.api.cli.commands.maintenance import say_projections
from yesterlog.api.cli.options import add_project, open_memory, positive, progress_bars
from yesterlog.api.cli.terminal import UsageError, one_line, say, say_json, say_table, short_id
from yesterlog.api.operations.compare import Comparison
from yesterlog.events.text_files import read_text


def replay_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="projections (default: all)")
    add_project(parser, "a rebuild always covers the whole home; this scopes --compare")
    compare = parser.add_argument_group("comparing")
    compare.add_argument(
        "--compare", action="store_true", help="build a variant aside, and show how answers change"
    )
    compare.add_argument("--embedder", help="the variant's model: a name, a folder, or none")
    compare.add_argument(
        "--queries", type=Path, metavar="FILE", help="one a line (default: those that agents asked)"
    )
    compare.add_argument("-k", type=positive, default=5, help="hits to compare (default: 5)")


def replay_command(args: Namespace) -> None:
    if args.compare:
        _compare(args)
        return
    if args.embedder or args.queries:
        raise UsageError("--embedder and --queries go with --compare")
    with open_memory() as memory, progress_bars() as progress:
        projections = memory.replay(args.names, progress=progress)
    if args.json:
        say_json({"projections": projections})
    else:
        say_projections(projections)


def query_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a projection")
    parser.add_argument("sql", metavar="SQL", help="a SELECT statement")


def query_command(args: Namespace) -> None:
    with open_memory() as memory:
        rows = memory.query(args.name, args.sql)
    if args.json:
        say_json({"rows": rows})
    elif rows:
        say_table(list(rows[0]), [[one_line(str(value)) for value in row.values()] for row in rows])


def _compare(args: Namespace) -> None:
    queries = None
    if args.queries:
        queries = [line.strip() for line in read_text(args.queries).splitlines() if line.strip()]
    with open_memory() as memory, progress_bars() as progress:
        embedder = args.embedder or memory.settings.embedder
        variant = msgspec.structs.replace(memory.settings, embedder=embedder)
        results = memory.compare(
            variant, queries, project=args.project, k=args.k, progress=progress
        )
    changed = [result for result in results if result.changed]
    if args.json:
        say_json({"queries": results, "changed": len(changed)})
        return
    for result in changed:
        _say_change(result)
    say(f"{len(changed)} of {len(results)} answers would change.")


def _say_change(result: Comparison) -> None:
    say((one_line(result.query), "bold"))
    before, after = (
        {hit.id: str(rank) for rank, hit in enumerate(hits, 1)}
        for hits in (result.live, result.variant)
    )
    for hit in {hit.id: hit for hit in [*result.variant, *result.live]}.values():
        style = "red" if hit.id not in after else "dim" if hit.id in before else "green"
        move = f"  {before.get(hit.id, '-')} → {after.get(hit.id, '-')}"
        say((move, style), (short_id(hit.id), "yellow"), one_line(hit.text[hit.match_start :], 80))
    say()
