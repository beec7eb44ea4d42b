"""Amendments: how one is drafted, and what a step is once they apply."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.sessions import SessionCompacted, SessionEnded, SessionStarted, Step
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft, Envelope, Event

AMENDABLE = frozenset(body.TYPE for body in (Step, SessionStarted, SessionCompacted, SessionEnded))
"""The marks of a session are among them so that they can move to a project with its steps."""
ABANDONED = "abandoned"
"""The tag that an abandoned step is read with, so that whatever shows tags shows the mark."""


def amend(
    step: str, change: StepAmended, *, key: str, project: str, session: str | None, at: datetime
) -> Draft:
    """`key` names the occasion, such as the row of a rollback, so that a repeat is a no-op.

    `project` and `session` are those under which the step was stored.
    """
    return Draft(
        id=amendment_id(step, key),
        body=change,
        project=change.project or project,  # outlives erasure, for projections to find the step
        origin="yesterlog",
        at=at,
        session=session,
        targets=(step,),
    )


def amendment_id(step: str, key: str) -> str:
    return derived_id(StepAmended.TYPE, step, key)


def may_amend(amendment: Event, step: Envelope) -> bool:
    """A teammate reaches no further than the shared project: the relay takes no moves."""
    envelope = amendment.envelope
    is_near = envelope.project == step.project or envelope.replica == step.replica
    return step.type in AMENDABLE and (is_near or is_move(amendment))


def is_move(amendment: Event) -> bool:
    with suppress(ValueError):
        return amendment.read(StepAmended).project is not None
    return False


def amended(step: Event, amendments: Iterable[Event]) -> Event:
    """The step as its amendments leave it, whatever the order in which they arrived."""
    stored = step.envelope
    for amendment in sorted(amendments, key=lambda event: (event.envelope.at, event.envelope.id)):
        if not may_amend(amendment, stored):
            continue
        if amendment.body is None:  # erasing a correction must not bring back the misreading
            step = replace(step, body=None)
        with suppress(ValueError):  # it would leave something that is no step
            step = _changed(step, amendment.read(StepAmended))
    if step.abandoned and stored.type == Step.TYPE:
        with suppress(ValueError):
            tags = (*step.read(Step).tags, ABANDONED)
            step = _changed(step, StepAmended(step={"tags": tags}))
    return step


def _changed(event: Event, change: StepAmended) -> Event:
    envelope, body = event.envelope, event.body
    if change.step and body and envelope.type == Step.TYPE:
        body = _patched(body, change.step)
    labels = {"origin": change.origin, "author": change.author, "project": change.project}
    envelope = replace(envelope, **{name: value for name, value in labels.items() if value})
    abandoned = event.abandoned if change.abandoned is None else change.abandoned
    return Event(envelope, body, event.position, abandoned)


def _patched(body: bytes, patch: dict[str, Any]) -> bytes:
    """Raises ValueError if the result is no step."""
    fields = msgspec.json.decode(body, type=dict[str, Any])
    if isinstance(fields.get("tool"), dict) and isinstance(patch.get("tool"), dict):
        patch = {**patch, "tool": _updated(fields["tool"], patch["tool"])}
    patched = msgspec.json.encode(_updated(fields, patch))
    msgspec.json.decode(patched, type=Step)
    return patched


def _updated(fields: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in (fields | patch).items() if value is not None}
