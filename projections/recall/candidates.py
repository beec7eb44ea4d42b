"""Asks each projection that the plan needs for candidates, and adds their neighbours."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from yesterlog.events.clock import to_micros
from yesterlog.projections.lexical.corpus import NOWHERE, Corpus, Floats, Ints, Mask, distinct
from yesterlog.projections.lexical.documents import KINDS
from yesterlog.projections.lexical.terms import terms
from yesterlog.projections.recall.bm25 import Matches, match, named_authors, sum_by
from yesterlog.projections.recall.links import linked, one_hop
from yesterlog.projections.recall.plan import Plan
from yesterlog.projections.recall.scope import Scope
from yesterlog.projections.recall.sessions import SessionScores, kinship, score_sessions
from yesterlog.projections.vector.alongside import alongside
from yesterlog.projections.vector.search import QueryVector

DEPTH = 100
"""How many candidates lexical search yields. The other sources yield a fraction of this."""

_COPIES_KEPT = 2
_HOP_STARTS = 3


@dataclass(frozen=True)
class Candidates:
    """All arrays but the sessions' have an entry for each of `rows`, which is sorted."""

    rows: Ints
    matches: Matches
    sessions: SessionScores
    kinship: Floats
    similarity: Floats
    """Of the closest passage; NaN where there is no vector."""
    passage: Ints
    """Which passage that is."""
    link: Floats
    hop: Floats
    sources: dict[str, int]


def gather(scope: Scope, plan: Plan, depth: int) -> Candidates:
    corpus = scope.corpus
    embedding = None
    if scope.vectors.enabled and plan.kind != "time":
        text = _without(plan.text, set(named_authors(corpus, plan).values()))
        embedding = alongside(partial(scope.vectors.query, text))
    matches = match(scope, plan)
    sessions = score_sessions(corpus, matches)
    wants_kin = plan.by_session and not plan.is_long
    kin = kinship(scope, sessions) if wants_kin else np.zeros(len(sessions.words))
    totals = sum_by(matches.row, matches.score, len(corpus))
    matched = np.flatnonzero(totals)
    # A match counts for more in a session on the subject, or from the author who was named.
    promise = totals[matched] / (totals.max() or 1)
    thread = corpus.thread[matched]
    of_session = sum(scores / (scores.max() or 1) for scores in (sessions.words, sessions.prompts))
    promise += 0.25 * np.where(thread, np.asarray(of_session)[thread], 2 * promise)
    promise += 0.3 * np.isin(corpus["author"][matched], list(matches.authors))

    sources = {"words": _best(scope, matched, promise, depth)}
    # Tool output is most of a history, and must not crowd out what was said or remembered.
    for name, kind in (("prompts", "user"), ("replies", "assistant"), ("memories", "memory")):
        chosen = corpus["kind"][matched] == KINDS.index(kind)
        sources[name] = _best(scope, matched[chosen], promise[chosen], depth // 5)
    if plan.by_session:
        sources["sessions"] = _best_of_sessions(scope, matched, promise, depth // 2)
    if plan.period:
        rows = np.flatnonzero(scope.eligible & in_period(plan, corpus["at"]))
        said = corpus["kind"][rows] != KINDS.index("tool")
        sources["period"] = _best(scope, rows, totals[rows] + 0.1 * said, depth // 2)
    query = embedding.result() if embedding else None
    if query is not None:
        sources["vectors"] = _nearest(scope, query, depth // 2)
    links = linked(scope, plan, depth // 2)
    hops = one_hop(scope, plan, sources["words"][:_HOP_STARTS], depth // 5)
    sources["links"] = np.fromiter([*links, *hops], np.int64)
    seeds = [sources[name][:n] for name, n in (("words", 40), ("vectors", 15)) if name in sources]
    if plan.kind != "identifier":
        sources["neighbours"] = _neighbours(scope, np.concatenate(seeds))

    rows = distinct(np.concatenate(list(sources.values())))
    similarity, passage = np.full(len(rows), np.nan), np.zeros(len(rows), np.int64)
    if query is not None:
        positions = corpus["position"][rows]
        close = scope.vectors.closeness(scope.projection("vector"), query, positions)
        # How a text opens says what its session is about; a later passage may be an aside.
        similarity, passage = close.opening if plan.by_session else close.similarity, close.passage
    link, hop = (np.array([by.get(row, 0.0) for row in rows.tolist()]) for by in (links, hops))
    sizes = {name: len(found) for name, found in sources.items() if len(found)}
    return Candidates(rows, matches, sessions, kin, similarity, passage, link, hop, sizes)


def _without(text: str, names: set[str]) -> str:
    """The query without its authors' names, which would draw it to every text that greets them."""
    kept = [word for word in text.split() if not names.intersection(terms(word))] if names else []
    return " ".join(kept) or text


def in_period(plan: Plan, times: Ints) -> Mask:
    if plan.period is None:
        return np.zeros(len(times), bool)
    return (times >= to_micros(plan.period.start)) & (times < to_micros(plan.period.end))


def text_keys(corpus: Corpus, rows: Ints) -> Ints:
    """A number that copies of one text, of one kind and project, have in common."""
    kind = corpus["project"][rows].astype(np.int64) * len(KINDS) + corpus["kind"][rows]
    return np.asarray(kind << 32 | corpus["fingerprint"][rows])


def place_in_group(groups: Ints) -> Ints:
    """For each entry, how many of its group come before it."""
    order = np.argsort(groups, kind="stable")
    places = np.empty(len(groups), np.int64)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places


def _best(scope: Scope, rows: Ints, scores: Floats, size: int) -> Ints:
    """The best rows, the newer first among equals, with few copies of any one text."""
    corpus, pool = scope.corpus, 4 * size
    while True:
        floor = np.partition(scores, -pool)[-pool] if pool < len(rows) else -np.inf
        top, top_scores = rows[scores >= floor], scores[scores >= floor]
        top = top[np.lexsort((-top, -corpus["at"][top], -top_scores))]
        top = top[place_in_group(text_keys(corpus, top)) < _COPIES_KEPT]
        if len(top) >= size or pool >= len(rows):
            return top[:size]
        pool *= 8


def _best_of_sessions(scope: Scope, rows: Ints, scores: Floats, size: int) -> Ints:
    sessions = scope.corpus.thread[rows]
    best = np.zeros(len(scope.corpus.thread_lengths))
    np.maximum.at(best, sessions, scores)
    leaders = (scores == best[sessions]) | (sessions == 0)
    rows = rows[leaders][np.lexsort((-scope.corpus["at"][rows[leaders]], -scores[leaders]))]
    sessions = scope.corpus.thread[rows].astype(np.int64)
    return np.asarray(rows[(place_in_group(sessions) == 0) | (sessions == 0)][:size])


def _nearest(scope: Scope, query: QueryVector, size: int) -> Ints:
    eligible = None if scope.eligible.all() else scope.corpus["position"][scope.eligible]
    found = scope.vectors.nearest(scope.projection("vector"), query, scope.projects, size, eligible)
    rows = scope.corpus.rows_of(found)
    return rows[scope.allows(rows)]


def _neighbours(scope: Scope, rows: Ints) -> Ints:
    found = []
    for links in (scope.corpus.before, scope.corpus.after):
        reached = rows
        for _ in range(2):
            reached = links[reached].astype(np.int64)
            reached = reached[reached != NOWHERE]
            found.append(reached[scope.eligible[reached]])
    return np.concatenate(found)
