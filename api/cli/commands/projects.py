"""projects."""

from argparse import ArgumentParser, Namespace

from yesterlog.api.cli.options import add_project, open_memory, project
from yesterlog.api.cli.terminal import UsageError, counted, printable, say, say_json


def projects_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("link", "unlink"), help="default: list")
    parser.add_argument(
        "other", nargs="?", type=project, help="a key or folder; unlink without one undoes all"
    )
    add_project(parser, "all for the list, else the current folder's")


def projects_command(args: Namespace) -> None:
    if args.action == "link" and args.other is None:
        raise UsageError("name the key or folder to link this project to")
    with open_memory() as memory:
        projects = [] if args.action else memory.projects(project=args.project)
        if args.action == "link":
            links = memory.link_projects(args.other, project=args.project)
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
