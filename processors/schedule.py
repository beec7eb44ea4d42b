"""When to dream unattended. The daemon's APScheduler tick asks once a minute.

All of it is judged by the wall clock against state in the log. A timer that stood still while a
laptop slept therefore only has to tick once, and any number of processes may tick.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import msgspec

from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.ids import random_id
from yesterlog.events.log.store import Log

IDLE = timedelta(minutes=5)
"""Agents are idle when nothing has been recorded for this long."""
OVERDUE = timedelta(days=1)
"""After this long, idle or not, new or not: memories expire as time passes."""
LEASE = timedelta(minutes=30)
"""How long a process that died while dreaming keeps the others waiting."""

_STATE = "dream:schedule"


class _LastTurn(msgspec.Struct, frozen=True):
    since: datetime
    """When the last run began; before any, when the schedule was first asked."""
    position: int = 0
    holder: str | None = None
    leased_at: datetime | None = None


@contextmanager
def turn_to_dream(log: Log, clock: Callable[[], datetime]) -> Iterator[bool]:
    """Whether the caller should dream now. If so, it holds the lease until the block ends."""
    now, holder = clock(), random_id()
    # Asked twice, so that a tick with nothing to do takes no lock.
    if not (_is_due(log, now) and _take_lease(log, now, holder)):
        yield False
        return
    position = log.head()
    finished = False
    try:
        yield True
        finished = True
    finally:
        with log.transaction():
            state = _read(log, now)
            if state.holder == holder:
                _write(
                    log,
                    _LastTurn(now, position)
                    if finished
                    else _LastTurn(state.since, state.position),
                )


def _is_due(log: Log, now: datetime) -> bool:
    state = _read(log, now)
    # Distances, so that a clock that was set back does not stop dreaming until it catches up.
    if state.leased_at is not None and abs(now - state.leased_at) < LEASE:
        return False
    if abs(now - state.since) >= OVERDUE:
        return True
    if log.head() <= state.position:
        return False
    for type in (Step.TYPE, MemoryNoted.TYPE):
        last = next(log.read(state.position, types=[type], newest_first=True), None)
        if last is not None and abs(now - last.envelope.recorded_at) < IDLE:
            return False
    return True


def _take_lease(log: Log, now: datetime, holder: str) -> bool:
    with log.transaction():
        if not _is_due(log, now):
            return False
        _write(log, msgspec.structs.replace(_read(log, now), holder=holder, leased_at=now))
    return True


def _read(log: Log, now: datetime) -> _LastTurn:
    saved = log.state(_STATE)
    if saved is not None:
        return msgspec.json.decode(saved, type=_LastTurn)
    with log.transaction():
        if log.state(_STATE) is None:
            _write(log, _LastTurn(now))
    return _read(log, now)


def _write(log: Log, state: _LastTurn) -> None:
    log.set_state(_STATE, msgspec.json.encode(state))
