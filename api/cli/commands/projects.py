"""projects."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from yesterlog.api.cli.options import add_project, open_memory, project
from yesterlog.api.cli.terminal import UsageError, counted, printable, say, say_json

if TYPE_CHECKING:
    from pathlib import Path

    from yesterlog.api.memory import Memory


def projects_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("link", "unlink"), help="default: list")
    other = "a key or folder; link takes `*` for any text, and unlink without one undoes all"
    parser.add_argument("other", nargs="?", type=project, help=other)
    add_project(parser, "all for the list, else the current folder's")


def projects_command(args: Namespace) -> None:
    if args.action == "link" and args.other is None:
        raise UsageError("name the key or folder to link this project to")
    with open_memory() as memory:
        projects = [] if args.action else memory.projects(project=args.project)
        if args.action == "link":
            for other in _matching(memory, args.other, args.project):
                links = memory.link_projects(other, project=args.project)
        elif args.action == "unlink":
            links = memory.unlink_project(args.other, project=args.project)
        else:
            links = memory.project_links(project=args.project)
    if args.json:
        say_json({"links": links} if args.action else {"projects": projects, "links": links})
        return
    for one in projects:
        say(printable(f"{one.name}  {counted(one.events, 'event')}"))
    for link in links:
        how = "Linked automatically" if link.automatic else "Linked"
        verb = "Unlinked" if args.action == "unlink" else how
        say(printable(f"{verb}: {link.project} and {link.earlier}"))
    if not (projects or links):
        say("Nothing is recorded.")


def _matching(memory: Memory, other: str | Path, own: str | Path | None) -> list[str | Path]:
    """The shell cannot expand a pattern of folders that are gone."""
    if not isinstance(other, str) or "*" not in other:
        return [other]
    names = [each.name for each in memory.projects()]
    if other in names:
        return [other]
    key = memory.project_key(own)
    return [name for name in names if name != key and fnmatchcase(name, other)] or [other]
