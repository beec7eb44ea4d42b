"""Each argument of each command is given each kind of bad value. None may give a traceback."""

import argparse
import os
import socket

import pytest

from tests.support import step
from yesterlog.api import Memory
from yesterlog.api.cli.catalog import COMMANDS
from yesterlog.api.cli.main import build_parser

# These run until they are stopped, or start programs that do.
SERVERS = {"serve", "ui", "mcp", "worker", "demo", "doctor", "setup"}
TEXTS = [
    "",
    "\udcff",
    "x" * 5000,
    '"(*%[',
    "~nobody-here/x",
    "binary",
    "folder",
    "loop",
    "binary/x",
]
NUMBERS = ["-1", "0", "9" * 30, "nan", "inf", "0001-01-01", "9999-12-31T23:59:59Z", "99999w"]


def leaves(parser, words):
    nested = [a for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
    for name, child in nested[0].choices.items() if nested else ():
        yield from leaves(child, [*words, name])
    if not nested:
        yield parser, words


def command_lines(parser, words, id):
    actions = [a for a in parser._actions if a.nargs != 0]
    needed = [a for a in actions if a.required or not a.option_strings]
    usual = {a: next(iter(a.choices or [id])) for a in needed}
    for action in actions:
        is_text = action.type is None or action.type.__name__ in ("Path", "project", "_output")
        for bad in [] if action.choices else TEXTS if is_text else NUMBERS:
            given = (usual | {action: bad}).items()
            yield words + [
                f"{a.option_strings[-1]}={v}" if a.option_strings else v for a, v in given
            ]


@pytest.mark.slow
@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - SERVERS))
def test_no_argument_gives_a_traceback(command, cli, home, scratch_user, monkeypatch):
    def no_network(*_, **__):
        raise OSError("this test has no network")

    monkeypatch.setattr(socket, "getaddrinfo", no_network)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    (scratch_user / "work/binary").write_bytes(bytes(range(255, -1, -1)))
    os.mkdir("folder")
    os.symlink("loop", "loop")
    with Memory.open(home) as memory:
        id = memory.remember("Prices are in cents.")
        memory.record([step("Where are the prices?", project=None, session=id)])
    failures = []
    for parser, words in leaves(build_parser(command), []):
        for line in command_lines(parser, words, id):
            try:
                cli(*line)
            except Exception as error:
                failures.append(f"{[word[:30] for word in line]!a}: {error!a:.100}")
    assert not failures, "\n".join(failures)
