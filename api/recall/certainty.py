"""Measures how well the best candidates match at all, which decides whether anything is known."""

import math

import numpy as np

from yesterlog.api.recall.context import Context
from yesterlog.api.recall.gathering import Candidates
from yesterlog.api.recall.plan import Plan
from yesterlog.api.recall.scope import Scope
from yesterlog.projections.lexical_documents import KINDS

EVIDENT = "evident"
"""1 where a rule says that something is known, whatever the fitted model makes of the rest."""

_SMALL_HISTORY = 20
_WHOLE = 0.95
# The closest of n unrelated texts seldom reaches the first figure plus the second times log10(n).
_BY_CHANCE = (0.29, 0.06)


def measure_certainty(
    scope: Scope, plan: Plan, candidates: Candidates, context: Context
) -> dict[str, float]:
    matches, corpus = candidates.matches, scope.corpus
    absent = matches.frequencies == 0
    names = np.array([term.is_name for term in matches.terms])
    specific = np.array([term.specific for term in matches.terms])
    cover = context.cover(0, 0) + matches.unread_stake
    said = corpus["kind"][candidates.rows] != KINDS.index("tool")
    held = context.counts(0, 0) > 0
    embedded = not np.isnan(candidates.similarity).all()
    similarity = np.nanmax(candidates.similarity) if embedded else 0.0
    eligible = np.count_nonzero(scope.eligible)
    size = min(math.log10(eligible), 4.5)

    paraphrased = similarity >= _BY_CHANCE[0] + _BY_CHANCE[1] * size
    evident = (
        cover.max() >= _WHOLE
        or (held.any() and not specific.any())
        or (plan.kind in ("relation", "identifier") and candidates.link.any())
        or ("period" in candidates.sources and specific.max() < 1)
        or (eligible <= _SMALL_HISTORY and held[:, specific[matches.read] == 1].any())
        or (paraphrased and (eligible <= _SMALL_HISTORY or not (names & absent).any()))
    )
    measures = {
        "cover": cover.max(),
        "cover_alone": cover.max() * (not embedded),
        "said_cover": (cover * said).max(),
        "strength": min(context.bm25(0, 0).max() / matches.weights.sum(), 1),
        "mass": np.log1p(context.bm25(0, 0).max()),
        "words_held": np.log1p((held @ specific[matches.read]).max()),
        "absent": matches.stakes[absent].sum() * size,
        "absent_name": (names & absent).sum() / max(names.sum(), 1) * min(size, 3),
        "named_author": bool(matches.authors),
        "in_period": "period" in candidates.sources,
        "similarity": similarity,
        "embedded": embedded,
        "size": size,
        "breadth": math.log1p(specific.sum()),
        "pasted": plan.is_long,
        EVIDENT: evident,
    }
    return {name: float(value) for name, value in measures.items()}
