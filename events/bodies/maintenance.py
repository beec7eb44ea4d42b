"""Bodies of events about the log itself."""

from typing import ClassVar, Literal

from yesterlog.events.bodies.base import Body


class ProjectLinked(Body, frozen=True):
    """The envelope's project and `earlier` are two keys of one project."""

    TYPE: ClassVar[str] = "project.linked"

    earlier: str


class ProjectUnlinked(Body, frozen=True):
    """Undoes the links in the envelope's `overrides`."""

    TYPE: ClassVar[str] = "project.unlinked"


class EventErased(Body, frozen=True):
    """Blanks the bodies of the envelope's `targets`, within the envelope's project."""

    TYPE: ClassVar[str] = "event.erased"

    reason: Literal["forget", "retention"] = "forget"
