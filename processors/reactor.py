"""A reactor is a consumer that appends events. Its checkpoint commits with its output."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

import msgspec

from yesterlog.events.log.ownership import own
from yesterlog.events.model import Draft, Event
from yesterlog.events.recorder import Recorder
from yesterlog.events.telemetry import tracing
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.processors.projector import BATCH_SIZE, is_machine_fault
from yesterlog.projections.store import DeadLetter

React = Callable[[Event], Iterable[Draft]]

_MAX_DEAD_LETTERS = 100


class _Checkpoint(msgspec.Struct, frozen=True):
    position: int = 0
    set_aside: tuple[DeadLetter, ...] = ()


class Reactor:
    """Any process may run it at any time: the work is done unlocked, and one commit wins."""

    def __init__(self, name: str, recorder: Recorder, types: Sequence[str]) -> None:
        self._state = f"reactor:{name}"
        self._recorder = recorder
        self._log = recorder.log
        self._types = types

    @property
    def position(self) -> int:
        return self._checkpoint().position

    def lag(self) -> int:
        """How many events of its types it has not read."""
        query = "SELECT count(*) FROM events WHERE position > ? AND type = ?"
        execute, position = self._log.database.connection.execute, self.position
        return sum(execute(query, (position, type)).get for type in self._types)

    def dead_letters(self) -> list[DeadLetter]:
        """The latest events that it failed on. Erasing one takes it off the list."""
        listed = self._checkpoint().set_aside
        events = self._log.by_ids(item.id for item in listed)
        return [item for item in listed if events[item.id].body is not None]

    def inputs(self, after: int, until: int) -> Iterator[Event]:
        """The events that are this replica's to act on. A teammate's have their own reactor."""
        events = self._log.read(after, until=until, types=self._types)
        while batch := list(islice(events, BATCH_SIZE)):
            yield from own(self._log, (e for e in batch if e.body is not None and not e.abandoned))

    def run(
        self, begin_batch: Callable[[], React], task: str, progress: Progress = no_progress
    ) -> list[Event]:
        """React to all that is new. What a `React` keeps between events lasts for one batch."""
        first, head = self.position, self._log.head()
        appended: list[Event] = []
        while (start := self.position) < head:
            end = min(start + BATCH_SIZE, head)
            events = list(self.inputs(start, end))
            if not events and end == head and not self.lag():
                break  # moving the checkpoint would cost a write to disk, and save nothing
            react = begin_batch()
            drafts: list[Draft] = []
            failures = []
            for event in events:
                try:
                    drafts += list(react(event))
                except Exception as error:
                    if is_machine_fault(error):
                        raise
                    failures.append(failure(event, error))
            appended += self.commit(start, end, drafts, failures)
            progress(task, end - first, head - first)
        return appended

    def commit(
        self, start: int, end: int, drafts: Sequence[Draft], failures: Sequence[DeadLetter] = ()
    ) -> list[Event]:
        """Append the drafts and move from `start` to `end`, unless another process has."""
        with self._log.transaction():
            checkpoint = self._checkpoint()
            if checkpoint.position != start:
                return []
            appended = append_derived(self._recorder, drafts)
            set_aside = (*checkpoint.set_aside, *failures)[-_MAX_DEAD_LETTERS:]
            self._log.set_state(self._state, msgspec.json.encode(_Checkpoint(end, set_aside)))
        return appended

    def _checkpoint(self) -> _Checkpoint:
        return msgspec.json.decode(self._log.state(self._state) or b"{}", type=_Checkpoint)


def failure(event: Event, error: Exception) -> DeadLetter:
    return DeadLetter(event.envelope.id, event.position, type(error).__name__)


def append_derived(recorder: Recorder, drafts: Sequence[Draft]) -> list[Event]:
    """Append the drafts, except those with a cause that was erased while they were made."""
    if not drafts:
        return []
    with recorder.log.transaction():
        causes = recorder.log.by_ids({id for draft in drafts for id in draft.causes})
        erased = {id for id, event in causes.items() if event.body is None}
        kept = (draft for draft in drafts if erased.isdisjoint(draft.causes))
        return recorder.append(filter(None, (_admit(recorder, draft, causes) for draft in kept)))


def _admit(recorder: Recorder, draft: Draft, causes: Mapping[str, Event]) -> Event | None:
    """A derived event continues the trace of its first cause."""
    parent = next((causes[id].envelope.traceparent for id in draft.causes if id in causes), None)
    with tracing.continuing(parent), tracing.span("extract"):
        return recorder.admit(draft)
