"""Claude Code's transcripts: ~/.claude/projects/FOLDER/SESSION.jsonl, and its subagents'."""

import re
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft
from yesterlog.events.sources.authorship import Words, is_programs_prompt, split_words
from yesterlog.events.sources.claude_code import background
from yesterlog.events.sources.claude_code.entries import (
    Block,
    Entry,
    blocks_of,
    copied_from,
    details_of,
    entry_of,
    is_machine_made,
    is_notice,
    queued_prompt,
    with_command,
)
from yesterlog.events.sources.reader import RowReader, Source
from yesterlog.events.sources.rows import Row
from yesterlog.events.sources.side_files import side_file
from yesterlog.events.sources.transcript import Call, Calls, Result, Spot
from yesterlog.events.sources.turns import Turns
from yesterlog.events.sources.wording import text_of, typed_text
from yesterlog.events.timestamps import parse_timestamp

_BOOKKEEPING = {"summary": "leafUuid", "file-history-snapshot": "messageId"}
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
_SIDE_FILE = re.compile(
    r"(?:<persisted-output>|Error: result \()[\s\S]{0,200}?"
    r"saved to:? ([^\n]{1,1000}?\.(?:txt|json))"
)
_FOLDER = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.){1,4096}")')
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")
_SHELLS = ("Bash", "PowerShell")
_RECAP = "This session is being continued from a previous conversation"


class _Memo(msgspec.Struct, omit_defaults=True):
    folders: dict[str, str | None]
    """The folder in which each session began: `cwd` follows the shell wherever it goes."""
    worktrees: tuple[str, ...] = ()
    scheduled: set[str] = set()
    """Digests of the prompts that the agent asked to be sent later."""
    has_prompt: bool = False
    by_program: bool = False


