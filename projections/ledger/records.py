"""A memory as callers see it."""

from collections.abc import Sequence
from datetime import datetime

import msgspec

from yesterlog.events.bodies.memories import MemoryKind, Situation
from yesterlog.events.clock import from_micros
from yesterlog.events.model import Origin, Privacy
from yesterlog.projections.ledger.branches import BranchView
from yesterlog.projections.ledger.queries import rivals_in
from yesterlog.projections.ledger.rules import Status
from yesterlog.projections.ledger.stale import stale_names
from yesterlog.projections.ledger.view import LedgerEntry, View

_decode_list = msgspec.json.Decoder(tuple[str, ...]).decode
_decode_situation = msgspec.json.Decoder(Situation | None).decode


class MemoryRecord(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    text: str
    status: Status
    kind: MemoryKind
    tags: tuple[str, ...]
    pinned: bool
    project: str
    """Empty for a personal memory."""
    branch: str | None
    at: datetime
    valid_from: datetime
    """When the oldest of the notes merged into it was made."""
    valid_until: datetime | None
    origin: Origin
    """The strongest origin among the notes merged into it."""
    privacy: Privacy
    session: str | None
    agent: str | None
    author: str | None
    ref: str | None
    sources: tuple[str, ...]
    """The events that it came from. A note that cites none is its own source."""
    evidence: int
    """How often it was said: the first time, and each time by a user. Echoes do not count."""
    superseded_by: str | None
    merged_into: str | None
    conflicts: tuple[str, ...]
    paths: tuple[str, ...] = ()
    """Globs of the files that it is about."""
    situation: Situation | None = None
    """The kind of work that it is about."""
    sessions: tuple[str, ...] = ()
    """The sessions in which the user said it."""
    stale: tuple[str, ...] = ()
    """The paths and symbols that it names and that are gone from the checkout."""
    side_branch: str | None = None
    """Its `branch`, unless that is the default branch or was merged into it."""


class Conflict(msgspec.Struct, frozen=True):
    """Two current memories that may contradict each other."""

    newer: MemoryRecord
    older: MemoryRecord


def records(view: View, entries: Sequence[LedgerEntry]) -> list[MemoryRecord]:
    rivals = rivals_in(view, entries)
    stale, branches = stale_names(view, entries), BranchView(view)
    return [
        msgspec.structs.replace(
            _record(view, entry, rivals.get(entry.id, ())),
            stale=stale.get(entry.id, ()),
            side_branch=branches.side_branch(entry),
        )
        for entry in entries
    ]


def _record(view: View, entry: LedgerEntry, conflicts: tuple[str, ...]) -> MemoryRecord:
    state = entry.state
    merged = state.status == "merged"
    members = [entry] if merged else view.members(entry)
    sources = (id for member in members for id in _decode_list(member.causes) or (member.id,))
    return MemoryRecord(
        id=entry.id,
        text=entry.text or "",
        status=entry.status,
        kind=entry.kind or "fact",
        tags=tuple(
            dict.fromkeys(t for member in members for t in _decode_list(member.tags or "[]"))
        ),
        pinned=state.pinned,
        project=entry.project,
        branch=entry.branch,
        at=from_micros(entry.at),
        valid_from=from_micros(members[0].at),
        valid_until=None if state.retired_at is None else from_micros(state.retired_at),
        origin=entry.origin if merged else state.authority,
        privacy=entry.privacy,
        session=entry.session,
        agent=entry.agent,
        author=entry.author,
        ref=entry.ref,
        sources=tuple(dict.fromkeys(sources)),
        evidence=1 + sum(member.origin == "user" for member in members[1:]),
        superseded_by=state.successor if state.status == "superseded" else None,
        merged_into=view.survivor(entry).id if merged else None,
        conflicts=conflicts,
        paths=_decode_list(entry.paths or "[]"),
        situation=_decode_situation(entry.situation or "null"),
        sessions=tuple(dict.fromkeys(name for member in members for name in _sessions(member))),
    )


def _sessions(entry: LedgerEntry) -> tuple[str, ...]:
    own = (entry.session,) if entry.session and entry.origin == "user" else ()
    return _decode_list(entry.sessions or "[]") or own
