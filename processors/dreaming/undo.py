"""Reverts a dream run, or one of its decisions."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from yesterlog.events.bodies.dreams import DreamCompleted, DreamExamined
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.model import Event
from yesterlog.events.recorder import Recorder
from yesterlog.processors.dreaming import runs
from yesterlog.projections.ledger.rules import CONFLICT
from yesterlog.projections.ledger.view import View


def undo(recorder: Recorder, view: View, id: str) -> runs.DreamRun:
    """`id` is that of a run or a decision, or its start. The caller holds the log's lock."""
    # A held run's decisions are no events yet, so they are sought among what runs name.
    named: list[Any] = view.db.execute(
        "SELECT target, max(position) FROM mentions WHERE target >= ?1 AND target < ?1 || char(127)"
        " AND type = ?2 GROUP BY target LIMIT 2",
        (id, DreamExamined.TYPE),
    ).fetchall()
    if not id or not named:
        return _undo_run(recorder, view, runs.find_run(recorder.log, id))
    (decision, position), *others = named
    if others or _is_run(recorder, id):
        raise InvalidInput(f"several ids start with {id!r}; give more of it")
    part = recorder.log.by_positions([position])[position]
    query = "SELECT position FROM mentions WHERE target = ? AND type = ?"
    found = view.db.execute(query, (part.envelope.id, DreamCompleted.TYPE)).get
    if found is None:
        raise NotFound(f"the run that made the decision {id} is not in this log")
    return _undo_decision(recorder, view, recorder.log.by_positions([found])[found], decision)


def _undo_run(recorder: Recorder, view: View, head: Event) -> runs.DreamRun:
    """The conflicts that it noted stay open: they changed no memory."""
    status = runs.status_of(view, head)
    if status == "settled":
        raise InvalidInput(f"a later run applied the held run {head.envelope.id}; undo that one")
    if status == "undone":
        return runs.describe_run(view, head, [], status)
    record = runs.read_record(recorder.log, head)
    conflicts = [finding for finding in record.findings if finding.type == CONFLICT]
    if status == "held":
        entries = view.by_ids(finding.targets[-1] for finding in conflicts)
        dated = [finding._replace(at=entries[finding.targets[-1]].at) for finding in conflicts]
        recorder.append([runs.draft_finding(view, finding) for finding in dated])
    events = recorder.log.by_ids(record.finding_ids)
    kept = {id for id, event in events.items() if event.envelope.type == CONFLICT}
    _revert(recorder, head, (head.envelope.id, *(i for i in record.finding_ids if i not in kept)))
    run = runs.describe_run(view, head, record.findings, "undone")
    return replace(run, undone=tuple(decision.id for decision in run.decisions))


def _undo_decision(recorder: Recorder, view: View, head: Event, id: str) -> runs.DreamRun:
    if not view.transitions.cancelled([id]):
        _revert(recorder, head, [id])
    findings = [one for one in runs.read_record(recorder.log, head).findings if one.id == id]
    return replace(
        runs.describe_run(view, head, findings, runs.status_of(view, head)), undone=(id,)
    )


def _revert(recorder: Recorder, head: Event, ids: Sequence[str]) -> None:
    # A revert holds only within its project, and a key may have been unlinked since.
    events = recorder.log.by_ids(ids)
    by_project = defaultdict(list)
    for id in ids:
        by_project[events.get(id, head).envelope.project].append(id)
    for key, some in by_project.items():
        recorder.append(runs.draft_reverts(key, some, recorder.clock()))


def _is_run(recorder: Recorder, id: str) -> bool:
    try:
        return bool(runs.find_run(recorder.log, id))
    except NotFound:
        return False
