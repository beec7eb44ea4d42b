"""One round of sync: take in new files, send what the folder lacks, and sweep out erased text."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path

from yesterlog.events.log.ownership import disown
from yesterlog.events.model import Event
from yesterlog.events.recorder import Recorder
from yesterlog.events.telemetry import tracing
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.processors.sync.erasures import Erasures
from yesterlog.processors.sync.files import FULL_BYTES, line_of, read_file
from yesterlog.processors.sync.folder import Folder, Stamp
from yesterlog.processors.sync.rules import SyncRules
from yesterlog.processors.sync.state import SyncChoices, SyncState

_LOOK_EVERYWHERE = timedelta(hours=1)
_PAGE = 200


class _Lost(Exception):
    """The folder no longer has all the events that it had."""


class Round:
    """Each step commits with its checkpoint, so a round may be killed at any point."""

    def __init__(self, recorder: Recorder, choices: SyncChoices, folder: Path) -> None:
        self._log, self._clock = recorder.log, recorder.clock
        self._state = SyncState(self._log)
        self._rules = SyncRules(recorder, choices)
        self._erasures = Erasures(recorder)
        self._recorder, self._choices = recorder, choices
        self.folder = Folder(folder, self._log)
        self.sent = self.received = 0

    def run(self, progress: Progress = no_progress) -> None:
        self.receive(progress)
        self._send(progress)
        # After sending, so that no event is blank in the folder without its erasure.
        if self._state.get().sweep:
            self._erasures.sweep(self.folder)
            self.receive()

    def waiting(self) -> int:
        """How many events the next round would send, as far as the last one knew."""
        return sum(1 for _ in self._outgoing(self._log.head()))

    def receive(self, progress: Progress = no_progress) -> None:
        if self._state.get().rules != self._rules.digest:
            self._state.start_over(self._rules.digest)
        self._erasures.note_new()
        try:
            self._take_changes(progress)
        except _Lost:
            self._state.start_over(self._rules.digest)
            self._take_changes(progress)
        self._erasures.follow()

    def _take_changes(self, progress: Progress) -> None:
        now, last = self._clock(), self._state.get().looked_at
        thorough = last is None or abs(now - last) >= _LOOK_EVERYWHERE
        changes = self.folder.changes(thorough=thorough)
        if changes.lost:
            raise _Lost
        for number, (path, stamp) in enumerate(changes.files, 1):
            self._take(path, stamp)
            progress("Reading files", number, len(changes.files))
        if thorough:
            self._state.update(looked_at=now)

    def _take(self, path: Path, stamp: Stamp) -> None:
        seen = self.folder.lines_seen(path)
        try:
            contents = read_file(path)
        except OSError as error:
            self.folder.note(path, None, seen, f"it cannot be read ({error.strerror})")
            return
        if len(contents.lines) < seen:
            raise _Lost
        events = list(filter(self._rules.takes, contents.events))
        with tracing.processing("receive", events), self._log.transaction():
            if appended := self._erasures.append(events):
                self._state.update(received_at=self._clock())
                disown(self._log, appended)
            if self._erasures.are_in(contents):
                self._state.update(sweep=True)
            self._state.mark("shared", (event.envelope.id for event in contents.events))
            self.folder.note(path, stamp, len(contents.lines), contents.problem)
        self.received += len(appended)

    def _send(self, progress: Progress) -> None:
        start, head = self._state.get().sent, self._log.head()
        if start == head:
            return
        # After the head: a link may just have joined another key to a project that is left out.
        self._rules = SyncRules(self._recorder, self._choices)
        self._erasures.note_new()
        events, lines, size = [], [], 0
        for event in self._outgoing(head):
            events.append(event)
            lines.append(line_of(event))
            if (size := size + len(lines[-1])) >= FULL_BYTES:
                self._write(events, lines, event.position)
                progress("Sending", event.position - start, head - start)
                events, lines, size = [], [], 0
        self._write(events, lines, head)

    def _write(self, events: list[Event], lines: list[bytes], position: int) -> None:
        if events:
            with tracing.processing("send", events):
                self.folder.add(lines, self._clock())
        with self._log.transaction():
            self._state.mark("shared", (event.envelope.id for event in events))
            self._state.update(sent=position, **({"sent_at": self._clock()} if events else {}))
        self.sent += len(events)

    def _outgoing(self, head: int) -> Iterator[Event]:
        logged = self._log.read(self._state.get().sent, until=head, raw=True)
        while page := list(islice(logged, _PAGE)):
            shared = self._state.among("shared", (event.envelope.id for event in page))
            new = [event for event in page if event.envelope.id not in shared]
            # A forgotten event is sent blank, as decisions may name it. A pruned one is not sent.
            erased = self._erasures.among([event for event in new if event.body is None])
            kept = (event for event in new if event.body is not None or event.envelope.id in erased)
            yield from filter(self._rules.sends, kept)
