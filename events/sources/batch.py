"""Gathers what was read, and commits it together with the checkpoints that account for it."""

from collections.abc import Callable

import msgspec

from yesterlog.events.amendments import amend
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Draft, Event
from yesterlog.events.recorder import Recorder
from yesterlog.events.sources.reader import Item
from yesterlog.events.sources.rows import START, Place

_MAX_BYTES = 4 * 2**20
_MAX_ITEMS = 2000
_ANCHOR_BYTES = 2**16


class Skip(msgspec.Struct, frozen=True):
    """Something that was left out, and why. `line` is 0 if the file has no lines."""

    path: str
    line: int
    reason: str

    def __str__(self) -> str:
        return (
            f"{self.path}:{self.line}: {self.reason}"
            if self.line
            else f"{self.path}: {self.reason}"
        )


class ImportCheckpoint(msgspec.Struct, frozen=True):
    place: Place = START
    events: int = 0
    """How many events came from the text before `place`."""
    memo: str = ""
    anchors: tuple[Place, Place] = (START, START)
    """Two earlier places. The end of the text can be checked from the first."""
    file: tuple[int, int] = (0, 0)
    """Its inode and size."""

    def anchors_for(self, place: Place) -> tuple[Place, Place]:
        newer = self.anchors[1]
        return (newer, place) if place.offset - newer.offset > _ANCHOR_BYTES else self.anchors


class Batch:
    def __init__(self, recorder: Recorder, on_skip: Callable[[Skip], None]) -> None:
        self.sets_authors = False
        """Whether a stored step that has no author gets the one of its draft."""
        self.appended = self.duplicates = self.skipped = 0
        self._recorder, self._log, self._on_skip = recorder, recorder.log, on_skip
        self._items: list[tuple[Item, str, int]] = []
        self._checkpoints: dict[str, ImportCheckpoint] = {}
        self._bytes = 0

    def add(self, item: Item, path: str, line: int) -> None:
        self._items.append((item, path, line))

    def skip(self, path: str, line: int, reason: str) -> None:
        self.skipped += 1
        self._on_skip(Skip(path, line, reason))

    def checkpoint(self, name: str) -> ImportCheckpoint:
        if name in self._checkpoints:
            return self._checkpoints[name]
        try:
            return msgspec.json.decode(self._log.state(name) or b"{}", type=ImportCheckpoint)
        except msgspec.DecodeError:
            return ImportCheckpoint()

    def set_checkpoint(self, name: str, checkpoint: ImportCheckpoint) -> None:
        """Everything that comes from before the checkpoint must have been added."""
        self._checkpoints[name] = checkpoint

    def is_full_after(self, size: int) -> bool:
        self._bytes += size
        return self._bytes >= _MAX_BYTES or len(self._items) >= _MAX_ITEMS

    def commit(self) -> None:
        if self._items or self._checkpoints:
            events = self._admit_new()
            with self._log.transaction():
                appended = len(self._recorder.append(events))
                for name, checkpoint in self._checkpoints.items():
                    self._log.set_state(name, msgspec.json.encode(checkpoint))
            self.appended += appended
            self.duplicates += len(events) - appended
        self._items, self._checkpoints, self._bytes = [], {}, 0

    def _admit_new(self) -> list[Event]:
        """Admission is the costly step, so known ids do not reach it, nor does it hold the lock."""
        drafts = [item for item, _, _ in self._items if isinstance(item, Draft)]
        known = self._log.by_ids({id for draft in drafts for id in (draft.id, *draft.causes)})
        erased = {id for id, event in known.items() if event.body is None}
        events = []
        for item, path, line in self._items:
            if isinstance(item, Event):
                events.append(item)
            elif item.id in known or not erased.isdisjoint(item.causes):
                # What is newly read out of a step that was forgotten must not bring it back.
                self.duplicates += 1
                if self.sets_authors and (change := _author_for(known.get(item.id), item)):
                    events += filter(None, [self._admit(change, path, line)])
            elif event := self._admit(item, path, line):
                events.append(event)
        return events

    def _admit(self, draft: Draft, path: str, line: int) -> Event | None:
        try:
            event = self._recorder.admit(draft)
        except InvalidInput as error:
            self.skip(path, line, str(error))
            return None
        if event is None:
            self.skip(path, line, "its privacy tag stops it from being stored")
        return event


def _author_for(stored: Event | None, draft: Draft) -> Draft | None:
    if not (stored and stored.body and draft.author) or stored.envelope.author:
        return None
    change, step = StepAmended(author=draft.author), stored.envelope
    return amend(
        step.id, change, key="author", project=step.project, session=step.session, at=step.at
    )
