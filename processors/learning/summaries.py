"""A session's summary: its goal, what changed, what failed and what is still open."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from yesterlog.events.bodies.summaries import SessionSummarized
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft, Envelope, Event, Privacy
from yesterlog.processors.learning.actions import Action
from yesterlog.processors.learning.cues.user import is_correction, user_statements
from yesterlog.processors.learning.episodes.episode import Episode, episodes
from yesterlog.processors.learning.episodes.open_work import open_tasks
from yesterlog.processors.learning.sentences import own_paragraphs, paragraphs, shorten
from yesterlog.processors.learning.sources import is_speech
from yesterlog.projections.episodic.requests import says_what_for
from yesterlog.projections.episodic.steps import SessionStep

MOST_ITEMS = 8
LONGEST_ITEM = 300
_MOST_FILES = 20
_RULES = "2"
"""Part of the id, so that a summary stored under earlier rules does not hide a better one."""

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


Envelopes = dict[str, Envelope]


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
    """Commands that failed, and approaches that were taken back or said not to work."""
    open: tuple[str, ...]
    corrections: tuple[str, ...]
    """The user's corrections and rules."""
    outcome: str
    """The conclusion of the last episode that changed something, or else of the last one."""
    sources: tuple[str, ...]
    privacy: Privacy
    model: str | None
    episodes: tuple[str, ...] = ()
    """If the session had several: the request of each, how it ended, and its conclusion."""

    @property
    def text(self) -> str:
        lines = [f"Goal: {self.goal}"] if self.goal else []
        lines += [f"Episode: {item}" for item in self.episodes]
        lines += [f"Changed: {', '.join(self.changed)}"] if self.changed else []
        lines += [f"Failed: {item}" for item in self.failed]
        lines += [f"The user said: {item}" for item in self.corrections]
        lines += [f"Outcome: {self.outcome}"] if self.outcome else []
        lines += [f"Open: {item}" for item in self.open]
        return "\n".join(lines)


class _Item(NamedTuple):
    text: str
    source: Envelope
    also: tuple[Envelope, ...] = ()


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


def draft_summary(steps: Sequence[SessionStep]) -> Draft | None:
    """The same steps give the same event."""
    if not steps:
        return None
    actions = [Action(envelope, step, step.tool) for envelope, step in steps if step.tool]
    prompts = [_Item(s.step.text, s.envelope) for s in steps if s.is_prompt]
    replies = [_Item(step.text, e) for e, step in steps if step.role == "assistant"]
    envelopes = {envelope.id: envelope for envelope, _ in steps}
    told = episodes(steps)
    failures, unresolved = _failed_commands(actions)
    goal, outcome = _goal(told, envelopes), _outcome(told, envelopes)
    tasks = [_Item(task.text, task.source) for task in open_tasks(steps)]
    dead_ends = _dead_ends(told, envelopes, _after(goal, steps))
    parts = {
        "changed": _latest(_changed_files(told, envelopes), _MOST_FILES),
        # An approach that was given up matters more than a command that failed on the way.
        "failed": [*_latest(failures, max(2, MOST_ITEMS - len(dead_ends))), *dead_ends],
        "open": _latest([*unresolved, *tasks, *_left_open(prompts, replies, steps)]),
        "corrections": _latest(_corrections(steps)),
        "episodes": _latest(_outline(told, envelopes)),
    }
    body = SessionSummarized(
        goal="".join(item.text for item in goal),
        outcome="".join(item.text for item in outcome),
        changed=_texts(parts["changed"]),
        failed=_texts(parts["failed"]),
        open=_texts(parts["open"]),
        corrections=_texts(parts["corrections"]),
        episodes=_texts(parts["episodes"]),
    )
    items = [item for part in (goal, *parts.values(), outcome) for item in part]
    cited = [source for item in items for source in (item.source, *item.also)]
    last = steps[-1].envelope
    sources = {source.id: source for source in cited if source.id != last.id} | {last.id: last}
    return Draft(
        id=derived_id(SessionSummarized.TYPE, _RULES, str(len(steps)), *sources),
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


def _goal(told: Sequence[Episode], envelopes: Envelopes) -> list[_Item]:
    """The first request that says what the work is."""
    asked = [episode for episode in told if episode.request]
    chosen = [episode for episode in asked if says_what_for(episode.request)] or asked
    return [_Item(episode.request, envelopes[episode.id]) for episode in chosen[:1]]


def _outcome(told: Sequence[Episode], envelopes: Envelopes) -> list[_Item]:
    answered = [(e, envelopes[e.answer]) for e in told if e.answer]
    chosen = [(e, answer) for e, answer in answered if e.files or e.commits] or answered
    return [_Item(episode.conclusion, answer) for episode, answer in chosen[-1:]]


def _outline(told: Sequence[Episode], envelopes: Envelopes) -> Iterable[_Item]:
    asked = [episode for episode in told if episode.request]
    for episode in asked if len(asked) > 1 else ():
        line = f"{shorten(episode.request, 100)} ({episode.ending})"
        answer = (envelopes[episode.answer],) if episode.answer else ()
        text = f"{line} {shorten(episode.conclusion, 160)}".rstrip()
        yield _Item(text, envelopes[episode.id], answer)


def _changed_files(told: Sequence[Episode], envelopes: Envelopes) -> list[_Item]:
    return [_Item(file.path, envelopes[file.step]) for episode in told for file in episode.files]


def _dead_ends(
    told: Sequence[Episode], envelopes: Envelopes, steps: Sequence[SessionStep]
) -> list[_Item]:
    undone = [
        _Item(
            attempt.text,
            envelopes[attempt.sources[-1]],
            tuple(map(envelopes.__getitem__, attempt.sources)),
        )
        for episode in told
        for attempt in episode.undone
    ]
    said = _matching(_FAILED_APPROACH, steps)
    return _latest([*undone, *(s for s in said if not any(s.text in u.text for u in undone))])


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


def _left_open(
    prompts: Sequence[_Item], replies: Sequence[_Item], steps: Sequence[SessionStep]
) -> list[_Item]:
    """What the last exchange says is left, and a request that got no answer."""
    last_exchange = {item.source.id for item in (*prompts[-1:], *replies[-1:])}
    items = _matching(_STILL_OPEN, [step for step in steps if step.envelope.id in last_exchange])
    envelope, step = steps[-1]
    if steps[-1].is_prompt and len(prompts) > 1 and step.text.rstrip().endswith("?"):
        items.append(_Item(f"Not answered: {shorten(step.text, 200)}", envelope))
    return items


def _corrections(steps: Sequence[SessionStep]) -> Iterable[_Item]:
    prompts = [step for step in steps if step.is_prompt and is_speech(step.envelope)]
    for index, (source, step) in enumerate(prompts):
        is_feedback = bool(source.causes) and not step.question  # typed on refusing a call
        if is_feedback or (index and is_correction(step.text)):
            yield _Item(shorten(step.text, LONGEST_ITEM), source)
        else:
            yield from (_Item(statement.text, source) for statement in user_statements(step.text))


def _after(goal: Sequence[_Item], steps: Sequence[SessionStep]) -> list[SessionStep]:
    """The goal's "X does not work" is the task, not a failed approach."""
    return [step for step in steps if not goal or step.envelope is not goal[0].source]


def _matching(cue: re.Pattern[str], steps: Sequence[SessionStep]) -> list[_Item]:
    items = []
    for envelope, step in steps:
        is_notice = step.role == "user" and envelope.origin != "user"
        if step.role == "tool" or is_notice or not cue.search(step.text):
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
