"""Gathers what a dream needs to know: which memories are related, and what models say of them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import Envelope
from yesterlog.processors.dreaming.claims.compare import compare
from yesterlog.processors.dreaming.decide import Pair
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.projections.ledger.branches import newly_on_default
from yesterlog.projections.ledger.candidates import RelatedMemories
from yesterlog.projections.ledger.projection import wording
from yesterlog.projections.ledger.rules import ACCEPTED, PINNED, UNPINNED
from yesterlog.projections.ledger.view import LedgerEntry, View

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Embed = Callable[[list[str]], "NDArray[np.float32] | None"]

_BATCH = 200


def unexamined(view: View, projects: Collection[str], after: int) -> list[LedgerEntry]:
    """The memories noted after a position of the log, or accepted, (un)pinned or merged since."""
    listed = as_list(projects)
    touched = view.db.execute(
        f"SELECT target FROM acts WHERE type IN (?, ?, ?) AND project {IN_LIST} AND position > ?",
        (ACCEPTED, PINNED, UNPINNED, listed, after),
    )
    entries = view.by_ids([*(id for (id,) in touched), *newly_on_default(view, projects, after)])
    entries |= {e.id: e for e in view.select(f"project {IN_LIST} AND position > ?", listed, after)}
    return [e for e in entries.values() if _is_comparable(e) and e.project in projects]


def pairs_to_examine(
    view: View, projects: Collection[str], fresh: Sequence[LedgerEntry]
) -> list[tuple[LedgerEntry, LedgerEntry]]:
    """The pairs of the fresh memories, and of the old ones among which a late arrival falls.

    A late note gives an old one a new successor, which an old repeat of that one then replaces.
    """
    pairs = candidate_pairs(view, projects, fresh)
    new = {entry.id for entry in fresh}
    late = {older.id for older, newer in pairs if newer.id not in new}
    around = {e.id: e for pair in pairs if late & {pair[0].id, pair[1].id} for e in pair}
    old = [entry for id, entry in around.items() if id not in new]
    return pairs + candidate_pairs(view, projects, old) if old else pairs


def candidate_pairs(
    view: View, projects: Collection[str], entries: Sequence[LedgerEntry]
) -> list[tuple[LedgerEntry, LedgerEntry]]:
    """Each entry with the few memories that are most like it, as (older, newer)."""
    index = RelatedMemories(view.db, projects)
    near = [index.of(entry) for entry in entries]
    wanted = as_list({position for positions in near for position in positions})
    found = {entry.position: entry for entry in view.select(f"position {IN_LIST}", wanted)}
    pairs = {}
    for entry, positions in zip(entries, near, strict=True):
        for other in map(found.__getitem__, positions):
            if _is_comparable(other) and other.privacy == entry.privacy:
                older, newer = (other, entry) if other.order < entry.order else (entry, other)
                pairs[newer.order, older.order] = (older, newer)
    return [pairs[key] for key in sorted(pairs)]


def related(
    pairs: Sequence[tuple[LedgerEntry, LedgerEntry]], embed: Embed, progress: Progress = no_progress
) -> list[Pair]:
    """The pairs that are not plainly unrelated. No policy could decide anything from the rest."""
    kept = []
    for start in range(0, len(pairs), _BATCH):
        batch = pairs[start : start + _BATCH]
        texts = {(old.id, new.id): (old.text or "", new.text or "") for old, new in batch}
        texts = {ids: both for ids, both in texts.items() if compare(*both).relation != "unrelated"}
        similarities = _similarities(list(texts.values()), embed) if texts else ()
        kept += [Pair(*ids, value) for ids, value in zip(texts, similarities, strict=True)]
        progress("Dreaming", start + len(batch), len(pairs))
    return kept


def echoed(view: View, note: Envelope, text: str) -> str | None:
    """The current memory that a new note only repeats, unless a later one has put it in doubt."""
    projects = view.transitions.keys(note.project)
    for entry in view.select(
        f"wording = ? AND +project {IN_LIST}", wording(text), as_list(projects)
    ):
        known = view.survivor(entry)
        if (
            known.status == "current"
            and known.privacy == note.privacy
            and known.branch in (None, note.branch)
            and (known.state.authority != "tool" or note.origin == "tool")
            and not any(
                compare(text, newer.text or "").relation in ("replaces", "unsure")
                for older, newer in candidate_pairs(view, projects, [known])
                if older.id == known.id
            )
        ):
            return known.id
    return None


def _is_comparable(entry: LedgerEntry) -> bool:
    """A retired memory still shows what replaces a late arrival; a withdrawn one shows nothing."""
    return entry.status in ("current", "merged", "superseded") and entry.took_effect


def _similarities(pairs: Sequence[tuple[str, str]], embed: Embed) -> Iterable[float | None]:
    rows = {text: row for row, text in enumerate({text for pair in pairs for text in pair})}
    vectors = embed(list(rows))
    if vectors is None:
        return [None] * len(pairs)
    return [round(float(vectors[rows[one]] @ vectors[rows[other]]), 3) for one, other in pairs]
