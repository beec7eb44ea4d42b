"""demo."""

import os
import shlex
import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import chdir
from pathlib import Path

from yesterlog.api.cli.main import main
from yesterlog.api.cli.terminal import say

_HISTORY = Path(__file__).with_name("demo_history.jsonl")
_TOUR = (
    "import history.jsonl --project shop",
    "recall 'why did we pin httpx' --project shop -k 3",
    "recall 'what touched billing/tax.py' --project shop -k 2",
    "dream --project shop",
    "memories --project shop",
)


def demo_arguments(parser: ArgumentParser) -> None:
    pass


def demo_command(args: Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="yesterlog-demo-") as scratch, chdir(scratch):
        os.environ["YESTERLOG_HOME"] = os.path.join(scratch, "home")
        shutil.copy(_HISTORY, "history.jsonl")
        for command in _TOUR:
            if not args.json:
                say((f"\n$ yesterlog {command}", "bold"))
                sys.stdout.flush()
            if status := main([*shlex.split(command), *(["--json"] if args.json else [])]):
                return status
    if not args.json:
        say("\nThat home was a scratch one. `yesterlog import` reads your own history.")
    return 0
