"""What the readers of clients' transcripts share: building events, and pairing calls."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from yesterlog.events.bodies import Body
from yesterlog.events.bodies.outcomes import NO_RESULT, Status
from yesterlog.events.bodies.sessions import SessionStarted, Step, Tool
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft, Origin
from yesterlog.events.repository.layout import Layout
from yesterlog.events.sources import own_calls
from yesterlog.events.sources.authorship import Words, split_words
from yesterlog.events.sources.replies import user_replies
from yesterlog.events.sources.shell_reads import files_shown
from yesterlog.events.sources.wording import tool_output, typed_text, without_injected

_FILE_KEYS = (
    "file_path",
    "filePath",
    "notebook_path",
    "target_file",
    "target_notebook",
    "absolute_path",
)
_SEARCH_KEYS = frozenset({"pattern", "glob", "glob_pattern", "query"})
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_MAX_UNPAIRED = 1000
_MOST_OUTPUT_KEPT = 100_000


class Workspace(NamedTuple):
    """What is known of the folder in which a session began."""

    layout: Layout | None = None
    author: str | None = None


class Spot(NamedTuple):
    """Where and when something happened in a session."""

    agent: str
    project: str
    session: str | None
    at: datetime
    seq: int
    branch: str | None = None
    parent_session: str | None = None
    workspace: Workspace = Workspace()
    cwd: str | None = None
    worktrees: tuple[str, ...] = ()
    by_program: bool = False
    """No person is at this session, so what stands in the user's place is a program's."""

    def draft(self, key: tuple[str, ...], body: Body, origin: Origin) -> Draft:
        return Draft(
            id=derived_id(body.TYPE, self.agent, *key),
            body=body,
            project=self.project,
            origin=origin,
            at=self.at,
            branch=self.branch or None,
            session=self.session,
            parent_session=self.parent_session,
            seq=self.seq,
            agent=self.agent,
            author=self.workspace.author if origin == "user" else None,
        )

    def started(self, body: SessionStarted) -> Draft:
        return self._replace(seq=0).draft((self.session or "",), body, "agent")

    def prompt(self, key: tuple[str, ...], text: str, *, by_agent: bool = False) -> Iterator[Draft]:
        """A "user" row. A subagent's prompt was written by the agent that started it."""
        if by_agent:
            yield from self.reply(key, typed_text(text))
        else:
            yield from self.words(key, split_words(text))

    def words(self, key: tuple[str, ...], words: Words) -> Iterator[Draft]:
        """The row's own id goes to what was typed, if anything was."""
        causes: tuple[str, ...] = ()
        if words.typed:
            typed = self.said(key, Step("user", words.typed))
            key, causes = ("added", typed.id), (typed.id,)
            yield typed
        if words.added:
            yield replace(self.draft(key, Step("user", words.added), "tool"), causes=causes)

    def said(self, key: tuple[str, ...], step: Step) -> Draft:
        return self.draft(key, step, "tool" if self.by_program else "user")

    def reply(self, key: tuple[str, ...], text: str) -> Iterator[Draft]:
        if text := without_injected(text).strip():
            yield self.draft(key, Step("assistant", text), "agent")


class Call(NamedTuple):
    id: str | None
    key: tuple[str, ...]
    """What makes the call unique, in every copy of the transcript."""
    spot: Spot
    name: str = "unknown"
    input: Any = None


class Result(NamedTuple):
    text: str
    exit_code: int | None = None
    failed: bool = False
    files: tuple[str, ...] = ()
    key: tuple[str, ...] | None = None
    """Takes the place of the call's key, so that the id is the same with or without the call."""
    status: Status | None = None
    """Where the client says it in a field, and not in the text."""
    details: Any = None
    """The client's structured result, which holds the answers to questions."""
    handle: str | None = None
    """The name under which a command that is still running will report its end."""
    replies: tuple[tuple[str, str], ...] = ()
    """Each question, if any, and what the user said, where the reader has told them apart."""


def call_steps(call: Call, result: Result) -> Iterator[Draft]:
    """The call's step, and one for each thing that the user said in its result."""
    yield (draft := tool_step(call, result))
    assert isinstance(draft.body, Step)
    given = [
        Step("user", text.strip(), question=question or msgspec.UNSET)
        for question, text in result.replies
        if text.strip()
    ]
    for index, reply in enumerate(given or user_replies(draft.body, result.details)):
        said = call.spot.said(("reply", draft.id, str(index)), reply)
        yield replace(said, causes=(draft.id,), privacy_tags=draft.privacy_tags)


