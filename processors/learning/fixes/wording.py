"""A fix's text: the command and its error on the first line, and the cure below."""

import re
from functools import lru_cache
from typing import NamedTuple

from yesterlog.processors.learning.sentences import shorten
from yesterlog.projections.commands.diagnostics import diagnostics
from yesterlog.projections.commands.errors import Kind, kind_of
from yesterlog.projections.commands.script import calls_of

PASSED_AS = "It passed as "
PASSED_FROM = "It passed from another folder: "
PASSED_AFTER_CHANGING = "It passed after changing "
PASSED_AFTER_RUNNING = "It passed after running "
PASSED_OUTSIDE = "It passed outside the sandbox"
_FAILED_WITH = "` failed with: "
_LONGEST_COMMAND = 100
_LONGEST_CURE = 240
_VARIABLES = re.compile(r"^(?:env )?(?:[A-Z_][A-Z0-9_]*=\S* )+")
_QUOTED = re.compile(r"`([^`]+)`")


class Wording(NamedTuple):
    command: str
    error: str
    cure: str

    @property
    def text(self) -> str:
        command = self.command
        if len(command) > _LONGEST_COMMAND:  # or only its variables might be left
            command = _VARIABLES.sub("", command)
        return f"`{_short(command, _LONGEST_COMMAND)}{_FAILED_WITH}{self.error}\n{self.cure}"

    @property
    def kind(self) -> Kind:
        return kind_of(self.error)


def quoted(command: str) -> str:
    return f"`{_short(command, _LONGEST_CURE)}`"


@lru_cache(maxsize=1024)
def read_fix(text: str) -> Wording | None:
    """None for a fix that someone put in their own words."""
    heading, _, cure = text.partition("\n")
    command, _, error = heading.partition(_FAILED_WITH)
    # Earlier releases kept a linter's or a compiler's line as it was printed.
    error = next((f"{each.message} [{each.rule}]" for each in diagnostics(error)), error)
    return Wording(command.removeprefix("`"), error, cure) if error else None


def gist(text: str) -> str:
    """A memory's text, less what differs when the same fix is found again."""
    if (fix := read_fix(text)) is None:
        return text
    kind = " ".join(fix.kind[:2])
    if fix.cure.startswith(PASSED_AFTER_CHANGING):
        # One example of how to satisfy a rule is enough.
        return f"{kind} changing" if fix.kind.is_rule else f"{kind} {fix.cure}"
    calls = [call for command in _QUOTED.findall(fix.cure) for call in calls_of(command)]
    if fix.cure.startswith(PASSED_AFTER_RUNNING):
        return " ".join((kind, *(call.task for call in calls)))
    if fix.cure.startswith(PASSED_AS) and calls and calls[0].launcher not in fix.command:
        # "Start it this way" is one lesson, however many errors the other way gives.
        return f"{calls[0].launcher} {calls[0].task}"
    return f"{kind} {fix.cure[: len(PASSED_AS)]}"


def _short(command: str, most: int) -> str:
    return shorten(" ".join(command.split()), most)
