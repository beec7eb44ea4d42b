"""Reads the transcripts that hooks have named, whenever they change."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import msgspec

from yesterlog.api.clients.common.hooks import Hook
from yesterlog.api.ipc import files
from yesterlog.api.memory import Memory
from yesterlog.api.problems import Problems, log
from yesterlog.events.database import write_private
from yesterlog.events.errors import StorageError

SECONDS_BETWEEN_POLLS = 2
SECONDS_TO_GATHER = 0.1
SECONDS_WATCHED = 3600
SECONDS_REMEMBERED = 30 * 86400
SECONDS_BEFORE_RETRY = 60
# A client creates its transcript only after the first hooks, or never, if the session is unsaved.
SECONDS_FOR_A_TRANSCRIPT = 10
MOST_UNWRITTEN = 1000


class Followed(msgspec.Struct, omit_defaults=True):
    path: str
    session: str
    folder: str
    shared: bool
    """The file holds other sessions too."""
    seen: float = 0
    read: str = ""
    """The file's state when it was last read."""
    ending: str | None = None
    """Why the session ended, until that is recorded."""
    ignored: bool = False
    """Its project was off during the session. Reading on would record that part after all."""
    retry_at: float = 0
    client: str = ""
    has_answered: bool = False
    """The agent has ended a turn, so the file must hold steps."""
    is_blank: bool = False
    """No step came of it when it was last read."""


