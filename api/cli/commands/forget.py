"""forget and prune."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from contextlib import suppress
from functools import partial

from yesterlog.api.cli.options import add_project, confirm, open_memory
from yesterlog.api.cli.terminal import UsageError, counted, one_line, say, say_json, short_id, warn
from yesterlog.api.memory import Memory
from yesterlog.api.operations.erasure import Forgetting
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Checkpoint, Step

_PREVIEWED = 15
_WORDED = (Step.TYPE, Checkpoint.TYPE, MemoryNoted.TYPE)


def forget_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="events or memories")
    parser.add_argument("--match", metavar="TEXT", help="the project's events that contain TEXT")
    parser.add_argument("--session", help="a session, by its whole id, with its subagents")
    add_project(parser, "the current folder's; given alone, all of it is erased")
    parser.add_argument("--all-projects", action="store_true", help="--match in every project")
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
        )
        # Ids say exactly what is meant, so a script that gives them is not asked.
        agreed = args.yes or (bool(args.ids) and not sys.stdin.isatty())
        result = forget(dry_run=args.dry_run or not agreed)
        declined = False
        if not result.erased and result.events:
            _preview(memory, result)
            if not args.dry_run:
                declined = not confirm("Erase them for good?")
                result = result if declined else forget()
    if args.json:
        say_json(result)
    elif not result.events:
        say("Nothing matches, so nothing was erased.")
    elif result.erased:
        say(f"Erased {_summary(result)}.")
    _warn_of_what_stays(result)
    if declined:
        warn("Nothing was erased. Add --yes to go ahead.")
    return 1 if declined else 0


def prune_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--days", type=_amount, help="keep this many days of tool output")
    parser.add_argument(
        "--megabytes", type=_amount, help="keep this much of the newest tool output"
    )
    parser.add_argument("--dry-run", action="store_true", help="only count what would go")


def prune_command(args: Namespace) -> None:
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
        result = memory.prune(days=args.days, megabytes=args.megabytes, dry_run=args.dry_run)
    steps = counted(result.steps, "tool step")
    if args.json:
        say_json(result)
    elif result.erased:
        say(f"Erased {steps}, freeing {result.freed_bytes / 2**20:,.1f} MB.")
    else:
        say(f"Would erase {steps}.")


def _amount(text: str) -> float:
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a number of 0 or more")


def _summary(result: Forgetting) -> str:
    types = Counter(event.type for event in result.events)
    listed = ", ".join(f"{count:,} {type}" for type, count in types.most_common())
    return counted(len(result.events), "event") + (f" ({listed})" if listed else "")


def _preview(memory: Memory, result: Forgetting) -> None:
    warn(f"This would erase {_summary(result)}:")
    # What people wrote comes first. Other bodies are JSON, which would tell them nothing.
    for event in sorted(result.events, key=lambda event: event.type not in _WORDED)[:_PREVIEWED]:
        line = f"  {short_id(event.id)} {event.type}{' (derived)' * event.derived}"
        if event.type in _WORDED:
            line += f": {one_line(memory.show(event.id, include_private=True).text, 70)}"
        warn(line)
    if len(result.events) > _PREVIEWED:
        warn(f"  and {len(result.events) - _PREVIEWED:,} more; --dry-run --json lists all")


def _warn_of_what_stays(result: Forgetting) -> None:
    if result.sources:
        ids = " ".join(map(short_id, result.sources))
        warn(f"The steps that the memory came from stay. To erase them too: yesterlog forget {ids}")
    if result.elsewhere:
        others = counted(result.elsewhere, "event")
        warn(f"The text is also in {others} outside this scope; --all-projects takes them too.")
    if result.leftovers:
        files = ", ".join(result.leftovers)
        warn(f"The text still occurs in {files}: in other events, or in a name.")
    elif result.erased and result.events:
        warn("Checked the home's files: the text is gone.")
    if result.erased and result.unreachable:
        warn("Out of reach:\n" + "\n".join(f"  {copy}" for copy in result.unreachable))
