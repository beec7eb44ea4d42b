"""The filters of recall and facets, validated once, on entry."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from yesterlog.events.clock import require_aware
from yesterlog.events.errors import InvalidInput

KIND_FILTERS = ("memory", "step", "user", "assistant", "tool", "checkpoint")


@dataclass(frozen=True, kw_only=True)
class Filters:
    include_private: bool = False
    session: str | None = None
    agent: str | None = None
    author: str | None = None
    branch: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    known_at: datetime | None = None
    kinds: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("since", "until", "as_of", "known_at"):
            require_aware(name, getattr(self, name))
        for name in ("session", "agent", "author", "branch"):
            if (value := getattr(self, name)) is not None:
                _require_text(name, value)
        for tag in self.tags:
            _require_text("tags", tag)
        for kind in self.kinds:
            if kind not in KIND_FILTERS:
                raise InvalidInput(f"{kind!r} is not a kind; there are {', '.join(KIND_FILTERS)}")
        if self.since and self.until and self.since > self.until:
            raise InvalidInput("`since` is later than `until`")


def as_names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def require_count(name: str, number: int) -> None:
    if isinstance(number, bool) or not isinstance(number, int) or number < 1:
        raise InvalidInput(f"`{name}` must be a whole number above 0, not {number!r}")


def _require_text(name: str, value: object) -> None:
    if not isinstance(value, str) or value.encode("utf-8", "replace").decode() != value:
        raise InvalidInput(f"`{name}` must be text, not {value!r}")
