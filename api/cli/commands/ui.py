"""ui."""

import os
import sys
import webbrowser
from argparse import ArgumentParser, Namespace
from pathlib import Path
from urllib.parse import urlencode

from yesterlog.api.cli.options import add_project, open_memory
from yesterlog.api.cli.terminal import say, say_json, warn
from yesterlog.api.ipc import client, control
from yesterlog.events.errors import YesterlogError


def ui_arguments(parser: ArgumentParser) -> None:
    add_project(parser, "the current folder's, or else the last written")
    parser.add_argument("--no-open", action="store_true", help="only print the link")


def ui_command(args: Namespace) -> None:
    from yesterlog.api.ipc.endpoint import endpoint
    from yesterlog.api.viewer.access import TICKET_MINUTES, Access

    with open_memory() as memory:
        home, found = memory.home, memory.projects(project=args.project or Path.cwd())
    if args.project and not found:
        warn(f"Nothing is recorded for {args.project} yet.")
    named = args.project if isinstance(args.project, str) else None
    project = found[0].name if found else named
    address = _serving(home)
    access = Access(home, endpoint(home).token)

    def link() -> str:
        # A browser sends nothing that follows the #, to the server or in a Referer.
        fields = {"project": project} if project else {}
        return f"{address}/#/search?{urlencode(fields | {'ticket': access.new_ticket()})}"

    if args.json:
        say_json({"url": link(), "address": address, "project": project})
        return
    say(link())
    sys.stdout.flush()
    warn(f"This link signs one browser in, within {TICKET_MINUTES} minutes.")
    if not args.no_open and _has_desktop():
        webbrowser.open(link())


def _serving(home: Path) -> str:
    control.ensure_running(home)
    report = client.ping(home, control.SECONDS_TO_START)
    if not (report and report["url"]):
        cause = "; ".join(report["problems"]) if report else "the daemon does not answer"
        raise YesterlogError(f"the viewer cannot be served: {cause}")
    return str(report["url"])


def _has_desktop() -> bool:
    """Without one, Python would start a text browser, which cannot run the viewer."""
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform == "darwin" or any(map(os.environ.get, signs))
