"""Measures the candidates: the signals that the ranker weighs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yesterlog.events.clock import to_micros
from yesterlog.projections.lexical.corpus import Floats, Ints, Mask
from yesterlog.projections.lexical.documents import KINDS, ORIGINS, Trait
from yesterlog.projections.recall.answers import measure_answers
from yesterlog.projections.recall.candidates import Candidates, in_period
from yesterlog.projections.recall.confidence import measure_certainty
from yesterlog.projections.recall.neighbours import Neighbours, relative
from yesterlog.projections.recall.plan import Plan
from yesterlog.projections.recall.scope import Scope

Columns = dict[str, NDArray[Any]]

_DAY = 86_400_000_000
_LONG_TEXT = 60
_AT_WORK = 0.5
_RELATED = 0.25
"""The least similarity at which a vector match alone makes a hit."""
_UNRELATED_BY = 0.4
"""A text this much less similar than the closest one gets no vector score."""
_OTHER_WHEN_PASTED = ("words", "session_words", "session_prompts", "all_words", "tool", "verbose")
_OTHER_AT_WORK = ("words", "new_words", "words_two_before", "meaning", "window_meaning", "verbose")


@dataclass(frozen=True)
class Signals:
    """Each array has an entry for each of `rows`."""

    rows: Ints
    signals: dict[str, Floats]
    """Mostly relative to the query's best candidate, so they rank but do not say how good it is."""
    certainty: dict[str, float]
    """Absolute measures of the best matches."""
    holds: Floats
    """A column for each term that was read: its weight where the best passage holds it, else 0."""
    similarity: Floats
    supported: Mask
    """Whether anything ties the candidate to the query."""
    answers: dict[str, Floats]
    asking: float
    """How far `answers` replace `signals`: if an answer is sought, in a history of work."""
    episodes: Ints
    """A number that the steps of one kind and one episode have in common."""


def measure(scope: Scope, plan: Plan, candidates: Candidates) -> Signals:
    rows = candidates.rows
    context = Neighbours(scope, rows, candidates.matches, passages=not plan.is_long)
    signals = _words(context, candidates)
    signals |= _meaning(context, candidates, signals)
    signals |= _traits(scope, plan, candidates) | _time(scope, plan, rows)
    signals |= {
        "link": relative(candidates.link),
        "asked_link": relative(candidates.link) * (plan.kind in ("relation", "identifier")),
        "hop": candidates.hop.clip(max=1),
        "tool_missing_words": signals["tool"] * (1 - signals["all_words"]),
        "verbose_all_words": signals["verbose"] * signals["all_words"],
        "words_in_period": signals["window_words"] * signals["in_period"],
    }
    signals |= {f"pasted_{name}": signals[name] * plan.is_long for name in _OTHER_WHEN_PASTED}
    # In a history full of tool calls, neighbours say less than they do in a conversation.
    at_work = min(scope.share_of_tools / _AT_WORK, 1)
    signals |= {f"at_work_{name}": signals[name] * at_work for name in _OTHER_AT_WORK}

    similarity = np.nan_to_num(candidates.similarity)
    supported = (signals["words"] > 0) | (candidates.link > 0)
    if plan.kind == "identifier":
        supported |= similarity >= 1.5 * _RELATED
    else:
        supported |= (similarity >= _RELATED) | (signals["window_words"] > 0)
        supported |= (candidates.hop > 0) | signals["in_period"]
    if _shares_only_chance_words(plan, candidates):
        supported &= (similarity >= _RELATED) | (candidates.link > 0)
    signals = {name: np.asarray(values, float) for name, values in signals.items()}
    asking = at_work * _seeks_an_answer(plan, signals)
    return Signals(
        rows,
        signals,
        measure_certainty(scope, plan, candidates, context),
        context.together * context.stakes,
        candidates.similarity,
        supported,
        measure_answers(scope, plan, candidates, context, signals) if asking else {},
        asking,
        scope.corpus.episode[rows].astype(np.int64) * len(KINDS) + scope.corpus["kind"][rows],
    )


def _seeks_an_answer(plan: Plan, signals: Columns) -> bool:
    """A question does. So do bare keywords, unless tool output holds more of them than any talk."""
    if plan.kind != "open" or plan.is_long or plan.by_session:
        return False
    held, output = signals["all_words"], signals["tool"]
    return plan.is_question or bool((held * (1 - output)).max() >= (held * output).max())


def _shares_only_chance_words(plan: Plan, candidates: Candidates) -> bool:
    """As "which CSS framework do we use" does with "we use Alembic"."""
    matches = candidates.matches
    telling = np.array([term.is_telling for term in matches.terms])
    shared = telling[matches.read][matches.term].any()
    return bool(telling.any() and not (shared or plan.period or matches.authors))


