"""Records a project's default branch, and what became of the branches that have memories."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from yesterlog.events.bodies.checkouts import BranchesSeen, BranchMerged
from yesterlog.events.clock import from_micros
from yesterlog.events.ids import derived_id, random_id
from yesterlog.events.model import Draft
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.branches import USUAL_DEFAULTS, Branches
from yesterlog.processors.checkouts.stale import memories_version
from yesterlog.processors.live_projections import LiveProjections
from yesterlog.projections.ledger.branches import NO_BRANCH, BranchView

_TARGETS_PER_EVENT = 1000


class _Checkpoint(msgspec.Struct, frozen=True):
    fingerprint: str = ""
    tips: dict[str, str] = {}
    """Where each unmerged branch was, by a memory of it, in case it is deleted."""


def check_branches(
    recorder: Recorder, projections: LiveProjections, top: Path, project: str
) -> None:
    state = f"checkout:branches:{derived_id(str(top), project)}"
    before = msgspec.json.decode(recorder.log.state(state) or b"{}", type=_Checkpoint)
    with projections.ledger() as view:
        tipped = view.by_ids(before.tips).values()
        branches = Branches(top, {entry.branch or "": before.tips[entry.id] for entry in tipped})
        fingerprint = derived_id(branches.listing, memories_version(view, project))
        if fingerprint == before.fingerprint or not branches.listing:
            return
        recorded = BranchView(view)
        waiting = defaultdict(list)
        for entry in view.select(
            "project = ? AND branch IS NOT NULL AND text IS NOT NULL", project
        ):
            if entry.branch not in NO_BRANCH and not recorded.is_known_on_default(entry):
                waiting[entry.branch or ""].append(entry)
    drafts: list[Draft] = []
    unmerged, tips = [], {}
    for branch in sorted(waiting.keys() - {branches.default}):
        until = branches.merged_until(branch) or 0
        merged = [entry.id for entry in waiting[branch] if entry.at / 1e6 <= until]
        drafts += _merged(recorder, project, branch, merged)
        if len(merged) < len(waiting[branch]):
            unmerged += [branch] if branches.exists(branch) else []
            if tip := branches.unmerged_tip(branch):
                tips[waiting[branch][0].id] = tip
    with recorder.log.transaction():
        record_branches(recorder, projections, project, branches.default, unmerged)
        recorder.append(drafts)
        recorder.log.set_state(state, msgspec.json.encode(_Checkpoint(fingerprint, tips)))


def record_branches(
    recorder: Recorder,
    projections: LiveProjections,
    project: str,
    default: str | None,
    unmerged: Sequence[str],
) -> None:
    """Append them if they are news. No `default` keeps the one that is known."""
    with projections.changing_ledger() as view:
        seen = BranchView(view).seen(project)
        default = default or seen.default
        is_assumed = seen.default is None and default in USUAL_DEFAULTS
        if tuple(unmerged) != seen.open or not (default == seen.default or is_assumed):
            draft = Draft(
                id=random_id(),
                body=BranchesSeen(default, tuple(unmerged)),
                project=project,
                origin="yesterlog",
                at=max(recorder.clock(), from_micros(seen.at + 1)),
            )
            recorder.append([draft])


def _merged(recorder: Recorder, project: str, branch: str, ids: Sequence[str]) -> Iterator[Draft]:
    for start in range(0, len(ids), _TARGETS_PER_EVENT):
        targets = tuple(sorted(ids[start : start + _TARGETS_PER_EVENT]))
        yield Draft(
            id=derived_id(BranchMerged.TYPE, *targets),
            body=BranchMerged(),
            project=project,
            origin="yesterlog",
            at=recorder.clock(),
            branch=branch,
            targets=targets,
        )