class Follower:
    def __init__(self, memory: Memory, problems: Problems, on_change: Callable[[], None]) -> None:
        self._memory = memory
        self._problems = problems
        self._on_change = on_change
        self._path = memory.home / files.FOLLOWING
        self._followed = {
            (entry.path, entry.session): entry for entry in load_followed(memory.home)
        }
        self._held: list[Hook] = []
        self._unwritten: deque[Hook] = deque(maxlen=MOST_UNWRITTEN)
        self._state = threading.Condition()
        self._asked, self._done, self._hurried = 1, 0, True
        self._stopping = False

    def __len__(self) -> int:
        return len(self._followed)

    def follow(self, hook: Hook) -> None:
        """Remember the hook's transcripts, on disk, so that a killed daemon loses nothing."""
        with self._state:
            changed = hook.event == "SessionEnd"
            for path in hook.transcripts:
                new = Followed(path, hook.session, hook.folder, hook.protocol.shares_transcript)
                entry = self._followed.setdefault((path, hook.session), new)
                entry.seen, entry.retry_at = time.time(), 0
                changed |= entry is new
                if hook.event == "Stop" and path == hook.transcript and not entry.has_answered:
                    entry.client, entry.has_answered, changed = hook.client, True, True
                if hook.event == "SessionEnd" and path == hook.transcript:
                    entry.ending = hook.text("reason").strip()[:40]
            if hook.transcript and not os.path.exists(hook.transcript):
                self._held.append(hook)
            if changed:
                self._save()

    def retry(self, hook: Hook) -> None:
        """Keep a payload that the log could not take. On a full disk only memory has room."""
        self._unwritten.append(hook)

    def wake(self) -> None:
        with self._state:
            self._asked += 1
            self._state.notify_all()

    def settle(self, seconds: float) -> None:
        """Wait, for so long at most, until all that woke the follower is read and indexed."""
        with self._state:
            if (wanted := self._asked) > self._done:
                self._hurried = True
                self._state.notify_all()
                self._state.wait_for(lambda: self._done >= wanted, seconds)

    def finish(self, seconds: float) -> None:
        """Poll once more, which also records the hooks whose transcript never appeared."""
        with self._state:
            if not self._stopping:
                self._stopping = True
                self.wake()
        self.settle(seconds)

    def run(self) -> None:
        while True:
            with self._state:
                if self._state.wait_for(lambda: self._asked > self._done, SECONDS_BETWEEN_POLLS):
                    # Hooks come in bursts, and reading at once would slow down the next one.
                    self._state.wait_for(lambda: self._hurried, SECONDS_TO_GATHER)
                asked, is_last, self._hurried = self._asked, self._stopping, False
            self._poll(woken=asked > self._done)
            with self._state:
                self._done = asked
                self._state.notify_all()
            if is_last:
                return

    def _poll(self, woken: bool) -> None:
        self._unwritten.extend(self._take_unsaved())
        if self._unwritten:
            woken = True
            with self._problems.watching("recording a hook's payload"):
                self._write_payloads()
        now = time.time()
        since = now - SECONDS_WATCHED if self._done else 0
        recent = [e for e in self._followed.copy().values() if e.seen > since and e.retry_at < now]
        ended = [entry for entry in recent if entry.ending is not None]
        read = [entry for entry in recent if self._read(entry)]
        if woken or read:
            with self._problems.watching("learning from new steps"):
                self._memory.extract()
                self._memory.index()
                for entry in (entry for entry in ended[-1:] if entry in read):
                    key = self._memory.project_key(Path(entry.folder))
                    self._memory.resume(project=key)  # ready for the next session
            self._on_change()
        if read:
            with self._state:
                self._save()

    def _write_payloads(self) -> None:
        while self._unwritten:
            hook = self._unwritten.popleft()
            try:
                self._memory.capture(hook)
            except StorageError:
                self._unwritten.appendleft(hook)
                raise

    def _read(self, entry: Followed) -> bool:
        state, ending = _state_of(entry), entry.ending
        if entry.ignored or not state or (state == entry.read and ending is None):
            return False
        entry.retry_at = time.time() + SECONDS_BEFORE_RETRY
        with self._problems.watching(f"reading {entry.path}"):
            entry.ignored = not self._memory.is_on(Path(entry.folder))
            if not entry.ignored:
                self._import(entry, ending)
            entry.read, entry.retry_at = state, 0
            if ending is not None:
                entry.ending = None
        return True

    def _import(self, entry: Followed, ending: str | None) -> None:
        result = self._memory.import_paths(
            [Path(entry.path)],
            on_skip=lambda skip: log(f"skipped line {skip.line} of {skip.path}"),
            session=entry.session if entry.shared else None,
            captured=True,
        )
        entry.is_blank = result.appended + result.duplicates <= 1  # the session's start
        if ending is not None:
            self._memory.end_session(entry.session, reason=ending)

    def _take_unsaved(self) -> list[Hook]:
        """The hooks whose transcript will never be written, so that their payloads are recorded."""
        with self._state:
            waiting = {hook.session for hook in self._held}
            saved = {id for path, id in self._followed if id in waiting and os.path.exists(path)}
            held = [hook for hook in self._held if hook.session not in saved]
            overdue = time.time() - SECONDS_FOR_A_TRANSCRIPT
            unsaved = {
                hook.session
                for hook in held
                if self._stopping or _shows_no_transcript_comes(hook, hook.sent < overdue)
                # A session may stand open for hours before its first prompt.
                if hook.event != "SessionStart"
            }
            self._held = [h for h in held if h.session not in unsaved and h.sent > overdue - 60]
        return [hook for hook in held if hook.session in unsaved]

    def _save(self) -> None:
        with self._problems.watching("remembering which transcripts to follow"):
            write_private(self._path, msgspec.json.encode(list(self._followed.values())))


def load_followed(home: Path) -> list[Followed]:
    try:
        entries = msgspec.json.decode((home / files.FOLLOWING).read_bytes(), type=list[Followed])
    except (FileNotFoundError, msgspec.MsgspecError):
        return []
    recent = [entry for entry in entries if entry.seen > time.time() - SECONDS_REMEMBERED]
    return [msgspec.structs.replace(entry, retry_at=0) for entry in recent]


def _shows_no_transcript_comes(hook: Hook, is_overdue: bool) -> bool:
    ends_turn = hook.event in ("Stop", "SessionEnd")
    if hook.protocol.writes_transcript_late:
        return ends_turn and is_overdue
    return ends_turn or is_overdue


def _state_of(entry: Followed) -> str:
    """Differs whenever the file has changed; empty if there is no such file."""
    if not os.path.isfile(entry.path):
        return ""
    states = []
    for path in (entry.path, f"{entry.path}-wal") if entry.shared else (entry.path,):
        try:
            stat = os.stat(path)
        except OSError:
            continue
        states.append(f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}")
    return " ".join(states)
