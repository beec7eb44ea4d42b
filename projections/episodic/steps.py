"""A session's steps, as episodes and summaries read them."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import msgspec

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.log.store import Log
from yesterlog.events.model import Envelope


class SessionStep(NamedTuple):
    envelope: Envelope
    step: Step

    @property
    def is_prompt(self) -> bool:
        """A person's words, and not what a program put into a user's row."""
        return self.step.role == self.envelope.origin == "user"


def session_steps(
    log: Log,
    session: str,
    projects: Collection[str] | None,
    *,
    until: int | None = None,
    include_private: bool = False,
) -> list[SessionStep]:
    """In order, less those of abandoned turns and what we injected ourselves."""
    steps = []
    for event in log.steps(until=until, session=session, projects=projects):
        envelope = event.envelope
        if (include_private or envelope.privacy == "open") and envelope.origin != "yesterlog":
            with suppress(msgspec.DecodeError):  # extraction dead-letters it
                steps.append(SessionStep(envelope, event.read(Step)))
    return sorted(steps, key=lambda step: (step.envelope.at, step.envelope.seq))
