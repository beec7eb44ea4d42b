"""Recall in large stores."""

import shutil
import statistics
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from unittest.mock import patch

import apsw
import numpy as np

from evals.speed.timing import Row, in_turns
from evals.speed.workload import LARGE, SMALL, SMALL_STEPS, WORDS_ONLY, Workload
from evals.systems.baselines import keywords
from yesterlog.api import Memory, Settings
from yesterlog.projections.recall import bm25, router
from yesterlog.projections.vector.projection import load_sqlite_vec

_DIMENSIONS = 384
_WARM_UP = 5


def against_baselines(workload: Workload) -> Iterator[Row]:
    home, size = workload.home(workload.size), f"{workload.size:,}"
    query = np.ones(_DIMENSIONS, np.float32).tobytes()
    with (
        closing(_baseline(workload)) as db,
        Memory.open(home, settings=Settings()) as hybrid,
        Memory.open(home, settings=WORDS_ONLY) as lexical,
    ):

        def fts5(text: str) -> object:
            any_word = " OR ".join(f'"{word}"' for word in keywords(text))
            return list(db.execute("SELECT rowid FROM words(?) ORDER BY rank LIMIT 10", [any_word]))

        def scan(text: str) -> object:
            return list(db.execute("SELECT rowid FROM vectors WHERE v MATCH ? AND k = 10", [query]))

        works = (partial(hybrid.recall, project=LARGE), partial(lexical.recall, project=LARGE))
        in_turns(workload.questions[:_WARM_UP], *works, fts5, scan)
        ours, words, bare_words, bare_scan = in_turns(workload.questions, *works, fts5, scan)
        issues = [question.text for question in workload.history.questions[:20]]
        pasted, bare_pasted = in_turns(issues, works[1], fts5)
    both = np.add(bare_words, bare_scan)
    for p in (50, 95):
        yield Row(f"Recall, {size} steps, p{p}", "ms", *_percentiles(p, ours, both), 1 / 4)
    for p in (50, 95):
        yield Row(f"The same, no vectors, p{p}", "ms", *_percentiles(p, words, bare_words), 1 / 1.5)
    yield Row("A pasted issue, no vectors, p50", "ms", *_percentiles(50, pasted, bare_pasted))


def against_exhaustive(workload: Workload) -> Iterator[Row]:
    """What the short cuts cost: reading only the rarest terms, and scoring only candidates."""
    with Memory.open(workload.home(workload.size), settings=WORDS_ONLY) as memory:

        def quality() -> float:
            found = []
            for question in workload.history.questions:
                hits = memory.recall(question.text, project=LARGE, by="session", k=50).hits
                # Each session is there once for every repeat of the transcripts.
                originals = dict.fromkeys((hit.session or "").rpartition("-")[0] for hit in hits)
                found.append(bool(question.gold & set(islice(originals, 5))))
            return 100 * statistics.mean(found)

        def top_ten() -> list[set[str]]:
            asked = (memory.recall(text, project=LARGE) for text in workload.questions)
            return [{hit.id for hit in answer.hits} for answer in asked]

        ours, our_hits = quality(), top_ten()
        with patch.object(router, "DEPTH", 5000), patch.object(bm25, "POSTINGS_BUDGET", 10**9):
            exhaustive, all_hits = quality(), top_ten()
    yield Row("SWE-ContextBench hit@5 in that store, against exhaustive", "%", ours, exhaustive)
    shared = sum(len(a & b) for a, b in zip(our_hits, all_hits, strict=True))
    yield Row(
        "Exhaustive top 10 that recall also gives", "%", 100 * shared / sum(map(len, all_hits))
    )


def at_ten_times_the_size(workload: Workload) -> Iterator[Row]:
    size = 10 * workload.size
    with (
        Memory.open(workload.home(size), settings=Settings()) as huge,
        Memory.open(workload.home(size // 10), settings=Settings()) as large,
        Memory.open(workload.home(0), settings=Settings()) as alone,
    ):
        homes = ((huge, LARGE), (large, LARGE), (huge, SMALL), (alone, SMALL))
        works = [partial(memory.recall, project=project) for memory, project in homes]
        in_turns(workload.questions[:_WARM_UP], *works)
        times = in_turns(workload.questions, *works)
    for p in (50, 95):
        work = f"Recall, {size:,} steps, against a tenth, p{p}"
        yield Row(work, "ms", *_percentiles(p, *times[:2]), 5)
    work = f"A project of {SMALL_STEPS:,} steps in that home, against alone, p50"
    yield Row(work, "ms", *_percentiles(50, *times[2:]), 1.5)


def _percentiles(percent: int, ours: object, baseline: object) -> tuple[float, float]:
    first, second = np.percentile(np.array([ours, baseline]), percent, axis=1)
    return float(first), float(second)


def _baseline(workload: Workload) -> apsw.Connection:
    """The same steps in one FTS5 table, and a made-up float vector for each in sqlite-vec."""
    path = workload.stores / f"baseline-{workload.size}.db"
    if not path.exists():
        dice, building = np.random.default_rng(0), workload.scratch / "baseline.db"
        with closing(apsw.Connection(str(building))) as db:
            load_sqlite_vec(db)
            db.execute("BEGIN; CREATE VIRTUAL TABLE words USING fts5(text, tokenize='porter')")
            db.execute(f"CREATE VIRTUAL TABLE vectors USING vec0(v float[{_DIMENSIONS}])")
            for step in workload.steps(workload.size):
                db.execute(
                    "INSERT INTO words VALUES(?)",
                    [f"{(step['tool'] or {}).get('input', '')} {step['text']}"],
                )
                made_up = dice.standard_normal(_DIMENSIONS, np.float32)
                db.execute("INSERT INTO vectors(v) VALUES(?)", [made_up.tobytes()])
            db.execute("COMMIT")
        shutil.move(building, path)
    db = apsw.Connection(str(path))
    load_sqlite_vec(db)
    return db
