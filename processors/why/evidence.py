"""A step that is taken to be behind some code, and on what grounds."""

import re
from datetime import timedelta
from typing import Literal, NamedTuple

from yesterlog.projections.code.changes import Call
from yesterlog.projections.code.edit import squeezed

Evidence = Literal["edit", "vote", "commit", "subagent"]

CLOCK_SLACK = timedelta(seconds=5)
"""Git keeps whole seconds."""

_WORD = re.compile(rb"[\w\x80-\xff]")


class Finding(NamedTuple):
    call: Call
    evidence: Evidence
    path: str | None = None
    """The file as the step named it, if the step changed it."""


def weight(line: str) -> int:
    """How much a line says. A closing bracket, which anyone may have written, weighs nothing."""
    text = squeezed(line)
    return len(text) if _WORD.search(text) else 0
