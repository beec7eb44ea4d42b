"""Finds the tool output that has expired, without reading the steps that stay."""

from contextlib import closing, suppress
from datetime import datetime

import apsw

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.log.store import Log
from yesterlog.events.model import Envelope

_IS_OUTPUT = f"type = '{Step.TYPE}' AND body ->> '$.role' = 'tool'"
_DAY = "julianday(envelope ->> '$.at')"
_SIZE = "length(CAST(body AS BLOB))"
# Made on first use, so that only a home with retention pays for it. It is no part of the format.
_INDEX = f"""
CREATE INDEX IF NOT EXISTS tool_output ON events(type, {_DAY}, position, {_SIZE})
WHERE {_IS_OUTPUT}
"""
_SELECT = f"SELECT position, {_SIZE} FROM events WHERE {_IS_OUTPUT}"
_PAGE = 500


def expired_output(
    log: Log, before: datetime | None, keep_bytes: int | None
) -> list[tuple[Envelope, int]]:
    """The tool steps older than a time, or beyond the newest `keep_bytes`, each with its size."""
    db = log.database.connection
    try:
        with suppress(apsw.ReadOnlyError):
            db.execute(_INDEX)
    except apsw.SQLError as error:
        raise apsw.CorruptError("a step is not JSON") from error
    old: dict[int, int] = {}
    if before:
        query = f"{_SELECT} AND {_DAY} <= julianday(?)"
        old = dict(db.execute(query, (before.isoformat(),)))
    surplus = {} if keep_bytes is None else _beyond(db, keep_bytes)
    sizes = old | surplus
    positions, expired = sorted(sizes), []
    for start in range(0, len(positions), _PAGE):
        steps = [
            step
            for step in log.by_positions(positions[start : start + _PAGE]).values()
            if step.position in surplus or (before and step.envelope.at < before)
            if step.body and step.envelope.origin != "user" and step.read(Step).role == "tool"
        ]
        # An erasure must name the project that a step was stored in, wherever it has moved since.
        stored = log.by_ids((step.envelope.id for step in steps), raw=True).values()
        expired += [(step.envelope, sizes[step.position]) for step in stored]
    return expired


def _beyond(db: apsw.Connection, keep_bytes: int) -> dict[int, int]:
    surplus = {}
    # The open cursor keeps one snapshot. Else what another process erases would still be counted.
    with closing(db.execute(f"{_SELECT} ORDER BY {_DAY}, position")) as oldest_first:
        total = db.execute(f"SELECT total({_SIZE}) FROM events WHERE {_IS_OUTPUT}").get
        for position, size in oldest_first:
            if total <= keep_bytes:
                break
            surplus[position] = size
            total -= size
    return surplus
