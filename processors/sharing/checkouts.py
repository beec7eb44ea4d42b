"""The state of a home's shared folders. It lives in log.db, and holds no recorded text."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

import msgspec

from yesterlog.events.log.store import Log

_CHECKOUTS = "share:checkouts"

Section = Literal["filed", "received"]
"""Ids that have been in a shared folder, on any branch; and memories that came from one."""


class SharedCheckout(msgspec.Struct, frozen=True):
    path: str
    project: str
    is_named: bool
    """The project was given by name, and is not the folder's own."""
    is_active: bool = True
    """One that has stopped sharing is still known, so that `forget` reaches it."""


def load_checkouts(log: Log) -> dict[str, SharedCheckout]:
    saved = msgspec.json.decode(log.state(_CHECKOUTS) or b"[]", type=list[SharedCheckout])
    return {checkout.path: checkout for checkout in saved}


def save_checkout(log: Log, checkout: SharedCheckout) -> None:
    with log.transaction():
        checkouts = load_checkouts(log) | {checkout.path: checkout}
        log.set_state(_CHECKOUTS, msgspec.json.encode(list(checkouts.values())))


def marked(log: Log, section: Section) -> set[str]:
    return set(log.states(f"share:{section}:"))


def mark(log: Log, section: Section, ids: Iterable[str]) -> None:
    if rows := [(f"share:{section}:{id}",) for id in ids]:
        with log.transaction() as connection:
            connection.executemany("INSERT OR IGNORE INTO state VALUES(?, x'')", rows)


def project_folders(log: Log, keys: Collection[str]) -> set[str]:
    """Every place at which the home has seen the project's repository."""
    seen = map(msgspec.json.decode, log.states("folder:").values())
    return {
        *(identity["folder"] for identity in seen if identity["key"] in keys),
        *(path for path, checkout in load_checkouts(log).items() if checkout.project in keys),
    }


def present_folders(log: Log, keys: Collection[str]) -> list[Path]:
    """Those of `project_folders` that can be entered now, the shortest first."""
    names = sorted(project_folders(log, keys), key=lambda name: (len(name), name))
    # `Path.is_dir` would raise for a name that is too long, or inside another user's home.
    return [Path(name) for name in names if os.path.isdir(name)]
