"""Facet counts: how many matches of a query or of filters have each filterable value."""

from collections import Counter

import numpy as np

from yesterlog.projections.lexical.corpus import Mask, label_names, tagged
from yesterlog.projections.lexical.documents import KINDS
from yesterlog.projections.lexical.postings import postings
from yesterlog.projections.recall.candidates import in_period
from yesterlog.projections.recall.plan import make_plan
from yesterlog.projections.recall.results import Facets
from yesterlog.projections.recall.scope import Scope

_LEAST_SHARE = 0.5


def count_facets(scope: Scope, query: str | None, limit: int) -> Facets:
    corpus = scope.corpus
    mask = scope.eligible & _matching(scope, query) if query and query.strip() else scope.eligible

    def commonest(counts: dict[str, int]) -> dict[str, int]:
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit])

    def by_label(field: str) -> dict[str, int]:
        counts = Counter(corpus[field][mask].tolist())
        return commonest({name: counts[n] for n, name in label_names(scope.db, counts).items()})

    tags = tagged(scope.db)
    rows = corpus.rows_of([position for position, _ in tags]).tolist()
    tags = [pair for pair, row in zip(tags, rows, strict=True) if row >= 0 and mask[row]]
    return Facets(
        total=int(mask.sum()),
        projects=by_label("project"),
        sessions=by_label("session"),
        agents=by_label("agent"),
        authors=by_label("author"),
        branches=by_label("branch"),
        kinds=commonest({KINDS[k]: n for k, n in Counter(corpus["kind"][mask].tolist()).items()}),
        tags=commonest(Counter(tag for _, tag in tags)),
    )


def _matching(scope: Scope, query: str) -> Mask:
    """The rows that hold at least half of the query's weight, within any period that it names."""
    corpus, plan = scope.corpus, make_plan(query, scope.now)
    mask = in_period(plan, corpus["at"]) if plan.period else np.ones(len(corpus), bool)
    if plan.kind == "time":
        return mask
    terms = [term for term in plan.terms if term.specific] or plan.terms
    held = np.zeros(len(corpus))
    for term in terms:
        held[postings(scope.db, corpus, term.text).rows] += term.weight
    return mask & (held > 0) & (held >= _LEAST_SHARE * sum(term.weight for term in terms))
