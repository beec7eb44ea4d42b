"""What git knows about a file, and about who is working."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from yesterlog.events.repository.git import output


class LastCommit(NamedTuple):
    at: datetime
    author: str


def last_commit(path: Path) -> LastCommit | None:
    """None if the file is not committed as it stands. Every clone gives the same answer."""
    options = ("--literal-pathspecs",)
    if output(path.parent, *options, "status", "--porcelain", "--ignored", "--", path.name):
        return None
    log = ("log", "-1", "--no-show-signature", "--format=%at %an", "--", path.name)
    seconds, _, author = output(path.parent, *options, *log).partition(" ")
    if not seconds.isdecimal() or len(seconds) > 10:
        return None
    return LastCommit(datetime.fromtimestamp(int(seconds), UTC), author)


def user_name(folder: Path) -> str | None:
    return output(folder, "config", "user.name") or None


def is_ignored(path: Path) -> bool:
    return bool(output(path.parent, "check-ignore", "--", path.name))
