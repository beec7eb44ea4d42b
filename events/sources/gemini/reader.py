"""Reads ~/.gemini/tmp/PROJECT/chats/session-*.jsonl, and the subagents' files in a folder there.

A message is written again, under the same id, whenever it grows. Older releases wrote one JSON
object that holds all the messages.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Draft
from yesterlog.events.sources.gemini.wording import outcome, typed
from yesterlog.events.sources.reader import RowReader, Source
from yesterlog.events.sources.rows import Row, decode
from yesterlog.events.sources.transcript import Call, Calls, Result, Spot
from yesterlog.events.sources.turns import Turns
from yesterlog.events.sources.wording import text_of
from yesterlog.events.timestamps import parse_timestamp

_NOTICES = ("info", "warning", "error")
_FINISHED = ("success", "error", "cancelled")
_RECAP = "<state_snapshot>"
_ABSOLUTE_PATH = re.compile(rb'[" ](/[^"\\\n]{1,300})')
_MOST_PATHS_TRIED = 200


class _Call(msgspec.Struct):
    id: str
    name: str = "unknown"
    args: Any = None
    status: str = ""
    result: Any = None


class _Record(msgspec.Struct, rename="camel"):
    """A message, the header, or a change to either."""

    id: str | None = None
    type: str = ""
    timestamp: str | int | float | None = None
    content: Any = None
    display_content: Any = None
    tool_calls: list[_Call] = []
    session_id: str | None = None
    start_time: str | int | float | None = None
    messages: "list[_Record]" = []
    rewind_to: str | None = msgspec.field(default=None, name="$rewindTo")
    set: dict[str, Any] | None = msgspec.field(default=None, name="$set")
    patch: dict[str, Any] | None = msgspec.field(default=None, name="$patch")


_RECORD = msgspec.json.Decoder(_Record)


class GeminiReader(RowReader):
    NAME = "Gemini CLI"

    def __init__(self, source: Source, memo: str = "") -> None:
        super().__init__(source, memo)
        self._calls, self._turns = Calls(), Turns()
        self._standing: dict[str, int] = {}
        """The messages that were not taken back, each with the count of those before it."""
        self._done: set[tuple[str, str]] = set()
        self._is_repeating = False
        """After its recap, a compaction writes the last messages again under new ids."""
        self._rewound_to_earlier = False

    @staticmethod
    def recognises(row: Mapping[str, Any]) -> bool:
        return "sessionId" in row and "projectHash" in row

    @property
    def settled(self) -> bool:
        return self._calls.settled and not self._is_repeating

    @property
    def has_loose_ends(self) -> bool:
        return self._calls.has_loose_ends or self._rewound_to_earlier

    def finish(self) -> Iterable[Draft]:
        return self._calls.finish()

    def read(self, row: Row) -> Iterator[Draft]:
        record, spot = decode(row, _RECORD), self._start._replace(seq=row.number)
        if record.rewind_to:
            yield from self._rewind(record.rewind_to, spot)
        elif record.set is not None or record.patch is not None:
            self._is_repeating = False
        elif record.id:
            yield from self._turns.noting(self._message(record, spot))
        elif record.session_id:
            yield spot.started(SessionStarted(self._folder))
            for message in record.messages:
                yield from self._message(message, spot := spot._replace(seq=spot.seq + 1))
        else:
            raise InvalidInput("a row that is no message, header or change is not understood")

    def _rewind(self, id: str, spot: Spot) -> Iterator[Draft]:
        if (kept := self._standing.get(id)) is None:
            self._rewound_to_earlier = True
            return
        yield from self._turns.keep_first(kept, spot._replace(at=self.source.modified))
        while len(self._standing) > kept:
            self._standing.popitem()

    def _message(self, message: _Record, spot: Spot) -> Iterator[Draft]:
        id, text = message.id or str(spot.seq), _text(message.content)
        spot = spot._replace(at=parse_timestamp(message.timestamp or spot.at))
        if self._is_repeating or message.type in _NOTICES:
            return
        if message.type not in ("user", "gemini"):
            raise InvalidInput(f"a message of the type {message.type[:40]!r} is not understood")
        if id not in self._standing:
            self._standing[id] = len(self._turns)
            self._turns.begin()
        if text and (id, "") not in self._done:
            self._done.add((id, ""))
            yield from self._words(message, text, (id, spot.at.isoformat()), spot)
        for each in message.tool_calls:
            if (id, each.id) not in self._done:
                call = Call(each.id, (id, each.id), spot, each.name, each.args)
                yield from self._calls.call(each.id, call)
                if each.status in _FINISHED:
                    self._done.add((id, each.id))
                    yield from self._calls.result(each.id, _result(each), call)

    def _words(
        self, message: _Record, text: str, key: tuple[str, ...], spot: Spot
    ) -> Iterator[Draft]:
        if message.type == "gemini":
            yield from spot.reply(key, text)
        elif _RECAP in text and text.lstrip().startswith(("<scratchpad>", _RECAP, "```")):
            self._is_repeating = True
            yield spot.draft(key, SessionCompacted(text), "agent")
        elif _is_prompt(message.content) and typed(text):
            self._calls.give_up()
            # For a custom command, what is shown is what was typed.
            words = typed(_text(message.display_content) or text)
            yield from spot.prompt(key, words, by_agent=bool(spot.parent_session))

    @cached_property
    def _start(self) -> Spot:
        source, header = self.source, self.source.first_row
        is_subagent = header.get("kind") == "subagent"
        parent = (source.path.parent.name if source.path else "unknown") if is_subagent else None
        # Better a project of its own than that of the folder in which `import` happens to run.
        project = source.project(self._folder or f"gemini-{str(header['projectHash'])[:12]}")
        at = parse_timestamp(header.get("startTime") or source.modified)
        session, workspace = str(header["sessionId"]), source.workspace(self._folder)
        return Spot("gemini", project, session, at, 0, None, parent, workspace)

    @cached_property
    def _folder(self) -> str | None:
        """The file has only a digest of it. A file beside the chats names it, or a path in them."""
        for folder in self.source.path.parents[1:3] if self.source.path else ():
            with suppress(OSError, ValueError):
                return (folder / ".project_root").read_text("utf-8").strip()
        found = dict.fromkeys(_ABSOLUTE_PATH.findall(self.source.head))
        named = [path.decode(errors="replace") for path in found][:_MOST_PATHS_TRIED]
        for path in map(PurePosixPath, (*named, Path.cwd())):
            for above in map(str, (path, *path.parents)):
                digest = hashlib.sha256(above.encode(errors="replace")).hexdigest()
                if digest == self.source.first_row["projectHash"]:
                    return above
        return None


def _parts(content: Any) -> list[dict[str, Any]]:
    parts = content if isinstance(content, list) else [content]
    return [part if isinstance(part, dict) else {"text": part} for part in parts]


def _text(content: Any) -> str:
    return "".join(text_of(part.get("text")) for part in _parts(content) if not part.get("thought"))


def _is_prompt(content: Any) -> bool:
    """Results come as a user's message too. Text beside them is a tool's, unless it steers."""
    has_results = any("functionResponse" in part for part in _parts(content))
    return not has_results or _text(content).startswith("User steering update:")


def _result(call: _Call) -> Result:
    responses = [
        part["functionResponse"] for part in _parts(call.result) if "functionResponse" in part
    ]
    # A result may hold those of the calls that were made with it.
    own = [each for each in responses if each.get("id") == call.id] or responses
    response = own[0].get("response") or {} if own else {"output": _text(call.result)}
    result = outcome(
        call.name, text_of(response.get("error") or response.get("output")), call.status
    )
    if call.name == "ask_user" and not result.failed:
        with suppress(msgspec.DecodeError, LookupError, TypeError, ValueError, AttributeError):
            answers, asked = msgspec.json.decode(result.text)["answers"], call.args["questions"]
            said = ((str(asked[int(n)]["question"]), str(text)) for n, text in answers.items())
            return result._replace(replies=tuple(said))
    return result
