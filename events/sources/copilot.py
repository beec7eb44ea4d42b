"""GitHub Copilot CLI's sessions: ~/.copilot/session-state/SESSION/events.jsonl.

A subagent's events are in its parent's file, marked with `agentId`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from yesterlog.events.bodies.outcomes import Status
from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Draft
from yesterlog.events.sources.reader import RowReader, Source
from yesterlog.events.sources.rows import Row, decode
from yesterlog.events.sources.transcript import Call, Calls, Result, Spot
from yesterlog.events.sources.wording import text_of
from yesterlog.events.timestamps import parse_timestamp

_SHELLS = ("bash", "powershell")
_POLLS = ("read_bash", "read_powershell", "write_bash", "write_powershell")
_EXIT = re.compile(r"\n?<(?:shellId: (\S+) completed|exited) with exit code (-?\d{1,10})>\s*\Z")
_RUNNING = re.compile(r"<command (?:started in [\w ]+ )?with \w+Id: ([^\s>]+)[^\n]*>\s*\Z")
_FOOTER_CHARS = 1000
_FROM_HOOKS = re.compile(r'\n\nTool "[^"\n]*" \w+\. Additional guidance from \w+ hooks:\n')
_ANSWER = re.compile(r"User (?:selected|responded): ")
_FEEDBACK = "The user rejected this tool call. User feedback: "


class _Event(msgspec.Struct, rename="camel"):
    type: str
    id: str
    timestamp: str | int | float
    agent_id: str | None = None
    data: dict[str, Any] = {}


class _Place(msgspec.Struct, omit_defaults=True):
    """Where the session is at work by now."""

    cwd: str | None = None
    branch: str | None = None


_EVENT = msgspec.json.Decoder(_Event)


class CopilotReader(RowReader):
    NAME = "Copilot CLI"

    def __init__(self, source: Source, memo: str = "") -> None:
        super().__init__(source, memo)
        self._calls = Calls()
        self._place = msgspec.json.decode(memo or "{}", type=_Place)

    @staticmethod
    def recognises(row: Mapping[str, Any]) -> bool:
        data = row.get("data")
        return row.get("type") == "session.start" and isinstance(data, dict) and "sessionId" in data

    @property
    def settled(self) -> bool:
        return self._calls.settled

    @property
    def has_loose_ends(self) -> bool:
        return self._calls.has_loose_ends

    def finish(self) -> Iterable[Draft]:
        return self._calls.finish()

    def read(self, row: Row) -> Iterator[Draft]:
        event = decode(row, _EVENT)
        data, key = event.data, (event.id,)
        if event.type in ("session.start", "session.resume", "session.context_changed"):
            self._move(data.get("context") or data)
        spot = self._spot(event, row.number)
        match event.type:
            case "session.start" | "subagent.started":
                version = text_of(data.get("copilotVersion")) or None
                yield spot.started(SessionStarted(self._place.cwd, version))
            case "user.message":
                yield from self._prompt(data, key, spot)
            case "assistant.message":
                yield from spot.reply(key, text_of(data["content"]))
            case "tool.execution_start" | "tool.user_requested":
                id = text_of(data["toolCallId"])
                if id not in self._calls.open:
                    call = Call(id, key, spot, text_of(data["toolName"]), data.get("arguments"))
                    yield from self._calls.call(id, call)
            case "tool.execution_complete":
                yield from self._result(data, key, spot)
            case "system.notification":
                yield from self._notified(data.get("kind") or {}, spot)
            case "session.compaction_complete" if data.get("success"):
                yield spot.draft(
                    key, SessionCompacted(text_of(data.get("summaryContent"))), "agent"
                )
            case "abort" | "session.shutdown":
                self._calls.give_up()
            case kind if kind.startswith("user."):  # of other families there are dozens
                raise InvalidInput(f"an event of the type {kind[:40]!r} is not understood")

    def _move(self, context: dict[str, Any]) -> None:
        cwd, branch = text_of(context.get("cwd")), text_of(context.get("branch"))
        if cwd:
            self._place = _Place(cwd, branch or None)
            self.memo = msgspec.json.encode(self._place).decode()

    def _spot(self, event: _Event, seq: int) -> Spot:
        start, place = self.source.first_row["data"], self._place
        folder = text_of((start.get("context") or {}).get("cwd")) or None
        session, parent = str(start["sessionId"]), None
        if event.agent_id:
            session, parent = event.agent_id, session
        project, workspace = self.source.project(folder), self.source.workspace(folder)
        at = parse_timestamp(event.timestamp)
        return Spot(
            "copilot", project, session, at, seq, place.branch, parent, workspace, place.cwd
        )

    def _prompt(self, data: dict[str, Any], key: tuple[str, ...], spot: Spot) -> Iterator[Draft]:
        """A skill, a schedule or another agent is named as the source."""
        source = data.get("source") or "user"
        by_program = source != "user" or bool(data.get("isAutopilotContinuation"))
        spot = spot._replace(by_program=by_program)
        yield from spot.prompt(key, text_of(data["content"]), by_agent=bool(spot.parent_session))

    def _result(self, data: dict[str, Any], key: tuple[str, ...], spot: Spot) -> Iterator[Draft]:
        id, error = text_of(data["toolCallId"]), data.get("error") or {}
        call = self._calls.open.get(id) or Call(id, key, spot)
        text = text_of(error.get("message") or (data.get("result") or {}).get("content"))
        result = outcome(call.name, _FROM_HOOKS.split(text, 1)[0], not data["success"])
        if error.get("code") in ("denied", "rejected"):
            result = result._replace(status="refused")
        given = call.input if isinstance(call.input, dict) else {}
        if call.name == "ask_user" and (lead := _ANSWER.match(result.text)):
            question = text_of(given.get("question") or given.get("message"))
            result = result._replace(replies=((question, result.text[lead.end() :]),))
        yield from self._calls.result(id, result._replace(key=key), call)
        if call.name in _POLLS:
            polled = outcome(_SHELLS[0], result.text, failed=False)
            yield from self._calls.later_result(text_of(given.get("shellId")), polled, spot)

    def _notified(self, kind: dict[str, Any], spot: Spot) -> Iterator[Draft]:
        if kind.get("type") == "shell_completed" and type(code := kind.get("exitCode")) is int:
            yield from self._calls.later_result(text_of(kind["shellId"]), Result("", code), spot)


def outcome(tool: str, text: str, failed: bool) -> Result:
    """A command that fails is a success to the client. Its last line says how it ended."""
    footer = max(len(text) - _FOOTER_CHARS, 0)
    if failed and text.startswith(_FEEDBACK):
        said = (("", text.removeprefix(_FEEDBACK)),)
        return Result(text, None, True, status="refused", replies=said)
    if tool.lower() not in _SHELLS:
        return Result(text, None, failed)
    if ended := _EXIT.search(text, footer):
        return Result(text[: ended.start()], int(ended[2]), failed)
    running = _RUNNING.search(text, footer)
    status: Status | None = "unfinished" if running else None
    return Result(text, None, failed, status=status, handle=running[1] if running else None)
