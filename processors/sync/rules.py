"""The relay's rules, with the user's choices: private events, and projects that are left out."""

from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Event
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.projects import Projects
from yesterlog.processors.relay.rules import ACCEPTED, DECISIONS, ERASED, is_forgetting, objection
from yesterlog.processors.sync.state import SyncChoices, SyncState

_ABOUT_THEIR_TARGETS = DECISIONS | {ACCEPTED, StepAmended.TYPE}


class SyncRules:
    def __init__(self, recorder: Recorder, choices: SyncChoices) -> None:
        self._log = recorder.log
        self._private = choices.private
        self._left_out = Projects(recorder).linked(choices.excluded)
        self.digest = derived_id(choices.folder or "", str(self._private), *sorted(self._left_out))

    def sends(self, event: Event) -> bool:
        envelope = event.envelope
        is_erasure = envelope.type == ERASED and is_forgetting(event)
        if is_erasure and SyncState(self._log).among("shared", envelope.targets):
            return True  # whatever has been chosen since its targets were sent
        if self._stays(event):
            return False
        # What cites or amends an event may repeat its text. A step may have moved since.
        named = [*envelope.causes]
        named += envelope.targets if envelope.type in _ABOUT_THEIR_TARGETS else ()
        if self._left_out:
            now = self._log.by_ids([envelope.id, *named]).values()
            if any(each.envelope.project in self._left_out for each in now):
                return False
        return not (named and any(map(self._stays, self._log.by_ids(named, raw=True).values())))

    def takes(self, event: Event) -> bool:
        """Private events are the sender's choice, and stay private here."""
        envelope = event.envelope
        if objection(event, team=False, private=True):
            return False
        if envelope.project not in self._left_out:
            return True
        return envelope.type == ERASED and bool(self._log.by_ids(envelope.targets, raw=True))

    def _stays(self, event: Event) -> bool:
        is_left_out = event.envelope.project in self._left_out
        return is_left_out or bool(objection(event, team=False, private=self._private))
