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


def amend(
    step: str, change: StepAmended, *, key: str, project: str, session: str | None, at: datetime
) -> Draft:
    """`key` names the occasion, such as the row of a rollback, so that a repeat is a no-op.

    `project` and `session` are those under which the step was stored.
    """
    return Draft(
        id=derived_id(StepAmended.TYPE, step, key),
        body=change,
        project=project,
        origin="yesterlog",
        at=at,
        session=session,
        targets=(step,),
    )


def may_amend(amendment: Envelope, step: Envelope) -> bool:
    """Another home reaches no further than the project that it shares."""
    is_near = amendment.project == step.project or amendment.replica == step.replica
    return is_near and step.type in AMENDABLE


def amended(step: Event, amendments: Iterable[Event]) -> Event:
    """The step as its amendments leave it, whatever the order in which they arrived."""
    for amendment in sorted(amendments, key=lambda event: (event.envelope.at, event.envelope.id)):
        with suppress(ValueError):  # erased, or it would leave something that is no step
            step = _changed(step, amendment.read(StepAmended))
    return step


def _changed(event: Event, change: StepAmended) -> Event:
    envelope, body = event.envelope, event.body
    if change.step and body and envelope.type == Step.TYPE:
        body = msgspec.json.encode(_patched(event.read(Step), change.step))
    labels = {"origin": change.origin, "author": change.author, "project": change.project}
    envelope = replace(envelope, **{name: value for name, value in labels.items() if value})
    abandoned = event.abandoned if change.abandoned is None else change.abandoned
    return Event(envelope, body, event.position, abandoned)


def _patched(step: Step, patch: dict[str, Any]) -> Step:
    fields = {**msgspec.structs.asdict(step), **patch}
    if step.tool and isinstance(patch.get("tool"), dict):
        fields["tool"] = {**msgspec.structs.asdict(step.tool), **patch["tool"]}
    return msgspec.convert(fields, Step)
