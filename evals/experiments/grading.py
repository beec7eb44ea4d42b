"""Predictions for the official graders, and their reports read back."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from evals.experiments.config import digest
from evals.experiments.store import Plan, PlannedCell, Result, Store
from evals.model import EvalError

RESOLVED = "resolved"


class _Verdicts(msgspec.Struct):
    resolved_ids: list[str]
    unresolved_ids: list[str] = []
    empty_patch_ids: list[str] = []
    error_ids: list[str] = []
    """A patch that does not apply is among these. The official rate counts them as failures."""


class Submission(NamedTuple):
    """A grader takes one patch for each task, so a cell's retests are a submission of their own."""

    name: str
    """It holds a hash of the patches, so a report on other patches is never taken for theirs."""
    results: list[Result]


def submissions(store: Store, planned: PlannedCell) -> Iterator[Submission]:
    cell, results = planned.cell, store.results(planned)
    for retest in (False, True):
        if made := [r for r in results if r.retest == retest and not r.skipped]:
            patches = digest([(result.task, result.output) for result in made])[:10]
            yield Submission(f"{cell.label}-{cell.memory}{'-retest' * retest}-{patches}", made)


def write_predictions(store: Store, plan: Plan) -> list[str]:
    """Returns the command that grades each submission which has no report yet."""
    commands = []
    for planned in plan.cells:
        for name, results in submissions(store, planned):
            rows = [
                {"instance_id": r.task, "model_name_or_path": name, "model_patch": r.output}
                for r in results
            ]
            path = store.write(f"predictions/{name}", rows).absolute()
            if plan.benchmark == "swe-contextbench":
                for row in rows:
                    id = row["instance_id"]
                    store.write(f"predictions/{name}/{id}_preds", {id: row})
            if store.read(f"grades/{name}", _Verdicts) is None:
                commands.append(_command(plan.benchmark, name, path))
    return commands


def write_hypotheses(store: Store, plan: Plan) -> None:
    """The answers as LongMemEval's own judging script reads them."""
    for planned in plan.cells:
        for name, results in submissions(store, planned):
            rows = [{"question_id": result.task, "hypothesis": result.output} for result in results]
            store.write_file(f"predictions/{name}.jsonl", msgspec.json.Encoder().encode_lines(rows))


def take_report(store: Store, plan: Plan, path: Path) -> None:
    """Both graders name a report after the run's id, which is the submission's name."""
    try:
        verdicts = msgspec.json.decode(path.read_bytes(), type=_Verdicts)
    except (OSError, msgspec.DecodeError) as error:
        raise EvalError(f"{path} is not a grader's report: {error}") from error
    names = (made.name for planned in plan.cells for made in submissions(store, planned))
    if (name := next((name for name in names if name in path.name), None)) is None:
        raise EvalError(f"{path} is not named after any of this experiment's current predictions")
    store.write(f"grades/{name}", verdicts)


def graded(store: Store, planned: PlannedCell) -> tuple[list[Result], int]:
    """The results with their verdicts, where there are any; and how often the grader failed."""
    results, errors = [result for result in store.results(planned) if result.skipped], 0
    for name, made in submissions(store, planned):
        report = store.read(f"grades/{name}", _Verdicts) or _Verdicts([])
        failed = [*report.unresolved_ids, *report.empty_patch_ids, *report.error_ids]
        verdicts = dict.fromkeys(failed, 0.0) | dict.fromkeys(report.resolved_ids, 1.0)
        errors += len(report.error_ids)
        for result in made:
            verdict = {RESOLVED: verdicts[result.task]} if result.task in verdicts else {}
            results.append(msgspec.structs.replace(result, scores=verdict | result.scores))
    return results, errors


def _command(benchmark: str, name: str, path: Path) -> str:
    if benchmark == "swe-contextbench":
        folder = shlex.quote(str(path.with_suffix("")))
        return f"cp {folder}/* predictions/ && ./evaluation.sh {name} lite"
    return (
        "python -m swebench.harness.run_evaluation --dataset_name princeton-nlp/SWE-bench_Verified"
        f" --predictions_path {shlex.quote(str(path))} --run_id {name}"
    )
