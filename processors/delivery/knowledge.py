"""What delivery may draw on: everything up to now, or in a backtest up to a moment of the past."""

import threading
from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import PERSONAL
from yesterlog.events.recorder import Recorder
from yesterlog.processors.delivery.deliveries import Delivery, in_context
from yesterlog.processors.delivery.library import Library
from yesterlog.processors.live_projections import LiveProjections
from yesterlog.projections.ledger.projection import STANDING_TYPES
from yesterlog.projections.ledger.records import MemoryRecord, records
from yesterlog.projections.ledger.view import LedgerEntry

_PROJECTS_KEPT = 16
_CHANGING_MEMORIES = (*STANDING_TYPES, EventErased.TYPE)


class Knowledge(Protocol):
    @property
    def until(self) -> datetime | None:
        """What happened at this time or later is hidden. None hides nothing."""

    def library(self, scope: frozenset[str]) -> Library: ...

    def told(self, session: str | None) -> Sequence[Delivery]:
        """What the session has in its context."""


class Present:
    """Keeps each project's library between hooks, and reads only the memories that changed."""

    until = None

    def __init__(self, recorder: Recorder, projections: LiveProjections) -> None:
        self._log = recorder.log
        self._projections = projections
        self._kept: dict[frozenset[str], tuple[int, dict[str, MemoryRecord], Library]] = {}
        self._lock = threading.Lock()

    def library(self, scope: frozenset[str]) -> Library:
        with self._lock:
            return self._unchanged(scope) or self._updated(scope)

    def _unchanged(self, scope: frozenset[str]) -> Library | None:
        """Steps change no memory, so a tool call need not wait for the ledger to read them."""
        if scope not in self._kept:
            return None
        head, (seen, known, library) = self._log.head(), self._kept[scope]
        if head > seen and any(self._log.read(seen, until=head, types=_CHANGING_MEMORIES)):
            return None
        self._kept[scope] = head, known, library
        return library

    def _updated(self, scope: frozenset[str]) -> Library:
        with self._projections.ledger() as view:
            seen, known, library = self._kept.pop(scope, (-1, {}, Library(())))
            latest = view.db.execute("SELECT position FROM latest").get
            where = f"settled > ? AND +project {IN_LIST}"
            if changed := view.select(where, seen, as_list(scope | {PERSONAL})):
                for entry in changed:
                    known.pop(entry.id, None)
                current = [e for e in changed if e.status == "current" and is_deliverable(e)]
                known |= {record.id: record for record in records(view, current)}
                library = Library(known.values())
            self._kept[scope] = latest, known, library
            if len(self._kept) > _PROJECTS_KEPT:
                del self._kept[next(iter(self._kept))]
            return library

    def told(self, session: str | None) -> Sequence[Delivery]:
        return in_context(self._log, session)


def is_deliverable(entry: LedgerEntry) -> bool:
    return entry.text is not None and entry.privacy == "open"
