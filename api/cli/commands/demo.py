"""demo."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import chdir
from pathlib import Path

from yesterlog.api.cli.main import main
from yesterlog.api.cli.terminal import say
from yesterlog.events.errors import YesterlogError

_HISTORY = Path(__file__).with_name("demo.jsonl")
_TOUR = (
    "import ../history.jsonl",
    "why billing/tax.py:5",
    "recall 'why did we pin httpx' -k 2",
    "habits",
    "backtest",
)


def demo_arguments(parser: ArgumentParser) -> None:
    pass


def demo_command(args: Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="yesterlog-demo-") as scratch:
        os.environ["YESTERLOG_HOME"] = os.path.join(scratch, "home")
        shutil.copy(_HISTORY, Path(scratch, "history.jsonl"))
        (shop := Path(scratch, "shop")).mkdir()
        with chdir(shop):
            _build_repository()
            for command in _TOUR:
                if not args.json:
                    say((f"\n$ yesterlog {command}", "bold"))
                    sys.stdout.flush()
                if status := main([*shlex.split(command), *(["--json"] if args.json else [])]):
                    return status
                sys.stdout.flush()
    if not args.json:
        say("\nThat was a made-up project, in a scratch home. `yesterlog import` reads your own.")
    return 0


def _build_repository() -> None:
    """Makes the history's edits and commits, so that `why` has a checkout to ask."""
    _git("init", "--quiet", "--initial-branch=main")
    for step in map(json.loads, _HISTORY.read_text("utf-8").splitlines()):
        given = step.get("tool", {}).get("input", {})
        if "file_path" in given:
            (path := Path(given["file_path"])).parent.mkdir(exist_ok=True)
            text = given.get("content")
            path.write_text(
                text or path.read_text().replace(given["old_string"], given["new_string"])
            )
        elif given.get("command", "").startswith("git commit"):
            _git("add", ".")
            _git(*shlex.split(given["command"])[1:], at=step["at"])


def _git(*arguments: str, at: str = "") -> None:
    """With none of the user's settings, which might sign or run hooks."""
    labels = {"NAME": "Demo", "EMAIL": "demo@example.com", "DATE": at}
    env = {f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in labels.items()}
    env |= {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    try:
        subprocess.run(["git", *arguments], env=env, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise YesterlogError(f"the demo needs git: {error}") from error
