"""Carries erasures through: to what arrives, to what was derived here, and to the files."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.summaries import SessionSummarized
from yesterlog.events.model import Envelope, Event
from yesterlog.events.recorder import Recorder
from yesterlog.processors.erasure import selection
from yesterlog.processors.erasure.texts import WORDLESS
from yesterlog.processors.relay.rules import ERASED, is_forgetting
from yesterlog.processors.sync.files import Contents, line_of, read_file
from yesterlog.processors.sync.folder import Folder, directories, files_in, is_event_file
from yesterlog.processors.sync.state import SyncState

_Eraser = tuple[str, datetime]
"""The replica that erased an event, and when."""


class Erasures:
    """Retention is each home's own affair, so only what was forgotten counts as erased here."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._log = recorder.log
        self._state = SyncState(recorder.log)

    def note_new(self) -> None:
        logged = list(self._log.read(self._state.get().noted, types=[ERASED]))
        if not logged:
            return
        with self._log.transaction():
            for erasure in filter(is_forgetting, logged):
                envelope = erasure.envelope
                eraser = msgspec.json.encode((envelope.replica, envelope.recorded_at))
                self._state.put("erased", dict.fromkeys(envelope.targets, eraser))
                self._state.update(sweep=True)
            self._state.update(noted=logged[-1].position)

    def among(self, events: Sequence[Event]) -> set[str]:
        """The ids of those that are erased. An amendment goes with its step."""
        names = {event.envelope.id: _names(event.envelope) for event in events}
        erased = self._state.among("erased", (id for ids in names.values() for id in ids))
        return {id for id, ids in names.items() if any(name in erased for name in ids)}

    def pruned_copies(self) -> set[str]:
        """The ids of the steps that retention erased here, and that are whole in the folder."""
        self.note_new()
        erasures = self._log.read(types=[ERASED])
        pruned = (id for e in erasures if not is_forgetting(e) for id in e.envelope.targets)
        shared = self._state.among("shared", pruned)
        return shared.keys() - self._state.among("erased", shared).keys()

    def are_in(self, contents: Contents) -> bool:
        """Whether a file still holds erased text."""
        whole = [event for event in contents.events if event.body is not None]
        return bool(self.among(whole) or self._state.among("erased", contents.damaged_ids))

    def append(self, events: Sequence[Event]) -> list[Event]:
        """Append what has arrived, in the caller's transaction. Call `follow` afterwards."""
        erasures = self._recorder.append(e for e in events if e.envelope.type == ERASED)
        self.note_new()
        others = [event for event in events if event.envelope.type != ERASED]
        if erasures:
            early = self._state.first("early", -1)
            self._state.remove("early", early)
            others += [Event(msgspec.json.decode(v, type=Envelope), None) for v in early.values()]
        erased, ready, waiting = self.among(others), [], {}
        for event in others:
            if event.envelope.id in erased:
                ready.append(Event(event.envelope, None))
            elif event.body is None:  # appended now, no erasure would account for it
                waiting[event.envelope.id] = msgspec.json.encode(event.envelope)
            else:
                ready.append(event)
        self._state.put("early", waiting)
        appended = self._recorder.append(ready)
        due = [id for erasure in erasures for id in erasure.envelope.targets]
        for event in appended:
            if event.body is None:
                due.append(event.envelope.id)
            elif selection.is_erasable(event) and event.envelope.type not in WORDLESS:
                due += event.envelope.causes  # its writer may not have known of an erasure
        self._state.put("due", self._state.among("erased", due))
        held = self._log.by_ids(self._state.among("erased", due), raw=True)
        self._cover([event.envelope for event in held.values()])
        return erasures + appended

    def follow(self) -> None:
        """Erase what rests on the events that other homes erased."""
        if not (due := self._state.first("due", -1)):
            return
        named = [event.envelope for event in self._log.by_ids(due, raw=True).values()]
        erasers: dict[str | None, set[_Eraser]] = defaultdict(set)
        for envelope in named:
            erasers[envelope.session].add(msgspec.json.decode(due[envelope.id], type=_Eraser))
        derived = [
            envelope.id
            for envelope in selection.derived_from(self._log, named)
            if not _is_later_summary(envelope, erasers[envelope.session])
        ]
        going = filter(selection.is_erasable, self._log.by_ids(derived, raw=True).values())
        with self._log.transaction():
            self._erase(event.envelope for event in going)
            self._state.remove("due", due)

    def sweep(self, folder: Folder) -> None:
        """Take erased text out of every file, whoever wrote it: that home may never be back."""
        for directory in directories(folder.path):
            for entry in files_in(directory):
                self._sweep_file(folder, Path(entry.path))
        self._state.update(sweep=False)

    def _sweep_file(self, folder: Folder, path: Path) -> None:
        try:
            contents = read_file(path)
        except OSError:  # each round tries it again, and sweeps if it then must
            if is_event_file(path.name):
                folder.note(path, None, 0, "it could not be searched for erased text")
            return
        if not self.are_in(contents):
            return
        erased = self.among(contents.events)
        lines = [
            line_of(Event(event.envelope, None)) if event and event.envelope.id in erased else data
            for data, event in contents.lines
        ]
        folder.replace(path, lines if is_event_file(path.name) else ())

    def _cover(self, erased: Sequence[Envelope]) -> None:
        """An erasure holds within one project, but two homes may file a step under two keys."""
        covered = self._log.erased([envelope.id for envelope in erased])
        self._erase(e for e in erased if (e.id, e.project) not in covered and e.type != ERASED)

    def _erase(self, envelopes: Iterable[Envelope]) -> None:
        self._recorder.append(selection.erasures(envelopes, "forget", self._recorder.clock()))
        self.note_new()


def _names(envelope: Envelope) -> tuple[str, ...]:
    return (envelope.id, *(envelope.targets[:1] if envelope.type == StepAmended.TYPE else ()))


def _is_later_summary(envelope: Envelope, erasers: set[_Eraser]) -> bool:
    """One that a home wrote after its own erasure cannot draw on what it erased."""
    is_later = (
        replica == envelope.replica and at < envelope.recorded_at for replica, at in erasers
    )
    return envelope.type == SessionSummarized.TYPE and bool(erasers) and all(is_later)
