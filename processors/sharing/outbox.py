"""The files that a folder lacks. What may leave the machine is decided as it is for Kafka."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from yesterlog.events.admission.admit import Admission
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.log.store import Log
from yesterlog.events.model import Event
from yesterlog.events.repository import git_files
from yesterlog.processors.learning.sources import is_extracted
from yesterlog.processors.relay.rules import ACCEPTING, DECISIONS, ERASED, NOTED, REVERTED
from yesterlog.processors.sharing import manual_edits, records
from yesterlog.processors.sharing.checkouts import marked, project_folders
from yesterlog.processors.sharing.inbox import FolderInbox, stand_in_id
from yesterlog.processors.sharing.paths import PathCleaner
from yesterlog.processors.sharing.records import DecisionFile, Written
from yesterlog.projections.ledger.view import LedgerEntry, View


class FolderOutbox:
    """With `only_new`, only what this home made and no branch has had.

    Git refuses to pull or switch over an untracked file, even an identical one, so unattended
    writing keeps to the files that can come from nowhere else.
    """

    def __init__(self, log: Log, inbox: FolderInbox, checkout: Path, *, only_new: bool) -> None:
        self._log, self._rules, self._checkout = log, inbox.rules, checkout
        self._only_new = only_new
        self._received = marked(log, "received")
        contents = inbox.contents
        self._present = inbox.present() | {id for ids in contents.broken.values() for id in ids}
        self._intact = {file.id for file in contents.memories.values() if file.is_intact}
        self._intact.update(contents.settled.values())
        for record in contents.decisions.values():
            self._present |= {stand_in_id(record.id), stand_in_id(stand_in_id(record.id))}
        # A home that keeps its secrets unredacted still does not publish them.
        self._admission = Admission(log.replica, redact=True)
        self._paths = PathCleaner(project_folders(log, self._rules.keys))

    def memories(self, view: View) -> Iterator[tuple[str, Written]]:
        for event in self._missing({NOTED}):
            envelope, entry = event.envelope, view.get(event.envelope.id)
            is_retired = entry is None or entry.status != "current"
            if is_retired and manual_edits.is_handwritten(event.read(MemoryNoted)):
                continue  # someone has edited these words away
            if entry and self._is_withheld(view, view.survivor(entry)):
                continue
            self._present.add(envelope.id)
            self._intact.add(envelope.id)
            is_own = envelope.replica == self._log.replica and envelope.id not in self._received
            author = envelope.author or (self._user if is_own else None)
            yield envelope.id, records.write_memory(event, author, self._clean)

    def decisions(self) -> Iterator[tuple[str, Written]]:
        """Call after `memories`: a decision goes only where the memory that it is about is."""
        for event in self._missing({*DECISIONS, REVERTED}):
            envelope = event.envelope
            if envelope.type != REVERTED and envelope.targets[0] not in self._present:
                continue
            if manual_edits.is_edit(envelope) and envelope.targets[1] not in self._intact:
                continue  # the edited file says as much
            author = envelope.author and self._clean(envelope.author)
            decision = DecisionFile.of(envelope)._replace(author=author)
            # Homes dream alike, and their untracked files would block a git pull.
            writer = envelope.replica if envelope.origin == "yesterlog" else ""
            yield envelope.id, records.write_decision(decision, writer)

    def erasures(self) -> Iterator[tuple[str, Written]]:
        for event in self._log.read(types=[ERASED], projects=self._rules.keys):
            shared = self._filed.intersection(event.envelope.targets)
            for id in sorted(shared) if shared and self._rules.allows(event) else ():
                record = DecisionFile.about(ERASED, id)
                if self._is_due(record.id, event):
                    yield record.id, records.write_decision(record)

    def _is_withheld(self, view: View, entry: LedgerEntry) -> bool:
        """Withdrawn, waiting for review, or an agent's claim that nobody chose to keep."""
        if entry.status in ("retracted", "suggested"):
            return True
        if entry.state.authority == "user" or entry.kind == "fix":  # a fix has passed its check
            return False
        group = self._log.by_ids(member.id for member in view.members(entry))
        is_unchosen = all(is_extracted(event.envelope) for event in group.values())
        return is_unchosen and self._accepted.isdisjoint(group)

    def _missing(self, types: set[str]) -> Iterator[Event]:
        held = self._log.ids(types, self._rules.keys)
        absent = self._log.by_ids(id for id in held if id not in self._present)
        for event in sorted(absent.values(), key=lambda event: event.position):
            if event.body and self._is_due(event.envelope.id, event) and self._rules.allows(event):
                yield event

    def _is_due(self, id: str, event: Event) -> bool:
        if self._only_new and (id in self._filed or event.envelope.replica != self._log.replica):
            return False
        return id not in self._present

    def _clean(self, text: str) -> str:
        return self._admission.clean_text(self._paths(text))

    @cached_property
    def _filed(self) -> set[str]:
        return marked(self._log, "filed")

    @cached_property
    def _accepted(self) -> set[str]:
        events = self._log.read(types=ACCEPTING, projects=self._rules.keys)
        return {id for event in events for id in event.envelope.targets}

    @cached_property
    def _user(self) -> str | None:
        return git_files.user_name(self._checkout)
