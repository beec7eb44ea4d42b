"""The body of a session's summary."""

from typing import ClassVar

from yesterlog.events.bodies.base import Body


class SessionSummarized(Body, frozen=True, kw_only=True):
    """The envelope's `causes` are the steps that it draws on, ending with the latest."""

    TYPE: ClassVar[str] = "session.summarized"

    goal: str = ""
    changed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    open: tuple[str, ...] = ()
    corrections: tuple[str, ...] = ()
    outcome: str = ""
    model: str | None = None
    """The language model that worded it, if one did."""
    episodes: tuple[str, ...] = ()
    """If the session had several: the request of each, how it ended, and its conclusion."""
