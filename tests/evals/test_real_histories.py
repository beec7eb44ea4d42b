import json

import pytest

from evals import runner
from evals.benchmarks import real_histories
from evals.histories.catalog import PUBLISHED
from evals.model import EvalError
from evals.systems.product import PROJECT
from evals.systems.registry import SYSTEMS
from tests.support import day

STEPS = [
    {"role": "user", "text": "The build is red."},
    {"role": "tool", "text": "httpx 0.28 has no proxies argument"},
    {"role": "assistant", "text": "I pinned httpx, as 0.28 dropped an argument."},
]


@pytest.fixture
def asked(tmp_path, monkeypatch):
    """Loads a history with one question, given the step that answers it."""
    monkeypatch.setattr(real_histories, "QUESTIONS", tmp_path)
    monkeypatch.setattr(real_histories, "PUBLISHED", PUBLISHED[-1:])
    folder = tmp_path / PUBLISHED[-1].name
    (folder / "sessions").mkdir(parents=True)
    rows = [
        step | {"session": "s", "ref": str(n), "at": day(n).isoformat()}
        for n, step in enumerate(STEPS)
    ]
    (folder / "sessions/s.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def load(step):
        row = {"question": "why is httpx pinned", "steps": [step]}
        folder.with_suffix(".jsonl").write_text(json.dumps(row))
        return real_histories.HELD_OUT.load(tmp_path)

    return load


def test_a_label_that_names_no_step_is_refused(asked):
    with pytest.raises(EvalError, match="why is httpx pinned"):
        asked("0" * 12)


def test_every_system_ranks_the_steps_that_the_labels_name(asked, memory, tmp_path):
    memory.import_paths(list(tmp_path.glob("*/sessions")), project=PROJECT)
    *_, answer = memory.events(types=["step.recorded"])
    systems = {name: SYSTEMS[name].system for name in ("yesterlog-no-vectors", "fts5")}
    report = runner.run(real_histories.HELD_OUT, asked(answer.envelope.id[:12]), systems)
    assert [scores.metrics["hit@1"].mean for scores in report.systems.values()] == [1, 1]


def test_each_history_has_its_questions():
    for each in PUBLISHED:
        lines = (real_histories.QUESTIONS / f"{each.name}.jsonl").read_text("utf-8").splitlines()
        rows = list(map(json.loads, lines))
        assert len({row["question"] for row in rows if row["steps"]}) == len(rows) >= 20
