"""An event: a permanent envelope, and a body that can be erased."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal, TypeVar

import msgspec

from yesterlog.events.bodies import Body

Origin = Literal["user", "agent", "tool", "yesterlog"]
Privacy = Literal["open", "private", "sensitive", "secret"]
AwareTime = Annotated[datetime, msgspec.Meta(tz=True)]

PRIVACY_LEVELS: tuple[Privacy, ...] = ("open", "private", "sensitive", "secret")
ORIGIN_OF_ROLE: dict[str, Origin] = {"user": "user", "assistant": "agent", "tool": "tool"}
PERSONAL = ""
"""The `project` of an event that belongs to no project."""

B = TypeVar("B", bound=Body)


class Envelope(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """Everything about an event except its free text."""

    id: str
    type: str
    version: int
    project: str
    branch: str | None = None
    session: str | None = None
    parent_session: str | None = None
    seq: int = 0
    agent: str | None = None
    author: str | None = None
    origin: Origin
    replica: str
    at: AwareTime
    recorded_at: AwareTime
    causes: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    privacy: Privacy = "open"
    traceparent: str | None = None


class Event(msgspec.Struct, frozen=True, gc=False):
    """An admitted event. `body` is JSON, or None once erased; `position` is 0 until stored."""

    envelope: Envelope
    body: bytes | None
    position: int = 0
    abandoned: bool = False
    """An amendment says that this step's turn was rolled back or rewound."""

    def read(self, shape: type[B]) -> B:
        if self.body is None:
            raise ValueError(f"event {self.envelope.id} was erased")
        return msgspec.json.decode(self.body, type=shape)


class Draft(msgspec.Struct, frozen=True, kw_only=True):
    """An event on its way to admission. Its text is still raw, so it must not reach a disk."""

    id: str
    body: Body
    project: str
    origin: Origin
    at: datetime
    branch: str | None = None
    session: str | None = None
    parent_session: str | None = None
    seq: int = 0
    agent: str | None = None
    author: str | None = None
    causes: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    privacy_tags: tuple[str, ...] = ()


def strictest(levels: Iterable[str]) -> Privacy:
    """The strictest privacy level that is named; other words are ignored."""
    named = set(levels)
    return next((level for level in reversed(PRIVACY_LEVELS) if level in named), "open")
