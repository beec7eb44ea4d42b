"""Signals for a question put to a history of work, whose answer is mostly in a long reply."""

import numpy as np

from yesterlog.projections.lexical.corpus import NOWHERE, Floats, Ints
from yesterlog.projections.lexical.documents import KINDS, Trait
from yesterlog.projections.recall.bm25 import Matches, rarity, saturate, sum_by
from yesterlog.projections.recall.candidates import Candidates
from yesterlog.projections.recall.neighbours import Neighbours, relative
from yesterlog.projections.recall.plan import Plan
from yesterlog.projections.recall.scope import Scope

_USER, _ASSISTANT, _TOOL = map(KINDS.index, ("user", "assistant", "tool"))
_K1, _B = 1.2, 0.75
_REPLY_TERMS = 150
_BRIEF_TERMS = (8, 60)
_PASSAGE_SPANS = 4
# Small models know English, and find any two texts in another script alike.
_MEANING_IN_ANOTHER_SCRIPT = 0.25
_SHARED = (
    *("words", "all_words", "words_two_before", "session_best"),
    *("user", "memory", "machine_written", "abandoned", "named_author", "tells_why"),
    *("in_period", "soon_after_period", "recency", "link", "hop"),
)


def measure_answers(
    scope: Scope, plan: Plan, candidates: Candidates, context: Neighbours, usual: dict[str, Floats]
) -> dict[str, Floats]:
    corpus, rows = scope.corpus, candidates.rows
    kinds, lengths, following = corpus["kind"][rows], corpus["length"][rows], context.at(1)
    # What was said is compared among itself, since some tool output holds any words.
    said, reply = kinds != _TOOL, kinds == _ASSISTANT
    last = (following == NOWHERE) | (corpus["kind"][following] == _USER)
    brevity = reply * np.log(_BRIEF_TERMS[1] / lengths.clip(*_BRIEF_TERMS)) / 2
    weights = _weights_among_said(scope, candidates.matches)
    counts = saturate(context.counts(0, 0), lengths[:, None] / _REPLY_TERMS, _K1, _B)
    passage = relative(context.in_best_passage(_PASSAGE_SPANS) @ weights * said)
    latin = 2 * sum(map(str.isascii, plan.text)) > len(plan.text)
    meaning = usual["meaning"] * (1 if latin else _MEANING_IN_ANOTHER_SCRIPT)

    firsts = corpus.episode[rows].astype(np.int64)
    distinct, episodes = np.unique(firsts, return_inverse=True)
    closest = np.zeros(len(rows))
    np.maximum.at(closest, episodes, meaning)
    request = np.searchsorted(rows, firsts).clip(max=len(rows) - 1)
    episode_words = relative(_episode_words(scope, candidates.matches, distinct))[episodes]
    measured = {
        "said_words": relative(counts @ weights * said),
        "output_words": usual["words"] * ~said,
        "output_all_words": usual["all_words"] * ~said,
        "said_passage": passage,
        "no_vector_passage": passage * np.isnan(candidates.similarity),
        "meaning": meaning,
        "episode_words": np.where(corpus.thread[rows], episode_words, passage),
        "episode_meaning": closest[episodes],
        "request_meaning": meaning[request] * (rows[request] == firsts) * said,
        "reply": reply,
        "conclusion": reply & last,
        "narration": brevity * ~last,
        "diagnosis": (corpus["traits"][rows] & Trait.DIAGNOSES.value > 0) * ("cause" in plan.asks),
        # "On port 4010" says what it is about only through the question before it.
        "answers_words": brevity * usual["answers_words"],
    }
    measured |= {name: usual[name] for name in _SHARED}
    return {name: np.asarray(values, float) for name, values in measured.items()}


def _weights_among_said(scope: Scope, matches: Matches) -> Floats:
    """A word that is common in code may be rare in what was said, and the other way round."""
    holders = np.bincount(matches.term[scope.said[matches.row]], minlength=len(matches.read))
    asked = np.array([matches.terms[index].weight for index in matches.read])
    return np.asarray(asked * rarity(holders, int(np.count_nonzero(scope.said))))


def _episode_words(scope: Scope, matches: Matches, firsts: Ints) -> Floats:
    """BM25 of all that was said in the episodes that begin at these rows, which are sorted."""
    corpus, said, terms = scope.corpus, np.flatnonzero(scope.said), len(matches.read)
    lengths = sum_by(corpus.episode[said].astype(np.int64), corpus["length"][said], len(corpus))
    mean = lengths.sum() / max(np.count_nonzero(lengths), 1)
    held = np.flatnonzero(scope.said[matches.row])
    episodes = corpus.episode[matches.row[held]]
    places = np.searchsorted(firsts, episodes).clip(max=len(firsts) - 1)
    counts = matches.count[held] * (firsts[places] == episodes)
    table = sum_by(places * terms + matches.term[held], counts.astype(float), len(firsts) * terms)
    scores = saturate(
        table.reshape(len(firsts), terms), lengths[firsts, None] / (mean or 1), _K1, _B
    )
    return scores @ matches.weights[matches.read]
