"""summarize."""

from argparse import ArgumentParser, Namespace

from yesterlog.api.cli.options import add_project, full_session_id, open_memory
from yesterlog.api.cli.terminal import local_time, say, say_json, warn
from yesterlog.events.errors import NotFound


def summarize_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "session", nargs="?", metavar="SESSION", help="its id (default: the project's latest)"
    )
    add_project(parser)
    parser.add_argument("--final", action="store_true", help="also mark the session as ended")
    parser.add_argument(
        "--include-private", action="store_true", help="use private steps too, and mark it so"
    )


def summarize_command(args: Namespace) -> None:
    with open_memory() as memory:
        session, project = args.session, args.project
        if session is None:
            latest = memory.last_summary(project=project)
            if latest is None:
                raise NotFound("this project has no session to summarise; try `yesterlog import`")
            session, project = latest.session, latest.project
        else:
            session = full_session_id(memory, session)
        summary = memory.summarize(
            session, project=project, final=args.final, include_private=args.include_private
        )
        model = memory.model_status()
    if model and model.warning:
        warn(model.warning)
    if args.json:
        say_json(summary)
    else:
        say((f"Session {summary.session}", "bold"), (local_time(summary.at), "dim"))
        say(summary.text)
