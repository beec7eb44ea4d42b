"""Answers hooks: first makes sure of the capture, then sends context if any is due."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from yesterlog.api.clients.common.capture_notes import note_capture
from yesterlog.api.clients.common.findings import Diagnosis
from yesterlog.api.clients.common.hooks import Hook
from yesterlog.api.daemon.capture_check import check_capture
from yesterlog.api.daemon.follower import Follower
from yesterlog.api.daemon.places import Places
from yesterlog.api.hook.payload_steps import call_of, typed_prompt
from yesterlog.api.hook.payloads import read_request
from yesterlog.api.hook.session_folders import SessionFolders
from yesterlog.api.memory import Memory
from yesterlog.api.problems import Problems, log
from yesterlog.api.work_queue import Busy, WorkQueue
from yesterlog.events.errors import InvalidInput, StorageError
from yesterlog.processors.delivery.context import Context
from yesterlog.projections.commands.calls import is_failure

Send = Callable[[bytes], bool]
"""Says whether the other side was still there."""

_SECONDS_TO_PRINT = 0.02
_MOST_PENDING = 1000
_ATTEMPTS = 4
_PACKS = ("start", "subagent", "compaction")


class Hooks:
    def __init__(self, memory: Memory, follower: Follower, problems: Problems) -> None:
        self._memory = memory
        self._follower = follower
        self._problems = problems
        self._folders = SessionFolders(memory.events)
        self._places = Places(memory)
        # Apart from each other and from HTTP, so that a slow search never holds up a tool call.
        self._writes = WorkQueue(threads=1, waiting=1000)
        self._searches = WorkQueue(threads=2, waiting=16)
        # One thread, so that calls made at the same time are not both told one lesson.
        self._calls = WorkQueue(threads=1, waiting=64)
        self._guards = WorkQueue(threads=1, waiting=64)
        self._checks = WorkQueue(threads=1, waiting=0)
        self._uncaptured: list[Diagnosis] = []
        self._pending: dict[str, list[str]] = {}
        """The context pack that each agent has yet to get, once for each attempt that is left."""

    def answer(self, request: bytes, send: Send) -> None:
        try:
            hook = read_request(request)
            hook = self._folders.placed(hook)
            self._capture(hook)
        except InvalidInput:
            log("dropped a hook's payload that could not be read")
            send(b"+")  # sending it again would not help
            return
        except StorageError:
            self._follower.retry(hook)
            raise  # unacknowledged, so that the sender puts it on disk if it can
        try:
            send(b"+")
            if hook.event == "PreToolUse":
                with self._problems.watching("checking a guard"), suppress(Busy):
                    self._guards.submit(lambda: self._check(hook, send)).result()
            elif occasion := self._occasion(hook):
                queue = self._calls if occasion == "call" else self._searches
                with self._problems.watching("delivering context"), suppress(Busy):
                    queue.submit(lambda: self._deliver(hook, occasion, send)).result()
                    if occasion != "call":
                        self._guards.submit(lambda: self._prepare_for_calls(hook))
        finally:
            self._follower.wake()

    def _capture(self, hook: Hook) -> None:
        if hook.transcript:
            self._follower.follow(hook)
        else:
            self._writes.submit(lambda: self._memory.capture(hook)).result()
        # Not at the start, whose pack is to tell of this client's missed sessions too.
        if hook.event not in ("SessionStart", "UserPromptSubmit"):
            note_capture(self._memory.home, hook.client)
        if hook.parent_session:
            if hook.event in ("SubagentStart", "SessionStart"):  # the latter after a compaction
                self._schedule_pack(hook, "subagent")
        elif hook.event == "SessionStart":
            self._schedule_pack(hook, "compaction" if hook.text("source") == "compact" else "start")
        elif hook.event == "PreCompact" and not hook.protocol.restarts_after_compaction:
            self._schedule_pack(hook, "compaction")

    def _schedule_pack(self, hook: Hook, occasion: str) -> None:
        if len(self._pending) >= _MOST_PENDING:
            self._pending.clear()
        self._pending[hook.own_session] = [occasion] * _ATTEMPTS

    def _occasion(self, hook: Hook) -> str | None:
        if not hook.takes_context:
            return None
        if owed := self._pending.get(hook.own_session):
            return owed.pop()
        if typed_prompt(hook):
            return "prompt"
        return "call" if hook.is_about_a_call else None

    def _prepare_for_calls(self, hook: Hook) -> None:
        self._places.layout(hook)
        self._memory.mark_guards()  # a guard comes back with a memory that is revived

    def _check(self, hook: Hook, send: Send) -> None:
        """Whatever goes wrong or takes too long here lets the call through."""
        memory, project, layout = (
            self._memory,
            self._places.project(hook),
            self._places.layout(hook),
        )
        if _is_late(hook) or not memory.is_on(project) or not (call := call_of(hook, layout)):
            return
        refusal = memory.refusal_of(
            call[0],
            project=project,
            session=hook.own_session,
            parent_session=hook.parent_session,
            place=lambda path: layout.relative(path, hook.text("cwd") or None),
        )
        if refusal is None:
            memory.mark_guards()  # the last one may have ended with its memory
        elif not _is_late(hook) and send(hook.refusal(refusal.text)):
            memory.record_refusal(refusal, agent=hook.client)

    def _deliver(self, hook: Hook, occasion: str, send: Send) -> None:
        """A pack that misses the deadline stays pending, and goes with the session's next hook."""
        if _is_late(hook):
            return
        project = self._places.project(hook)
        context = self._compose(hook, occasion, project) if self._memory.is_on(project) else None
        if _is_late(hook):
            return
        if context and context.text and not send(hook.output(context.text)):
            return
        if occasion in _PACKS:
            self._pending.pop(hook.own_session, None)
        if context:
            self._memory.record_delivery(context, agent=hook.client)

    def _compose(self, hook: Hook, occasion: str, project: str) -> Context | None:
        memory, parent = self._memory, hook.parent_session
        to: dict[str, Any] = {
            "project": project,
            "session": hook.own_session,
            "client": hook.client,
            "branch": self._places.branch(hook),
            "folder": Path(hook.folder),
        }
        if occasion == "call":
            return self._after_call(hook, to)
        if occasion == "subagent" and parent:
            return memory.context_for_subagent(parent_session=parent, **to)
        if occasion in _PACKS:
            self._follower.wake()
        self._settle(hook)
        if occasion == "start":
            notices = [f"Yesterlog has a problem {p}" for p in self._problems.current()[:1]]
            notices += self._capture_notices(hook)
            return memory.resume(again=hook.text("source") == "resume", notices=notices, **to)
        if occasion == "compaction":
            return memory.context_after_compaction(**to)
        return memory.context_for_prompt(typed_prompt(hook), **to)

    def _capture_notices(self, hook: Hook) -> list[str]:
        """Those of the last check, if there are too many transcripts to look at in time."""

        def check() -> None:
            with self._problems.watching("looking for sessions that were not captured"):
                self._uncaptured = check_capture(self._memory.home)

        with suppress(Busy, TimeoutError):
            self._checks.submit(check).result((hook.deadline - time.time()) / 3)
        advice = "Tell the user to run `yesterlog doctor`."
        return [f"Yesterlog: {each.message} {advice}" for each in self._uncaptured[:2]]

    def _after_call(self, hook: Hook, to: dict[str, Any]) -> Context | None:
        call = call_of(hook, self._places.layout(hook))
        if call is None or call[0].outcome == "refused":
            return None
        if is_failure(*call):  # another agent may have fixed it a moment ago
            self._settle(hook)
        return self._memory.context_after_call(*call, parent_session=hook.parent_session, **to)

    def _settle(self, hook: Hook) -> None:
        self._follower.settle((hook.deadline - time.time()) / 2)


def _is_late(hook: Hook) -> bool:
    return time.time() > hook.deadline - _SECONDS_TO_PRINT
