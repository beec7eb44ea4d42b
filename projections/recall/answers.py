"""Signals for a question put to a history of work, whose answer is mostly in a long reply."""

import numpy as np

from yesterlog.projections.lexical.corpus import NOWHERE, Floats
from yesterlog.projections.lexical.documents import KINDS
from yesterlog.projections.recall.bm25 import Matches, saturate, sum_by
from yesterlog.projections.recall.candidates import Candidates
from yesterlog.projections.recall.neighbours import Neighbours, relative
from yesterlog.projections.recall.plan import Plan
from yesterlog.projections.recall.scope import Scope

_USER, _ASSISTANT, _TOOL = map(KINDS.index, ("user", "assistant", "tool"))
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
    counts = saturate(context.counts(0, 0), lengths[:, None] / _REPLY_TERMS)
    passage = relative(context.in_best_passage(_PASSAGE_SPANS) @ context.weights * said)
    latin = 2 * sum(map(str.isascii, plan.text)) > len(plan.text)
    meaning = usual["meaning"] * (1 if latin else _MEANING_IN_ANOTHER_SCRIPT)

    firsts = corpus.episode[rows]
    episodes = np.unique(firsts, return_inverse=True)[1]
    closest = np.zeros(len(rows))
    np.maximum.at(closest, episodes, meaning)
    request = np.searchsorted(rows, firsts).clip(max=len(rows) - 1)
    episode_words = relative(_episode_words(scope, candidates.matches)[firsts])
    measured = {
        "said_words": relative(counts @ context.weights * said),
        "said_passage": passage,
        "no_vector_passage": passage * np.isnan(candidates.similarity),
        "meaning": meaning,
        "episode_words": np.where(corpus.thread[rows], episode_words, passage),
        "episode_meaning": closest[episodes],
        "request_meaning": meaning[request] * (rows[request] == firsts) * said,
        "reply": reply,
        "conclusion": reply & last,
        "narration": brevity * ~last,
        # "On port 4010" says what it is about only through the question before it.
        "answers_words": brevity * usual["answers_words"],
    }
    measured |= {name: usual[name] for name in _SHARED}
    return {name: np.asarray(values, float) for name, values in measured.items()}


def _episode_words(scope: Scope, matches: Matches) -> Floats:
    """BM25 of all that was said in each episode, at the row of its first step."""
    corpus = scope.corpus
    said = scope.eligible & (corpus["kind"] != _TOOL)
    lengths = sum_by(corpus.episode[said], corpus["length"][said], len(corpus))
    mean = lengths.sum() / max(np.count_nonzero(lengths), 1)
    held = said[matches.row]
    keys = matches.term[held] * len(corpus) + corpus.episode[matches.row[held]]
    keys, inverse = np.unique(keys, return_inverse=True)
    term, episode = np.divmod(keys, len(corpus))
    counts = sum_by(inverse, matches.count[held].astype(float), len(keys))
    scores = saturate(counts, lengths[episode] / (mean or 1), k1=1.2, b=0.75)
    return sum_by(episode, matches.weights[matches.read][term] * scores, len(corpus))
