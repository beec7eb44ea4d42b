"""The `share` command."""

from argparse import ArgumentParser, Namespace

from yesterlog.api.cli.options import add_project, open_memory
from yesterlog.api.cli.terminal import counted, say, say_json, warn


def share_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument("--stop", action="store_true", help="stop sharing; the files stay")


def share_command(args: Namespace) -> None:
    if args.stop:
        return _stop(args)
    with open_memory() as memory:
        shared = memory.share(project=args.project)
    for skip in shared.skipped:
        warn(f"Skipped {skip}")
    if shared.ignored:
        warn(f"Git ignores {shared.folder}, so nothing in it will reach the team.")
    if args.json:
        return say_json(shared)
    removed = f", removed {shared.removed:,}" if shared.removed else ""
    wrote, took = counted(shared.written, "file"), counted(shared.received, "event")
    say(f"Wrote {wrote}{removed} and took in {took}: {shared.folder}")
    if shared.written or shared.removed:
        warn("Look the changes over and commit them, for the team to have them.")


def _stop(args: Namespace) -> None:
    with open_memory() as memory:
        checkouts = memory.stop_sharing(project=args.project)
    if args.json:
        say_json({"stopped": checkouts})
    else:
        say(f"Stopped sharing in {', '.join(checkouts)}. The files and the memories stay.")
