"""`dream`: from memories, a policy, evidence and a time to decisions. It is a pure function."""

import heapq
from collections.abc import Hashable, Mapping, Sequence, Set
from datetime import datetime
from typing import NamedTuple

from yesterlog.events.bodies.memories import MemoryKind
from yesterlog.events.clock import to_micros
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Origin
from yesterlog.processors.dreaming.claims import compare
from yesterlog.processors.dreaming.policy import Policy
from yesterlog.projections.ledger.claim_keys import claim_keys
from yesterlog.projections.ledger.rules import (
    AUTHORITY,
    CONFLICT,
    EXPIRED,
    MERGED,
    SUPERSEDED,
    Status,
)

ALGORITHM = f"1.{compare.VERSION}"
DAY = 86_400 * 10**6
MODEL_REASON = "a language model's verdict"

_NO_BRANCH = (None, "HEAD")


class Subject(NamedTuple):
    """A memory as a dream sees it. Subjects sort oldest first. Times are in microseconds."""

    at: int
    id: str
    text: str
    kind: MemoryKind
    authority: Origin
    privacy: str
    branch: str | None
    pinned: bool
    status: Status
    successor: str | None
    idle_since: int
    ref: str | None = None


class Pair(NamedTuple):
    """Two memories that may be related, with what the models said of them."""

    older: str
    newer: str
    similarity: float | None = None
    verdict: str | None = None


class Evidence(NamedTuple):
    pairs: Sequence[Pair]
    settled: Set[str] = frozenset()
    """Ids of findings that were made or reverted before, and so are not made again."""
    kept_apart: Set[frozenset[Hashable]] = frozenset()
    """The gists of each two memories that a user has kept, by an undo or as both true."""


class Finding(NamedTuple):
    """A decision, or a possible conflict. `targets` are (older, newer), or the one that expires."""

    type: str
    targets: tuple[str, ...]
    reason: str
    at: int
    similarity: float | None = None

    @property
    def id(self) -> str:
        return decision_id(self.type, self.targets)


class Outcome(NamedTuple):
    decisions: list[Finding]
    conflicts: list[Finding]
    questions: list[Pair]
    """Unsure pairs that a language model's verdict could settle."""


def decision_id(type: str, targets: Sequence[str], overrides: Sequence[str] = ()) -> str:
    return derived_id(type, *targets, "overrides", *sorted(overrides))


def dream(
    memories: Mapping[str, Subject], policy: Policy, evidence: Evidence, now: datetime
) -> Outcome:
    """`memories` are of one project, and include the successors of each."""
    sweep = _Sweep(memories, policy, evidence)
    for pair in evidence.pairs:
        if pair.older in memories and pair.newer in memories:
            sweep.add(pair, *_relation(memories[pair.older], memories[pair.newer], pair, policy))
    sweep.run()
    sweep.expire(to_micros(now))
    return sweep.outcome()


def _relation(older: Subject, newer: Subject, pair: Pair, policy: Policy) -> tuple[str, str]:
    """A model only settles what the text leaves open."""
    verdict = compare.compare(older.text, newer.text)
    if verdict.relation != "unsure":
        return verdict
    if pair.verdict not in (None, "unsure"):
        trusted = pair.verdict != "same" or compare.may_merge(older.text, newer.text)
        return (str(pair.verdict), MODEL_REASON) if trusted else verdict
    main = (*_NO_BRANCH, *policy.main_branches)
    if verdict == compare.ANOTHER_NUMBER and older.branch not in main and newer.branch in main:
        # These tell of two versions of the code, and not of two values in one.
        return "replaces", "the main branch has another number than a side branch"
    return verdict


def _side_by_side(older: Subject, newer: Subject) -> bool:
    """Each fix tells of its own failure, and the rules of one file hold together."""
    together = older.ref is not None and (older.ref, older.at) == (newer.ref, newer.at)
    return older.kind == newer.kind == "fix" or together


def _may_agree(heir: str, repeat: str) -> bool:
    """After several changes, the value may have come back already, in other words."""
    in_common = claim_keys(heir) & claim_keys(repeat)
    return bool(in_common) and compare.compare(repeat, heir).relation != "replaces"


