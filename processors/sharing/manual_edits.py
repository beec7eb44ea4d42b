"""Memories that people wrote or edited in the folder. Every home makes the same events of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain, pairwise
from pathlib import Path

from msgspec.structs import replace

from yesterlog.events.bodies.memories import MemoryNoted, MemoryPinned, MemorySuperseded
from yesterlog.events.clock import from_micros
from yesterlog.events.ids import derived_id
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft, Envelope
from yesterlog.events.repository import git_files
from yesterlog.processors.sharing.records import FOLDER, MemoryFile
from yesterlog.projections.ledger.rules import PINNED
from yesterlog.projections.ledger.view import LedgerEntry, View

TICK = timedelta(microseconds=1)


def ref_of(name: str) -> str:
    """All the versions of a file have this `ref`."""
    return f"{FOLDER}/{name}"


def is_handwritten(note: MemoryNoted) -> bool:
    return (note.ref or "").startswith(ref_of(""))


def is_edit(decision: Envelope) -> bool:
    return decision.id == _edit_id(decision.targets)


def tell_copies_apart(
    log: Log, files: Mapping[str, MemoryFile], settled: Iterable[str]
) -> dict[str, MemoryFile]:
    """A changed copy beside its original is a new memory, and stays one if the original goes."""
    changed = {file.id for file in files.values() if not file.is_intact}
    whole = chain(settled, (file.id for file in files.values() if file.id and file.is_intact))
    intact = [id for id in whole if id in changed]
    originals = set(intact) - {id for id, _ in log.erased(intact)}
    told = dict(files)
    for name, file in files.items():
        if file.id and not file.is_intact:
            copy = file._replace(id=None, origin="user", at=None, labels={}, sources=())
            if file.id in originals or log.by_ids([copy.shown_id]):
                told[name] = copy
    return told


def last_change(path: Path, now: datetime) -> tuple[datetime, str | None, bool]:
    """When and by whom, and whether other clones can tell that from git."""
    if commit := git_files.last_commit(path):
        return commit.at, commit.author, True
    saved = datetime.fromtimestamp(path.lstat().st_mtime, UTC)
    return min(saved, now), git_files.user_name(path.parent), False


def draft_note(
    id: str, name: str, file: MemoryFile, project: str, at: datetime, author: str | None
) -> Draft:
    return Draft(
        id=id,
        body=replace(file.note, ref=ref_of(name)),
        project=project,
        origin="tool" if file.origin == "tool" else "user" if file.id else file.origin,
        at=at,
        author=author,
        causes=(file.id,) if file.id else (),
    )


def draft_edits(view: View, versions: Sequence[LedgerEntry], new: str) -> Iterator[Draft]:
    """Put a new version among the others of its file: each replaces the one before it."""
    for older, newer in pairwise(sorted(versions, key=lambda entry: entry.order)):
        if new not in (older.id, newer.id):
            continue
        yield (edit := draft_edit(older.id, newer))
        # As with `correct`, a pin moves to the new wording.
        if pins := sorted(
            transition.id
            for transition in view.transitions.on([older.id])
            if transition.type == PINNED
        ):
            yield replace(edit, id=derived_id(edit.id, *pins), overrides=tuple(pins))
            pin = derived_id(PINNED, edit.id)
            yield replace(edit, id=pin, body=MemoryPinned(), targets=(newer.id,))


def draft_edit(older: str, newer: LedgerEntry) -> Draft:
    return Draft(
        id=_edit_id((older, newer.id)),
        body=MemorySuperseded(),
        project=newer.project,
        origin="user",
        at=from_micros(newer.at),
        author=newer.author,
        targets=(older, newer.id),
    )


def _edit_id(targets: Sequence[str]) -> str:
    return derived_id("edited", *targets)