def _words(context: Neighbours, candidates: Candidates) -> Columns:
    scale = context.own.max() or 1
    own = context.own / scale
    before, two_before = (context.bm25(at, at) / scale for at in (-1, -2))
    window = relative(context.bm25(-2, 2))
    new = context.held & (context.counts(-4, -1) == 0)
    thread, matches = context.thread, candidates.matches
    all_words = (
        context.together @ context.stakes + matches.unread_stake
    ) ** 4  # near 0 unless nearly all
    phrases = context.weights * [" " in matches.terms[index].text for index in matches.read]

    def of_session(values: Floats) -> Floats:
        return np.where(thread, relative(values)[thread], own)  # a lone note is its own context

    return {
        "words": own,
        "all_words": all_words,
        "passage_words": relative(context.together @ context.weights),
        "phrases": context.held @ phrases / (phrases.sum() or 1),
        "new_words": relative(new @ context.weights),
        "words_two_before": two_before,
        "answers_words": before * context.follows_question,
        "window_words": window,
        "leading_words": relative(context.bm25(-4, 0)),
        "wide_words": relative(context.bm25(-4, 4)),
        "session_words": of_session(candidates.sessions.words),
        "session_prompts": of_session(candidates.sessions.prompts),
        "session_cover": of_session(candidates.sessions.cover),
        "session_kinship": of_session(candidates.kinship) * candidates.kinship.any(),
        "session_best": context.best_in_session(own),
    }


def _meaning(context: Neighbours, candidates: Candidates, words: Columns) -> Columns:
    missing = np.isnan(candidates.similarity)
    similarity = np.nan_to_num(candidates.similarity)
    meaning = (1 + (similarity - similarity.max()) / _UNRELATED_BY).clip(min=0) * ~missing
    nearby = [context.shifted(meaning, offset) for offset in range(-2, 3)]
    return {
        "meaning": meaning,
        "answers_meaning": nearby[1] * context.follows_question,
        "window_meaning": np.max(nearby, axis=0),
        "session_meaning": context.best_in_session(meaning),
        # Where there is no vector, the lexical score replaces similarity.
        "no_vector_words": words["words"] * missing,
        "no_vector_window": words["window_words"] * missing,
        "no_vector_session": words["session_words"] * missing,
    }


def _traits(scope: Scope, plan: Plan, candidates: Candidates) -> Columns:
    corpus, rows = scope.corpus, candidates.rows
    traits, kinds = corpus["traits"][rows], corpus["kind"][rows]
    has = {trait: traits & trait.value > 0 for trait in Trait}
    of_kind = {kind: kinds == number for number, kind in enumerate(KINDS)}
    return {
        "user": corpus["origin"][rows] == ORIGINS.index("user"),
        "tool": of_kind["tool"],
        "memory": of_kind["memory"] | of_kind["checkpoint"],
        # A session is none the worse for a program having started it.
        "machine_written": has[Trait.MACHINE_WRITTEN] * (not plan.by_session),
        "abandoned": has[Trait.ABANDONED],
        "named_author": np.isin(corpus["author"][rows], list(candidates.matches.authors)),
        "verbose": np.log(corpus["length"][rows].clip(_LONG_TEXT, 2000) / _LONG_TEXT),
        "asks": has[Trait.ENDS_ASKING],
        "first_person": has[Trait.FIRST_PERSON],
        "reports": has[Trait.REPORTS],
        "tells_period": has[Trait.TELLS_TIME] * bool(plan.period),
        "tells_when": has[Trait.TELLS_TIME] * ("time" in plan.asks),
        "tells_why": has[Trait.GIVES_REASON] * ("reason" in plan.asks),
        "tells_amount": has[Trait.NUMBERS] * ("amount" in plan.asks),
        "tells_name": has[Trait.NAMES] * ("name" in plan.asks),
    }


def _time(scope: Scope, plan: Plan, rows: Ints) -> Columns:
    times = scope.corpus["at"][rows]
    age = (to_micros(scope.now) - times).clip(min=0) / _DAY
    soon_after = np.zeros(len(rows))
    if plan.period:
        # What happened then is often told a few days later.
        late = (times - to_micros(plan.period.end)) / _DAY
        soon_after = np.exp(-late.clip(min=0) / 7) * (late >= 0)
    return {
        "in_period": in_period(plan, times),
        "soon_after_period": soon_after,
        "recency": -np.log1p(age),
    }
