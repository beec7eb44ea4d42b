"""Notices that a client is wired and yet not captured, as after a change of its formats."""

import shlex
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from yesterlog.api.clients.common import capture_notes
from yesterlog.api.clients.common.checks import is_set_up
from yesterlog.api.clients.common.client import Client
from yesterlog.api.clients.common.findings import Diagnosis
from yesterlog.api.clients.common.wiring import RECEIPT
from yesterlog.api.clients.registry import CLIENTS
from yesterlog.api.daemon.follower import Followed, load_followed
from yesterlog.events.errors import InvalidInput

SECONDS_REPORTED = 7 * 86400
SECONDS_TO_WRITE = 5
"""A client may write a turn's rows after the hook that ends it."""


def check_capture(home: Path, clients: Iterable[Client] = CLIENTS) -> list[Diagnosis]:
    followed, findings = load_followed(home), list[Diagnosis]()
    for client in clients:
        with suppress(InvalidInput, OSError):  # reported with the wiring
            found = [*_missed(client, home, followed), *_not_understood(client, home, followed)]
            findings += found if found and is_set_up(client, home) else ()
    return findings


def _missed(client: Client, home: Path, followed: list[Followed]) -> Iterator[Diagnosis]:
    wired = capture_notes.modified(home / RECEIPT)
    captured = capture_notes.last_capture(home, client.name)
    if not (wired or captured):
        return
    known = {name for e in followed for name in (e.session, "" if e.shared else e.path) if name}
    for path in client.transcripts():
        if (changed := client.changed(path)) <= max(wired, captured):
            continue
        at, session = client.last_message(path) or (changed, path.stem)
        # A subagent's file lies under a folder that is named after its session.
        is_followed = not known.isdisjoint((session, str(path), *path.parts[-3:]))
        if at > max(wired, captured + client.seconds_behind_hooks) and not is_followed:
            message = f"{client.title} has sessions that are newer than our last capture."
            fix = (
                f"Run `yesterlog import {shlex.quote(str(path))}`, or `yesterlog import` for all."
                f" Then upgrade Yesterlog, run `yesterlog setup`, and restart {client.title}."
            )
            yield Diagnosis("fault", client.name, message, fix)
            return


def _not_understood(client: Client, home: Path, followed: list[Followed]) -> Iterator[Diagnosis]:
    now, fix = time.time(), "Upgrade Yesterlog, then run `yesterlog repair` and `yesterlog import`."
    ended = (e for e in followed if e.client == client.name and e.has_answered and e.read)
    last = max(ended, key=lambda entry: entry.seen, default=None)
    if last and last.is_blank and SECONDS_TO_WRITE < now - last.seen < SECONDS_REPORTED:
        message = f"The last session of {client.title} is in a form that we do not understand."
        yield Diagnosis("fault", client.name, message, f"It is in {last.path}. {fix}")
    elif place := capture_notes.unread_since(home, client.name, now - SECONDS_REPORTED):
        message = f"{client.title} has written rows that we do not understand, and left out."
        yield Diagnosis("warning", client.name, message, f"One is in {place}. {fix}")
