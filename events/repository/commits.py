"""Commits, and the commit behind a line. No path or revision can be taken for an option."""

import codecs
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from yesterlog.events.errors import InvalidInput
from yesterlog.events.repository.git import Checkout, commit_id, output

ID_PREFIX = re.compile(r"[0-9a-fA-F]{4,64}")

_GIT = ("--literal-pathspecs", "-c", "core.quotePath=false")
# The user's settings must neither change the format nor run programs.
_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-notes")
_PATCH = ("-U0", "-M", "--no-prefix", "--no-relative", "--root", "-m", "--first-parent")
_FACTS = "%H%x00%an%x00%at%x00%ct%x00%s"
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ (\d+).*\n((?:[^\t].*\n)*)\t", re.MULTILINE)
_FILE = re.compile(r"^(?:rename from|rename to|---|\+\+\+) (.+?)\t?$", re.MULTILINE)
_ADDED = re.compile(r"^\+(.*)", re.MULTILINE)
_SQUASHED_SUBJECT = re.compile(r"^(?:\* |    )(\S.*)", re.MULTILINE)
_PULL_REQUEST = re.compile(r" \([#!](\d+)\)$|^Merge pull request #(\d+)")
_LAST_SECOND = 253_402_000_000


class Commit(NamedTuple):
    id: str
    author: str
    authored_at: datetime
    committed_at: datetime
    subject: str


class ChangedFile(NamedTuple):
    paths: tuple[str, ...]
    """Its path, then the one that it had before, if another."""
    added: list[str]


class Contents(NamedTuple):
    subjects: list[str]
    """The commit's own, then those of the commits that were squashed into it."""
    pull_request: str | None
    """The number of the one that it merged."""
    files: list[ChangedFile]


class Blamed(NamedTuple):
    commit: Commit
    path: str
    """The file's path in that commit."""


def blame(top: Path, path: str, first: int, last: int) -> dict[int, Blamed]:
    """The commit of each of these lines of the work tree that has one."""
    options = ("--line-porcelain", "-w", "--no-textconv", "-L", f"{first},{last}")
    found = {}
    for id, line, header in _BLAMED.findall(output(top, *_GIT, "blame", *options, "--", path)):
        if id.strip("0"):
            facts = dict(fact.partition(" ")[::2] for fact in header.split("\n"))
            times = _time(facts["author-time"]), _time(facts["committer-time"])
            commit = Commit(id, _text(facts["author"]), *times, _text(facts.get("summary", "")))
            found[int(line)] = Blamed(commit, _unquoted(facts["filename"]))
    return found


def find_commit(top: Path, revision: str) -> Commit | None:
    id = commit_id(top, revision)
    if id is None or not ID_PREFIX.fullmatch(id):
        if ID_PREFIX.fullmatch(revision) and "\n" in output(
            top, "rev-parse", f"--disambiguate={revision}"
        ):
            raise InvalidInput(f"several commits start with {revision}; give more of it")
        return None
    return _commit(output(top, "log", "-1", *_PLAIN, f"--format={_FACTS}", id, "--"))


def contents(top: Path, commit: Commit) -> Contents:
    """Of a merge, what it brought to the branch that it was made on."""
    shown = output(top, *_GIT, "show", *_PLAIN, *_PATCH, "--format=%b%x00", commit.id, "--")
    body, _, patch = shown.partition("\0")
    files = []
    for section in patch.split("\ndiff --git ")[1:]:
        header, _, hunks = section.partition("\n@@")
        paths = [_unquoted(path) for path in _FILE.findall(header) if path != "/dev/null"]
        if paths:
            files.append(ChangedFile(tuple(dict.fromkeys(paths[::-1])), _ADDED.findall(hunks)))
    subjects = [_PULL_REQUEST.sub("", commit.subject), *_SQUASHED_SUBJECT.findall(body)]
    request = _PULL_REQUEST.search(commit.subject)
    return Contents(subjects, request and (request[1] or request[2]), files)


def file_history(top: Path, path: str) -> list[Blamed]:
    """The commits that changed the file, the latest first, through renames."""
    options = ("--follow", "--name-only", *_PLAIN, f"--format=%x01{_FACTS}")
    entries = output(top, *_GIT, "log", *options, "--", path).split("\x01")
    parts = (entry.rstrip("\n").partition("\n\n") for entry in entries)
    return [Blamed(_commit(facts), _unquoted(name)) for facts, _, name in parts if name]


def cut_off_commits(checkout: Checkout) -> set[str]:
    """The oldest commits of a shallow clone. Each seems to have written all that is older."""
    files = (checkout.main / ".git" / "shallow", checkout.main / "shallow")
    return next((set(f.read_text(errors="replace").split()) for f in files if f.is_file()), set())


def _commit(facts: str) -> Commit:
    id, author, authored, committed, subject = (*facts.split("\0"), "", "", "", "")[:5]
    return Commit(id, _text(author), _time(authored), _time(committed), _text(subject))


def _text(printed: str) -> str:
    return os.fsencode(printed).decode(errors="replace")


def _time(seconds: str) -> datetime:
    return datetime.fromtimestamp(
        min(int(seconds), _LAST_SECOND) if seconds.isdecimal() else 0, UTC
    )


def _unquoted(path: str) -> str:
    if not path.startswith('"'):
        return path
    return os.fsdecode(codecs.escape_decode(os.fsencode(path[1:-1]))[0])
