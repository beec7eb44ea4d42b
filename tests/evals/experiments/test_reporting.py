"""Grading and summing up, from results that the tests make up."""

import json
import re
from pathlib import Path

import pytest

from evals.experiments.config import Cell, Model, Price, Usage
from evals.experiments.store import Plan, PlannedCell, Result, Store
from evals.experiments.summary import summarise, verdict
from evals.runner import estimate

MODEL = Model(name="<script>made-up", window=1000, prices=(Price(1, 1),))


def experiment(folder, benchmark, headline, **cells):
    store, planned = Store(folder), []
    for memory, results in cells.items():
        keys = [f"{memory}{place}" for place in range(len(results))]
        for key, result in zip(keys, results, strict=True):
            store.checkpoint(key, result)
        planned.append(PlannedCell(Cell("m", MODEL, memory), keys))
    counts = {"tasks": len(keys), "of_tasks": len(keys)}
    plan = Plan(benchmark=benchmark, headline=headline, settings={}, cells=planned, **counts)
    store.write("plan", plan)
    return store


def patches(tasks="abcd", **fields):
    return [Result(task=t, type="x", output=f"diff {t}", first=t == "a", **fields) for t in tasks]


def answers(scores, tokens=100):
    return [
        Result(task=str(n), type="x", scores={"accuracy": score}, requests=[Usage(tokens)])
        for n, score in enumerate(scores)
    ]


def grade(lab, prefix, **ids):
    """A report as the SWE-bench grader names and fills it."""
    (path,) = (lab.out / "predictions").glob(f"{prefix}-{'?' * 10}.json")
    report = Path(f"{path.stem}.{path.stem}.json")
    report.write_text(json.dumps({f"{kind}_ids": list(tasks) for kind, tasks in ids.items()}))
    return report


def test_predictions_go_out_and_the_graders_reports_come_back(lab):
    with_memory = patches() + patches(retest=True)
    experiment(lab.out, "swe-bench-cl", "resolved", yesterlog=with_memory, none=patches())

    before = lab.evals("report", lab.out)
    assert "4 not graded" in before.out and "resolved" not in before.out
    commands = re.findall(r"--predictions_path (\S+) --run_id (\S+)", before.err)
    assert len(commands) == 3
    path, name = commands[0]
    first = json.loads(Path(path).read_text())[0]
    assert first == {"instance_id": "a", "model_name_or_path": name, "model_patch": "diff a"}

    reports = [
        grade(lab, "m-yesterlog", resolved="abc", error="d"),
        grade(lab, "m-yesterlog-retest", resolved="ad", unresolved="bc"),
        grade(lab, "m-none", resolved="b", unresolved="ac", empty_patch="d"),
    ]
    after = lab.evals("report", lab.out, "--grades", *reports, "--json")
    assert "run_evaluation" not in after.err
    summary = json.loads(after.out)
    means = {name: figure["mean"] for name, figure in summary["cells"][0]["metrics"].items()}
    assert means["resolved"] == 0.75
    assert means["forward transfer"] == pytest.approx(1 / 3)
    assert (means["forgetting"], means["backward transfer"]) == (0.5, -0.25)
    assert summary["cells"][0]["notes"] == ["1 grader errors, counted as unresolved"]
    assert summary["comparisons"][0]["differences"]["resolved"]["mean"] == 0.5


def test_a_report_on_other_patches_is_refused(lab):
    experiment(lab.out, "swe-bench-cl", "resolved", none=patches())
    lab.evals("report", lab.out)
    stale = grade(lab, "m-none", resolved="abcd")
    experiment(lab.out, "swe-bench-cl", "resolved", none=patches("abce"))
    assert "not named after" in lab.evals("report", lab.out, "--grades", stale).err
    stale.write_text("{}")
    assert "not a grader's report" in lab.evals("report", lab.out, "--grades", stale).err


def test_swe_contextbench_gets_a_file_for_each_task(lab):
    experiment(lab.out, "swe-contextbench", "resolved", none=patches("a"))
    assert "./evaluation.sh m-none-" in lab.evals("report", lab.out).err
    (path,) = lab.out.glob("predictions/*/a_preds.json")
    assert json.loads(path.read_text())["a"]["model_patch"] == "diff a"


def test_differences_are_paired_over_the_tasks_that_both_cells_did(lab):
    low = [n % 2 / 2 for n in range(40)]
    high = [score + 0.25 for score in low] + [0, 0]
    store = experiment(lab.out, "locomo", "accuracy", none=answers(low), yesterlog=answers(high))
    (comparison,) = summarise(store, store.plan()).comparisons
    assert (comparison.cell, comparison.verdict) == ("m:yesterlog", "better")
    difference = comparison.differences["accuracy"]
    assert (difference.low, difference.high, difference.n) == (0.25, 0.25, 40)


@pytest.mark.parametrize(
    "wins, losses, ties, expected",
    [
        (10, 0, 0, "too few tasks"),
        (10, 10, 20, "undecided"),
        (0, 0, 40, "undecided"),
        (0, 0, 100, "matches"),
        (20, 20, 960, "matches"),
        (6, 2, 92, "at least matches"),
        (2, 20, 40, "worse"),
    ],
)
def test_no_difference_found_is_not_yet_a_match(wins, losses, ties, expected):
    assert verdict(estimate([1] * wins + [-1] * losses + [0] * ties)) == expected


@pytest.mark.parametrize("tokens, logarithmic", [(300, False), (90_000, True)])
def test_the_page_plots_each_cell_and_needs_nothing_else(lab, tokens, logarithmic):
    experiment(lab.out, "locomo", "accuracy", none=answers([0, 1]), full=answers([1, 1], tokens))
    lab.evals("report", lab.out)
    page = (lab.out / "report.html").read_text()
    assert not re.search(r"<script|<link|src=|href=|url\(|@import", page)
    assert "&lt;script&gt;made-up" in page
    assert ("log scale" in page) == logarithmic
    dollars = re.search(r'aria-label="accuracy against US dollars.*?</svg>', page)[0]
    none, full = ([*map(float, at.split())] for at in re.findall(r"translate\((.*?)\)", dollars))
    assert 0 < none[0] < full[0] < 430 and none[1] > full[1]


def test_a_folder_without_an_experiment_is_named(lab):
    assert "holds no experiment" in lab.evals("report", lab.out).err
