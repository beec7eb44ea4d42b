"""mcp."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace

from yesterlog.api.ipc.client import home_from_environment
from yesterlog.api.ipc.profiles import PATHS
from yesterlog.api.mcp.stdio import StdioProxy


def mcp_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--project",
        help="the tools' default project: a name or an absolute path (default: this folder)",
    )
    parser.add_argument(
        "--profile", choices=PATHS, default="default", help="the set of tools to offer"
    )


def mcp_command(args: Namespace) -> None:
    relay = StdioProxy(home_from_environment(), args.profile, args.project or _current_folder())
    for reply in relay.replies(sys.stdin.buffer):
        # A protocol's stream, not a terminal. JSON in ASCII holds no control character.
        print(json.dumps(reply, separators=(",", ":")), flush=True)


def _current_folder() -> str | None:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return None
