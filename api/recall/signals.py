"""Measures the candidates: the signals that the ranker weighs, and those behind its confidence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from yesterlog.api.recall.gathering import Candidates, in_period
from yesterlog.api.recall.matching import saturate
from yesterlog.api.recall.plan import Plan
from yesterlog.api.recall.scope import Scope
from yesterlog.events.clock import to_micros
from yesterlog.projections.lexical_corpus import NOWHERE, Floats, Ints, Mask
from yesterlog.projections.lexical_documents import KINDS, Trait

_DAY = 86_400_000_000
_REACH = 4
_FULL_LENGTH = 60
_RELATED = 0.2
"""The least similarity at which meaning alone makes a hit."""


@dataclass(frozen=True)
class Evidence:
    """Each array has an entry for each of `rows`."""

    rows: Ints
    signals: dict[str, Floats]
    """Mostly relative to the query's best candidate, so they rank but do not say how good it is."""
    certainty: dict[str, float]
    """Absolute measures of the best matches."""
    holds: Floats
    """A column for each term that was read: its stake where the candidate holds it, else 0."""
    similarity: Floats
    supported: Mask
    """Whether anything ties the candidate to the query."""


def measure(scope: Scope, plan: Plan, candidates: Candidates) -> Evidence:
    corpus, rows, matches = scope.corpus, candidates.rows, candidates.matches
    around = _around(scope, rows)
    known, slots = np.unique(np.append(around, NOWHERE), return_inverse=True)
    slots = slots[:-1].reshape(around.shape)  # slot 0 stands for "no step there"
    place = np.searchsorted(known, matches.row).clip(max=len(known) - 1)
    wanted = known[place] == matches.row
    counts = np.zeros((len(known), len(matches.read)), np.float32)
    counts[place[wanted], matches.term[wanted]] = matches.count[wanted]
    lengths = np.where(known == NOWHERE, 0, corpus["length"][known]) / corpus.mean_length
    weights, stakes = matches.weights[matches.read], matches.stakes[matches.read]

    def window(reach: int) -> tuple[Floats, Floats]:
        span = slots[_REACH - reach : _REACH + reach + 1]
        total = counts[span].sum(axis=0)
        length = lengths[span].sum(axis=0) / (span > 0).sum(axis=0)
        return saturate(total, length[:, None]) @ weights, (total > 0) @ stakes

    own, cover = window(0)
    near, near_cover = window(2)
    words = (saturate(counts, lengths[:, None]) @ weights / (own.max() or 1))[slots]
    thread = corpus.thread[rows]
    session = candidates.session_words[thread] / (candidates.session_words.max() or 1)
    session_cover = np.where(thread, candidates.session_cover[thread], cover)
    asks = (corpus["traits"][around] & Trait.ASKS.value > 0) & (around != NOWHERE)
    signals = {
        "words": words[_REACH],
        "cover": _relative(cover),
        "words_before": words[_REACH - 1],
        "words_after": words[_REACH + 1],
        "words_two_before": words[_REACH - 2],
        "words_two_after": words[_REACH + 2],
        "answers_words": words[_REACH - 1] * asks[_REACH - 1],
        "asks_words": words[_REACH] * asks[_REACH],
        "window_words": _relative(near),
        "window_cover": _relative(near_cover),
        "wide_words": _relative(window(_REACH)[0]),
        "pair_cover": _relative((counts[slots[_REACH - 1 : _REACH + 1]].sum(axis=0) > 0) @ stakes),
        # What has no session is its own context.
        "session_words": np.where(thread, session, words[_REACH]),
        "session_cover": _relative(session_cover),
        "session_best": _best_in_session(thread, words[_REACH]),
        "opens_session": (thread > 0) & (corpus.before[rows] == NOWHERE),
        "link": _relative(candidates.link),
        "asked_link": _relative(candidates.link) * (plan.kind in ("relation", "identifier")),
        "hop": candidates.hop.clip(max=1),
        "follows_question": asks[_REACH - 1],
    }
    signals |= _meaning(candidates, around, thread, signals, asks[_REACH - 1])
    signals |= _traits(scope, plan, rows, matches.authors) | _time(scope, plan, rows)
    for name in (
        "words",
        "session_words",
        "user",
        "tool",
        "meaning",
        "cover",
        "window_words",
        "link",
    ):
        signals[f"long_{name}"] = signals[name] * plan.is_long

    similarity = np.nan_to_num(candidates.similarity)
    tied = (own > 0) | (candidates.link > 0)
    if plan.kind == "identifier":
        supported = tied | (similarity >= 2 * _RELATED)
    else:
        context = (near > 0) | (candidates.hop > 0) | (signals["in_period"] > 0)
        supported = tied | context | (similarity >= _RELATED)
    return Evidence(
        rows,
        {name: np.asarray(values, float) for name, values in signals.items()},
        _certainty(scope, plan, candidates, cover, near_cover, session_cover),
        (counts[slots[_REACH]] > 0) * stakes,
        candidates.similarity,
        supported,
    )


