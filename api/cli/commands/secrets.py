"""secrets."""

from argparse import ArgumentParser, Namespace

from yesterlog.api.cli.options import add_project, confirm, open_memory
from yesterlog.api.cli.terminal import counted, local_time, one_line, say, say_json, short_id, warn


def secrets_arguments(parser: ArgumentParser) -> None:
    add_project(parser, "the whole home")
    parser.add_argument("--forget", action="store_true", help="erase the events that hold them")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def secrets_command(args: Namespace) -> int:
    with open_memory() as memory:
        found = memory.find_secrets(project=args.project)
        ids, erased = [secret.id for secret in found], 0
        for secret in found:
            place = f"{local_time(secret.at)}  {one_line(secret.project, 60)}"
            (warn if args.json else say)(
                f"{short_id(secret.id)}  {place}  {', '.join(secret.kinds)}"
            )
        if ids and args.forget:
            going = counted(len(memory.forget(ids, dry_run=True).events), "event")
            if args.yes or confirm(f"Erase {going}, with those derived from these, for good?"):
                erased = len(memory.forget(ids).events)
    if args.json:
        say_json({"secrets": found, "erased": erased})
    elif not found:
        say("No stored event holds a secret that the rules know.")
    if erased:
        warn(f"Erased {counted(erased, 'event')}. Transcripts and backups keep their copies.")
    elif found:
        warn(f"Nothing was erased. Add {'--yes' if args.forget else '--forget'} to erase them.")
    return 1 if found and args.forget and not erased else 0
