"""The native step: a line of JSON Lines, a mapping in Python, or an item of an HTTP batch."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

import msgspec

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id, random_id
from yesterlog.events.model import ORIGIN_OF_ROLE, Draft
from yesterlog.events.timestamps import parse_timestamp


def draft_step(
    fields: Mapping[str, Any],
    *,
    default_project: Callable[[], str],
    now: datetime,
    seq: int = 0,
    id_without_ref: str | None = None,
) -> Draft:
    """Raises InvalidInput, naming the field, if the mapping is not a step."""
    try:
        step = msgspec.convert(fields, Step)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"not a valid step: {error}") from error
    project = fields.get("project") or default_project()
    return Draft(
        id=derived_id("step", project, step.ref) if step.ref else id_without_ref or random_id(),
        body=step,
        project=project,
        origin=ORIGIN_OF_ROLE[step.role],
        at=parse_timestamp(fields["at"]) if fields.get("at") else now,
        session=fields.get("session"),
        seq=seq,
        agent=fields.get("agent"),
        author=fields.get("author"),
        privacy_tags=tuple(fields.get("privacy_tags") or ()),
    )