class _Sweep:
    """Goes through time, letting each memory retire those that were current just before it."""

    def __init__(self, memories: Mapping[str, Subject], policy: Policy, evidence: Evidence) -> None:
        self._memories = dict(memories)
        self._policy = policy
        self._settled = evidence.settled
        self._kept_apart = evidence.kept_apart
        self._queue: list[tuple[int, str, int, str, int, Pair, str, str]] = []
        self._added = 0
        self._shortcuts: dict[str, str] = {}
        self._decisions: list[Finding] = []
        self._doubts: list[tuple[Pair, str, bool]] = []

    def add(self, pair: Pair, relation: str, reason: str) -> None:
        older, newer = self._memories[pair.older], self._memories[pair.newer]
        if relation != "unrelated" and older < newer:
            self._added += 1
            order = (newer.at, newer.id, older.at, older.id, self._added)
            heapq.heappush(self._queue, (*order, pair, relation, reason))

    def run(self) -> None:
        while self._queue:
            *_, pair, relation, reason = heapq.heappop(self._queue)
            newer = self._memories[pair.newer]
            older = self._survivor(pair.older, newer)
            if older.id == newer.id or older.status not in ("current", "merged", "superseded"):
                continue
            if not self._retired_by(older, newer):
                self._weigh(older, newer, pair, relation, reason)
            elif relation == "same":
                self._bring_back(older, newer)

    def expire(self, now: int) -> None:
        for memory in sorted(self._memories.values()):
            days = self._policy.retention(memory.kind, memory.authority)
            if days is None or memory.status != "current" or memory.pinned:
                continue
            reason = f"a {memory.kind} that went unused for {days:,} days"
            finding = Finding(EXPIRED, (memory.id,), reason, memory.idle_since + days * DAY)
            if finding.at <= now and finding.id not in self._settled:
                self._decisions.append(finding)
                self._memories[memory.id] = memory._replace(status="expired")

    def outcome(self) -> Outcome:
        conflicts: dict[str, Finding] = {}
        questions = []
        for pair, reason, answerable in self._doubts:
            doubted, rival = (self._survivor(id, None) for id in (pair.older, pair.newer))
            if doubted.status != "current":
                continue
            latest = self._heir(rival, None)
            older, newer = sorted((doubted, latest))
            if older.id == newer.id or latest.status != "current":
                continue
            if latest.id != rival.id:
                # The conflict passes to what superseded the newer memory, if that disagrees too.
                if compare.compare(older.text, newer.text).relation in ("same", "unrelated"):
                    continue
            elif answerable and pair.verdict is None:
                questions.append(pair)
            finding = Finding(CONFLICT, (older.id, newer.id), reason, newer.at, pair.similarity)
            if finding.id not in self._settled and not self._both_hold(older, newer):
                conflicts.setdefault(finding.id, finding)
        return Outcome(self._decisions, list(conflicts.values())[::-1], questions[::-1])

    def _weigh(self, older: Subject, newer: Subject, pair: Pair, relation: str, why: str) -> None:
        targets = (older.id, newer.id)
        if older.privacy != newer.privacy or (newer.authority == "tool" != older.authority):
            return  # nor may untrusted text cast doubt on what a user or an agent said
        if any(decision_id(type, targets) in self._settled for type in (MERGED, SUPERSEDED)):
            return
        if self._both_hold(older, newer) or (relation != "same" and _side_by_side(older, newer)):
            return
        if older.id != pair.older and relation != "unsure":
            # Merging must not drift: the group's newest wording decides.
            direct = compare.compare(older.text, newer.text).relation
            if {direct, relation} == {"same", "replaces"}:
                return
        obstacle = self._obstacle(older, newer, relation)
        if relation == "unsure":
            self._doubts.append((pair, why, obstacle is None))
        elif obstacle is None:
            self._retire(older, newer, pair, relation, why)
        elif relation == "replaces":
            self._doubts.append((pair, obstacle, False))

    def _both_hold(self, older: Subject, newer: Subject) -> bool:
        return frozenset(map(compare.gist, (older.text, newer.text))) in self._kept_apart

    def _obstacle(self, older: Subject, newer: Subject, relation: str) -> str | None:
        if older.pinned:
            return "the older memory is pinned"
        if relation != "same" and older.authority == "user" != newer.authority:
            return "only a user replaces what a user said"
        if newer.branch not in (*_NO_BRANCH, older.branch, *self._policy.main_branches):
            return "the newer memory is from another branch"
        if not (self._policy.merge if relation == "same" else self._policy.supersede):
            return "the policy forbids it"
        return None

    def _retire(self, older: Subject, newer: Subject, pair: Pair, relation: str, why: str) -> None:
        if older.successor:
            # The newer one arrived late, and falls between the older one and its successor.
            onward = Pair(newer.id, older.successor)
            if older.status == "merged" and relation == "same":
                self.add(onward, "same", "both are rewordings of an earlier memory")
                return
            if older.status == "merged":
                self.add(onward, "replaces", "an earlier value came back")
            elif relation == "same":
                self.add(onward, "replaces", "a rewording of it was superseded")
        type = MERGED if relation == "same" else SUPERSEDED
        self._decisions.append(Finding(type, (older.id, newer.id), why, newer.at, pair.similarity))
        status: Status = "merged" if relation == "same" else "superseded"
        self._memories[older.id] = older._replace(status=status, successor=newer.id)
        if relation == "same":
            self._memories[newer.id] = newer._replace(
                authority=max(older.authority, newer.authority, key=AUTHORITY.index),
                idle_since=max(older.idle_since, newer.idle_since),
            )

    def _bring_back(self, retired: Subject, newer: Subject) -> None:
        """The newer memory repeats one that was superseded, so it replaces what followed that."""
        heir = self._heir(retired, newer)
        undecided = compare.compare(heir.text, newer.text).relation in ("unsure", "unrelated")
        if undecided and (heir.id == retired.successor or not _may_agree(heir.text, newer.text)):
            self.add(Pair(heir.id, newer.id), "replaces", "an earlier value came back")

    def _heir(self, memory: Subject, time: Subject | None) -> Subject:
        while memory.successor and self._retired_by(memory, time):
            memory = self._memories[memory.successor]
        return memory

    def _retired_by(self, memory: Subject, time: Subject | None) -> bool:
        """Whether it had been merged or superseded when `time` was noted. None is the present."""
        if memory.successor is None:
            return False
        return time is None or self._memories[memory.successor][:2] <= time[:2]

    def _survivor(self, id: str, time: Subject | None) -> Subject:
        """Time only moves on, so each walk can start where the last one from here ended."""
        path = []
        memory = self._memories[id]
        while memory.status == "merged" and memory.successor and self._retired_by(memory, time):
            path.append(memory.id)
            memory = self._memories[self._shortcuts.get(memory.id, memory.successor)]
        self._shortcuts.update(dict.fromkeys(path, memory.id))
        return memory