def tool_step(call: Call, result: Result) -> Draft:
    tool = Tool(
        name=call.name,
        input=call.input,
        exit_code=result.exit_code,
        files=tuple(dict.fromkeys(_placed(call, result.files or _files(call)))),
        failed=result.failed or bool(result.exit_code),
        status=result.status or msgspec.UNSET,
    )
    key = ("call", *(result.key or call.key))
    if not own_calls.is_own(call.name, call.input):
        return call.spot.draft(key, Step("tool", tool_output(result.text), call.id, tool), "tool")
    body = own_calls.without_forgotten_text(Step("tool", result.text, call.id, tool))
    draft = call.spot.draft(key, body, "yesterlog")
    return replace(draft, privacy_tags=own_calls.privacy_tags(call.input))


def abandoned_step(call: Call) -> Draft:
    """Under an id of its own, which leaves room for a late result."""
    return tool_step(call, Result(NO_RESULT, failed=True, key=("abandoned", *call.key)))


class Calls:
    """Pairs calls with results, which may come late, first, twice or never."""

    def __init__(self) -> None:
        self.open: dict[str, Call] = {}
        self.answered: set[str] = set()
        self._given_up: set[str] = set()
        self._early: dict[str, tuple[Call, Result]] = {}
        self._running: dict[str, tuple[Call, str, str] | None] = {}
        """By handle: the call, its step's id and its output so far. None once it has ended."""
        self._missed_a_start = False

    @property
    def settled(self) -> bool:
        return not self.open and not self._early

    @property
    def has_loose_ends(self) -> bool:
        return bool(self._given_up or self._early or self._missed_a_start)

    def call(self, id: str, call: Call) -> Iterator[Draft]:
        if early := self._early.pop(id, None):
            yield from self._steps(call._replace(key=early[0].key), early[1])
            return
        if id in self.open and self.open[id].key != call.key:
            yield abandoned_step(self._close(id))
        self.open[id] = call
        if len(self.open) > _MAX_UNPAIRED:
            yield abandoned_step(self._close(next(iter(self.open))))

    def result(self, id: str, result: Result, stand_in: Call) -> Iterator[Draft]:
        """`stand_in` serves if the call's own row never turns up."""
        if id in self.open:
            yield from self._steps(self._close(id), result)
        elif id not in self.answered:
            self._early[id] = (stand_in, result)
            if len(self._early) > _MAX_UNPAIRED:
                yield from call_steps(*self._early.pop(next(iter(self._early))))
        self.answered.add(id)

    def give_up(self) -> None:
        """The conversation has moved on without the results of the calls that are open."""
        self._given_up.update(self.open)

    def finish(self) -> Iterator[Draft]:
        for id in [id for id in self.open if id in self._given_up]:
            yield abandoned_step(self._close(id))
        early, self._early = self._early, {}
        for call, result in early.values():
            yield from call_steps(call, result)

    def later_result(self, handle: str, result: Result, spot: Spot) -> Iterator[Draft]:
        """More from a command that was left running. With an exit code, it is the command's end."""
        self._missed_a_start |= handle not in self._running
        if not (running := self._running.get(handle)):
            return
        call, first, output = running
        output = (output + result.text)[-_MOST_OUTPUT_KEPT:]
        if result.exit_code is None:
            self._running[handle] = (call, first, output)
            return
        self._running[handle] = None
        ended = Result(output, result.exit_code, key=("ended", first))
        yield replace(tool_step(call._replace(spot=spot), ended), causes=(first,))

    def handle_of(self, id: str) -> str | None:
        return next((h for h, run in self._running.items() if run and run[0].id == id), None)

    def _steps(self, call: Call, result: Result) -> list[Draft]:
        steps = list(call_steps(call, result))
        if result.handle:
            self._running[result.handle] = (call, steps[0].id, "")
        return steps

    def _close(self, id: str) -> Call:
        self._given_up.discard(id)
        return self.open.pop(id)


def _placed(call: Call, files: Iterable[str]) -> Iterable[str]:
    spot, given = call.spot, call.input if isinstance(call.input, dict) else {}
    cwd = given["workdir"] if isinstance(given.get("workdir"), str) else spot.cwd
    layout = spot.workspace.layout
    return [layout.relative(file, cwd, spot.worktrees) for file in files] if layout else files


def _files(call: Call) -> list[str]:
    given = call.input if isinstance(call.input, dict) else {"patch": call.input}
    found = [given.get(key) for key in _FILE_KEYS]
    if _SEARCH_KEYS.isdisjoint(given) and call.name.lower() not in ("ls", "list"):
        found.append(given.get("path"))  # for a search or a listing it is a folder
    if "patch" in call.name.lower():
        for text in given.values():
            found += map(str.strip, _PATCHED_FILE.findall(text)) if isinstance(text, str) else ()
    found += files_shown(call.name, call.input)
    return [path for path in found if path and isinstance(path, str)]
