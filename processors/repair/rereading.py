"""Reads files again from their start, and keeps only what the home has missed or misread."""

import os
from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.model import Draft, Envelope, Event
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.projects import Projects
from yesterlog.events.sources.batch import ImportCheckpoint, Skip
from yesterlog.events.sources.client_names import CLIENT_NAMES
from yesterlog.events.sources.markdown.drafts import RuleDraft
from yesterlog.events.sources.reader import Item
from yesterlog.processors.learning.order import note_place, place_of
from yesterlog.processors.learning.rules_files import RulesBatch
from yesterlog.processors.repair.differences import correction

_BOOKMARK = "bookmark:"


class Rereading(RulesBatch):
    """Takes an importer's batch's place. What the home never imported stays out of it."""

    def __init__(
        self, recorder: Recorder, projects: Projects, on_skip: Callable[[Skip], None]
    ) -> None:
        super().__init__(recorder, on_skip)
        self.sessions: set[str | None] = set()
        """Those of the home's sessions that were found."""
        self._family = cache(lambda key: projects.linked({key}))
        self._stored_in = cache(self._projects_of)
        erasures = self._log.read(types=[EventErased.TYPE])
        self._forgotten = {
            id for e in erasures if e.envelope.origin == "user" for id in e.envelope.targets
        }
        self._was_imported = False
        self._path = ""
        self._last: Envelope | None = None
        """The file's latest event that the home holds, as it is to be."""
        self._position = 0
        self._gap: list[Draft] = []
        self._places: dict[str, int] = {}
        self._seen_ids: set[str] = set()
        self._added: dict[str, str] = {}
        """The project of each missing step."""

    def checkpoint(self, name: str) -> ImportCheckpoint:
        if not name.startswith(_BOOKMARK):
            return super().checkpoint(name)
        self._was_imported = self._log.state(name) is not None
        return ImportCheckpoint()

    def set_checkpoint(self, name: str, checkpoint: ImportCheckpoint) -> None:
        if not name.startswith(_BOOKMARK):
            super().set_checkpoint(name, checkpoint)

    def add(self, item: Item, path: str, line: int) -> None:
        if path != self._path:
            self._path, self._last, self._gap = path, None, []
        if isinstance(item, RuleDraft):
            if self._was_imported or item.misread:
                super().add(item, path, line)
        elif isinstance(item, Draft):
            for draft in self._needed(item):
                super().add(draft, path, line)

    def commit(self) -> None:
        with self._log.transaction():
            for item, *_ in self._items:
                if isinstance(item, Draft) and item.id in self._places:
                    note_place(self._log, item.id, after=self._places[item.id])
        super().commit()

    def _needed(self, draft: Draft) -> list[Draft]:
        if isinstance(draft.body, StepAmended):
            return self._amending(draft)
        if draft.agent not in CLIENT_NAMES:
            return []
        stored = self._log.by_ids([draft.id], raw=True).get(draft.id)
        if stored is None:
            return self._missing(draft)
        envelope = stored.envelope
        if envelope.replica != self._log.replica or envelope.session != draft.session:
            self._last, self._gap = None, []  # a teammate's, or a copy in a fork
            return []
        self.sessions.add(draft.session)
        self._position = place_of(self._log, stored)
        amendments = self._log.amendments([draft.id]).get(draft.id, [])
        project = self._project(draft, stored, is_amended=bool(amendments))
        # Words beside what was forgotten may be part of it.
        needed = [] if draft.id in self._forgotten else self._gap
        self._last, self._gap = replace(envelope, project=project), []
        if draft.id not in self._seen_ids and all(e.body for e in (stored, *amendments)):
            self._seen_ids.add(draft.id)  # as on import, the first copy of a row counts
            reading = replace(draft, project=project)
            if change := correction(self._recorder, stored, amendments, reading):
                return [*needed, change]
        return needed

    def _missing(self, draft: Draft) -> list[Draft]:
        """It waits for a later event that the home holds: the end of a file is `import`'s."""
        last = self._last
        if last is None or last.session != draft.session or last.id in self._forgotten:
            return []
        draft = replace(draft, project=last.project)
        self._added[draft.id], self._places[draft.id] = last.project, self._position
        if draft.causes and not any(waiting.id in draft.causes for waiting in self._gap):
            return [draft] if self._log.by_ids(draft.causes) else []
        self._gap.append(draft)
        return []

    def _amending(self, draft: Draft) -> list[Draft]:
        """A reader's own amendment, in the project that its step is in."""
        (target,) = draft.targets
        if stored := self._log.by_ids([target], raw=True).get(target):
            return [replace(draft, project=stored.envelope.project)] if stored.body else []
        if target not in self._added:
            return []
        draft = replace(draft, project=self._added[target])
        if any(waiting.id == target for waiting in self._gap):
            self._gap.append(draft)
            return []
        return [draft]

    def _project(self, draft: Draft, stored: Event, *, is_amended: bool) -> str:
        """A step stays where it is, as `--project` may have put it there, with two exceptions."""
        now = self._log.find(draft.id) if is_amended else stored
        key = now.envelope.project
        if key in self._family(draft.project):
            return key
        # Its session was split between projects, or is filed under a folder that is gone.
        is_split = not self._family(draft.project).isdisjoint(
            self._stored_in(draft.session) | self._stored_in(draft.parent_session)
        )
        is_lost = os.path.isabs(key) and not os.path.exists(key)
        return draft.project if is_split or (is_lost and not os.path.isabs(draft.project)) else key

    def _projects_of(self, session: str | None) -> set[str]:
        events = self._log.read(session=session, raw=True) if session else ()
        return {event.envelope.project for event in events if event.envelope.seq}
