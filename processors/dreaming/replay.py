"""Recomputes a run from the log, with no model."""

import msgspec

from yesterlog.events.bodies.dreams import DreamCompleted
from yesterlog.events.bodies.lessons import BatchAnswered
from yesterlog.events.errors import NotFound
from yesterlog.events.log.store import Log
from yesterlog.events.model import Event
from yesterlog.processors.dreaming import consolidation, inputs, runs
from yesterlog.processors.dreaming.decide import ALGORITHM, Outcome
from yesterlog.processors.dreaming.policy import Policy
from yesterlog.projections.ledger.rules import CONFLICT
from yesterlog.projections.ledger.view import View


def replay(log: Log, before: View, head: Event, policy: Policy | None) -> runs.Replay:
    """`before` is the ledger as it stood just before the run's first event, `head`."""
    if head.body is None:
        raise NotFound(f"the record of the run {head.envelope.id} was erased")
    run = head.read(DreamCompleted)
    record = runs.read_record(log, head)
    policy = policy or msgspec.convert(run.policy, Policy)
    algorithm, outcome = _decide(log, before, head, record, policy)

    ids = {finding.id for finding in (*outcome.decisions, *outcome.conflicts)}
    recorded = set(record.finding_ids)
    added = [finding for finding in outcome.decisions if finding.id not in recorded]
    missing = [f for f in record.findings if f.id not in ids and f.type != CONFLICT]

    named = {id for pair in record.pairs for id in pair[:2]}
    named.update(id for finding in record.findings for id in finding.targets)
    readable = {id for id, entry in before.by_ids(named).items() if entry.text is not None}
    notes = []
    if not record.complete or named - readable:
        notes.append("Some of the run's evidence was erased, or is not in this log.")
    if run.algorithm != algorithm:
        notes.append(f"The run used algorithm {run.algorithm}, and this release has {algorithm}.")
    if ids != recorded and not (added or missing or notes):
        notes.append("Only the possible conflicts differ.")
    return runs.Replay(
        id=head.envelope.id,
        matches=ids == recorded,
        decisions=runs.describe(before, outcome.decisions),
        added=runs.describe(before, added),
        missing=runs.describe(before, missing),
        notes=notes,
    )


def _decide(
    log: Log, before: View, head: Event, record: runs.StoredRun, policy: Policy
) -> tuple[str, Outcome]:
    run, project = head.read(DreamCompleted), head.envelope.project
    if run.batch is None:
        return ALGORITHM, inputs.decide(before, project, record.pairs, policy, run.now)
    answered = log.by_ids([run.batch]).get(run.batch)
    reply = answered.read(BatchAnswered) if answered and answered.body else BatchAnswered()
    findings = consolidation.consolidate(log, before, project, reply, policy)
    conflicts = [finding for finding in findings if finding.type == CONFLICT]
    decisions = [finding for finding in findings if finding.type != CONFLICT]
    return consolidation.ALGORITHM, Outcome(decisions, conflicts, [])
