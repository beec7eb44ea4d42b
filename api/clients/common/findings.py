"""What `doctor` reports."""

from typing import Literal

import msgspec


class Diagnosis(msgspec.Struct, frozen=True):
    status: Literal["ok", "warning", "fault"]
    subject: str
    message: str
    fix: str | None = None
