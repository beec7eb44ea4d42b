"""The body of a correction to a stored step."""

from typing import Any, ClassVar, Literal

from yesterlog.events.bodies.base import Body


class StepAmended(Body, frozen=True, kw_only=True, omit_defaults=True):
    """Changes how the envelope's one target is read. What it leaves unset stays as it was.

    Amendments apply in the order of (`at`, id). Draft one with `events.amendments.amend`.
    """

    TYPE: ClassVar[str] = "step.amended"

    origin: Literal["user", "agent", "tool", "yesterlog"] | None = None
    author: str | None = None
    project: str | None = None
    abandoned: bool | None = None
    """Its turn was rolled back or rewound. It stays searchable, and teaches nothing."""
    step: dict[str, Any] | None = None
    """New values for fields of the step, and under `tool` for the call's. Null unsets one."""
