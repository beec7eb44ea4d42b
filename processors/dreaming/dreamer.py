"""Carries out a dream: gathers evidence unlocked, then decides and appends in one transaction."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from yesterlog.events.bodies.dreams import DreamCompleted
from yesterlog.events.ids import derived_id, random_id
from yesterlog.events.model import Draft, Event
from yesterlog.events.recorder import Recorder
from yesterlog.processors.dreaming import evidence, inputs, runs
from yesterlog.processors.dreaming.decide import ALGORITHM, Outcome, Pair
from yesterlog.processors.dreaming.policy import Policy
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.projections.ledger.view import View

if TYPE_CHECKING:
    from yesterlog.processors.llm.model import LanguageModel

_QUESTIONS_PER_RUN = 200
_FAILURES_THAT_END_ASKING = 3
_MAX_POSTPONED = 2000


class DreamCheckpoint(msgspec.Struct, frozen=True):
    """How far a project has been dreamt over. It commits with the run."""

    position: int = 0
    postponed: tuple[Pair, ...] = ()
    """Questions that the language model has yet to answer."""
    held: tuple[str, ...] = ()


class DreamRequest(NamedTuple):
    project: str
    policy: Policy
    now: datetime
    dry_run: bool = False
    unattended: bool = False
    reexamine: bool = False
    only_if_needed: bool = False
    """Record no run if no memory is new and nothing is found."""


class _Gathered(NamedTuple):
    pairs: list[Pair]
    examined: int
    position: int = 0
    postponed: tuple[Pair, ...] | None = None


@dataclass(frozen=True)
class Dreamer:
    recorder: Recorder
    ledger: Callable[[], AbstractContextManager[View]]
    """Gives a view of the ledger that has caught up with the log."""
    embed: evidence.Embed
    embedder: str
    model: "LanguageModel | None" = None
    progress: Progress = no_progress

    def run(self, request: DreamRequest) -> runs.DreamRun | None:
        gathered = self._gather(request)
        if request.dry_run:
            with self.ledger() as view:
                return self._conclude(view, request, gathered, self._held(view, request))
        # Deciding under the log's lock, from the ledger as it is then, makes parallel runs agree.
        with self.recorder.log.transaction(), self.ledger() as view:
            return self._conclude(view, request, gathered, self._held(view, request))

    def approve(self, view: View, held: Event) -> runs.DreamRun | None:
        """Decide again from a held run's evidence. The caller holds the log's lock."""
        body = held.read(DreamCompleted)
        request = DreamRequest(
            held.envelope.project, msgspec.convert(body.policy, Policy), body.now
        )
        return self._conclude(view, request, _Gathered([], body.examined), [held])

    def _gather(self, request: DreamRequest) -> _Gathered:
        position = self.recorder.log.head()
        with self.ledger() as view:
            projects = view.transitions.keys(request.project)
            checkpoint = self._checkpoint(view, request.project)
            fresh = evidence.unexamined(
                view, projects, 0 if request.reexamine else checkpoint.position
            )
            candidates = evidence.pairs_to_examine(view, projects, fresh)
        pairs = _distinct(evidence.related(candidates, self.embed, self.progress))
        if self.model is None or request.dry_run:
            return _Gathered(pairs, len(fresh), position)
        pairs = _distinct([*checkpoint.postponed, *pairs])
        answered, postponed = self._ask(self.model, request, pairs)
        return _Gathered(_distinct([*pairs, *answered]), len(fresh), position, postponed)

    def _ask(
        self, model: "LanguageModel", request: DreamRequest, pairs: Sequence[Pair]
    ) -> tuple[list[Pair], tuple[Pair, ...]]:
        with self.ledger() as view:
            outcome = inputs.decide(view, request.project, pairs, request.policy, request.now)
            entries = view.by_ids(id for pair in outcome.questions for id in pair[:2])
        texts = {id: e.text for id, e in entries.items() if e.text and e.privacy == "open"}
        questions = [p for p in outcome.questions if p.older in texts and p.newer in texts]
        answered: list[Pair] = []
        postponed = []
        failures = 0
        for number, pair in enumerate(questions):
            verdict = None
            if number < _QUESTIONS_PER_RUN and failures < _FAILURES_THAT_END_ASKING:
                verdict = model.judge(texts[pair.older], texts[pair.newer])
                failures = 0 if verdict else failures + 1
            if verdict:
                answered.append(pair._replace(verdict=verdict))
            else:
                postponed.append(pair)
        return answered, tuple(postponed[:_MAX_POSTPONED])

    def _conclude(
        self, view: View, request: DreamRequest, gathered: _Gathered, waiting: Sequence[Event]
    ) -> runs.DreamRun | None:
        """An explicit run takes over the held runs that are `waiting`."""
        taken = () if request.unattended else waiting
        policy = request.policy
        if request.unattended and waiting:
            # The same expiries would be proposed, and held, again and again.
            policy = msgspec.structs.replace(policy, retention_days={}, user_retention_days={})
        earlier = [pair for run in taken for pair in runs.read_record(self.recorder.log, run).pairs]
        pairs = _distinct([*gathered.pairs, *earlier])
        outcome = inputs.decide(view, request.project, pairs, policy, request.now)
        findings = [*outcome.decisions, *outcome.conflicts]
        if request.only_if_needed and not (gathered.examined or findings or taken):
            if not request.dry_run and gathered.postponed is not None:
                self._save_checkpoint(view, request.project, gathered, [])
            return None
        held = request.unattended and self._needs_review(view, request, outcome)
        body = DreamCompleted(
            now=request.now,
            algorithm=ALGORITHM,
            policy=msgspec.to_builtins(policy),
            examined=gathered.examined,
            unattended=request.unattended,
            held=held,
            embedder=self.embedder if any(p.similarity is not None for p in pairs) else None,
            model=self.model.name if self.model and any(p.verdict for p in pairs) else None,
        )
        head = Draft(
            id=random_id(),
            body=body,
            project=request.project,
            origin="yesterlog",
            at=self.recorder.clock(),
            overrides=tuple(run.envelope.id for run in taken),
        )
        if request.dry_run:
            return runs.describe_run(view, head, findings, "preview")
        head, parts = runs.draft_run(head, pairs, findings)
        applied = [] if held else [runs.draft_finding(view, finding) for finding in findings]
        self.recorder.append([head, *parts, *applied])
        self._save_checkpoint(view, request.project, gathered, [head.id] if held else [])
        return runs.describe_run(view, head, findings, "held" if held else "applied")

    def _needs_review(self, view: View, request: DreamRequest, outcome: Outcome) -> bool:
        current = inputs.count_current(view, request.project) if outcome.decisions else 0
        return request.policy.needs_review(len(outcome.decisions), current)

    def _held(self, view: View, request: DreamRequest) -> list[Event]:
        heads = self.recorder.log.by_ids(self._checkpoint(view, request.project).held).values()
        return [head for head in heads if runs.status_of(view, head) == "held"]

    def _checkpoint(self, view: View, project: str) -> DreamCheckpoint:
        saved = self.recorder.log.state(_checkpoint_name(view, project))
        return (
            DreamCheckpoint() if saved is None else msgspec.json.decode(saved, type=DreamCheckpoint)
        )

    def _save_checkpoint(self, view: View, project: str, done: _Gathered, held: list[str]) -> None:
        before = self._checkpoint(view, project)
        after = DreamCheckpoint(
            max(before.position, done.position),
            before.postponed if done.postponed is None else done.postponed,
            (*before.held, *held),
        )
        self.recorder.log.set_state(_checkpoint_name(view, project), msgspec.json.encode(after))


def _checkpoint_name(view: View, project: str) -> str:
    """A new link or algorithm gives a new name, and so everything is examined again."""
    return f"dream:{derived_id(ALGORITHM, *sorted(view.transitions.keys(project)))}"


def _distinct(pairs: Iterable[Pair]) -> list[Pair]:
    """Of two reports on one pair, the later wins."""
    return list({pair[:2]: pair for pair in pairs}.values())
