"""Candidates that are tied to the query by a thing that both name, rather than by its words."""

import math
from collections import defaultdict

import numpy as np

from yesterlog.projections.graph import projection as graph
from yesterlog.projections.lexical.corpus import Ints
from yesterlog.projections.lexical.documents import KINDS, document_of
from yesterlog.projections.lexical.postings import frequency, postings
from yesterlog.projections.lexical.terms import index_text
from yesterlog.projections.recall.plan import Plan
from yesterlog.projections.recall.scope import Scope

_STATEMENT_TERMS = 60
_NAMES_FOLLOWED = 12


def linked(scope: Scope, plan: Plan, size: int) -> dict[int, float]:
    """The rows that touch what the query names. No other query opens, or builds, the graph."""
    if plan.kind != "relation" and all(entity.kind != "error" for entity in plan.entities):
        return {}
    # The graph knows no filters, so it is asked for more when they hide more.
    limit = 2 * size * len(scope.corpus) // max(int(np.count_nonzero(scope.eligible)), 1)
    weights = graph.linked(scope.projection("graph").db, scope.projects, plan.entities, limit)
    rows = scope.corpus.rows_of(weights)
    found = zip(rows.tolist(), weights.values(), scope.allows(rows), strict=True)
    return dict([(row, weight) for row, weight, allowed in found if allowed][:size])


def one_hop(scope: Scope, plan: Plan, best: Ints, size: int) -> dict[int, float]:
    """Other rows that hold a name from the best matches, where those are brief statements."""
    corpus = scope.corpus
    if plan.is_long or plan.kind == "identifier":
        return {}
    said = corpus["kind"][best] != KINDS.index("tool")
    starts = best[said & (corpus["length"][best] <= _STATEMENT_TERMS)]
    events = scope.log.by_positions(corpus["position"][starts].tolist())
    documents = filter(None, (document_of(events[position]) for position in sorted(events)))
    names = [index_text(named.name) for each in documents for named in graph.mentions(each.text)]
    weights: dict[int, float] = defaultdict(float)
    for name in list(dict.fromkeys(filter(None, names)))[:_NAMES_FOLLOWED]:
        if (holders := frequency(scope.db, corpus, name)) < graph.HUB:
            rows = postings(scope.db, corpus, name).rows
            for row in rows[scope.allows(rows) & ~np.isin(rows, best)].tolist():
                weights[row] += 1 / (2 + math.log(max(holders - 1, 1)))
    return dict(sorted(weights.items(), key=lambda item: (item[1], item[0]), reverse=True)[:size])