def _around(scope: Scope, rows: Ints) -> Ints:
    """A line for each offset from -_REACH to _REACH: the step that far along, or NOWHERE."""
    lines = [rows]
    for _ in range(_REACH):
        before = np.where(lines[0] == NOWHERE, NOWHERE, scope.corpus.before[lines[0]])
        after = np.where(lines[-1] == NOWHERE, NOWHERE, scope.corpus.after[lines[-1]])
        lines = [before, *lines, after]
    around = np.array(lines)
    return np.where(scope.allows(around), around, NOWHERE)


def _meaning(
    candidates: Candidates,
    around: Ints,
    thread: NDArray[np.int32],
    signals: dict[str, Floats],
    follows_question: Mask,
) -> dict[str, Floats]:
    missing = np.isnan(candidates.similarity)
    similarity = np.nan_to_num(candidates.similarity)
    # 1 for the closest, falling to 0 where a text is no closer than an unrelated one.
    meaning = (1 + (similarity - similarity.max()) / 0.4).clip(min=0) * ~missing
    place = np.searchsorted(candidates.rows, around).clip(max=len(missing) - 1)
    nearby = meaning[place] * (candidates.rows[place] == around)
    return {
        "meaning": meaning,
        "meaning_before": nearby[_REACH - 1],
        "meaning_after": nearby[_REACH + 1],
        "answers_meaning": nearby[_REACH - 1] * follows_question,
        "window_meaning": np.where(thread, nearby[_REACH - 2 : _REACH + 3].max(axis=0), meaning),
        "session_meaning": _best_in_session(thread, meaning),
        # Where there is no vector, words have to stand in for meaning.
        "no_vector": missing.astype(float),
        "no_vector_words": signals["words"] * missing,
        "no_vector_window": signals["window_words"] * missing,
        "no_vector_session": signals["session_words"] * missing,
    }


def _traits(scope: Scope, plan: Plan, rows: Ints, authors: list[int]) -> dict[str, Floats]:
    corpus = scope.corpus

    def has(trait: Trait) -> Floats:
        return np.asarray(corpus["traits"][rows] & trait.value > 0, float)

    kinds = {kind: corpus["kind"][rows] == KINDS.index(kind) for kind in KINDS}
    return {
        "user": kinds["user"].astype(float),
        "tool": kinds["tool"].astype(float),
        "memory": (kinds["memory"] | kinds["checkpoint"]).astype(float),
        "named_author": np.isin(corpus["author"][rows], authors).astype(float),
        "length": np.log(corpus["length"][rows].clip(8, _FULL_LENGTH) / _FULL_LENGTH),
        "asks": has(Trait.ASKS),
        "first_person": has(Trait.FIRST_PERSON),
        "tells_time": has(Trait.TELLS_TIME),
        "tells_when": has(Trait.TELLS_TIME) * plan.asks_when,
        "tells_why": has(Trait.GIVES_REASON) * plan.asks_why,
    }


def _time(scope: Scope, plan: Plan, rows: Ints) -> dict[str, Floats]:
    times = scope.corpus["at"][rows]
    age = (to_micros(scope.now) - times).clip(min=0) / _DAY
    soon_after = np.zeros(len(rows))
    if plan.period:
        # What happened then is often told a few days later.
        late = (times - to_micros(plan.period.end)) / _DAY
        soon_after = np.exp(-late.clip(min=0) / 7) * (late >= 0)
    return {
        "in_period": in_period(plan, times).astype(float),
        "soon_after_period": soon_after,
        "recency": -np.log1p(age),
    }


def _certainty(
    scope: Scope, plan: Plan, candidates: Candidates, cover: Floats, near: Floats, session: Floats
) -> dict[str, float]:
    matches = candidates.matches
    absent = matches.frequencies == 0
    names = np.array([term.is_name for term in matches.terms], bool)
    # Terms that were too common to read are taken to be there.
    unread = matches.stakes[~absent].sum() - matches.stakes[matches.read].sum()
    embedded = not np.isnan(candidates.similarity).all()
    best_cover = float(cover.max() + unread)
    size = float(np.log10(len(scope.corpus)))
    breadth = float(np.log1p(sum(term.specific for term in matches.terms)))
    return {
        "cover": best_cover,
        "cover_alone": best_cover * (not embedded),
        "any_cover": min(best_cover, 0.2) * 5,
        "window_cover": float(near.max() + unread),
        "session_cover": float(session.max() + unread),
        "absent": float(matches.stakes[absent].sum()),
        "absent_at_size": float(matches.stakes[absent].sum()) * min(size, 4),
        "absent_name": float((names & absent).sum() / max(names.sum(), 1)) * min(size, 3),
        "named_author": float(bool(matches.authors)),
        "in_period": float("period" in candidates.sources),
        "similarity": float(np.nanmax(candidates.similarity)) if embedded else 0.0,
        "embedded": float(embedded),
        "size": min(size, 4.5),
        "breadth": breadth,
        "long": float(plan.is_long),
    }


def _relative(values: Floats) -> Floats:
    return np.asarray(values / (values.max() or 1))


def _best_in_session(thread: NDArray[np.int32], values: Floats) -> Floats:
    best = np.zeros(thread.max() + 1)
    np.maximum.at(best, thread, values)
    return np.where(thread, best[thread], values)
