"""Absolute match quality of the best candidates, which decides whether recall abstains."""

import math

import numpy as np

from yesterlog.projections.lexical.documents import KINDS
from yesterlog.projections.recall.candidates import Candidates
from yesterlog.projections.recall.neighbours import Neighbours
from yesterlog.projections.recall.plan import Plan
from yesterlog.projections.recall.scope import Scope

EVIDENT = "evident"
"""1 where a rule says that something is known, whatever the fitted model makes of the rest."""

_SMALL_HISTORY = 20
_WHOLE = 0.95
# The closest of n unrelated texts seldom reaches the first figure plus the second times log10(n).
_BY_CHANCE = (0.29, 0.06)


def measure_certainty(
    scope: Scope, plan: Plan, candidates: Candidates, context: Neighbours
) -> dict[str, float]:
    matches, corpus = candidates.matches, scope.corpus
    absent = matches.frequencies == 0
    names = np.array([term.is_name for term in matches.terms])
    stems = np.array([term.text.endswith("*") for term in matches.terms])
    specific = np.array([term.specific for term in matches.terms])
    held, subject = context.held, specific[matches.read] == 1
    said = corpus["kind"][candidates.rows] != KINDS.index("tool")
    # A file or a page holds many words by chance, so in tool output they must stand together.
    holds = np.where(said[:, None], held, context.together)
    cover = holds @ context.stakes + matches.unread_stake
    similarity = np.nan_to_num(candidates.similarity).max()
    # While the best match waits for its vector, a low similarity says nothing.
    missing = np.isnan(candidates.similarity)
    embedded = not (missing.all() or (said & missing)[(context.own * said).argmax()])
    eligible = np.count_nonzero(scope.eligible)
    size = min(math.log10(eligible), 4.5)

    paraphrased = similarity >= _BY_CHANCE[0] + _BY_CHANCE[1] * size
    # A question about someone unknown has no answer, but a new issue always names new things.
    of_a_stranger = not plan.is_long and (names & absent).any()
    evident = (
        cover.max() >= _WHOLE
        or (held.any() and not specific.any())
        or (plan.kind in ("relation", "identifier") and candidates.link.any())
        or ("period" in candidates.sources and specific.max() < 1)
        or (eligible <= _SMALL_HISTORY and held[:, subject].any())
        or (paraphrased and (eligible <= _SMALL_HISTORY or not of_a_stranger))
    )
    passage_mass = np.log1p((context.together @ context.weights).max())
    rarest = (context.weights * subject * held[said].any(axis=0)).max(initial=0)
    measures = {
        "said_cover": (cover * said).max(),
        "said_rarest": rarest / matches.weights.max(),
        "strength": min(context.own.max() / matches.weights.sum(), 1),
        "mass": np.log1p(context.own.max()),
        "tools": scope.share_of_tools,
        "passage_among_tools": passage_mass * scope.share_of_tools,
        "absent_stems": min(np.count_nonzero(stems & absent), 2),
        "absent_name": (names & absent).sum() / max(names.sum(), 1) * min(size, 3),
        "named_author": bool(matches.authors),
        "similarity": similarity * embedded,
        "embedded": embedded,
        "size": size,
        "breadth": math.log1p(specific.sum()),
        "pasted": plan.is_long,
        "in_period": "period" in candidates.sources,
        EVIDENT: evident,
    }
    return {name: float(value) for name, value in measures.items()}
