import json

import pytest

from evals import changed_facts
from evals.model import EvalError


def test_pairs_are_scored_through_remember_dream_and_recall(tmp_path, capsys):
    pairs = [
        ("The queue holds 10 jobs.", "The queue holds 50 jobs.", True),
        ("The queue holds 10 jobs.", "Lunch is at noon.", True),
        ("Billing uses Postgres.", "Search uses SQLite.", False),
        ("The cache holds 10 pages.", "The cache holds 50 pages.", False),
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
        changed_facts.Pair("still true", "The queue holds 10 jobs.", "Lunch is at noon."),
        changed_facts.Pair("still true", "Billing uses Postgres.", "The queue holds 50 jobs."),
    ]
    outcomes = changed_facts.run(pairs, vectors=False, together=together)
    assert [outcome.retired for outcome in outcomes] == [retired, False]


def test_a_line_that_is_no_pair_is_refused(tmp_path):
    path = tmp_path / "pairs.txt"
    path.write_text("[replaced]\nonly one note\n")
    with pytest.raises(EvalError, match="only one note"):
        changed_facts.read_pairs(path)


def test_no_held_out_pair_is_among_those_that_shaped_the_rules():
    seen = set(changed_facts.read_pairs(changed_facts.PAIRS / "tuning.txt"))
    held_out = changed_facts.read_pairs(changed_facts.PAIRS / "held_out.txt")
    assert held_out
    assert seen.isdisjoint(held_out)
