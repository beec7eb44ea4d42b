"""Checks a project's memories against a work tree, and records the answer when it changes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from yesterlog.events.bodies.checkouts import CheckoutChecked, CodeMissed
from yesterlog.events.clock import from_micros
from yesterlog.events.ids import derived_id, random_id
from yesterlog.events.json_values import as_list
from yesterlog.events.model import Draft
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.work_tree import WorkTree
from yesterlog.processors.checkouts import names
from yesterlog.processors.live_projections import LiveProjections
from yesterlog.projections.ledger.stale import last_check
from yesterlog.projections.ledger.view import LedgerEntry, View


class _Checkpoint(msgspec.Struct, frozen=True):
    """It holds no name, so that forgetting a memory leaves none behind."""

    fingerprint: str = ""
    missed: tuple[str, ...] = ()
    head: str | None = None
    defined: dict[str, bool] = {}
    """Whether history defines an absent symbol, by its memory and its place among the names."""


def check_code(
    recorder: Recorder, projections: LiveProjections, top: Path, project: str, leads: bool
) -> None:
    """A work tree answers for its branch; one that `leads`, also where no branch is given."""
    state = f"checkout:code:{derived_id(names.VERSION, str(top), project)}"
    before = msgspec.json.decode(recorder.log.state(state) or b"{}", type=_Checkpoint)
    tree = WorkTree(top)
    if not (leads or tree.branch):
        return
    branches = (tree.branch, None) if leads else (tree.branch,)
    with projections.ledger() as view:
        # A branch with nothing stale needs a check of its own only once another has one.
        any_check = str(last_check(view, project) is not None)
        fingerprint = derived_id(tree.fingerprint(), memories_version(view, project))
        unchanged = before.fingerprint == fingerprint + any_check
        if unchanged and (not leads or _holds(view, project, branches, before.missed)):
            return
        entries = view.select("project = ? AND retired_at IS NULL AND text IS NOT NULL", project)
    gone, defined = _gone(tree, entries, before)
    with projections.changing_ledger() as view:
        # One may have been forgotten while git was read.
        kept = [entry for entry in view.by_ids(gone).values() if entry.text is not None]
        drafts = [_missed(recorder, entry, gone[entry.id]) for entry in kept]
        missed = tuple(sorted(draft.id for draft in drafts))
        last = last_check(view, project)
        if not _holds(view, project, branches, missed):
            check = Draft(
                id=random_id(),
                body=CheckoutChecked(),
                project=project,
                origin="yesterlog",
                at=max(recorder.clock(), from_micros(last.at + 1 if last else 0)),
                branch=tree.branch,
                targets=missed,
            )
            recorder.append([*drafts, check])
        after = _Checkpoint(fingerprint + str(bool(last or missed)), missed, tree.head, defined)
        recorder.log.set_state(state, msgspec.json.encode(after))


def memories_version(view: View, project: str) -> str:
    """Changes when a memory of the project is added, retired, revived or erased."""
    query = "SELECT count(text), max(settled) FROM memories WHERE project = ?"
    return as_list(map(str, view.db.execute(query, (project,)).get))


def _holds(
    view: View, project: str, branches: Sequence[str | None], missed: tuple[str, ...]
) -> bool:
    checks = (last_check(view, project, branch) for branch in branches)
    return all((check.missed if check else ()) == missed for check in checks)


def _gone(
    tree: WorkTree, entries: Sequence[LedgerEntry], before: _Checkpoint
) -> tuple[dict[str, list[str]], dict[str, bool]]:
    named = {
        f"{entry.id}:{place}": name
        for entry in entries
        for place, name in enumerate(names.names_in(entry.text or ""))
    }
    paths = tree.gone_paths({name.text for name in named.values() if name.is_path})
    symbols = {key: name.text for key, name in named.items() if not name.is_path}
    absent = tree.absent_symbols(set(symbols.values()))
    defined = _defined(
        tree, {k: symbol for k, symbol in symbols.items() if symbol in absent}, before
    )
    gone: dict[str, list[str]] = {}
    for key, name in named.items():
        if name.text in paths if name.is_path else defined.get(key):
            gone.setdefault(key.rpartition(":")[0], []).append(name.text)
    return gone, defined


def _defined(tree: WorkTree, absent: Mapping[str, str], before: _Checkpoint) -> dict[str, bool]:
    """Searching history is the slow part, so each symbol is sought in each commit only once."""
    known = {symbol: before.defined[key] for key, symbol in absent.items() if key in before.defined}
    defined = {symbol for symbol in known if known[symbol]}
    if tree.head != before.head:
        defined |= tree.once_defined(known.keys() - defined, since=before.head)
    defined |= tree.once_defined(set(absent.values()) - known.keys())
    return {key: symbol in defined for key, symbol in absent.items()}


def _missed(recorder: Recorder, entry: LedgerEntry, gone: Sequence[str]) -> Draft:
    # The id outlives an erasure, so it comes from the names' places and not from the names.
    named = [name.text for name in names.names_in(entry.text or "")]
    places = (str(named.index(name)) for name in gone)
    return Draft(
        id=derived_id(CodeMissed.TYPE, names.VERSION, entry.id, *places),
        body=CodeMissed(tuple(gone)),
        project=entry.project,
        origin="yesterlog",
        at=recorder.clock(),
        causes=(entry.id,),
        privacy_tags=(entry.privacy,),
    )
