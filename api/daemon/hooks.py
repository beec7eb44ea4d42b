"""Answers hooks: first makes sure of the capture, then sends context if any is due."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from yesterlog.api.clients.common.hooks import Hook
from yesterlog.api.daemon.follower import Follower
from yesterlog.api.daemon.session_folders import SessionFolders
from yesterlog.api.hook.payload_steps import failure_text, typed_prompt
from yesterlog.api.hook.payloads import read_request
from yesterlog.api.memory import Memory
from yesterlog.api.problems import Problems, log
from yesterlog.api.work_queue import Busy, WorkQueue
from yesterlog.events.errors import InvalidInput, StorageError
from yesterlog.processors.delivery.context import Context

Send = Callable[[bytes], bool]
"""Says whether the other side was still there."""

_SECONDS_TO_PRINT = 0.02
_MOST_PENDING = 1000
_ATTEMPTS = 4
_PACKS = ("start", "compaction")


class Hooks:
    def __init__(self, memory: Memory, follower: Follower, problems: Problems) -> None:
        self._memory = memory
        self._follower = follower
        self._problems = problems
        self._folders = SessionFolders(memory)
        # Apart from each other and from HTTP, so that slow searches never hold up a capture.
        self._writes = WorkQueue(threads=1, waiting=1000)
        self._searches = WorkQueue(threads=2, waiting=16)
        self._pending: dict[str, list[str]] = {}
        """The context pack that each session has yet to get, once for each attempt that is left."""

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
            if occasion := self._occasion(hook):
                with self._problems.watching("delivering context"), suppress(Busy):
                    self._searches.submit(lambda: self._deliver(hook, occasion, send)).result()
        finally:
            self._follower.wake()

    def _capture(self, hook: Hook) -> None:
        if hook.transcript:
            self._follower.follow(hook)
        else:
            self._writes.submit(lambda: self._memory.capture(hook)).result()
        if hook.event == "SessionStart":
            self._schedule_pack(hook, "compaction" if hook.text("source") == "compact" else "start")
        elif hook.event == "PreCompact" and not hook.protocol.restarts_after_compaction:
            self._schedule_pack(hook, "compaction")

    def _schedule_pack(self, hook: Hook, occasion: str) -> None:
        if len(self._pending) >= _MOST_PENDING:
            self._pending.clear()
        self._pending[hook.session] = [occasion] * _ATTEMPTS

    def _occasion(self, hook: Hook) -> str | None:
        if not hook.takes_context:
            return None
        if (owed := self._pending.get(hook.session)) and not hook.text("agent_id"):
            return owed.pop()
        if typed_prompt(hook):
            return "prompt"
        return "failure" if failure_text(hook) else None

    def _deliver(self, hook: Hook, occasion: str, send: Send) -> None:
        """A pack that misses the deadline stays pending, and goes with the session's next hook."""
        if _is_late(hook):
            return
        folder = Path(hook.folder)
        context = self._compose(hook, occasion) if self._memory.is_on(folder) else None
        if _is_late(hook):
            return
        if context and context.text and not send(hook.output(context.text)):
            return
        if occasion in _PACKS:
            self._pending.pop(hook.session, None)
        if context:
            self._memory.record_delivery(context, agent=hook.client)

    def _compose(self, hook: Hook, occasion: str) -> Context:
        memory, session = self._memory, hook.session
        if occasion in _PACKS:
            self._follower.wake()
        self._follower.settle((hook.deadline - time.time()) / 2)
        project = memory.project_key(Path(hook.folder))
        match occasion:
            case "start":
                notices = [f"Yesterlog has a problem {p}" for p in self._problems.current()[:1]]
                again = hook.text("source") == "resume"
                return memory.resume(project=project, session=session, again=again, notices=notices)
            case "compaction":
                return memory.context_after_compaction(project=project, session=session)
            case "prompt":
                prompt = typed_prompt(hook)
                return memory.context_for_prompt(prompt, project=project, session=session)
            case _:
                output = failure_text(hook)
                return memory.context_for_failure(output, project=project, session=session)


def _is_late(hook: Hook) -> bool:
    return time.time() > hook.deadline - _SECONDS_TO_PRINT
