"""The guards that are in force, and the calls that break them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from yesterlog.events.bodies.guards import GuardLifted, GuardSet
from yesterlog.events.bodies.sessions import Tool
from yesterlog.events.errors import InvalidInput
from yesterlog.events.log.store import Log
from yesterlog.events.model import PERSONAL, Event
from yesterlog.events.repository import globs
from yesterlog.projections.code.parsing import command_of, edits_of
from yesterlog.projections.commands.script import calls_of
from yesterlog.projections.ledger.rules import SUPERSEDED
from yesterlog.projections.ledger.view import LedgerEntry, View

_LONGEST_PATTERN = 1000
_CHARS_SEARCHED = 100_000
_WRITES = re.compile(r"edit|write|patch|replace|create|insert|delete", re.IGNORECASE)


class Guard(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    """The event that set it."""
    memory: str
    """The rule as it stands now, after merges and corrections."""
    text: str
    project: str
    command: str | None
    path: str | None
    at: datetime


class Breach(NamedTuple):
    guard: Guard
    subject: str
    """The command, or the file."""


def in_force(log: Log, view: View, scope: Collection[str] | None = None) -> list[Guard]:
    """Oldest first. A `scope` of None is every project."""
    found = []
    for event in not_lifted(log):
        entry = _rule_now(log, view, view.get(next(iter(event.envelope.causes), None)))
        if entry and (scope is None or entry.project in (*scope, PERSONAL)):
            body = event.read(GuardSet)
            guard = Guard(
                id=event.envelope.id,
                memory=entry.id,
                text=entry.text or "",
                project=entry.project,
                command=body.command,
                path=body.path,
                at=event.envelope.at,
            )
            found.append(guard)
    return found


def not_lifted(log: Log) -> list[Event]:
    """Only what this home's own user did counts, whichever way another's event came in."""
    events = [
        event
        for event in log.read(types=[GuardSet.TYPE, GuardLifted.TYPE])
        if event.envelope.origin == "user" and event.envelope.replica == log.replica
    ]
    ended = {id for event in events for id in event.envelope.overrides}
    set_by = (e for e in events if e.envelope.type == GuardSet.TYPE and e.body)
    return [event for event in set_by if event.envelope.id not in ended]


def checked_pattern(pattern: str) -> str:
    if not isinstance(pattern, str) or not 0 < len(pattern) <= _LONGEST_PATTERN:
        raise InvalidInput(f"a command's pattern has 1 to {_LONGEST_PATTERN:,} characters")
    if _compiled(pattern).search(b""):
        raise InvalidInput(f"the pattern {pattern!r} matches even an empty command")
    return pattern


def breach_by(
    tool: Tool, guards: Sequence[Guard], place: Callable[[str], str] = lambda path: path
) -> Breach | None:
    """`place` makes a path that a command names relative to the repository."""
    script = command_of(tool)[:_CHARS_SEARCHED]
    if script and (patterns := [(guard, guard.command) for guard in guards if guard.command]):
        # Also each command by itself, so that `^` holds behind `cd x &&` or `sudo`.
        parts = (text for call in calls_of(script) for text in (call.text, " ".join(call.words)))
        spellings = [text.encode(errors="replace") for text in (script, *parts)]
        for guard, pattern in patterns:
            if any(map(_compiled(pattern).search, spellings)):
                return Breach(guard, script)
    if of_files := [(guard, guard.path) for guard in guards if guard.path]:
        for path in _written(tool, script, place):
            for guard, glob in of_files:
                if not path.startswith(("/", "~")) and globs.matches([glob], path):
                    return Breach(guard, path)
    return None


def _written(tool: Tool, script: str, place: Callable[[str], str]) -> Iterator[str]:
    if not script:
        yield from tool.files if _WRITES.search(tool.name) else ()
        return
    as_intended = Tool(tool.name, tool.input)
    named = [path for edit in edits_of(as_intended) for path in (edit.path, edit.moved_from)]
    for call in calls_of(script):
        if call.task == "sed" and any(word.startswith(("-i", "--in-place")) for word in call.words):
            named.append("/".join(filter(None, (call.folder, call.words[-1].strip("'\"")))))
    yield from (place(path).removeprefix("./") for path in named if path)


def _rule_now(log: Log, view: View, entry: LedgerEntry | None) -> LedgerEntry | None:
    """It follows a user's correction, but not a dream's verdict: that may be the rule's reverse."""
    while entry and (entry := view.survivor(entry)).status == "superseded":
        acts = view.transitions.on(member.id for member in view.members(entry))
        deciders = log.by_ids(act.id for act in acts if act.type == SUPERSEDED).values()
        is_corrected = any(event.envelope.origin == "user" for event in deciders)
        entry = view.get(entry.state.successor) if is_corrected else None
    return entry if entry and entry.status == "current" and entry.privacy == "open" else None


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    import re2  # its time is linear in the command, whatever the pattern

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){pattern}".encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "")
        advice = "RE2 has no lookaround and no backreferences"
        raise InvalidInput(f"{pattern!r} is not an RE2 pattern ({cause}); {advice}") from error
