"""A dream run as events, and back again."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, TypeVar

import msgspec

from yesterlog.events.bodies import known_bodies
from yesterlog.events.bodies.dreams import DreamCompleted, DreamExamined
from yesterlog.events.bodies.memories import DecisionReverted
from yesterlog.events.clock import from_micros
from yesterlog.events.errors import NotFound
from yesterlog.events.ids import derived_id, random_id
from yesterlog.events.log.store import Log
from yesterlog.events.model import Draft, Event
from yesterlog.processors.dreaming.decide import Finding, Pair
from yesterlog.projections.ledger.rules import CONFLICT, REVERTED
from yesterlog.projections.ledger.view import View

RunStatus = Literal["applied", "preview", "held", "settled", "undone"]
T = TypeVar("T")

# These keep an event well inside the caps on a body and on an envelope.
_ROWS_PER_EVENT = 500
_IDS_PER_EVENT = 5000


class Decision(msgspec.Struct, frozen=True, kw_only=True):
    """Also the shape of a possible conflict."""

    id: str
    type: str
    targets: tuple[str, ...]
    """The memory that is retired, then the one that takes its place, if any."""
    texts: tuple[str | None, ...]
    """The text of each target, unless it is private or erased."""
    reason: str
    similarity: float | None = None


class DreamRun(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    project: str
    at: datetime
    status: RunStatus
    """A held run is `settled` once it is approved, or an explicit dream has taken it over."""
    unattended: bool
    examined: int
    decisions: list[Decision]
    conflicts: list[Decision]
    personal: "DreamRun | None" = None
    """The run over personal memories that went with it, if they needed one."""
    undone: tuple[str, ...] = ()
    """The ids of its decisions that were undone, and of its conflicts that were dismissed."""


class Replay(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    matches: bool
    decisions: list[Decision]
    added: list[Decision]
    """What the replay decides and the run did not."""
    missing: list[Decision]
    notes: list[str]


class StoredRun(NamedTuple):
    """What the log holds of a run."""

    pairs: list[Pair]
    findings: list[Finding]
    finding_ids: list[str]
    """Envelopes hold these, so they are known even where the evidence is gone."""
    complete: bool


def draft_run(
    head: Draft, pairs: Sequence[Pair], findings: Sequence[Finding]
) -> tuple[Draft, list[Draft]]:
    """The head, now naming its parts, and the parts, which hold the evidence and the findings."""
    shares = [
        *(_share(some, ()) for some in _chunks(pairs, _ROWS_PER_EVENT)),
        *(_share((), some) for some in _chunks(findings, _ROWS_PER_EVENT)),
    ]
    parts = [
        msgspec.structs.replace(
            head,
            id=derived_id(head.id, str(number)),
            body=body,
            causes=causes,
            targets=targets,
            overrides=(),
        )
        for number, (body, causes, targets) in enumerate(shares)
    ]
    return msgspec.structs.replace(head, targets=tuple(part.id for part in parts)), parts


def draft_finding(view: View, finding: Finding) -> Draft:
    """Nothing in it depends on the run, so two homes that agree append the same event."""
    last = view.by_ids(finding.targets)[finding.targets[-1]]
    return Draft(
        id=finding.id,
        body=known_bodies()[finding.type](),
        project=last.project,
        origin="yesterlog",
        at=from_micros(finding.at),
        targets=finding.targets,
        privacy_tags=(last.privacy,),
    )


def draft_reverts(project: str, ids: Sequence[str], at: datetime) -> list[Draft]:
    return [
        Draft(
            id=random_id(),
            body=DecisionReverted(),
            project=project,
            origin="user",
            at=at,
            overrides=tuple(some),
        )
        for some in _chunks(ids, _IDS_PER_EVENT)
    ]


def find_run(log: Log, id: str) -> Event:
    event = log.find(id)
    if event.envelope.type != DreamCompleted.TYPE:
        raise NotFound(f"{id} is not a dream run, but an event of type {event.envelope.type}")
    return event


def read_record(log: Log, head: Event) -> StoredRun:
    found = log.by_ids(head.envelope.targets)
    parts = [found[id] for id in head.envelope.targets if id in found]
    readable = [part for part in parts if part.body is not None]
    pairs = [
        Pair(part.envelope.causes[older], part.envelope.causes[newer], similarity, verdict)
        for part in readable
        for older, newer, similarity, verdict in part.read(DreamExamined).pairs
    ]
    return StoredRun(
        pairs,
        [finding for part in readable for finding in findings_of(part)],
        [id for part in parts for id in part.envelope.targets],
        len(readable) == len(head.envelope.targets),
    )


def findings_of(part: Event) -> list[Finding]:
    """A finding's own event holds its time, so that is left at 0."""
    return [
        Finding(type, tuple(part.envelope.causes[i] for i in indexes), reason, 0, similarity)
        for type, indexes, reason, similarity in part.read(DreamExamined).findings
    ]


def status_of(view: View, head: Event) -> RunStatus:
    rows = view.db.execute("SELECT type FROM overrides WHERE overridden = ?", (head.envelope.id,))
    types = {type for (type,) in rows}
    if REVERTED in types:
        return "undone"
    if head.body is not None and head.read(DreamCompleted).held:
        return "settled" if types else "held"
    return "applied"


def describe_run(
    view: View, head: Event | Draft, findings: Sequence[Finding], status: RunStatus
) -> DreamRun:
    labels = head if isinstance(head, Draft) else head.envelope
    body = head.body if isinstance(head, Draft) else head.body and head.read(DreamCompleted)
    described = describe(view, findings)
    undone = {id for id, _ in view.transitions.cancelled(one.id for one in described)}
    return DreamRun(
        id=labels.id,
        project=labels.project,
        at=labels.at,
        status=status,
        unattended=isinstance(body, DreamCompleted) and body.unattended,
        examined=body.examined if isinstance(body, DreamCompleted) else 0,
        decisions=[one for one in described if one.type != CONFLICT],
        conflicts=[one for one in described if one.type == CONFLICT],
        undone=tuple(one.id for one in described if one.id in undone),
    )


def describe(view: View, findings: Sequence[Finding]) -> list[Decision]:
    entries = view.by_ids(id for finding in findings for id in finding.targets)
    texts = {id: entry.text for id, entry in entries.items() if entry.privacy == "open"}
    return [
        Decision(
            id=finding.id,
            type=finding.type,
            targets=finding.targets,
            texts=tuple(map(texts.get, finding.targets)),
            reason=finding.reason,
            similarity=finding.similarity,
        )
        for finding in findings
    ]


def _share(
    pairs: Iterable[Pair], findings: Sequence[Finding]
) -> tuple[DreamExamined, tuple[str, ...], tuple[str, ...]]:
    causes: dict[str, int] = {}

    def index(id: str) -> int:
        return causes.setdefault(id, len(causes))

    body = DreamExamined(
        pairs=tuple((index(p.older), index(p.newer), p.similarity, p.verdict) for p in pairs),
        findings=tuple(
            (f.type, tuple(map(index, f.targets)), f.reason, f.similarity) for f in findings
        ),
    )
    return body, tuple(causes), tuple(finding.id for finding in findings)


def _chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
