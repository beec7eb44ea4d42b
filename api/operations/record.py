"""Putting steps into the log."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from yesterlog.api.home import Home
from yesterlog.events.errors import InvalidInput
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.events.steps import draft_step


def record(
    home: Home,
    steps: Iterable[Mapping[str, Any]] | Mapping[str, Any],
    *,
    project: ProjectRef = None,
) -> list[str]:
    """Append steps, all or none, durably, and return their ids in order.

    `project` serves steps that name none. A repeated `ref` gives the id that it had before.
    A step that a privacy tag stops has no id in the result.
    """
    default_project = cache(lambda: home.projects.claim(project))
    now = home.clock()
    events = []
    for index, fields in enumerate([steps] if isinstance(steps, Mapping) else steps):
        try:
            draft = draft_step(fields, default_project=default_project, now=now)
            event = home.recorder.admit(draft)
        except InvalidInput as error:
            raise InvalidInput(f"step {index + 1}: {error}") from error
        if event is not None:
            events.append(event)
    home.recorder.append(events)
    return [event.envelope.id for event in events]
