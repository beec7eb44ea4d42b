"""habits."""

from argparse import ArgumentParser, Namespace

from yesterlog.api.cli.hints import explain_empty
from yesterlog.api.cli.options import add_project, open_memory, positive
from yesterlog.api.cli.terminal import one_line, say, say_json, say_table, short_id, warn
from yesterlog.processors.learning.fixes.recurring import RecurringError
from yesterlog.processors.learning.fixes.wording import read_fix


def habits_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "-n", type=positive, default=10, help="at most N errors and N requests (default: 10)"
    )


def habits_command(args: Namespace) -> None:
    with open_memory() as memory:
        commands = memory.project_commands(project=args.project)
        errors = memory.recurring_errors(project=args.project, limit=args.n)
        requests = memory.repeated_requests(project=args.project, limit=args.n)
        if args.json:
            say_json({"commands": commands, "errors": errors, "requests": requests})
            return
        if not (commands or errors or requests):
            explain_empty(memory, args.project, "Nothing has come up twice here yet.")
    asked = [(len(each.sessions), each.steps[-1], one_line(each.text)) for each in requests]
    tables = {
        "COMMAND": [(c.sessions, c.step, c.text) for c in commands],
        "ERROR THAT COMES BACK": [row for error in errors for row in _error_rows(error)],
        "WHAT YOU KEEP ASKING": asked,
    }
    for title, rows in tables.items():
        if rows:
            cells = [(str(count or ""), short_id(step), text) for count, step, text in rows]
            say_table(("SESSIONS", "ID", title), cells)
            say()
    if requests:
        warn("`yesterlog learn` turns such requests into lessons, so that you need not ask again.")


def _error_rows(error: RecurringError) -> list[tuple[int, str, str]]:
    rows = [(len(error.sessions), error.step, f"{one_line(error.error)} ({error.failures} times)")]
    if error.fix:
        wording = read_fix(error.fix.text)
        rows.append((0, error.fix.id, f"→ {one_line(wording.cure if wording else error.fix.text)}"))
    return rows
