"""The router: plan, gather, rank, choose and pack."""

import math
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np

from yesterlog.projections.ledger import queries
from yesterlog.projections.ledger.branches import BranchView
from yesterlog.projections.ledger.stale import stale_names
from yesterlog.projections.ledger.view import View
from yesterlog.projections.lexical.corpus import Floats, Ints, Mask, distinct
from yesterlog.projections.lexical.documents import ORIGINS, document_of
from yesterlog.projections.recall import browse, pack, rules
from yesterlog.projections.recall.candidates import (
    DEPTH,
    Candidates,
    gather,
    place_in_group,
    text_keys,
)
from yesterlog.projections.recall.follow_ups import follow_ups
from yesterlog.projections.recall.plan import Plan, make_plan
from yesterlog.projections.recall.ranker import Ranker
from yesterlog.projections.recall.results import Explanation, Hit, Recall
from yesterlog.projections.recall.rules import Candidate
from yesterlog.projections.recall.scope import Scope
from yesterlog.projections.recall.signals import Signals, measure
from yesterlog.projections.vector.passages import span_of

_FIRST_POOL = 30
_READ_PER_SESSION = 3
_STATEMENTS_READ = 5
_FOLLOWED_UP = 3
_CALL_BYTES = 160
_WIDENING = 4
_MOST_READ_PER_HIT = 32


@dataclass(frozen=True)
class _Ranking:
    """Rows, best first. `indexes` gives their places in `measured`, if they were measured."""

    rows: Ints
    scores: Floats
    confidence: float
    indexes: Ints | None = None
    measured: Signals | None = None
    candidates: Candidates | None = None


class _Choice(NamedTuple):
    candidate: Candidate
    score: float
    ranking: _Ranking


