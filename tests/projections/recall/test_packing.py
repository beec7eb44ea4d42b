import pytest

from tests.support import step
from yesterlog.projections.recall.pack import excerpt

FILLER = "lorem ipsum dolor sit amet " * 1500


def test_long_steps_show_the_part_that_matched_and_cost_no_hits(memory):
    memory.record([step(f"{FILLER} the quokka {n} escaped {FILLER}") for n in range(12)])
    hits = memory.recall("quokka escaped", project="shop").hits
    assert len(hits) == 10
    assert all("quokka" in hit.text and hit.cut and len(hit.text) <= 1600 for hit in hits)


@pytest.mark.parametrize("budget", [1, 20, 100, 1000])
def test_the_hits_fit_the_budget(memory, budget):
    memory.record([step(f"{FILLER[: 90 * n]} quokka {n}") for n in range(12)])
    hits = memory.recall("quokka", project="shop", budget=budget).hits
    assert 0 < sum(len(hit.text.encode()) for hit in hits) <= 4 * budget
    assert budget == 1 or all("quokka" in hit.text for hit in hits)


@pytest.mark.parametrize("filler", ["some words ", "没有空格的文字"])
def test_an_excerpt_holds_the_match_wherever_it_is(filler):
    for place in range(0, 201, 3):
        text = f"{filler * place} quokka {filler * (200 - place)}"
        for size in (120, 400):
            shown = excerpt(text, size, {"quokka": 1.0})
            assert "quokka" in shown
            assert len(shown.encode()) <= size
