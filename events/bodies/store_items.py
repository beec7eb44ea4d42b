"""The body of a write to the key-value store."""

from datetime import datetime
from typing import Annotated, Any, ClassVar

import msgspec

from yesterlog.events.bodies.base import Body


class ItemWritten(Body, frozen=True):
    """One version of an item. Never searched by recall, learned from or dreamed over.

    The envelope's `overrides` are the versions that it replaces, so erasing it revives none.
    """

    TYPE: ClassVar[str] = "item.written"

    namespace: tuple[str, ...]
    key: str
    value: dict[str, Any] | None
    """None deletes the item."""
    created_at: Annotated[datetime, msgspec.Meta(tz=True)]
    fields: tuple[str, ...] | None = None
    """The paths within the value that a query looks at. None is all of it."""
