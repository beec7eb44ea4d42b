"""A session's summary: its goal, what changed, what failed and what is still open."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import msgspec

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.bodies.summaries import SessionSummarized
from yesterlog.events.ids import derived_id
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft, Envelope, Event, Privacy
from yesterlog.processors.learning.actions import Action, short_path
from yesterlog.processors.learning.sentences import own_paragraphs, paragraphs, shorten
from yesterlog.processors.learning.sources import is_speech
from yesterlog.processors.learning.user_statements import is_correction, user_statements

MOST_ITEMS = 8
LONGEST_ITEM = 300
_MOST_FILES = 20

_GREETING = re.compile(
    r"(?:hi|hello|hey|good \w+|thanks|thank you|ok(?:ay)?)\b[^.!,]{0,12}\W*$", re.I
)
_FAILED_APPROACH = re.compile(
    r"""\b(?:(?:did|does|do|will|wo)(?:n['’]?t|\ not)\ (?:work|help)|dead\ end
    |(?:approach|attempt|idea|workaround)\b[^.]{0,60}\bfail(?:s|ed)|tried\b.{3,120}\bbut)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_VAGUE = re.compile(r"(?:it|that|this|the fix) (?:still )?\S+(?: not)? \w+\W*$", re.IGNORECASE)
_STILL_OPEN = re.compile(
    r"""\b(?:still\ (?:needs?|open|fail\w*|missing|to\ do|ha(?:ve|s)\ to)|not\ yet|to-?do:
    |next\ steps?\b
    |remains?\ (?:open|to)|remaining:|left\ to\ do|(?:have|has|did|could)(?:n['’]t|\ not)\ (?:yet
    |been\ |run|test|verif|push|commit|finish))""",
    re.VERBOSE | re.IGNORECASE,
)


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    id: str | None
    """Its event, or None if it was not stored."""
    project: str
    session: str
    at: datetime
    """The time of the latest step that it covers."""
    goal: str
    changed: tuple[str, ...]
    failed: tuple[str, ...]
    """Commands that failed, and approaches that were said not to work."""
    open: tuple[str, ...]
    corrections: tuple[str, ...]
    """The user's corrections and rules."""
    outcome: str
    """The start of the agent's last reply."""
    sources: tuple[str, ...]
    privacy: Privacy
    model: str | None

    @property
    def text(self) -> str:
        lines = [f"Goal: {self.goal}"] if self.goal else []
        lines += [f"Changed: {', '.join(self.changed)}"] if self.changed else []
        lines += [f"Failed: {item}" for item in self.failed]
        lines += [f"The user said: {item}" for item in self.corrections]
        lines += [f"Outcome: {self.outcome}"] if self.outcome else []
        lines += [f"Open: {item}" for item in self.open]
        return "\n".join(lines)


class SessionStep(NamedTuple):
    envelope: Envelope
    step: Step


class _Item(NamedTuple):
    text: str
    source: Envelope


def read_summary(event: Event) -> Summary:
    envelope = event.envelope
    return Summary(
        id=envelope.id if event.position else None,
        project=envelope.project,
        session=envelope.session or "",
        at=envelope.at,
        sources=envelope.causes,
        privacy=envelope.privacy,
        **msgspec.structs.asdict(event.read(SessionSummarized)),
    )


def session_steps(
    log: Log,
    session: str,
    projects: Collection[str] | None,
    *,
    until: int | None = None,
    include_private: bool = False,
) -> list[SessionStep]:
    steps = []
    for event in log.read(until=until, session=session, projects=projects, types=[Step.TYPE]):
        envelope = event.envelope
        visible = include_private or envelope.privacy == "open"
        if visible and event.body is not None and envelope.origin != "yesterlog":
            with suppress(msgspec.DecodeError):  # extraction dead-letters it
                steps.append(SessionStep(envelope, event.read(Step)))
    return sorted(steps, key=lambda step: (step.envelope.at, step.envelope.seq))


def draft_summary(steps: Sequence[SessionStep]) -> Draft | None:
    """The same steps give the same event."""
    if not steps:
        return None
    actions = [Action(envelope, step, step.tool) for envelope, step in steps if step.tool]
    prompts = [_Item(step.text, e) for e, step in steps if step.role == "user"]
    replies = [_Item(step.text, e) for e, step in steps if step.role == "assistant"]
    failures, unresolved = _failed_commands(actions)
    goal, outcome = _goal(prompts), _outcome(replies)
    parts = {
        "changed": _latest(_changed_files(actions), _MOST_FILES),
        "failed": _latest([*failures, *_matching(_FAILED_APPROACH, _after(goal, steps))]),
        "open": _latest([*unresolved, *_plan(actions), *_left_open(prompts, replies, steps)]),
        "corrections": _latest(_corrections(prompts)),
    }
    body = SessionSummarized(
        goal="".join(item.text for item in goal),
        outcome="".join(item.text for item in outcome),
        changed=_texts(parts["changed"]),
        failed=_texts(parts["failed"]),
        open=_texts(parts["open"]),
        corrections=_texts(parts["corrections"]),
    )
    cited = [item.source for items in (goal, *parts.values(), outcome) for item in items]
    last = steps[-1].envelope
    sources = {source.id: source for source in cited if source.id != last.id} | {last.id: last}
    return Draft(
        id=derived_id(SessionSummarized.TYPE, str(len(steps)), *sources),
        body=body,
        project=last.project,
        origin="yesterlog",
        at=last.at,
        branch=last.branch,
        session=last.session,
        parent_session=last.parent_session,
        agent=last.agent,
        causes=tuple(sources),
        privacy_tags=tuple({source.privacy for source in sources.values()}),
    )


def reworded_id(plain: Draft) -> str:
    """The id that a summary has in a language model's words."""
    return derived_id(plain.id, "model")


def _goal(prompts: Sequence[_Item]) -> list[_Item]:
    """The first prompt that asks for something."""
    asked = [item for item in prompts if len(item.text) > 40 or not _GREETING.match(item.text)]
    first = next((item for item in asked if len(item.text.split()) > 2), None)
    chosen = [first] if first else asked[:1]
    return [_Item(shorten(item.text, LONGEST_ITEM), item.source) for item in chosen]


def _outcome(replies: Sequence[_Item]) -> list[_Item]:
    for reply in reversed(replies):
        if lines := paragraphs(reply.text):
            said = " ".join(s for line in lines for s in line if not s.endswith(":"))
            return [_Item(shorten(said or reply.text, LONGEST_ITEM), reply.source)]
    return []


def _changed_files(actions: Sequence[Action]) -> list[_Item]:
    return [
        _Item(short_path(file, a.envelope.project), a.envelope)
        for a in actions
        for file in a.changed_files
    ]


def _failed_commands(actions: Sequence[Action]) -> tuple[list[_Item], list[_Item]]:
    """Each command's last failure, and those that the session ended on."""
    checks = [action for action in actions if action.is_check and "\n" not in action.command]
    last_run = {action.task: action for action in checks}
    last_failure = {action.task: action for action in checks if action.failed}
    passes = [action for action in checks if action.passed]
    failures, unresolved = [], []
    for task, action in last_failure.items():
        name = f"`{shorten(action.command, 100)}`"
        errors = [line for line in action.errors if not any(line in a.errors for a in passes)]
        error = f": {shorten(errors[0], 160)}" if errors else ""
        passed = " (passed later)" if last_run[task].passed else ""
        failures.append(_Item(f"{name}{error}{passed}", action.envelope))
        if last_run[task] is action and action in checks[-2:]:
            unresolved.append(_Item(f"{name} failed when it was last run", action.envelope))
    return failures, unresolved


def _plan(actions: Sequence[Action]) -> list[_Item]:
    for action in reversed(actions):
        if (items := action.plan) is not None:
            return [_Item(item, action.envelope) for item in items]
    return []


def _left_open(
    prompts: Sequence[_Item], replies: Sequence[_Item], steps: Sequence[SessionStep]
) -> list[_Item]:
    """What the last exchange says is left, and a request that got no answer."""
    last_exchange = {item.source.id for item in (*prompts[-1:], *replies[-1:])}
    items = _matching(_STILL_OPEN, [step for step in steps if step.envelope.id in last_exchange])
    envelope, step = steps[-1]
    if step.role == "user" and len(prompts) > 1 and step.text.rstrip().endswith("?"):
        items.append(_Item(f"Not answered: {shorten(step.text, 200)}", envelope))
    return items


def _corrections(prompts: Sequence[_Item]) -> Iterable[_Item]:
    for index, (text, source) in enumerate(prompts):
        if not is_speech(source):
            continue
        if index and is_correction(text):
            yield _Item(shorten(text, LONGEST_ITEM), source)
        else:
            yield from (_Item(statement.text, source) for statement in user_statements(text))


def _after(goal: Sequence[_Item], steps: Sequence[SessionStep]) -> list[SessionStep]:
    """The goal's "X does not work" is the task, not a failed approach."""
    return [step for step in steps if not goal or step.envelope is not goal[0].source]


def _matching(cue: re.Pattern[str], steps: Sequence[SessionStep]) -> list[_Item]:
    items = []
    for envelope, step in steps:
        if step.role == "tool" or not cue.search(step.text):
            continue
        lines = own_paragraphs(step.text) if step.role == "user" else paragraphs(step.text)
        sentences = [sentence for line in lines for sentence in line]
        for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False):
            if cue.search(sentence) and not _VAGUE.match(sentence):
                whole = f"{sentence} {following}" if sentence.endswith(":") else sentence
                items.append(_Item(shorten(whole, LONGEST_ITEM), envelope))
    return items


def _latest(items: Iterable[_Item], limit: int = MOST_ITEMS) -> list[_Item]:
    distinct = {item.text: item for item in items if item.text}
    return sorted(distinct.values(), key=lambda item: item.source.at)[-limit:]


def _texts(items: Sequence[_Item]) -> tuple[str, ...]:
    return tuple(item.text for item in items)
