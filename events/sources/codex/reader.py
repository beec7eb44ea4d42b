"""Codex's rollouts: ~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl, old and new.

Ids come from the turn's id and not from times, which Codex rewrites when it copies history.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

import msgspec

from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft
from yesterlog.events.sources.codex import tools
from yesterlog.events.sources.codex.tools import Payload
from yesterlog.events.sources.reader import RowReader, Source
from yesterlog.events.sources.rows import Row, decode
from yesterlog.events.sources.transcript import Call, Calls, Result, Spot, tool_step
from yesterlog.events.sources.turns import Turns
from yesterlog.events.sources.wording import text_of, whole_number
from yesterlog.events.timestamps import parse_timestamp

_ROW_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
_SPEAKERS = {
    "user_message": "user",
    "agent_message": "assistant",
    "UserMessage": "user",
    "AgentMessage": "assistant",
}
_UUID_7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
_REQUEST = re.compile(r"^## My request for Codex:\s*", re.MULTILINE)
_IMAGE_TAG = re.compile(r"</?image\b[^<>]*>$")


class _RolloutRow(msgspec.Struct):
    type: str = ""
    timestamp: str | float | None = None
    ordinal: int | None = None
    payload: Any = None


_DECODER = msgspec.json.Decoder(_RolloutRow, strict=False)


class _Thread:
    """What the first `session_meta` row says. A later one belongs to copied history."""

    def __init__(self, meta: Payload) -> None:
        subagent = _object(meta.get("source")).get("subagent")
        spawn, git = _object(_object(subagent).get("thread_spawn")), _object(meta.get("git"))
        self.id, self.cwd = _string(meta.get("id")), _string(meta.get("cwd"))
        self.version = _string(meta.get("cli_version"))
        self.forked_from = _string(meta.get("forked_from_id"))
        self.parent = _string(meta.get("parent_thread_id") or spawn.get("parent_thread_id"))
        self.is_subagent = bool(subagent or self.parent)
        self.parent_is_subagent = spawn.get("depth") not in (None, 1)
        self.branch, self.remote = _string(git.get("branch")), _string(git.get("repository_url"))
        self.first_ordinal = whole_number(meta.get("subagent_history_start_ordinal")) or 0


class CodexReader(RowReader):
    NAME = "Codex"

    def __init__(self, source: Source, memo: str = "") -> None:
        super().__init__(source, memo)
        first = source.first_row
        is_meta = first.get("type") == "session_meta"
        self._thread = _Thread(_object(first.get("payload")) if is_meta else {})
        self._calls = Calls()
        self._turn = self._thread.id or ""
        self._has_turns = self._between_turns = False
        self._inherited_at: datetime | None = None
        self._seen: Counter[tuple[str, ...]] = Counter()
        self._scripts: set[str] = set()
        self._files: dict[str, tuple[str, ...]] = {}
        self._echoes: list[Draft] = []
        self._turns = Turns()
        self._has_prompt = self._rolled_back_too_far = False

    @staticmethod
    def recognises(row: Mapping[str, Any]) -> bool:
        return row.get("type") in _ROW_TYPES and "payload" in row

    @property
    def settled(self) -> bool:
        return self._between_turns and self._calls.settled and not self._echoes

    @property
    def has_loose_ends(self) -> bool:
        return self._calls.has_loose_ends or self._rolled_back_too_far

    def finish(self) -> Iterator[Draft]:
        if self._between_turns or not self._has_turns:  # within a turn, the event may yet come
            echoes, self._echoes = self._echoes, []
            yield from echoes
        yield from self._calls.finish()

    def read(self, row: Row) -> Iterator[Draft]:
        return self._turns.noting(self._read(row))

    def _read(self, row: Row) -> Iterator[Draft]:
        entry = decode(row, _DECODER)
        payload, thread = _object(entry.payload), self._thread
        self._between_turns = False
        if entry.type == "session_meta":
            if payload.get("id") == thread.id and thread.id:
                body = SessionStarted(thread.cwd, thread.version, thread.forked_from)
                yield self._spot(entry, row).started(body)
        elif entry.ordinal is not None and entry.ordinal < thread.first_ordinal:
            return
        elif entry.type == "event_msg":
            yield from self._event(payload, entry, row)
        elif entry.type == "response_item":
            yield from self._response(payload, entry, row)
        elif entry.type == "compacted":
            recap = text_of(payload.get("message"))
            key = self._key("compacted", str(entry.ordinal))
            yield self._spot(entry, row).draft(key, SessionCompacted(recap), "agent")

    def _event(self, payload: Payload, entry: _RolloutRow, row: Row) -> Iterator[Draft]:
        kind = payload.get("type")
        if kind == "task_started":
            self._start_turn(_string(payload.get("turn_id")))
        elif kind in ("task_complete", "turn_aborted"):
            self._calls.give_up()
            self._between_turns = self._has_turns
        elif kind == "exec_command_end" and payload.get("call_id") in self._calls.open:
            self._files[payload["call_id"]] = tools.files_read(payload)
        elif kind == "exec_command_end":
            ended = Result(
                text_of(payload.get("aggregated_output")), whole_number(payload.get("exit_code"))
            )
            yield from self._ended(str(payload.get("call_id")), ended, self._spot(entry, row))
        elif kind == "patch_apply_end":
            yield from self._patched(payload, self._spot(entry, row))
        elif kind == "thread_rolled_back":
            kept = len(self._turns) - (whole_number(payload.get("num_turns")) or 0)
            self._rolled_back_too_far |= kept < 0
            yield from self._turns.keep_first(max(kept, 0), self._spot(entry, row))
        elif kind == "item_completed":
            yield from self._item(_object(payload.get("item")), self._spot(entry, row))
        elif kind in _SPEAKERS and payload.get("kind") in (None, "plain"):
            text = text_of(payload.get("message"))
            yield from self._said("event", _SPEAKERS[kind], text, self._spot(entry, row))

    def _item(self, item: Payload, spot: Spot) -> Iterator[Draft]:
        if role := _SPEAKERS.get(item.get("type", "")):
            yield from self._said("item", role, _message_text(item), spot)
        elif tool := tools.completed_item(item):
            id, (name, given, result) = str(item["id"]), tool
            yield from self._ended(id, result, spot)
            if id in self._calls.open or not id.startswith("exec-"):
                yield from self._calls.result(id, result, Call(id, (id,), spot, name, given))
            else:
                # In code mode the model runs a script, and the calls inside it are the steps.
                self._scripts.update(i for i, c in self._calls.open.items() if c.name == "exec")
                yield tool_step(Call(id, (id,), spot, name, given), result)

    def _ended(self, id: str, result: Result, spot: Spot) -> Iterator[Draft]:
        if handle := self._calls.handle_of(id):
            yield from self._calls.later_result(handle, result, spot)

    def _patched(self, event: Payload, spot: Spot) -> Iterator[Draft]:
        """A patch that a script or a shell applied has no call of its own in older rollouts."""
        id, running = str(event.get("call_id")), list(self._calls.open.values())
        tool = tools.completed_item({**event, "type": "FileChange"})
        if tool and running and all(call.name != "apply_patch" for call in running):
            name, given, result = tool
            key = (id, "patch") if id in self._calls.open else (id,)
            around = tool_step(running[-1], Result("")).id
            step = tool_step(Call(id, key, spot, name, given), result)
            yield msgspec.structs.replace(step, causes=(around,))

    def _response(self, payload: Payload, entry: _RolloutRow, row: Row) -> Iterator[Draft]:
        kind, id = payload.get("type"), str(payload.get("call_id") or payload.get("id"))
        if kind in _CALLS:
            name, given = tools.call_of(payload)
            call = Call(id, self._key(id), self._spot(entry, row), name, given)
            yield from self._calls.call(id, call)
        elif kind in _OUTPUTS:
            result = tools.result_of(payload)._replace(files=self._files.pop(id, ()))
            stand_in = Call(id, (self._turn, id, "1"), self._spot(entry, row))
            polled = _object(self._calls.open.get(id, stand_in).input).get("session_id")
            is_poll = id in self._calls.open and self._calls.open[id].name == "write_stdin"
            steps = list(
                self._calls.result(
                    id, result._replace(handle=None) if is_poll else result, stand_in
                )
            )
            if is_poll:
                steps += self._calls.later_result(str(polled), result, stand_in.spot)
            if id not in self._scripts or result.failed:
                yield from steps
        elif kind == "message" and entry.ordinal is None and not self.memo:
            self._echo(payload, self._spot(entry, row))

    def _echo(self, message: Payload, spot: Spot) -> None:
        """These rows repeat the events, among machine-made ones. They serve if no event comes."""
        role = str(message.get("role")).lower()
        if role == "user":
            self._calls.give_up()
        if role in ("user", "assistant"):
            self._echoes += self._message("echo", role, _message_text(message), spot)

    def _said(self, channel: str, role: str, text: str, spot: Spot) -> Iterator[Draft]:
        self.memo, self._echoes = "has events", []
        if role == "user":
            self._calls.give_up()
        return self._message(channel, role, text, spot)

    def _message(self, channel: str, role: str, text: str, spot: Spot) -> Iterator[Draft]:
        if role == "user" and text.lstrip().startswith("# "):
            text = _REQUEST.split(text, 1)[-1]  # an editor's context comes before the request
        # Counted by channel, so that the same message has the same id in each of them.
        digest = derived_id(role, text.strip())
        self._seen[channel, digest] += 1
        key = (self._turn, digest, str(self._seen[channel, digest]))
        if role == "assistant":
            return spot.reply(key, text)
        if channel != "echo" and not (self._has_prompt and self._has_turns):
            self._turns.begin()
            self._has_prompt = True
        thread = self._thread
        by_agent = thread.parent_is_subagent if self._inherited_at else thread.is_subagent
        return spot.prompt(key, text, by_agent=by_agent)

    def _start_turn(self, turn: str | None) -> None:
        self._calls.give_up()
        self._has_prompt = False
        if turn is None:
            return
        began, born = _time_in(turn), _time_in(self._thread.id or "")
        # An older fork or subagent starts with a copy of turns from before its own birth.
        inherited = self._thread.forked_from and began and born and began < born
        self._inherited_at = began if inherited else None
        self._turn = turn if began else f"{self._thread.id}/{turn}"
        self._has_turns = True
        self._seen.clear()

    def _key(self, *parts: str) -> tuple[str, ...]:
        self._seen[parts] += 1
        return (self._turn, *parts, str(self._seen[parts]))

    def _spot(self, entry: _RolloutRow, row: Row) -> Spot:
        thread = self._thread
        project = self.source.project(thread.cwd, thread.remote)
        if self._inherited_at:
            session, parent, at = thread.forked_from, None, self._inherited_at
        else:
            session, parent = thread.id, thread.parent
            at = parse_timestamp(entry.timestamp) if entry.timestamp else self.source.modified
        return Spot(
            "codex",
            project,
            session,
            at,
            row.number,
            thread.branch,
            parent,
            self.source.workspace(thread.cwd),
        )


def _message_text(message: Payload) -> str:
    content = message.get("content")
    if not isinstance(content, list):
        return text_of(content)
    texts = (_string(_object(block).get("text")) for block in content)
    return "\n".join(text for text in texts if text and not _IMAGE_TAG.match(text))


def _time_in(uuid: str) -> datetime | None:
    match = _UUID_7.fullmatch(uuid)
    milliseconds = int(match[1] + match[2], 16) if match else 0
    return parse_timestamp(milliseconds) if 10**12 < milliseconds < 10**13 else None


def _object(value: Any) -> Payload:
    return value if isinstance(value, dict) else {}


def _string(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None
