"""Which events may be sent or received: by a team, and by one person's other machines."""

from collections.abc import Iterable
from functools import cached_property

from yesterlog.events.amendments import AMENDABLE, is_move
from yesterlog.events.bodies import dreams, known_bodies, lessons, memories, sessions
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.maintenance import EventErased, ProjectLinked, ProjectUnlinked
from yesterlog.events.bodies.store_items import ItemWritten
from yesterlog.events.bodies.summaries import SessionSummarized
from yesterlog.events.ids import derived_id
from yesterlog.events.model import PERSONAL, Envelope, Event
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.projects import Projects
from yesterlog.processors.relay.checkpoints import RelayCheckpoints

NOTED = memories.MemoryNoted.TYPE
REVERTED = memories.DecisionReverted.TYPE
ACCEPTED = memories.MemoryAccepted.TYPE
ERASED = EventErased.TYPE
DECISIONS = frozenset(
    body.TYPE
    for body in (
        memories.MemoryMerged,
        memories.MemorySuperseded,
        memories.MemoryExpired,
        memories.MemoryRetracted,
        memories.MemoryPinned,
        memories.MemoryUnpinned,
        memories.ConflictNoted,
    )
)
STEPS = frozenset(
    body.TYPE
    for body in (
        sessions.Step,
        sessions.SessionStarted,
        sessions.SessionEnded,
        sessions.Checkpoint,
        SessionSummarized,
        StepAmended,
    )
)
MEMORIES = DECISIONS | {NOTED, ACCEPTED, REVERTED, ERASED}
ACCEPTING = (ACCEPTED, memories.MemoryPinned.TYPE)
# Not among them: deliveries and what was seen in a checkout, which are true of one machine, and
# guards, which nobody may set by writing a file.
ONE_PERSONS = frozenset(
    body.TYPE
    for body in (
        sessions.SessionCompacted,
        lessons.LessonProposed,
        lessons.BatchAnswered,
        dreams.DreamCompleted,
        dreams.DreamExamined,
        ProjectLinked,
        ProjectUnlinked,
        ItemWritten,
    )
)


def objection(event: Event, *, team: bool = True, private: bool = False) -> str | None:
    """Why the event may not be sent or taken, whatever else the home holds.

    Without `team`, it goes to the same person's machines. With `private`, they asked for those too.
    """
    envelope = event.envelope
    if team and envelope.project == PERSONAL:
        return "personal events are not shared"
    if not private and envelope.privacy != "open":
        return "private events are not shared"
    if team and envelope.type == NOTED and envelope.origin == "tool":
        return "memories that rest on tool output are not shared"
    if envelope.type == ERASED:
        return None if is_forgetting(event) else "retention is each home's own affair"
    if not private and envelope.type == sessions.Step.TYPE and envelope.origin == "yesterlog":
        return "Yesterlog's own answers are not shared, as they may quote private memories"
    if team and envelope.type == StepAmended.TYPE and is_move(event):
        return "a step's move to another project is not shared"
    # A later release's type is kept, and skipped.
    if envelope.type in STEPS or envelope.type in MEMORIES or envelope.type not in known_bodies():
        return None
    if not team and envelope.type in ONE_PERSONS:
        return None
    return f"{envelope.type} events are not shared"


class SharingRules:
    """The rules as they stand for one project of one home. Make a new one for each batch."""

    def __init__(self, recorder: Recorder, project: str, steps: bool) -> None:
        self._log = recorder.log
        self._checkpoints = RelayCheckpoints(recorder.log, project)
        self.keys = Projects(recorder).linked({project})
        self.types = MEMORIES | STEPS if steps else MEMORIES
        self.digest = derived_id(str(steps), *sorted(self.keys))

    def allows(self, event: Event) -> bool:
        envelope = event.envelope
        if envelope.project not in self.keys or envelope.type not in self.types or objection(event):
            return False
        if envelope.type == NOTED and event.body and event.read(memories.MemoryNoted).suggested:
            return envelope.id in self._accepted
        if envelope.type in DECISIONS or envelope.type == ACCEPTED:
            return self._names_only_shared_memories(envelope)
        if envelope.type == StepAmended.TYPE:
            steps = self._log.by_ids(envelope.targets[:1], raw=True).values()
            return any(step.envelope.type in AMENDABLE and self.allows(step) for step in steps)
        if envelope.type == ERASED:
            return bool(self.split(envelope.targets)[0])
        if envelope.type == REVERTED:
            # It may forestall a decision that this home only held, and a teammate will make.
            return len(self.split(envelope.overrides)[1]) < len(set(envelope.overrides))
        return True

    def split(self, ids: Iterable[str]) -> tuple[list[Event], list[Event]]:
        """Of the events that the log holds: those that are the team's, and those that are not."""
        held = self._log.by_ids(ids, raw=True)
        on_topic = self._checkpoints.among("shared", held)
        shared, own = [], []
        for id, event in held.items():
            in_project = event.envelope.project in self.keys and event.envelope.privacy == "open"
            # Erasures and reverts name one another only in a forged chain, which could be a loop.
            is_plain = event.envelope.type not in (ERASED, REVERTED)
            if (id in on_topic and in_project) or (is_plain and self.allows(event)):
                shared.append(event)
            else:
                own.append(event)
        return shared, own

    @cached_property
    def _accepted(self) -> set[str]:
        events = self._log.read(types=ACCEPTING, projects=self.keys)
        return {id for event in events for id in event.envelope.targets}

    def _names_only_shared_memories(self, decision: Envelope) -> bool:
        held = self._log.by_ids(decision.targets).values()
        notes = [event for event in held if event.envelope.type == NOTED and self.allows(event)]
        return len(notes) == len(set(decision.targets))


def is_forgetting(event: Event) -> bool:
    try:
        return event.read(EventErased).reason == "forget"
    except ValueError:
        return False
