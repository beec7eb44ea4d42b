"""The `import` command."""

from __future__ import annotations

import argparse
import itertools
import os
import sys
from pathlib import Path

from yesterlog.api.cli.options import add_project, confirm, open_memory, progress_bars
from yesterlog.api.cli.terminal import UsageError, counted, say, say_json, warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yesterlog.api.memory import Memory
    from yesterlog.api.operations.imports import ImportResult
    from yesterlog.events.sources.batch import Skip

_SKIPS_SHOWN = 100
_EMBEDDING_SECONDS = 20


def import_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a file, a folder, or - for standard input (default: this machine's history)",
    )
    parser.add_argument("-y", "--yes", action="store_true", help="with no PATH, do not ask first")
    add_project(parser, "each transcript's own")
    parser.add_argument(
        "--author",
        metavar="NAME",
        help="who typed the prompts (default: git's user.name, for this machine's own history)",
    )


def import_command(args: argparse.Namespace) -> int:
    from yesterlog.api.indexer import indexing_alongside

    skips = itertools.count(1)

    def report(skip: Skip) -> None:
        if (number := next(skips)) <= _SKIPS_SHOWN:
            warn(f"Skipped {skip}")
        elif number == _SKIPS_SHOWN + 1:
            warn("Further skipped lines are only counted.")

    with open_memory() as memory:
        paths = args.paths or _chosen_history(memory, args.yes)
        before = _sizes(memory)
        with progress_bars() as progress:
            with indexing_alongside(memory.home, progress) as reading:
                result = memory.import_paths(
                    paths, args.project, progress=reading, on_skip=report, author=args.author
                )
                if paths:
                    memory.extract(progress=progress)
            if paths:
                memory.index(progress=progress)
                vectors = memory.embed(seconds=_EMBEDDING_SECONDS, progress=progress)
        if paths or args.json:
            _say_result(result, args.json)
        sys.stdout.flush()
        if paths and vectors.missing:
            warn(vectors.missing)
        elif paths and vectors.remaining:
            done = f"{vectors.total - vectors.remaining:,} of {counted(vectors.total, 'passage')}"
            warn(f"Recall works now. Search by meaning covers {done}, prompts first;")
            warn("`yesterlog embed` does the rest.")
        if not args.json:
            _say_what_grew(memory, before, args.project)
    return int(bool(result.skipped) and not result.appended and not result.duplicates)


def _sizes(memory: Memory) -> dict[str, int]:
    return {project.name: project.events for project in memory.projects()}


def _say_what_grew(memory: Memory, before: dict[str, int], named: str | Path | None) -> None:
    """Commands look only in the current folder's project, which may have got nothing."""
    from yesterlog.api.cli.findings import say_findings
    from yesterlog.api.cli.hints import list_projects

    sizes = _sizes(memory)
    grown = [name for name, size in sizes.items() if size > before.get(name, 0)]
    here = [
        each.name for each in memory.projects(project=named or Path.cwd()) if each.name in grown
    ]
    if grown and not (here or named):
        warn("None belongs to this folder. Recall with --all-projects, or --project and one of:")
        list_projects(grown)
    if not named and (gone := [n for n in grown if n.startswith("/") and not os.path.isdir(n)]):
        warn(f"Each folder that is gone became a project of its own: {len(gone):,} in all.")
        warn("If some were worktrees, run in their checkout: yesterlog projects link 'PARENT/*'")
    largest = max(filter(None, here or grown), key=sizes.__getitem__, default=None)
    # Looking reads the whole history, which a few more steps do not warrant.
    if largest and sizes[largest] > 1.1 * before.get(largest, 0):
        say_findings(memory, named if here else largest)


def _chosen_history(memory: Memory, yes: bool) -> list[Path]:
    found = memory.find_history()
    if not found:
        from yesterlog.api.clients.registry import CLIENTS

        *others, last = (client.title for client in CLIENTS)
        warn(f"No history of {', '.join(others)} or {last} was found on this machine.")
        warn("Name a file or a folder: yesterlog import PATH")
        return []
    warn("Found on this machine:")
    for history in found:
        amount = f"{counted(len(history.paths), 'file')}, {history.size / 1e6:,.1f} MB"
        warn(f"  {history.client:<12} {amount:<24} {history.folder}")
    if not (yes or sys.stdin.isatty()):
        raise UsageError("there is no terminal to ask on; add --yes to import all of this")
    if not (yes or confirm("Import all of it?", default=True)):
        warn("Nothing was imported.")
        return []
    return [path for history in found for path in history.paths]


def _say_result(result: ImportResult, as_json: bool) -> None:
    if result.passed_over:
        warn(f"Passed over {counted(result.passed_over, 'file')} in no known format.")
    if as_json:
        say_json({key: getattr(result, key) for key in ("appended", "duplicates", "skipped")})
    else:
        new = counted(result.appended, "new event")
        say(f"Imported {new}; {result.duplicates:,} already there, {result.skipped:,} skipped.")
