"""Turns the folder's files into events. A file is input like any other, for one project only."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from msgspec.structs import replace

from yesterlog.events.bodies import known_bodies
from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.bodies.memories import DecisionReverted, MemoryNoted, MemoryRetracted
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import Draft, Event
from yesterlog.events.recorder import Recorder
from yesterlog.processors.erasure import selection
from yesterlog.processors.relay.rules import (
    DECISIONS,
    ERASED,
    NOTED,
    REVERTED,
    SharingRules,
    objection,
)
from yesterlog.processors.sharing import manual_edits
from yesterlog.processors.sharing.checkouts import mark, marked
from yesterlog.processors.sharing.folder import Contents, Folder
from yesterlog.processors.sharing.known_files import KnownFiles
from yesterlog.processors.sharing.records import DATED, DecisionFile, MemoryFile
from yesterlog.projections.ledger.rules import MERGED, SUPERSEDED
from yesterlog.projections.ledger.view import View

OpenLedger = Callable[[], AbstractContextManager[View]]


class FolderInbox:
    """One reading of a folder. What it refuses joins the contents' problems."""

    def __init__(
        self, recorder: Recorder, ledger: OpenLedger, project: str, folder: Folder
    ) -> None:
        self.rules = SharingRules(recorder, project, steps=False)
        self.known = KnownFiles(recorder.log, folder, self.rules.digest)
        self.contents: Contents = folder.read(self.known.files)
        self.contents.memories = manual_edits.tell_copies_apart(
            recorder.log, self.contents.memories, self.contents.settled.values()
        )
        self.appended: list[Event] = []
        self.dates: dict[str, DecisionFile] = {}
        """Records to write, for handwritten memories that are not committed yet."""
        self._recorder, self._log, self._ledger = recorder, recorder.log, ledger
        self._project, self._folder = project, folder
        self.ids = {name: self._id_here(file) for name, file in self.contents.memories.items()}
        """The memory that each file holds, of those that were read."""

    def run(self) -> None:
        filed = marked(self._log, "filed")
        self._take_erasures(filed)
        new = self._take_memories()
        self._take_decisions()
        with self._ledger() as view:
            self._append([*self._edits(view, new), *self._stand_ins(view)])
        mark(self._log, "filed", self.present() - filed)

    def present(self) -> set[str]:
        """The ids of all that has a file that was taken."""
        contents, refused = self.contents, self.contents.problems
        named = ((name, (id, contents.memories[name].id)) for name, id in self.ids.items())
        return {
            *contents.settled.values(),
            *(id for name, ids in named if name not in refused for id in ids if id),
            *(file.id for name, file in contents.decisions.items() if name not in refused),
        }

    def forgotten(self) -> list[str]:
        """The files that hold an erased memory, or an edit of one."""
        memories = self.contents.memories
        held = {name: [id, memories[name].id or id] for name, id in self.ids.items()}
        held |= self.contents.broken
        settled = self.contents.settled
        erased = self._log.erased([*settled.values(), *(id for ids in held.values() for id in ids)])
        gone = {id for id, project in erased if project in self.rules.keys}
        names = [name for name, ids in held.items() if gone.intersection(ids)]
        return names + [name for name, id in settled.items() if id in gone]

    def _id_here(self, file: MemoryFile) -> str:
        """The same hand-written words may be in two projects of one home."""
        id = file.shown_id
        held = None if file.is_intact else self._log.by_ids([id]).get(id)
        is_taken = held and held.envelope.project not in self.rules.keys
        return derived_id(id, self._project) if is_taken else id

    def _take_erasures(self, filed: set[str]) -> None:
        named, drafts = [], []
        for name, record in self._records({ERASED}):
            (target,) = record.targets
            held = self._log.by_ids([target]).get(target)
            with self._reporting(name):
                if held and held.body is None:
                    continue
                if held and not (target in filed and self._is_shared_memory(held)):
                    raise InvalidInput("it erases what was never shared in this folder")
                project = held.envelope.project if held else self._project
                named += [held.envelope] if held else []
                drafts.append(
                    Draft(
                        id=derived_id(record.id, project),
                        body=EventErased("forget"),
                        project=project,
                        origin="user",
                        at=self._recorder.clock(),
                        targets=record.targets,
                    )
                )
        if named:
            drafts += selection.erasures_of_derived(self._log, named, self._recorder.clock())
        self._append(drafts)

    def _take_memories(self) -> list[str]:
        """Returns the names of the handwritten files that were new."""
        if not self.ids:
            return []
        held, forgotten = self._log.by_ids(self.ids.values()), set(self.forgotten())
        events, names = [], []
        for name, file in self.contents.memories.items():
            if name in forgotten:
                continue
            with self._reporting(name):
                if known := held.get(self.ids[name]):
                    self._require_shared([known])
                    continue
                self._require_shared(self._log.by_ids([file.id] if file.id else []).values())
                events.append(self._admitted(self._draft_memory(name, file)))
                names += [] if file.is_intact else [name]
        with self._log.transaction():
            self._append(events)
            mark(self._log, "received", (event.envelope.id for event in events))
        return names

    def _draft_memory(self, name: str, file: MemoryFile) -> Draft:
        if not file.is_intact:
            return self._draft_handwritten(name, file)
        if any(e.envelope.project not in self.rules.keys for e in self._held(file.sources)):
            raise InvalidInput("its `sources` belong to another project")
        return Draft(
            id=self.ids[name],
            body=file.note,
            project=self._project,
            origin=file.origin,
            at=file.at or self._recorder.clock(),
            author=file.labels["author"],
            agent=file.labels["agent"],
            branch=file.labels["branch"],
            session=file.labels["session"],
            causes=file.sources,
        )

    def _draft_handwritten(self, name: str, file: MemoryFile) -> Draft:
        id, now = self.ids[name], self._recorder.clock()
        at, author, is_committed = manual_edits.last_change(self._folder.path / name, now)
        dated = [r.at for _, r in self._records({DATED}) if r.targets == (id,) and r.at]
        stated = None if file.id else file.at
        at = stated or min(dated, default=at)
        if not (stated or dated or is_committed):
            self.dates[name] = DecisionFile.about(DATED, id, at)
        if file.id and file.at:
            at = max(at, file.at + manual_edits.TICK)
        else:
            author = file.labels.get("author") or author
        return manual_edits.draft_note(id, name, file, self._project, at, author)

    def _take_decisions(self) -> None:
        records = list(self._records({*DECISIONS, REVERTED}))
        held = self._log.by_ids(record.id for _, record in records)
        events = []
        for name, record in records:
            if record.id in held:
                continue
            with self._reporting(name):
                # It may cancel what only its author holds, so only what it changes here counts.
                cancelled = (event.envelope for event in self._held(record.overrides))
                touched = [
                    id
                    for transition in cancelled
                    if transition.type in DECISIONS
                    for id in transition.targets[:1]
                ]
                self._require_shared(self._held([*record.targets, *touched]))
                events.append(self._admitted(self._draft_decision(record)))
        self._append(events)

    def _draft_decision(self, record: DecisionFile) -> Draft:
        return Draft(
            id=record.id,
            body=known_bodies()[record.type](),
            project=self._project,
            origin=record.origin,
            at=record.at or self._recorder.clock(),
            author=record.author,
            targets=record.targets,
            overrides=record.overrides,
        )

    def _edits(self, view: View, names: list[str]) -> Iterator[Draft]:
        where = f"project {IN_LIST} AND privacy = 'open' AND ref = ?"
        for name in names:
            id, original = self.ids[name], self.contents.memories[name].id
            versions = view.select(where, as_list(self.rules.keys), manual_edits.ref_of(name))
            if original and (new := view.get(id)):
                if first := view.get(original):
                    versions = [first, *(entry for entry in versions if entry.id != original)]
                else:  # it waits, in case the original comes from an old branch or from Kafka
                    yield manual_edits.draft_edit(original, new)
            yield from manual_edits.draft_edits(view, versions, id)

    def _stand_ins(self, view: View) -> Iterator[Draft]:
        """Keep a memory retired although its successor's file is gone, or was edited since."""
        records = [record for _, record in self._records({SUPERSEDED, MERGED})]
        live = {
            transition.id
            for transition in view.transitions.on(record.targets[0] for record in records)
        }
        entries = view.by_ids(id for record in records for id in record.targets)
        for record in records:
            (older, newer), draft = record.targets, self._draft_decision(record)
            id = stand_in_id(record.id)
            if record.id in live and older in entries and newer not in entries:
                at = draft.at + manual_edits.TICK
                yield replace(draft, id=id, body=MemoryRetracted(), at=at, targets=(older,))
            elif id in live:
                revert = replace(draft, id=stand_in_id(id), body=DecisionReverted(), targets=())
                yield replace(revert, overrides=(id,))

    def _records(self, types: set[str]) -> Iterator[tuple[str, DecisionFile]]:
        for name, record in self.contents.decisions.items():
            if record.type in types and name not in self.contents.problems:
                yield name, record

    def _admitted(self, draft: Draft) -> Event:
        event = self._recorder.admit(draft)
        if event is None or (reason := objection(event)):
            raise InvalidInput(reason if event else "a privacy tag stops it")
        if event.envelope.type == NOTED and not event.read(MemoryNoted).text.strip():
            raise InvalidInput("it holds no text outside <private> spans")
        return event

    def _require_shared(self, events: Iterable[Event]) -> None:
        if not all(map(self._is_shared_memory, events)):
            raise InvalidInput("it names an id that is not a shared memory of this project")

    def _is_shared_memory(self, event: Event) -> bool:
        return event.envelope.type == NOTED and self.rules.allows(event)

    def _held(self, ids: Iterable[str]) -> Iterable[Event]:
        return self._log.by_ids(ids).values()

    def _append(self, items: Iterable[Draft | Event]) -> None:
        self.appended += self._recorder.append(items)

    @contextmanager
    def _reporting(self, name: str) -> Iterator[None]:
        try:
            yield
        except (InvalidInput, OSError) as error:
            self.contents.problems[name] = str(error)
            self.dates.pop(name, None)


def stand_in_id(decision: str) -> str:
    return derived_id("stand-in", decision)
