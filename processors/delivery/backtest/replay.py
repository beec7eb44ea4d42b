"""Replays a project's history through delivery, each moment seeing only what came before it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from statistics import median
from typing import Literal

import msgspec

from yesterlog.events.bodies.deliveries import Delivered
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import SessionCompacted, Step, Tool
from yesterlog.events.bodies.summaries import SessionSummarized
from yesterlog.events.clock import to_micros
from yesterlog.events.log.store import Log
from yesterlog.events.model import Envelope, Event
from yesterlog.processors.delivery.backtest.failures import Failures
from yesterlog.processors.delivery.backtest.past import Past
from yesterlog.processors.delivery.context import BUDGETS, Context, Item, Recipient
from yesterlog.processors.delivery.deliveries import Delivery
from yesterlog.processors.delivery.guards import Guard, breach_by
from yesterlog.processors.delivery.loaded_rules import Loads
from yesterlog.processors.delivery.occasions import Occasions
from yesterlog.processors.delivery.render import BYTES_PER_TOKEN
from yesterlog.processors.learning.fixes.choice import choose_fixes
from yesterlog.processors.progress import Progress
from yesterlog.projections.commands.calls import is_failure

_WORDING = (
    "A lesson counts from the moment when it would have taken effect, but its wording was written"
    " later, by a model that had read on."
)


class BacktestItem(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    kind: Literal["memory", "summary", "step"]
    at: datetime
    """For a memory, when it took effect."""
    text: str
    reason: str


class BacktestDelivery(msgspec.Struct, frozen=True, kw_only=True):
    session: str
    occasion: str
    step: str | None
    """The event that caused it, if any."""
    at: datetime
    text: str
    tokens: int
    items: tuple[BacktestItem, ...]


class BacktestRefusal(msgspec.Struct, frozen=True, kw_only=True):
    """A call that one of today's guards would have stopped."""

    session: str
    step: str
    at: datetime
    memory: str
    rule: str
    subject: str
    """The command, or the file that was written."""


class Repeat(msgspec.Struct, frozen=True, kw_only=True):
    """The user said again what had been learned."""

    memory: str
    text: str
    session: str
    step: str
    at: datetime
    met: bool
    """The agent would have been told it earlier in that session."""


class Backtest(msgspec.Struct, frozen=True, kw_only=True):
    sessions: int
    """Those that a user started; subagents are not counted."""
    prompts: int
    failures: int
    deliveries: list[BacktestDelivery]
    median_tokens: int
    """Of all that is delivered to a session."""
    repeats: list[Repeat]
    recurring_failures: int
    """Those of a kind that two earlier sessions had got past: the same command passed after it."""
    recurring_failures_met: int
    """Those of them for which the agent had a fix."""
    notes: list[str]
    refusals: list[BacktestRefusal] = []


