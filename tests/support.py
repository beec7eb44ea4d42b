"""Builders that tests share."""

import json
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from yesterlog.api.cli.main import main
from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.ids import random_id
from yesterlog.events.model import Draft

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def day(number):
    return START + timedelta(days=number)


def step(text, **fields):
    return {"role": "user", "text": text, "project": "shop", "session": "s1", **fields}


def erasure(*targets, project="shop"):
    body = EventErased()
    return Draft(
        id=random_id(), body=body, project=project, origin="user", at=START, targets=targets
    )


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def files_containing(folder, text):
    return [p for p in folder.rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Cli:
    def __init__(self, capture):
        self._capture = capture

    def __call__(self, *arguments):
        self._capture.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        return Outcome(status, *self._capture.readouterr())

    def json(self, *arguments):
        (value,) = self.lines(*arguments)
        return value

    def lines(self, *arguments):
        outcome = self(*arguments, "--json")
        assert outcome.status == 0, outcome.err
        return [json.loads(line) for line in outcome.out.splitlines()]
