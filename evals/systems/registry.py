"""The systems that `run` knows by name."""

from functools import partial
from typing import NamedTuple

from evals.model import System
from evals.systems import baselines, mempalace, product


class Entry(NamedTuple):
    system: System
    summary: str
    embeds: bool = False
    by_default: bool = True


SYSTEMS = {
    "yesterlog": Entry(product.yesterlog, "Yesterlog with its default settings", embeds=True),
    "yesterlog-no-vectors": Entry(
        partial(product.yesterlog, vectors=False), "Yesterlog without the embedding model"
    ),
    "grep": Entry(baselines.grep, "the most keywords found as substrings"),
    "fts5": Entry(baselines.fts5, "plain SQLite FTS5: BM25 on stems, stop words dropped"),
    "fts5-every-word": Entry(baselines.fts5_every_word, "the same, stop words and repeats kept"),
    "vectors": Entry(baselines.vectors, "cosine similarity alone", embeds=True),
    "fusion": Entry(baselines.fusion, "reciprocal rank fusion of fts5 and vectors", embeds=True),
    "newest": Entry(baselines.newest, "the latest items; runs only when named", by_default=False),
    "mempalace": Entry(
        mempalace.mempalace,
        f"{mempalace.PINS[0]}, installed on first use; runs only when named",
        embeds=True,
        by_default=False,
    ),
}
