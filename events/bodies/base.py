"""What every event body has in common."""

from typing import ClassVar

import msgspec


class Body(msgspec.Struct, frozen=True):
    """Field names are wire names. A new field needs a default; an old one never changes type."""

    TYPE: ClassVar[str]
    VERSION: ClassVar[int] = 1
