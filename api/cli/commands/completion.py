"""completion."""

from argparse import ArgumentParser, Namespace

import shtab

from yesterlog.api.cli.main import build_parser
from yesterlog.api.cli.terminal import say_json


def completion_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)
    parser.epilog = 'For bash, add `eval "$(yesterlog completion bash)"` to ~/.bashrc.'


def completion_command(args: Namespace) -> None:
    script = shtab.complete(build_parser(), shell=args.shell)
    if args.json:
        say_json({"script": script})
    else:
        print(script)
