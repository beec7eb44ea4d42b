"""Looks a plan's terms up, rarest first, and scores steps by BM25."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from yesterlog.projections.lexical.corpus import Corpus, Floats, Ints
from yesterlog.projections.lexical.postings import (
    Postings,
    frequency,
    is_pattern,
    postings,
    terms_starting,
)
from yesterlog.projections.lexical.terms import SHORT_HASH, is_hash, words
from yesterlog.projections.recall.plan import Plan, Term
from yesterlog.projections.recall.scope import Scope
from yesterlog.projections.recall.stop_words import COMMON_WORDS, STOP_WORDS

POSTINGS_BUDGET = 30_000
"""Terms are read until this many postings are. The commonest, which count least, are left out."""

_MAX_TERMS_READ = 96
_ENOUGH_POSTINGS = 300
_K1 = 1.0
_B = 0.5
_LONGEST = 6  # times the mean length; a match in a huge text must still count for something
_AUTHOR_AS_WORD = 0.2
_PREFIX = 5
_STEM_PREFIX = 6
_RARE = 500
_HASH_FORMS = 50
_OTHER_FORM = 0.4
# As if a small history had this many more documents: alone, it says little about rarity.
_PRIOR_DOCUMENTS = 20
_NO_POSTINGS = Postings(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.uint64))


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
    places: NDArray[np.uint64]
    """Where in the row, as in `Postings`."""
    authors: dict[int, str] = field(default_factory=dict)
    """The authors that the query names, each with the term that does."""

    @property
    def unread_stake(self) -> float:
        """The share of the terms that were too common to read, which any text is taken to hold."""
        return float(self.stakes[self.frequencies > 0].sum() - self.stakes[self.read].sum())


def match(scope: Scope, plan: Plan) -> Matches:
    authors = named_authors(scope.corpus, plan)
    names = set(authors.values())
    # Who spoke is a signal of its own. In a text, their name mostly means that they were spoken to.
    terms = [
        replace(term, weight=_AUTHOR_AS_WORD, specific=0, is_name=False)
        if len(plan.terms) > len(names) and names.intersection(term.text.split())
        else term
        for term in plan.terms
    ]
    terms = [term for term in terms if not _is_idle_pair(scope, term)]
    if not plan.is_long:
        terms = _with_hashes(scope, terms)
        terms += _other_forms(scope, terms)
    return replace(look_up(scope, terms), authors=authors)


def look_up(scope: Scope, terms: list[Term]) -> Matches:
    corpus, db = scope.corpus, scope.db
    patterns = {t.text: postings(db, corpus, t.text) for t in terms if is_pattern(t.text)}
    sizes = {text: len(found.rows) for text, found in patterns.items()}
    frequencies = np.array(
        [sizes[t.text] if t.text in sizes else frequency(db, corpus, t.text) for t in terms]
    )
    rarities = rarity(frequencies, len(corpus) + _PRIOR_DOCUMENTS)
    weights = np.array([term.weight for term in terms]) * rarities
    stakes = np.array([term.specific for term in terms]) * rarities

    budget = POSTINGS_BUDGET * max(1, len(corpus) / 100_000) ** 0.5
    read: list[int] = []
    lists, kept = [_NO_POSTINGS], 0
    for index in np.argsort(-weights, kind="stable").tolist():
        text, size = terms[index].text, frequencies[index]
        spent = size > budget or len(read) >= _MAX_TERMS_READ
        # Under a narrow filter, the rare terms may all have matched elsewhere.
        if not size or (spent and kept >= _ENOUGH_POSTINGS):
            continue
        found = patterns.get(text) or postings(db, corpus, text)
        if not (allowed := scope.allows(found.rows)).all():
            found = Postings(found.rows[allowed], found.counts[allowed], found.places[allowed])
        read.append(index)
        lists.append(found)
        kept += len(found.rows)
        budget -= size

    term = np.repeat(np.arange(len(read)), [len(found.rows) for found in lists[1:]])
    row, count, places = map(np.concatenate, zip(*lists, strict=True))
    score = weights[read][term] * saturate(count, corpus["length"][row] / corpus.mean_length)
    return Matches(
        *(terms, frequencies, weights, stakes / (stakes.sum() or 1), np.array(read, np.int64)),
        *(term, row, count, score, places),
    )


def sum_by(keys: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(keys, values, size).astype(float, copy=False)


def rarity(frequencies: Ints | Floats, documents: int) -> Floats:
    return np.log1p((documents - frequencies + 0.5) / (frequencies + 0.5))


def saturate(counts: Ints | Floats, lengths: Floats, k1: float = _K1, b: float = _B) -> Floats:
    """BM25's term frequency, for lengths relative to the mean."""
    return np.asarray(
        counts * (k1 + 1) / (counts + k1 * (1 - b + b * np.minimum(lengths, _LONGEST)))
    )


def _is_idle_pair(scope: Scope, term: Term) -> bool:
    """Two very common words that happen to be adjacent are slow to look up, and add little."""
    if " " not in term.text or term.weight >= 1:
        return False
    return all(frequency(scope.db, scope.corpus, part) > 4 * _RARE for part in term.text.split())


def _with_hashes(scope: Scope, terms: list[Term]) -> list[Term]:
    """A commit is found whether the log holds more of its digits than the query, or fewer."""
    found = {term.text: term for term in terms}
    for term in terms:
        whole, short = term.text, term.text[:SHORT_HASH]
        if whole == short or not is_hash(whole):
            continue
        held = terms_starting(scope.db, scope.corpus, short, _HASH_FORMS)
        shorter = [form for form in held if whole.startswith(form) and form != whole]
        if all(whole.startswith(form) or form.startswith(whole) for form in held):
            forms = [short]  # every form is indexed under it too, and no other hash is
        else:
            forms = [f"{whole}*", *shorter]
        del found[whole]
        found |= {form: replace(term, text=form) for form in forms}
    return list(found.values())


def _other_forms(scope: Scope, terms: list[Term]) -> list[Term]:
    """Prefixes of rare words, for what stemming keeps apart: allergy and allergic."""
    rare = [
        term.text
        for term in terms
        if term.specific == 1 and len(term.text) >= _PREFIX and term.text.isalpha()
        if frequency(scope.db, scope.corpus, term.text) < _RARE
    ]
    prefixes = dict.fromkeys(map(_without_ending, rare))
    return [Term(f"{prefix}*", _OTHER_FORM, _OTHER_FORM) for prefix in prefixes]


def _without_ending(term: str) -> str:
    # A stem has lost its ending already. Cut to five letters, transit would find transaction.
    shortest = _STEM_PREFIX if term.isascii() else _PREFIX
    return term[: max(shortest, len(term) - 2)]


def named_authors(corpus: Corpus, plan: Plan) -> dict[int, str]:
    """Each author whose name the query holds, with the term that names them."""
    asked = set() if plan.is_long else {term.text for term in plan.terms}
    return {
        number: term
        for number, name in corpus.authors.items()
        for word, (term, *_) in words(name.partition("@")[0])
        if term in asked and word.lower() not in STOP_WORDS and word.lower() not in COMMON_WORDS
    }
