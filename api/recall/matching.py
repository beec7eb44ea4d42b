"""Looks a plan's terms up, rarest first, and scores steps and sessions by BM25."""

from dataclasses import dataclass, replace

import numpy as np

from yesterlog.api.recall.plan import Plan, Term
from yesterlog.api.recall.scope import Scope
from yesterlog.api.recall.vocabulary import COMMON_WORDS, STOP_WORDS
from yesterlog.projections.lexical_corpus import Corpus, Floats, Ints
from yesterlog.projections.lexical_terms import words

POSTINGS_BUDGET = 30_000
"""Terms are read until this many postings are. The commonest, which count least, are left out."""

_MAX_TERMS_READ = 96
_ENOUGH_POSTINGS = 300
_K1 = 1.0
_B = 0.5
_SESSION_K1 = 1.5
_SESSION_B = 0.75
_AUTHOR_AS_WORD = 0.2
# As if a small history had this many more documents: alone, it says little about rarity.
_PRIOR_DOCUMENTS = 20


@dataclass(frozen=True)
class Matches:
    terms: list[Term]
    frequencies: Ints
    """For each of the plan's terms. The other per-term arrays have the same length."""
    weights: Floats
    """A term's weight in the query times its rarity."""
    stakes: Floats
    """Its share of the question's subject. A term that nothing holds has a share too."""
    read: Ints
    """Which terms were read; `term` indexes this."""
    term: Ints
    row: Ints
    count: Ints
    score: Floats
    """The postings: eligible row `row` holds a term `count` times, which scores `score`."""
    authors: list[int]
    """The authors that the query names."""


def match(scope: Scope, plan: Plan) -> Matches:
    corpus, db = scope.corpus, scope.db
    authors = _named_authors(corpus, plan)
    names = set(authors.values())
    # Who spoke is a signal of its own. In a text, their name mostly means that they were spoken to.
    terms = [
        replace(term, weight=_AUTHOR_AS_WORD, specific=0, is_name=False)
        if len(plan.terms) > len(names) and names.intersection(term.text.split())
        else term
        for term in plan.terms
    ]
    phrases = {term.text: corpus.postings(db, term.text) for term in terms if " " in term.text}
    frequencies = np.array(
        [len(phrases[t.text][0]) if " " in t.text else corpus.frequency(db, t.text) for t in terms],
        np.int64,
    )
    rarities = rarity(frequencies, len(corpus) + _PRIOR_DOCUMENTS)
    weights = np.array([term.weight for term in terms]) * rarities
    stakes = np.array([term.specific for term in terms]) * rarities

    budget = POSTINGS_BUDGET * max(1, len(corpus) / 100_000) ** 0.5
    read, rows, counts, kept = [], [np.empty(0, np.int64)], [np.empty(0, np.int64)], 0
    for index in np.argsort(-weights, kind="stable").tolist():
        text, frequency = terms[index].text, frequencies[index]
        spent = frequency > budget or len(read) >= _MAX_TERMS_READ
        # Under a narrow filter, the rare terms may all have matched elsewhere.
        if not frequency or (spent and kept >= _ENOUGH_POSTINGS):
            continue
        found, times = phrases.get(text) or corpus.postings(db, text)
        allowed = scope.allows(found)
        read.append(index)
        rows.append(found[allowed])
        counts.append(times[allowed])
        kept += len(rows[-1])
        budget -= frequency

    term = np.repeat(np.arange(len(read)), [len(found) for found in rows[1:]])
    row, count = np.concatenate(rows), np.concatenate(counts)
    score = weights[read][term] * saturate(count, corpus["length"][row] / corpus.mean_length)
    return Matches(
        *(terms, frequencies, weights, stakes / (stakes.sum() or 1), np.array(read, np.int64)),
        *(term, row, count, score, list(authors)),
    )


def session_scores(corpus: Corpus, matches: Matches) -> tuple[Floats, Floats]:
    """For each thread: its BM25 as one document, and the share of the subject that it holds."""
    threads = len(corpus.thread_lengths)
    thread = corpus.thread[matches.row]
    threaded = thread > 0
    keys, inverse = np.unique((matches.term * threads + thread)[threaded], return_inverse=True)
    term, thread_of = np.divmod(keys, threads)
    counts = np.bincount(inverse, matches.count[threaded])
    lengths = (
        corpus.thread_lengths[thread_of] * (threads - 1) / (corpus.thread_lengths[1:].sum() or 1)
    )
    weights = np.array([matches.terms[index].weight for index in matches.read])
    weights = weights * rarity(np.bincount(term, minlength=len(weights)), threads)
    scores = weights[term] * saturate(counts, lengths, _SESSION_K1, _SESSION_B)
    stakes = matches.stakes[matches.read][term]
    return sum_by(thread_of, scores, threads), sum_by(thread_of, stakes, threads)


def sum_by(keys: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(keys, values, size).astype(float, copy=False)


def rarity(frequencies: Ints, documents: int) -> Floats:
    return np.log1p((documents - frequencies + 0.5) / (frequencies + 0.5))


def saturate(counts: Ints | Floats, lengths: Floats, k1: float = _K1, b: float = _B) -> Floats:
    """BM25's term frequency, for lengths relative to the mean."""
    return np.asarray(counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths)))


def _named_authors(corpus: Corpus, plan: Plan) -> dict[int, str]:
    """Each author whose name the query holds, with the term that names them."""
    asked = set() if plan.is_long else {term.text for term in plan.terms}
    return {
        number: term
        for number, name in corpus.authors.items()
        for word, (term, *_) in words(name.partition("@")[0])
        if term in asked and word.lower() not in STOP_WORDS and word.lower() not in COMMON_WORDS
    }
