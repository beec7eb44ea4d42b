"""Scores whole sessions: against the query, and against the sessions that match it best."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from yesterlog.projections.lexical.corpus import Corpus, Floats
from yesterlog.projections.lexical.documents import KINDS, document_of
from yesterlog.projections.recall.bm25 import Matches, look_up, rarity, saturate, sum_by
from yesterlog.projections.recall.plan import Term, telling_terms
from yesterlog.projections.recall.scope import Scope

_USER = KINDS.index("user")
_K1 = 1.2
_B = 0.75
_NOT_A_PROMPT = 0.04
_SEED_SESSIONS = 2
_SEED_PROMPTS = 8
_SEED_CHARS = 1500
_SEED_TERMS = 80


@dataclass(frozen=True)
class SessionScores:
    """Each has an entry for each thread."""

    words: Floats
    """BM25 of the session as one text."""
    prompts: Floats
    """The same, counting little but the user's words, which say what it was about."""
    cover: Floats
    """The share of the question's subject that it holds."""


def score_sessions(corpus: Corpus, matches: Matches) -> SessionScores:
    threads = len(corpus.thread_lengths)
    threaded = corpus.thread[matches.row] > 0
    rows, counts = matches.row[threaded], matches.count[threaded]
    keys = matches.term[threaded] * threads + corpus.thread[rows]
    keys, inverse = np.unique(keys, return_inverse=True)
    term, thread = np.divmod(keys, threads)
    everywhere = sum_by(inverse, counts.astype(float), len(keys))
    prompted = sum_by(inverse, counts * (corpus["kind"][rows] == _USER) * 1.0, len(keys))
    lengths = corpus.thread_lengths[thread] * (threads - 1) / (corpus.thread_lengths[1:].sum() or 1)
    asked = np.array([matches.terms[index].weight for index in matches.read])
    holders = np.bincount(term, minlength=len(asked))
    prompters = np.bincount(term[prompted > 0], minlength=len(asked))
    words = (asked * rarity(holders, threads))[term] * saturate(everywhere, lengths, _K1, _B)
    prompted += _NOT_A_PROMPT * saturate(everywhere, lengths, k1=10, b=_B)
    weights = asked * rarity((holders + prompters) / 2, threads)
    prompts = weights[term] * saturate(prompted, lengths, _K1, b=0)
    stakes = matches.stakes[matches.read][term]
    return SessionScores(*(sum_by(thread, part, threads) for part in (words, prompts, stakes)))


def kinship(scope: Scope, scores: SessionScores) -> Floats:
    """How much each session's prompts resemble those of the best sessions, from 0 to 1.

    A subject that runs over several sessions is often named in only one of them.
    """
    corpus = scope.corpus
    seeds = [
        t for t in np.argsort(-scores.prompts, kind="stable")[:_SEED_SESSIONS] if scores.prompts[t]
    ]
    prompts = np.flatnonzero(scope.eligible & (corpus["kind"] == _USER))
    rows = [
        row for seed in seeds for row in prompts[corpus.thread[prompts] == seed][:_SEED_PROMPTS]
    ]
    events = scope.log.by_positions(corpus["position"][rows].tolist())
    documents = filter(None, (document_of(events[position]) for position in sorted(events)))
    counts = Counter(
        term for found in documents for term in telling_terms(found.text[:_SEED_CHARS])
    )
    terms = [Term(text, 1 + math.log(n), 1) for text, n in counts.most_common(_SEED_TERMS)]
    if not terms:
        return np.zeros(len(scores.prompts))
    likeness = score_sessions(corpus, look_up(scope, terms)).prompts
    return np.minimum(likeness / (np.delete(likeness, seeds).max() or 1), 1)