@dataclass(frozen=True)
class Router:
    scope: Scope
    ranker: Ranker
    k: int
    by_session: bool = False
    budget: int | None = None
    explain: bool = False
    _read: dict[str, Candidate] = field(default_factory=dict)

    def recall(self, query: str) -> Recall:
        plan = make_plan(query, self.scope.now, by_session=self.by_session)
        if plan.kind == "time" and not plan.text and not len(browse.happenings(self.scope, plan)):
            plan = make_plan(
                query, self.scope.now, by_session=self.by_session, dates=False
            )  # "Monday" may be just a word
        # No round depends on k, and each only adds to the end, so pages neither repeat nor skip.
        pool, first = _FIRST_POOL, self._rank(plan, DEPTH)
        ranking, chosen = first, self._round(plan, first, pool, [])
        while len(chosen) < self.k and self._may_hold_more(ranking, pool):
            pool *= _WIDENING
            ranking = self._rank(plan, max(DEPTH, pool))
            chosen += self._round(plan, ranking, pool, [choice.candidate for choice in chosen])
        return Recall(
            hits=self._pack(first, chosen[: self.k]),
            confidence=round(first.confidence, 3),
            explanation=self._explanation(plan, first) if self.explain else None,
        )

    def _may_hold_more(self, ranking: _Ranking, pool: int) -> bool:
        exhausted = len(ranking.rows) < min(pool, max(DEPTH, pool) // 2)
        return not exhausted and pool < _MOST_READ_PER_HIT * self.k

    def _round(
        self, plan: Plan, ranking: _Ranking, pool: int, earlier: list[Candidate]
    ) -> list[_Choice]:
        ranked = self._fresh_first(self._choose(plan, ranking, pool))
        ranked = rules.unlike(earlier, ranked, by_session=self.by_session)
        # What a rule moved up scores as well as that which it displaced.
        scores = np.maximum.accumulate([each.score for each in reversed(ranked)])[::-1]
        return [
            _Choice(candidate, float(max(score, ranking.scores[-1])), ranking)
            for candidate, score in zip(ranked, scores, strict=True)
        ]

    def _rank(self, plan: Plan, depth: int) -> _Ranking:
        scope = self.scope
        if not scope.eligible.any() or not (plan.text or plan.period):
            return _listed(np.empty(0, np.int64))
        if plan.kind == "time":
            return _listed(browse.happenings(scope, plan))
        if not plan.terms:
            return _listed(browse.holding(scope, plan.text, depth))
        candidates = gather(scope, plan, depth)
        if not len(candidates.rows):
            return replace(_listed(candidates.rows), candidates=candidates)
        measured = measure(scope, plan, candidates)
        scores, rows = self.ranker.scores(measured, self.by_session), measured.rows
        confidence = self.ranker.confidence(measured.certainty) * bool(measured.supported.any())
        order = np.lexsort((-rows, -scope.corpus["at"][rows], -scores))
        order = order[measured.supported[order] & (confidence >= self.ranker.silent_below)]
        return _Ranking(rows[order], scores[order], confidence, order, measured, candidates)

    def _choose(self, plan: Plan, ranking: _Ranking, pool: int) -> list[Candidate]:
        self._read.clear()
        places = np.arange(len(ranking.rows))
        if not self.by_session:
            places = places[self._worth_reading(ranking.rows)]
            # A user's best statements are read whatever their rank, for the rules to raise.
            said = self.scope.corpus["origin"][ranking.rows[places]] == ORIGINS.index("user")
            places = distinct(np.append(places[:pool], places[said][:_STATEMENTS_READ]))
            return rules.without_repeats(self._in_order(plan, self._candidates(ranking, places)))
        places = places[self._places_in_session(ranking.rows) < _READ_PER_SESSION]
        ranked = self._candidates(ranking, places[: 2 * pool])
        sessions: dict[object, list[Candidate]] = {}
        for candidate in ranked:
            sessions.setdefault(candidate.envelope.session or candidate, []).append(candidate)
        leaders = [rules.users_first(members)[0] for members in sessions.values()]
        leaders = leaders[: pool // _READ_PER_SESSION]
        # A successor from elsewhere is left out: its session may have a hit already.
        return [f for f in self._current_first(rules.newer_first(leaders)) if f in leaders]

    def _in_order(self, plan: Plan, ranked: list[Candidate]) -> list[Candidate]:
        ranked = rules.newer_first(ranked)
        if plan.kind != "relation":  # only tool steps show what touched a file
            ranked = rules.users_first(ranked)
        return self._current_first(ranked)

    def _worth_reading(self, rows: Ints) -> Mask:
        """Of the copies of a text, only the best and the newest can become a hit."""
        texts, newest = (
            text_keys(self.scope.corpus, rows),
            np.argsort(-self.scope.corpus["at"][rows], kind="stable"),
        )
        worth = place_in_group(texts) == 0
        worth[newest[place_in_group(texts[newest]) == 0]] = True
        return np.asarray(worth)

    def _places_in_session(self, rows: Ints) -> Ints:
        sessions = self.scope.corpus["session"][rows].astype(np.int64)
        return place_in_group(sessions) * (sessions > 0)

    def _candidates(self, ranking: _Ranking, places: Ints) -> list[Candidate]:
        positions = self.scope.corpus["position"][ranking.rows[places]].tolist()
        events = self.scope.log.by_positions(positions)
        ranked = []
        for place, position in zip(places.tolist(), positions, strict=True):
            # It may have been erased a moment ago.
            if document := document_of(events[position]):
                candidate = Candidate(events[position].envelope, document, ranking.scores[place])
                if (measured := ranking.measured) and ranking.indexes is not None:
                    index = candidate.index = int(ranking.indexes[place])
                    candidate.holds = measured.holds[index]
                    candidate.similarity = measured.similarity[index]
                    if ranking.candidates and (number := ranking.candidates.passage[index]):
                        candidate.passage = span_of(events[position], number)
                    asked = ("in_period", "named_author")
                    candidate.asked_for = tuple(measured.signals[name][index] for name in asked)
                ranked.append(self._read.setdefault(candidate.envelope.id, candidate))
        return ranked

    def _current_first(self, ranked: list[Candidate]) -> list[Candidate]:
        scope = self.scope
        db, as_of, until = scope.projection("ledger").db, scope.filters.as_of, scope.last_position
        steps = [f.envelope.id for f in ranked if not f.is_memory]
        memories = [f.envelope.id for f in ranked if f.is_memory]
        successors = queries.successors(db, steps, as_of=as_of, until=until) if steps else {}
        rivals = queries.rivals(db, memories, as_of=as_of, until=until) if memories else {}
        later = follow_ups(View(db, as_of=as_of, until=until), memories[:_FOLLOWED_UP])
        self._read_by_id(set(chain(successors.values(), *rivals.values(), *later.values())))
        for candidate in ranked:
            candidate.superseded_by = successors.get(candidate.envelope.id)
            candidate.follow_ups = tuple(later.get(candidate.envelope.id, ()))
            candidate.rivals = tuple(
                i for i in rivals.get(candidate.envelope.id, ()) if i in self._read
            )
        return rules.current_first(ranked, self._read)

    def _fresh_first(self, ranked: list[Candidate]) -> list[Candidate]:
        scope = self.scope
        db = scope.projection("ledger").db
        view = View(db, as_of=scope.filters.as_of, until=scope.last_position)
        memories = view.by_ids(f.envelope.id for f in ranked if f.is_memory)
        stale, branches = stale_names(view, memories.values()), BranchView(view)
        for candidate in ranked:
            envelope = candidate.envelope
            if envelope.id in memories:
                candidate.stale = stale.get(envelope.id, ())
                candidate.side_branch = branches.side_branch(memories[envelope.id])
            elif branches.is_side(envelope.project, envelope.branch):
                candidate.side_branch = envelope.branch
        return rules.fresh_first(ranked)

    def _read_by_id(self, ids: set[str]) -> None:
        """Read those of the events that the filters allow."""
        if unread := ids - self._read.keys():
            events = list(self.scope.log.by_ids(unread).values())
            allowed = self.scope.allows(self.scope.corpus.rows_of([e.position for e in events]))
            for event, shown in zip(events, allowed, strict=True):
                if shown and (document := document_of(event)):
                    self._read[event.envelope.id] = Candidate(event.envelope, document, -math.inf)

    def _pack(self, ranking: _Ranking, chosen: list[_Choice]) -> list[Hit]:
        weights = {}
        if ranking.candidates:
            matches = ranking.candidates.matches
            weights = {
                t.text: w for t, w in zip(matches.terms, matches.weights.tolist(), strict=True)
            }
        texts = [pack.shown_text(choice.candidate.document, weights) for choice in chosen]
        sizes = pack.shares([len(text.encode()) for text in texts], self.budget)
        hits: list[Hit] = []
        for choice, whole, size in zip(chosen, texts, sizes, strict=False):
            score = min(choice.score, hits[-1].score) if hits else choice.score
            confidence = ranking.confidence * math.exp((score - ranking.scores[0]) / 4)
            text = pack.excerpt(whole, size, weights, choice.candidate.passage)
            start = pack.match_start(text, whole, weights, choice.candidate.passage)
            hit = self._hit(choice._replace(score=score), text, confidence)
            hits.append(msgspec.structs.replace(hit, cut=text != whole, match_start=start))
        return hits

    def _hit(self, choice: _Choice, text: str, confidence: float) -> Hit:
        candidate, score, ranking = choice
        envelope, document = candidate.envelope, candidate.document
        why = None
        if self.explain and ranking.measured and candidate.index is not None:
            why = self.ranker.reasons(ranking.measured, self.by_session, candidate.index)
        return Hit(
            id=envelope.id,
            kind="memory" if candidate.is_memory else "step",
            text=text,
            at=envelope.at,
            session=envelope.session,
            ref=document.ref,
            score=round(score, 4),
            confidence=round(confidence, 3),
            project=envelope.project,
            origin=envelope.origin,
            role=None if candidate.is_memory else document.kind,
            memory_kind=document.memory_kind,
            branch=envelope.branch,
            agent=envelope.agent,
            author=envelope.author,
            tags=document.tags,
            privacy=envelope.privacy,
            tool=pack.excerpt(document.call(), _CALL_BYTES, {}) if document.tool else None,
            failed=document.tool is not None and document.tool.outcome == "failed",
            sources=envelope.causes if candidate.is_memory else (),
            superseded_by=candidate.superseded_by,
            conflicts_with=candidate.rivals,
            stale=candidate.stale,
            side_branch=candidate.side_branch,
            why=why,
        )

    def _explanation(self, plan: Plan, ranking: _Ranking) -> Explanation:
        terms = {}
        if ranking.candidates:
            matches = ranking.candidates.matches
            # Counted among what may be seen, so that a count gives no private word away.
            counts = np.bincount(matches.term, minlength=len(matches.read)).tolist()
            terms = {
                t.text: 0 for t, n in zip(matches.terms, matches.frequencies, strict=True) if not n
            }
            terms |= {matches.terms[at].text: n for at, n in zip(matches.read, counts, strict=True)}
            terms = dict(sorted(terms.items(), key=lambda item: (item[1], item[0])))
        return Explanation(
            plan=plan.kind,
            terms=terms,
            period=(plan.period.start, plan.period.end) if plan.period else None,
            entities=tuple(f"{entity.kind} {entity.name}" for entity in plan.entities),
            eligible=int(self.scope.eligible.sum()),
            candidates=ranking.candidates.sources if ranking.candidates else {},
        )


def _listed(rows: Ints) -> _Ranking:
    return _Ranking(rows, 1 / np.arange(1.0, len(rows) + 1), float(len(rows) > 0))
