"""forget and prune."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from contextlib import suppress
from functools import partial

from yesterlog.api.cli.options import add_project, confirm, open_memory
from yesterlog.api.cli.terminal import UsageError, counted, one_line, say, say_json, short_id, warn
from yesterlog.api.operations.erasure import Forgetting


def forget_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="events or memories")
    parser.add_argument("--match", metavar="TEXT", help="the project's events that contain TEXT")
    parser.add_argument("--session", help="a session, by its whole id, with its subagents")
    add_project(parser, "the current folder's; given alone, all of it is erased")
    parser.add_argument("--all-projects", action="store_true", help="a filter in every project")
    parser.add_argument(
        "--include-private", action="store_true", help="preview the text of private events too"
    )
    parser.add_argument("--dry-run", action="store_true", help="only show what would go")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def forget_command(args: Namespace) -> int:
    filters = [text for text in (args.match, args.session) if text is not None]
    if not (args.ids or filters or args.project) or not all(map(str.strip, filters)):
        raise UsageError("an empty filter is refused: give ids, --match, --session or --project")
    if args.ids and filters:
        raise UsageError("give ids or a filter, not both; a TEXT of several words needs quotes")
    with open_memory() as memory:
        forget = partial(
            memory.forget,
            args.ids or None,
            match=args.match,
            session=args.session,
            project=args.project,
            all_projects=args.all_projects,
            include_private=args.include_private,
        )
        # Ids say exactly what is meant, so a script that gives them is not asked.
        agreed = args.yes or (bool(args.ids) and not sys.stdin.isatty())
        result = forget(dry_run=args.dry_run or not agreed)
        declined = False
        if not result.erased and result.events:
            _preview(result)
            if not args.dry_run:
                declined = not confirm(f"Erase {counted(len(result.events), 'event')} for good?")
                result = result if declined else forget()
    if args.json:
        say_json(result)
    elif not result.events:
        say("Nothing matches, so nothing was erased.")
    elif result.erased:
        say(f"Erased {_summary(result)}.")
    _warn_of_what_stays(result, "text" if args.match else "session")
    if declined:
        warn("Nothing was erased. Add --yes to go ahead.")
    return 1 if declined else 0


def prune_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--days", type=_amount, help="keep this many days of tool output")
    parser.add_argument(
        "--megabytes", type=_amount, help="keep this much of the newest tool output"
    )
    parser.add_argument("--dry-run", action="store_true", help="only count what would go")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def prune_command(args: Namespace) -> int:
    with open_memory() as memory:
        settings = memory.settings
        limits = (
            args.days,
            args.megabytes,
            settings.tool_output_days,
            settings.tool_output_megabytes,
        )
        if all(limit is None for limit in limits):
            raise UsageError("give --days or --megabytes, or set a limit in settings.toml")
        prune = partial(memory.prune, days=args.days, megabytes=args.megabytes)
        asks = sys.stdin.isatty() and not (args.yes or args.dry_run)
        if asks and (due := prune(dry_run=True).steps):
            warn(f"This would erase {counted(due, 'tool step')}. What was learned from them stays.")
            if not confirm("Erase them for good?"):
                warn("Nothing was erased.")
                return 1
        result = prune(dry_run=args.dry_run)
    steps, freed = counted(result.steps, "tool step"), result.freed_bytes / 2**20
    if args.json:
        say_json(result)
    elif not result.erased:
        say(f"Would erase {steps}.")
    elif result.steps and freed < 0.05:
        say(f"Erased {steps}. New events will reuse their room.")
    else:
        say(f"Erased {steps}, freeing {freed:,.1f} MB.")
    return 0


def _amount(text: str) -> float:
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a number of 0 or more")


def _summary(result: Forgetting) -> str:
    types = Counter(event.type for event in result.events)
    listed = ", ".join(f"{count:,} {type}" for type, count in types.most_common())
    return counted(len(result.events), "event") + (f" ({listed})" if listed else "")


def _preview(result: Forgetting) -> None:
    warn(f"This would erase {_summary(result)}:")
    for event in result.events:
        text = one_line(event.text) or f"({event.privacy}; --include-private shows it)"
        warn(f"  {short_id(event.id)} {event.type}{' (derived)' * event.derived}: {text}")


def _warn_of_what_stays(result: Forgetting, sought: str) -> None:
    if result.sources:
        ids = " ".join(map(short_id, result.sources))
        warn(f"The steps that the memory came from stay. To erase them too: yesterlog forget {ids}")
    if result.elsewhere:
        others = counted(result.elsewhere, "event")
        warn(f"The {sought} is also in {others} out of scope; --all-projects takes them too.")
    if result.leftovers:
        files = ", ".join(result.leftovers)
        warn(f"The text still occurs in {files}: in other events, or in a name.")
    elif result.erased and result.events:
        warn("Checked the home's files: the text is gone.")
    if result.erased and result.unreachable:
        warn("Out of reach:\n" + "\n".join(f"  {copy}" for copy in result.unreachable))
