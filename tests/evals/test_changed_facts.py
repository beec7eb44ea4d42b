import json

import pytest

from evals import changed_facts
from evals.model import EvalError


def test_pairs_are_scored_through_remember_dream_and_recall(tmp_path, capsys):
    pairs = [
        ("The queue size is 10.", "The queue size is 50.", True),
        ("The queue size is 10.", "Lunch is at noon.", True),
        ("Billing uses Postgres.", "Search uses SQLite.", False),
        ("The cache size is 10.", "The cache size is 50.", False),
    ]
    path = tmp_path / "pairs.jsonl"
    lines = (dict(zip(("older", "newer", "replaces"), pair, strict=True)) for pair in pairs)
    path.write_text("\n".join(map(json.dumps, lines)))

    changed_facts.main([str(path), "--no-vectors", "--json"])

    assert json.loads(capsys.readouterr().out) == {
        "replaced facts retired": {"count": 1, "of": 2},
        "new value first": {"count": 1, "of": 2},
        "true facts retired": {"count": 1, "of": 2},
        "true facts shown as a conflict": {"count": 0, "of": 2},
    }


@pytest.mark.parametrize(("together", "retired"), [(False, False), (True, True)])
def test_pairs_bear_on_each_other_only_when_they_are_together(together, retired):
    pairs = [
        changed_facts.Pair("still true", "The queue size is 10.", "Lunch is at noon."),
        changed_facts.Pair("still true", "Billing uses Postgres.", "The queue size is 50."),
    ]
    outcomes = changed_facts.run(pairs, vectors=False, together=together)
    assert [outcome.retired for outcome in outcomes] == [retired, False]


def test_a_line_that_is_no_pair_is_refused(tmp_path):
    path = tmp_path / "pairs.txt"
    path.write_text("[replaced]\nonly one note\n")
    with pytest.raises(EvalError, match="only one note"):
        changed_facts.read_pairs(path)
