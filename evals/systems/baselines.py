"""What a few lines of code achieve. They share no ranking code with Yesterlog."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime

import apsw
import numpy as np

from evals.model import Benchmark, History, Search
from evals.systems.documents import documents, item_of, text_of
from evals.systems.product import default_vectors

_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the of to in on at for from by with and or is are was were be been do does did
        has have had what when where which who whom why how i me my you your he she it his her
        they their we our that this as about would""",
    )
)
_FUSION_CONSTANT = 60


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def keywords(text: str) -> list[str]:
    return [word for word in dict.fromkeys(_words(text)) if word not in _STOP_WORDS]


@contextmanager
def grep(history: History, benchmark: Benchmark) -> Iterator[Search]:
    """`grep -iF` for each keyword: the most keywords first, then the newest."""
    texts = {item: text.lower() for item, text in documents(history, benchmark.unit).items()}

    def search(text: str, now: datetime) -> list[str]:
        words = keywords(text)
        found = Counter({item: sum(w in texts[item] for w in words) for item in reversed(texts)})
        return [item for item, count in found.most_common(benchmark.depth) if count]

    yield search


@contextmanager
def newest(history: History, benchmark: Benchmark) -> Iterator[Search]:
    """No search at all: the latest items, whatever is asked."""
    yield lambda text, now: list(reversed(documents(history, benchmark.unit)))[: benchmark.depth]


@contextmanager
def fts5(history: History, benchmark: Benchmark) -> Iterator[Search]:
    """BM25 over stems, for any of the question's keywords."""
    with _index(history, benchmark) as db:
        yield lambda text, now: _match(db, keywords(text), benchmark.depth)


@contextmanager
def fts5_every_word(history: History, benchmark: Benchmark) -> Iterator[Search]:
    """The same with stop words and repeats kept, which suits long questions better."""
    with _index(history, benchmark) as db:
        yield lambda text, now: _match(db, _words(text), benchmark.depth)


@contextmanager
def vectors(history: History, benchmark: Benchmark) -> Iterator[Search]:
    """Exact cosine search with Yesterlog's default model. A session scores as its best turn."""
    with _by_similarity(history, benchmark) as ranked:
        yield lambda text, now: ranked(text, now)[: benchmark.depth]


@contextmanager
def fusion(history: History, benchmark: Benchmark) -> Iterator[Search]:
    """Reciprocal rank fusion of the top 100 of `fts5` and of `vectors`."""
    with _index(history, benchmark) as db, _by_similarity(history, benchmark) as ranked:

        def search(text: str, now: datetime) -> list[str]:
            scores: dict[str, float] = {}
            for ranking in (_match(db, keywords(text), 100), ranked(text, now)[:100]):
                for rank, item in enumerate(ranking, 1):
                    scores[item] = scores.get(item, 0) + 1 / (_FUSION_CONSTANT + rank)
            return sorted(scores, key=lambda item: -scores[item])[: benchmark.depth]

        yield search


@contextmanager
def _index(history: History, benchmark: Benchmark) -> Iterator[apsw.Connection]:
    with closing(apsw.Connection(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE items USING fts5(item UNINDEXED, text, tokenize=porter)")
        with db:
            rows = documents(history, benchmark.unit).items()
            db.executemany("INSERT INTO items VALUES (?, ?)", rows)
        yield db


def _match(db: apsw.Connection, words: list[str], limit: int) -> list[str]:
    if not words:
        return []
    query = " OR ".join(f'"{word}"' for word in words)
    sql = "SELECT item FROM items WHERE items MATCH ? ORDER BY rank LIMIT ?"
    return [item for (item,) in db.execute(sql, (query, limit))]


@contextmanager
def _by_similarity(history: History, benchmark: Benchmark) -> Iterator[Search]:
    items = [item_of(turn, benchmark.unit) for turn in history.turns]
    with default_vectors() as model:

        def embed(texts: list[str]) -> np.ndarray:
            rows = model.embed(texts)
            assert rows is not None  # default_vectors() has loaded the model
            return rows

        turns = embed([text_of(turn) for turn in history.turns])

        def ranked(text: str, now: datetime) -> list[str]:
            order = np.argsort(-(turns @ embed([text])[0]), kind="stable")
            return list(dict.fromkeys(items[index] for index in order))

        yield ranked
