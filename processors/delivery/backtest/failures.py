"""Which failures of a history had been got past before, whether or not a fix was learned."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from yesterlog.events.bodies.sessions import Tool
from yesterlog.events.model import Envelope
from yesterlog.projections.code.parsing import command_of
from yesterlog.projections.commands.calls import exit_status_failed
from yesterlog.projections.commands.errors import Error, Kind, errors_of
from yesterlog.projections.commands.script import calls_of


class Failure(NamedTuple):
    step: str
    session: str | None
    at: datetime
    kinds: frozenset[Kind]
    calls: frozenset[tuple[str, ...]]


class Failures:
    """Give it each session's calls in order."""

    def __init__(self) -> None:
        self._all: list[Failure] = []
        self._open: dict[str | None, list[Failure]] = defaultdict(list)
        self._got_past: dict[Kind, dict[str | None, datetime]] = defaultdict(dict)

    def note(self, step: Envelope, tool: Tool, output: str, *, failed: bool) -> list[Error]:
        """Returns the call's errors."""
        session, script = step.parent_session or step.session, command_of(tool)
        if not script or not (failed or (tool.ok and self._open[session])):
            return []
        calls = frozenset(call.words for call in calls_of(script) if not call.only_prints)
        if failed:
            errors = errors_of(script, output, failed=exit_status_failed(tool))
            failure = Failure(step.id, session, step.at, frozenset(e.kind for e in errors), calls)
            self._all.append(failure)
            self._open[session].append(failure)
            return errors
        for failure in [f for f in self._open[session] if f.calls and f.calls <= calls]:
            self._open[session].remove(failure)
            for kind in failure.kinds:
                self._got_past[kind].setdefault(session, step.at)
        return []

    def recurring(self) -> list[Failure]:
        """Those of a kind that two other sessions had got past by then."""

        def sessions_before(failure: Failure, kind: Kind) -> int:
            passed = self._got_past[kind].items()
            return sum(at < failure.at and session != failure.session for session, at in passed)

        return [f for f in self._all if any(sessions_before(f, kind) > 1 for kind in f.kinds)]