class ClaudeCodeReader(RowReader):
    NAME = "Claude Code"

    def __init__(self, source: Source, memo: str = "") -> None:
        super().__init__(source, memo)
        self._calls = Calls()
        self._noted, _, self._last_row = (memo or '{"folders":{}}').partition("\n")
        try:
            self._notes = msgspec.json.decode(self._noted, type=_Memo)
        except msgspec.ValidationError:  # an earlier release noted only the folders
            self._notes = _Memo(msgspec.json.decode(self._noted), has_prompt=True)
            self._save_notes()
        self._rows = {self._last_row}
        self._turns = Turns()
        self._parents: dict[tuple[str | None, str | None], int] = {}
        """The turn that follows each row."""
        self._branched_from_earlier = self._was_woken = False

    @staticmethod
    def recognises(row: Mapping[str, Any]) -> bool:
        kind = row.get("type")
        if not isinstance(kind, str):
            return False
        is_turn = kind in ("user", "assistant") and "uuid" in row and "message" in row
        return is_turn or "sessionId" in row or _BOOKKEEPING.get(kind) in row

    @staticmethod
    def is_copy(head: bytes) -> bool:
        return copied_from(head) is not None

    @property
    def settled(self) -> bool:
        return self._calls.settled

    @property
    def has_loose_ends(self) -> bool:
        return self._calls.has_loose_ends or self._branched_from_earlier

    def finish(self) -> Iterable[Draft]:
        return self._calls.finish()

    def read(self, row: Row) -> Iterator[Draft]:
        entry = entry_of(row)
        yield from self._turns.noting(self._read(entry, row))
        if entry.uuid:
            self._rows.add(entry.uuid)
            self._last_row = entry.uuid
        self.memo = f"{self._noted}\n{self._last_row}"

    def _read(self, entry: Entry, row: Row) -> Iterator[Draft]:
        kind, queued = entry.type.strip().lower(), queued_prompt(entry)
        if entry.subtype == "scheduled_task_fire" or kind == "assistant":
            self._was_woken = kind != "assistant"
        # A poll that is under way will bring the output too.
        if not any(call.name in background.POLLING_TOOLS for call in self._calls.open.values()):
            yield from self._notified(
                entry.attachment.prompt if entry.attachment else entry.content, entry, row
            )
        if kind not in ("user", "assistant") and not queued:
            return
        blocks = [Block("text", queued)] if queued else blocks_of(entry)
        spot = yield from self._spot(entry, row.number)
        text = "\n".join(block.text for block in blocks if block.type == "text" and block.text)
        key = (entry.uuid,) if entry.uuid else (spot.session or "", spot.at.isoformat(), text)
        if kind == "assistant":
            if not is_notice(entry):
                yield from spot.reply(key, text)
            yield from self._calls_in(blocks, entry, spot)
            return
        results = [block for block in blocks if block.type == "tool_result"]
        for block in results:
            yield from self._result(block, entry, spot)
        yield from self._notified(text, entry, row)
        if entry.is_compact_summary or text.startswith(_RECAP):
            yield spot.draft(key, SessionCompacted(text), "agent")
        elif text and not is_machine_made(entry):
            # A local command, such as /model, can be run while a tool is still at work.
            if not (queued or results or entry.is_sidechain or text.startswith("<")):
                self._calls.give_up()
            if entry.is_sidechain:
                yield from spot.prompt(key, with_command(text), by_agent=True)
                return
            words = self._words(entry, with_command(text))
            if not (queued or results) and (words.typed or text.startswith("<command-message>")):
                yield from self._begin_turn(entry, spot)
            yield from self._prompt(entry, key, words, spot)

    def _words(self, entry: Entry, text: str) -> Words:
        was_woken, self._was_woken = self._was_woken, False
        if was_woken or derived_id(text.strip()) in self._notes.scheduled:
            return Words("", typed_text(text))
        return split_words(text, is_plan=bool(entry.plan_content))

    def _prompt(
        self, entry: Entry, key: tuple[str, ...], words: Words, spot: Spot
    ) -> Iterator[Draft]:
        """The first prompt of a headless run tells whether a person or a program is behind it."""
        notes, door = self._notes, str(entry.entrypoint or "")
        # Before rows named their entry point, only a headless run queued its first prompt.
        was_queued = self.source.first_row.get("type") == "queue-operation"
        tells = (
            words.typed
            and not notes.has_prompt
            and (door.startswith("sdk") if door else was_queued)
        )
        if words.typed and not notes.has_prompt:
            embedded = door not in ("", "sdk-cli")
            notes.has_prompt = True
            notes.by_program = bool(tells) and is_programs_prompt(words.typed, embedded=embedded)
            self._save_notes()
        elif door and not door.startswith("sdk") and notes.by_program:
            notes.by_program = False  # a person has resumed it
            self._save_notes()
        yield from (steps := list(spot._replace(by_program=notes.by_program).words(key, words)))
        if tells and not notes.by_program and self.source.templates:
            yield from self.source.templates.note(steps[0], words.typed)

    def _begin_turn(self, entry: Entry, spot: Spot) -> Iterator[Draft]:
        """A rewind writes no row: the next prompt has the parent of the first one taken back."""
        parent = entry.parent_uuid
        if parent is msgspec.UNSET or entry.uuid in self._rows:
            return
        self._branched_from_earlier |= parent not in self._rows and self._notes.has_prompt
        if (kept := self._parents.get((spot.session, parent))) is not None:
            yield from self._turns.keep_first(kept, spot)
            while len(self._parents) > kept:
                self._parents.popitem()
        self._parents[spot.session, parent] = len(self._turns)
        self._turns.begin()

    def _notified(self, text: Any, entry: Entry, row: Row) -> Iterator[Draft]:
        for task, result in background.notified(text) if isinstance(text, str) else ():
            spot = yield from self._spot(entry, row.number)
            yield from self._calls.later_result(task, result, spot)

    def _save_notes(self) -> None:
        self._noted = msgspec.json.encode(self._notes, order="deterministic").decode()

    def _spot(self, entry: Entry, seq: int) -> Generator[Draft, None, Spot]:
        """The row's place, after the start of its session if this is the first row of it."""
        session, parent = entry.session_id, None
        if entry.is_sidechain and entry.agent_id:
            session, parent = entry.agent_id, session
        at = parse_timestamp(entry.timestamp) if entry.timestamp else self.source.modified
        notes = self._notes
        if is_new := (session or "") not in notes.folders:
            inherited = parent and (notes.folders.get(parent) or _parents_folder(self.source.path))
            notes.folders[session or ""] = inherited or entry.cwd
        folder = notes.folders[session or ""]
        place = (self.source.workspace(folder), entry.cwd, notes.worktrees, notes.by_program)
        project = self.source.project(folder)
        spot = Spot("claude-code", project, session, at, seq, entry.git_branch, parent, *place)
        if is_new:
            self._save_notes()
            if session:
                version = str(entry.version) if entry.version else None
                original = None if parent else copied_from(self.source.head)
                forked_from = original if original != session else None
                yield spot.started(SessionStarted(entry.cwd, version, forked_from))
        return spot

    def _calls_in(self, blocks: list[Block], entry: Entry, spot: Spot) -> Iterator[Draft]:
        for block in blocks:
            if block.type.endswith("tool_use") and block.id:
                key = (block.id, spot.at.isoformat())
                call = Call(block.id, key, spot, block.name or "unknown", block.input)
                self._note_call(call)
                yield from self._calls.call(block.id, call)
            elif block.type.endswith("_tool_result"):  # of a tool that ran at the provider
                yield from self._result(block, entry, spot)

    def _note_call(self, call: Call) -> None:
        given, notes = call.input if isinstance(call.input, dict) else {}, self._notes
        if call.name in _SCHEDULERS:
            notes.scheduled.add(derived_id(str(given.get("prompt")).strip()))
            self._save_notes()
        elif (layout := call.spot.workspace.layout) and "worktree" in str(given.get("command")):
            added = layout.new_worktrees(str(given["command"]), call.spot.cwd)
            notes.worktrees = tuple(dict.fromkeys([*notes.worktrees, *added]))[-100:]
            self._save_notes()

    def _result(self, block: Block, entry: Entry, spot: Spot) -> Iterator[Draft]:
        if not (id := block.tool_use_id):
            raise InvalidInput("a tool result has no `tool_use_id`")
        text, key = text_of(block.content), (id, spot.at.isoformat())
        call, details = self._calls.open.get(id), details_of(entry)
        exit_code = task = None
        if block.is_error:
            exit_code = int(match[1]) if (match := _EXIT_CODE.match(text)) else None
        elif call and call.name in _SHELLS:
            task = details.background_task_id or background.task_of(text)
            exit_code = None if task or text.startswith("Command running in background") else 0
        if (named := _SIDE_FILE.match(text)) and (folder := _session_folder(self.source.path)):
            text = side_file(folder / "tool-results", named[1]) or text
        result = Result(
            text,
            exit_code,
            bool(block.is_error),
            key=key,
            status="unfinished" if task or details.interrupted else None,
            details=msgspec.structs.asdict(details),
            handle=str(task) if task else None,
        )
        yield from self._calls.result(id, result, Call(id, key, spot))
        if call and call.name in background.POLLING_TOOLS and (end := background.polled(text)):
            polled = call.input.get("task_id") or call.input.get("bash_id")
            yield from self._calls.later_result(str(polled), end, spot)


def _session_folder(transcript: Path | None) -> Path | None:
    if transcript is None:
        return None
    is_subagent = transcript.parent.name == "subagents"
    return (
        transcript.parent.parent
        if is_subagent
        else transcript.parent / transcript.name.partition(".")[0]
    )


def _parents_folder(transcript: Path | None) -> str | None:
    """A subagent starts wherever its parent's shell happens to be."""
    if transcript is None or transcript.parent.name != "subagents":
        return None
    parent = Path(f"{transcript.parent.parent}.jsonl")
    with suppress(OSError, ValueError, msgspec.DecodeError):
        if parent.is_file():
            with parent.open("rb") as file:
                match = _FOLDER.search(file.read(2**20))
            return msgspec.json.decode(match[1], type=str) if match else None
    return None
