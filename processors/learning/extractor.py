"""The reactor that turns steps into memories, and a session's end into its summary."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import msgspec

from yesterlog.events.bodies.sessions import SessionEnded, Step
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft, Event
from yesterlog.events.sources.client_names import CLIENT_NAMES
from yesterlog.processors.learning.actions import Action
from yesterlog.processors.learning.cues.agent import agent_statements
from yesterlog.processors.learning.cues.statement import Statement
from yesterlog.processors.learning.cues.user import tells_of_a_decision, user_statements
from yesterlog.processors.learning.fixes.finding import find_fixes
from yesterlog.processors.learning.known import Known
from yesterlog.processors.learning.sources import MOST_MEMORIES_A_STEP, draft_memory, is_speech
from yesterlog.processors.learning.summaries import draft_summary
from yesterlog.projections.episodic.steps import session_steps

_ACTIONS_IN_VIEW = 60
_STEPS_SEARCHED = 2000


class Extractor:
    """Reacts to one batch. All that it keeps between events can be read again from the log."""

    def __init__(self, log: Log, known: Known | None = None, *, sees_all: bool = False) -> None:
        """`sees_all` if it is given each session from its start, and so need not look back."""
        self._sees_all = sees_all
        self._log = log
        self._known = known or Known(log)
        self._actions: dict[tuple[str, str | None], deque[Action]] = {}

    def __call__(self, event: Event) -> Iterator[Draft]:
        envelope = event.envelope
        if envelope.type == SessionEnded.TYPE:
            if envelope.session is not None:
                steps = session_steps(
                    self._log, envelope.session, [envelope.project], until=event.position
                )
                if draft := draft_summary(steps):
                    yield draft
        elif envelope.origin != "yesterlog":
            step = event.read(Step)
            if step.tool is not None and step.role == "tool":
                yield from self._fixes(event, Action(envelope, step, step.tool))
            elif step.role != "tool" and is_speech(envelope):
                yield from self._statements(event, step)

    def _statements(self, event: Event, step: Step) -> Iterator[Draft]:
        if event.envelope.origin == "user":
            at_work = tells_of_a_decision(step.text) and self._is_coding(event)
            found = user_statements(step.text, at_work=at_work)
        else:
            found = agent_statements(step.text)
        ordinals: Counter[str] = Counter()
        for statement in islice(dict.fromkeys(found), MOST_MEMORIES_A_STEP):
            kind, text = statement
            ordinals[kind] += 1
            if self._is_new(statement, event, step):
                ordinal = ordinals[kind] - 1
                draft = draft_memory(kind, text, [event.envelope], step.ref, ordinal=ordinal)
                self._known.add(draft, text)
                yield draft

    def _is_coding(self, event: Event) -> bool:
        return event.envelope.agent in CLIENT_NAMES or bool(self._recent_actions(event))

    def _is_new(self, statement: Statement, event: Event, step: Step) -> bool:
        if event.envelope.origin != "user":
            return not self._known.is_echo(statement.text, event)
        # A user who says a thing again may be going back to it. A template just rides along.
        rides_along = len(step.text) > len(statement.text) + 30
        return not (rides_along and self._known.times_learned(statement.text, event))

    def _fixes(self, event: Event, action: Action) -> Iterator[Draft]:
        key = (event.envelope.project, event.envelope.session)
        if key not in self._actions and not action.script and not self._sees_all:
            return  # no need to read the session's past yet
        earlier = list(self._recent_actions(event))
        self._actions[key].append(action)
        ordinals: Counter[tuple[Action, ...]] = Counter()
        for text, steps in find_fixes(earlier, action):
            ordinals[steps] += 1
            if not self._known.had_fix(text, event):
                sources, ordinal = [step.envelope for step in steps], ordinals[steps] - 1
                draft = draft_memory("fix", text, sources, steps[0].ref, ordinal=ordinal)
                # It was not known until the check passed.
                draft = msgspec.structs.replace(draft, at=event.envelope.at, seq=event.envelope.seq)
                self._known.add(draft, text)
                yield draft

    def _recent_actions(self, event: Event) -> deque[Action]:
        key = (event.envelope.project, event.envelope.session)
        if key not in self._actions:
            self._actions[key] = self._actions_before(event)
        return self._actions[key]

    def _actions_before(self, event: Event) -> deque[Action]:
        session = event.envelope.session
        earlier = self._log.steps(
            until=0 if self._sees_all else event.position - 1,
            session=session,
            projects=[event.envelope.project],
            newest_first=True,
        )
        actions: deque[Action] = deque(maxlen=_ACTIONS_IN_VIEW)
        for other in islice(earlier, _STEPS_SEARCHED):
            envelope = other.envelope
            ours = envelope.replica == self._log.replica and envelope.origin != "yesterlog"
            if ours and envelope.session == session:
                with suppress(msgspec.DecodeError):  # it is a dead letter already
                    step = other.read(Step)
                    if step.tool is not None and step.role == "tool":
                        actions.appendleft(Action(envelope, step, step.tool))
            if len(actions) == _ACTIONS_IN_VIEW:
                break
        return actions
