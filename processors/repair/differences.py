"""The amendment that turns a stored step into what a reader makes of it now."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import count
from typing import Any

import msgspec

from yesterlog.events.amendments import amend, amended, amendment_id
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.model import Draft, Event
from yesterlog.events.recorder import Recorder

# A repair is dated before its step, so that what happened later, such as a rollback, still applies.
_HEAD_START = timedelta(seconds=1)


def as_last_read(stored: Event, amendments: Sequence[Event]) -> tuple[Event, int]:
    """The step as earlier repairs left it, and how many of them there were."""
    by_id = {event.envelope.id: event for event in amendments}
    ids = (amendment_id(stored.envelope.id, _key(number)) for number in count())
    repairs = []
    while repair := by_id.get(next(ids)):
        repairs.append(repair)
    return amended(stored, repairs), len(repairs)


def correction(
    recorder: Recorder, stored: Event, amendments: Sequence[Event], reading: Draft
) -> Draft | None:
    """None if the step reads so already."""
    last, repairs = as_last_read(stored, amendments)
    envelope = last.envelope
    change = StepAmended(
        origin=reading.origin if reading.origin != envelope.origin else None,
        author=None if envelope.author else reading.author,
        project=reading.project if reading.project != envelope.project else None,
        step=_step_patch(recorder, last, reading) or None,
    )
    if change == StepAmended():
        return None
    draft = amend(
        envelope.id,
        change,
        key=_key(repairs),
        project=stored.envelope.project,
        session=envelope.session,
        at=envelope.at - _HEAD_START + timedelta(microseconds=repairs),
    )
    return msgspec.structs.replace(draft, privacy_tags=(envelope.privacy,))


def _step_patch(recorder: Recorder, last: Event, reading: Draft) -> dict[str, Any]:
    if not isinstance(reading.body, Step) or (step := last.read(Step)) == reading.body:
        return {}
    # What was stored has been redacted and capped, so the new reading must be too.
    admitted = recorder.admit(reading)
    if admitted is None:
        return {}
    old, new = msgspec.to_builtins(step), msgspec.to_builtins(admitted.read(Step))
    patch = _changes(old, new)
    if "tool" in patch and old["tool"] and new["tool"]:
        patch["tool"] = _changes(old["tool"], new["tool"])
    return patch


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}


def _key(number: int) -> str:
    return f"repair {number}"