class Backtester:
    def __init__(
        self,
        log: Log,
        occasions: Occasions,
        past: Past,
        project: str,
        loads: Callable[[str | None], Loads],
        guards: Sequence[Guard],
    ) -> None:
        self._log, self._occasions, self._past = log, occasions, past
        self._project, self._loads = project, loads
        self._guards = guards
        self._refusals: list[BacktestRefusal] = []
        self._counts: Counter[str] = Counter()
        self._repeats: list[Repeat] = []
        self._failures = Failures()
        self._fixes_told: dict[str | None, list[Item]] = defaultdict(list)
        self._had_a_fix: set[str] = set()
        self._said_in: dict[str, list[int]] = {}
        for number, life in enumerate(past.lives):
            for _, _, step in life.said:
                self._said_in.setdefault(step, []).append(number)

    def run(
        self, sessions: Mapping[str, bool], scope: frozenset[str], progress: Progress
    ) -> Backtest:
        """`sessions`, oldest first, say of each whether a user started it."""
        deliveries: list[BacktestDelivery] = []
        for done, session in enumerate(sessions, 1):
            deliveries += self._session(session, self._events(session, scope))
            progress("Replaying sessions", done, len(sessions))
        tokens = Counter({session: 0 for session, is_main in sessions.items() if is_main})
        for delivery in deliveries:
            if delivery.session in tokens:
                tokens[delivery.session] += delivery.tokens
        recurring = self._failures.recurring()
        has_lessons = any("model-extracted" in life.record.tags for life in self._past.lives)
        return Backtest(
            sessions=len(tokens),
            prompts=self._counts["prompt"],
            failures=self._counts["failure"],
            deliveries=sorted(deliveries, key=lambda delivery: delivery.at),
            median_tokens=round(median(tokens.values())) if tokens else 0,
            repeats=self._repeats,
            recurring_failures=len(recurring),
            recurring_failures_met=sum(failure.step in self._had_a_fix for failure in recurring),
            refusals=sorted(self._refusals, key=lambda refusal: refusal.at),
            notes=[_WORDING] * has_lessons,
        )

    def _events(self, session: str, scope: frozenset[str]) -> list[Event]:
        types = [Step.TYPE, SessionCompacted.TYPE]
        found = self._log.read(session=session, projects=scope, types=types)
        usable = (e for e in found if e.body and not e.abandoned and e.envelope.privacy == "open")
        return sorted(usable, key=lambda event: (event.envelope.at, event.envelope.seq))

    def _session(self, session: str, events: Sequence[Event]) -> Iterator[BacktestDelivery]:
        told = self._past.contexts[session]
        for number, event in enumerate(events):
            self._past.until = event.envelope.at
            for step, context in self._moments(event, is_first=number == 0):
                if context.occasion == "compaction":
                    told.clear()
                if context.occasion == "failure":
                    self._fixes_told[session] += context.items
                if context.text:
                    told.append(_as_told(context, event.envelope.at))
                    yield self._delivery(context, step, event.envelope.at)

    def _moments(self, event: Event, *, is_first: bool) -> Iterator[tuple[str | None, Context]]:
        envelope, occasions = event.envelope, self._occasions

        def to(occasion: str) -> Recipient:
            return Recipient(
                self._project,
                envelope.session,
                BUDGETS[occasion],
                envelope.branch,
                envelope.parent_session,
                self._loads(envelope.agent),
                has_tools=True,
            )

        if is_first and envelope.parent_session:
            yield None, occasions.subagent(to("subagent"))
        elif is_first:
            yield None, occasions.start(to("start"), asked=False)
        if envelope.type == SessionCompacted.TYPE:
            if not (is_first or envelope.parent_session):
                yield envelope.id, occasions.compaction(to("compaction"))
            return
        step = event.read(Step)
        if envelope.origin == "user":
            self._note_repeats(event)
            if not envelope.causes:  # no hook sees feedback on a call, or an answer
                self._counts["prompt"] += 1
                yield envelope.id, occasions.prompt(to("prompt"), step.text)
        elif step.tool and envelope.origin == "tool" and step.tool.outcome != "refused":
            self._note_breach(envelope, step.tool)
            failed = is_failure(step.tool, step.text)
            self._counts["failure"] += failed
            yield envelope.id, occasions.after_call(to("call"), step.tool, step.text)
            errors = self._failures.note(envelope, step.tool, step.text, failed=failed)
            if errors and choose_fixes(self._fixes_told[envelope.session], errors):
                self._had_a_fix.add(envelope.id)

    def _note_breach(self, step: Envelope, tool: Tool) -> None:
        if self._guards and (breach := breach_by(tool, self._guards)):
            self._refusals.append(
                BacktestRefusal(
                    session=step.session or "",
                    step=step.id,
                    at=step.at,
                    memory=breach.guard.memory,
                    rule=breach.guard.text,
                    subject=breach.subject,
                )
            )

    def _note_repeats(self, turn: Event) -> None:
        envelope, now = turn.envelope, to_micros(turn.envelope.at)
        told = {item.id for each in self._past.told(envelope.session) for item in each.items}
        for life in (self._past.lives[number] for number in self._said_in.get(envelope.id, ())):
            is_new_here = not any(s == envelope.session and at < now for at, s, _ in life.said)
            if life.since < now < life.until and is_new_here:
                self._repeats.append(
                    Repeat(
                        memory=life.record.id,
                        text=life.record.text,
                        session=envelope.session or "",
                        step=envelope.id,
                        at=envelope.at,
                        met=life.record.id in told,
                    )
                )

    def _delivery(self, context: Context, step: str | None, at: datetime) -> BacktestDelivery:
        events = self._log.by_ids(item.id for item in context.items)

        def kind(id: str, origin: str) -> Literal["memory", "summary", "step"]:
            type = events[id].envelope.type if id in events else SessionSummarized.TYPE
            if type == MemoryNoted.TYPE:
                return "memory"
            return "step" if type == Step.TYPE and origin != "yesterlog" else "summary"

        return BacktestDelivery(
            session=context.session or "",
            occasion=context.occasion,
            step=step,
            at=at,
            text=context.text,
            tokens=len(context.text.encode()) // BYTES_PER_TOKEN,
            items=tuple(
                BacktestItem(
                    id=i.id, kind=kind(i.id, i.origin), at=i.at, text=i.text, reason=i.reason
                )
                for i in context.items
            ),
        )


def _as_told(context: Context, at: datetime) -> Delivery:
    return Delivery(
        id="",
        at=at,
        project=context.project,
        agent=None,
        occasion=context.occasion,
        text=context.text,
        items=tuple(Delivered(item.id) for item in context.items),
    )
