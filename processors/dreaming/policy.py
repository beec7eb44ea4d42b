"""What dreaming may do, as a user can set it in a TOML file."""

import os
import tomllib
from pathlib import Path
from typing import Annotated

import msgspec

from yesterlog.events.bodies.memories import MemoryKind
from yesterlog.events.errors import InvalidInput

_Days = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]


class Policy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    merge: bool = True
    supersede: bool = True
    main_branches: tuple[str, ...] = ("main", "master", "trunk", "develop")
    """What is learned on another branch retires only that branch's memories."""
    retention_days: dict[MemoryKind, _Days] = msgspec.field(
        default_factory=lambda: {"fix": 180, "fact": 365}
    )
    """How long a memory from an agent or a tool may go unused. A kind not named never expires."""
    user_retention_days: dict[MemoryKind, _Days] = msgspec.field(
        default_factory=lambda: {"fix": 365}
    )
    review_share: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.3
    """An unattended run is held if it would retire more than this share of current memories…"""
    review_minimum: Annotated[int, msgspec.Meta(ge=1)] = 10
    """…and at least this many."""

    def retention(self, kind: MemoryKind, authority: str) -> int | None:
        return (self.user_retention_days if authority == "user" else self.retention_days).get(kind)

    def needs_review(self, retired: int, current: int) -> bool:
        return retired >= self.review_minimum and retired > self.review_share * current


def load_policy(path: str | os.PathLike[str]) -> Policy:
    try:
        return msgspec.convert(tomllib.loads(Path(path).read_text("utf-8-sig")), Policy)
    except OSError as error:
        raise InvalidInput(f"cannot read the policy {path}: {error.strerror}") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise InvalidInput(f"{path}: {error}") from error
