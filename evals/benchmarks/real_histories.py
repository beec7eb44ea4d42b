"""Questions that a developer would put to a real history, months later and in everyday words.

The questions are model-written and model-labelled. Each lists the steps that state its answer.
"""

import json
from datetime import timedelta
from functools import partial
from pathlib import Path

from evals import metrics
from evals.files import matches
from evals.histories import history as unpacked
from evals.histories.catalog import PUBLISHED
from evals.model import Benchmark, EvalError, History, Question, Turn, opaque
from evals.sampling import with_strangers
from evals.systems.product import PROJECT, scratch_home
from yesterlog.api import Memory, Settings
from yesterlog.events.bodies.sessions import Step

QUESTIONS = Path(unpacked.__file__).with_name("questions")
_ID_DIGITS = 12
_ASKED_AFTER = timedelta(days=60)


def load(data: Path, *, held_out: bool) -> list[History]:
    names = [each.name for each in PUBLISHED if each.held_out == held_out]
    return with_strangers([_history(data, name) for name in names])


def _history(data: Path, name: str) -> History:
    folder = next((path for path in matches(data, name) if (path / "sessions").is_dir()), None)
    if folder is None:
        raise EvalError(f"found no {name} under {data}: see `python -m evals histories --help`")
    transcripts = tuple(unpacked.History(folder).transcripts)
    with scratch_home() as home, Memory.open(home, settings=Settings(embedder="none")) as memory:
        memory.import_paths(transcripts, project=PROJECT)
        steps = [(event.envelope, event.read(Step)) for event in memory.events(types=[Step.TYPE])]
    ids = {envelope.id[:_ID_DIGITS]: envelope.id for envelope, _ in steps}
    # The baselines are spared tool output, which would only crowd out their answers.
    turns = tuple(
        Turn(envelope.id, envelope.session or "", step.text, envelope.at, step.role)
        for envelope, step in steps
        if step.role != "tool"
    )
    now = max(turn.at for turn in turns) + _ASKED_AFTER
    questions = []
    for row in map(json.loads, (QUESTIONS / f"{name}.jsonl").read_text("utf-8").splitlines()):
        text = row["question"]
        if not (gold := frozenset(ids[id] for id in row["steps"] if id in ids)):
            raise EvalError(f"{folder} lacks the steps that answer {text!r}")
        questions.append(Question(opaque(name, text), text, now, name, gold))
    return History(name, turns, tuple(questions), transcripts=transcripts)


def _benchmark(name: str, which: str, *, held_out: bool) -> Benchmark:
    return Benchmark(
        name=name,
        summary=f"Everyday questions on the {which} real histories: the answer in the top 5",
        unit="step",
        load=partial(load, held_out=held_out),
        metrics={
            "hit@5": metrics.recall_any(5),
            "hit@1": metrics.recall_any(1),
            "hit@10": metrics.recall_any(10),
            "mrr@10": metrics.reciprocal_rank(10),
        },
    )


HELD_OUT = _benchmark("histories", "held-out", held_out=True)
TUNING = _benchmark("histories-tuning", "tuning", held_out=False)
