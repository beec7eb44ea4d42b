"""Dream runs: making, replaying and undoing them."""

from __future__ import annotations

import os
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.checkouts import checked_scope
from yesterlog.events.bodies.dreams import DreamCompleted
from yesterlog.events.clock import require_aware
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.model import PERSONAL
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.projections.ledger import queries
from yesterlog.projections.ledger.records import Conflict, records
from yesterlog.projections.ledger.rules import CONFLICT

if TYPE_CHECKING:
    from yesterlog.processors.dreaming.dreamer import Dreamer
    from yesterlog.processors.dreaming.policy import Policy
    from yesterlog.processors.dreaming.runs import DreamRun, Replay

PolicyFile = str | os.PathLike[str] | None


def dream(
    home: Home,
    *,
    project: ProjectRef = None,
    dry_run: bool = False,
    now: datetime | None = None,
    policy: PolicyFile = None,
    reexamine: bool = False,
    progress: Progress = no_progress,
) -> DreamRun:
    """Merge, supersede and expire the project's memories, and the personal ones.

    Only memories that are new since the last dream are examined, unless `reexamine`.
    A dry run appends nothing and asks no language model.
    """
    from yesterlog.processors.dreaming.dreamer import DreamRequest

    require_aware("now", now)
    rules = _policy(home, policy)
    key = home.projects.key(project) if dry_run else home.projects.claim(project)
    if not dry_run:
        home.extraction.extract(progress=progress)
        home.consultation.run(progress=progress)
        checked_scope(home, project)
    home.projections.current(["ledger"], progress)
    dreamer = _dreamer(home, progress)
    request = DreamRequest(key, rules, now or home.clock(), dry_run=dry_run, reexamine=reexamine)
    run = dreamer.run(request)
    assert run is not None
    personal = dreamer.run(request._replace(project=PERSONAL, only_if_needed=True))
    return msgspec.structs.replace(run, personal=personal)


def dream_when_due(home: Home) -> list[DreamRun]:
    """Dream, unattended, over each project that needs it, if agents are idle.

    Any number of processes may call this as often as they like.
    """
    from yesterlog.processors import schedule
    from yesterlog.processors.dreaming.dreamer import DreamRequest

    with schedule.turn_to_dream(home.log, home.clock) as due:
        if not due:
            return []
        policy, now = _policy(home, None), home.clock()
        home.extraction.extract()
        with home.projections.ledger() as view:
            keys = view.db.execute("SELECT DISTINCT project FROM memories")
            projects = {view.transitions.family(key): key for (key,) in keys}.values()
        dreamer = _dreamer(home)
        made = [
            dreamer.run(DreamRequest(key, policy, now, unattended=True, only_if_needed=True))
            for key in projects
        ]
    return [run for run in made if run is not None]


def replay_dream(home: Home, id: str, *, policy: PolicyFile = None) -> Replay:
    """Recompute a run from the log, under its own policy or another. Appends nothing."""
    from yesterlog.processors.dreaming import replay, runs

    head = runs.find_run(home.log, id)
    other = None if policy is None else _policy(home, policy)
    with home.projections.ledger(until=head.position - 1) as before:
        return replay.replay(home.log, before, head, other)


def undo(home: Home, id: str) -> DreamRun:
    """Revert a run's decisions, or one of them by its own id. They are not made again.

    A held run is rejected. The conflicts that a run noted stay open.
    """
    from yesterlog.processors.dreaming import undo

    with home.projections.changing_ledger() as view:
        return undo.undo(home.recorder, view, id)


def approve(home: Home, id: str) -> DreamRun:
    """Apply a held run, as a new run. What was pinned or corrected meanwhile is respected."""
    from yesterlog.processors.dreaming import runs

    head = runs.find_run(home.log, id)
    dreamer = _dreamer(home)
    with home.projections.changing_ledger() as view:
        if (status := runs.status_of(view, head)) != "held":
            raise InvalidInput(f"the run {id} is not waiting for review: it is {status}")
        run = dreamer.approve(view, head)
    assert run is not None
    return run


def dream_runs(
    home: Home, *, project: ProjectRef = None, held: bool = False, limit: int = 20, offset: int = 0
) -> list[DreamRun]:
    """The project's runs and the personal ones, newest first; with `held`, those that wait."""
    from yesterlog.processors.dreaming import runs

    _require_not_negative(limit=limit, offset=offset)
    projects = home.projects.scope(project) | {PERSONAL}
    heads = home.log.read(types=[DreamCompleted.TYPE], newest_first=True)
    with home.projections.ledger() as view:
        found = ((h, runs.status_of(view, h)) for h in heads if h.envelope.project in projects)
        wanted = ((head, status) for head, status in found if status == "held" or not held)
        return [
            runs.describe_run(view, head, runs.read_record(home.log, head).findings, status)
            for head, status in islice(wanted, offset, offset + limit)
        ]


def dream_run(home: Home, id: str) -> DreamRun:
    """One run, with its decisions."""
    from yesterlog.processors.dreaming import runs

    head = runs.find_run(home.log, id)
    findings = runs.read_record(home.log, head).findings
    with home.projections.ledger() as view:
        return runs.describe_run(view, head, findings, runs.status_of(view, head))


def conflicts(
    home: Home,
    *,
    project: ProjectRef = None,
    include_private: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> list[Conflict]:
    """Pairs of current memories that may contradict each other, newest first."""
    _require_not_negative(limit=limit or 0, offset=offset)
    with home.projections.ledger() as view:
        pairs = queries.conflicts(view, home.projects.scope(project) | {PERSONAL})
        shown = [p for p in pairs if include_private or p[0].privacy == p[1].privacy == "open"]
        sides = records(view, [entry for pair in shown[offset:][:limit] for entry in pair])
        return [Conflict(*pair) for pair in zip(sides[::2], sides[1::2], strict=True)]


def dismiss_conflict(home: Home, id: str, other: str) -> None:
    """Say that two memories in a possible conflict are both true."""
    from yesterlog.processors.dreaming import runs

    with home.projections.changing_ledger() as view:
        sides = [view.survivor(queries.find_memory(home.log, view, one)) for one in (id, other)]
        first, second = ({member.id for member in view.members(side)} for side in sides)
        noted = [
            transition.id
            for transition in view.transitions.between(first, CONFLICT)
            if {transition.target, transition.other} & (second - first)
        ]
        if not noted:
            raise NotFound(f"no dream has noted a conflict between {id} and {other}")
        home.recorder.append(runs.draft_reverts(sides[0].project, noted, home.clock()))


def _policy(home: Home, file: PolicyFile) -> Policy:
    from yesterlog.processors.dreaming.policy import Policy, load_policy

    if file is None and not home.policy_file.exists():
        return Policy()
    return load_policy(home.policy_file if file is None else file)


def _dreamer(home: Home, progress: Progress = no_progress) -> Dreamer:
    from yesterlog.processors.dreaming.dreamer import Dreamer

    return Dreamer(
        recorder=home.recorder,
        ledger=home.projections.ledger,
        embed=lambda texts: home.projections.vectors.embed(texts),
        embedder=home.settings.embedder,
        model=home.model,
        progress=progress,
    )


def _require_not_negative(**numbers: int) -> None:
    for name, number in numbers.items():
        if number < 0:
            raise InvalidInput(f"`{name}` cannot be negative, as {number} is")
