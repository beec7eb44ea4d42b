"""An experiment's results as means and paired differences, with their intervals."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import msgspec

from evals.experiments import grading
from evals.experiments.config import Cell, MemorySetting
from evals.experiments.grading import RESOLVED
from evals.experiments.store import Plan, PlannedCell, Result, Store
from evals.runner import Estimate, estimate

MARGIN = 0.05
"""Two cells match if the whole interval of their difference is this close to zero."""
FEWEST_PAIRS = 30
"""With fewer, a bootstrap interval is too narrow to rest a verdict on."""

Scores = dict[str, dict[str, float]]
"""For each task, its value in each metric."""


class CellSummary(msgspec.Struct, frozen=True):
    name: str
    model: str
    memory: MemorySetting
    planned: int
    done: int
    metrics: dict[str, Estimate]
    by_type: dict[str, Estimate]
    dollars: float
    """For all of its results, retests included, whenever they were paid for."""
    notes: list[str]


class Comparison(msgspec.Struct, frozen=True):
    cell: str
    against: str
    differences: dict[str, Estimate]
    verdict: str


class Summary(msgspec.Struct, frozen=True):
    benchmark: str
    headline: str
    tasks: int
    of_tasks: int
    settings: dict[str, str]
    cells: list[CellSummary]
    comparisons: list[Comparison]


def summarise(store: Store, plan: Plan) -> Summary:
    graded = {planned.cell.name: grading.graded(store, planned) for planned in plan.cells}
    cells = [planned.cell for planned in plan.cells]
    scores = {cell.name: _scores(cell, graded[cell.name][0]) for cell in cells}
    for cell in cells:
        if cell.memory != "none":
            control = scores.get(f"{cell.label}:none", {})
            _add_learning(scores[cell.name], graded[cell.name][0], control)
    subjects = [cell for cell in cells if cell.memory == "yesterlog"] or cells[:1]
    comparisons = (
        _compare(subject.name, other.name, scores, plan.headline)
        for place, subject in enumerate(subjects)
        for other in cells
        if other not in subjects[: place + 1]
    )
    return Summary(
        benchmark=plan.benchmark,
        headline=plan.headline,
        tasks=plan.tasks,
        of_tasks=plan.of_tasks,
        settings=plan.settings,
        cells=[
            _cell(planned, *graded[planned.cell.name], scores[planned.cell.name], plan.headline)
            for planned in plan.cells
        ],
        comparisons=[found for found in comparisons if plan.headline in found.differences],
    )


def verdict(difference: Estimate | None) -> str:
    if difference is None or difference.n < FEWEST_PAIRS:
        return "too few tasks"
    # Where no task differs the bootstrap sees no spread; the rule of three bounds it instead.
    unseen = 3 / difference.n if difference.low == difference.high else 0
    if difference.low - unseen > -MARGIN and difference.high + unseen < MARGIN:
        return "matches"
    if difference.low > 0:
        return "better"
    if difference.high < 0:
        return "worse"
    return "at least matches" if difference.low - unseen > -MARGIN else "undecided"


def _scores(cell: Cell, results: list[Result]) -> Scores:
    scores = {}
    for result in results:
        if not (result.skipped or result.retest):
            tokens = sum(usage.total for usage in result.requests)
            scores[result.task] = result.scores | {
                "efficiency": sum(usage.memory for usage in result.requests) / max(tokens, 1),
                "tokens": tokens,
                "dollars": sum(map(cell.model.dollars, result.requests)),
                "seconds": result.seconds,
            }
    return scores


def _add_learning(scores: Scores, results: list[Result], without_memory: Scores) -> None:
    for result in results:
        own, control = scores.get(result.task, {}), without_memory.get(result.task, {})
        if RESOLVED not in result.scores or RESOLVED not in own:
            continue
        if result.retest:
            own["backward transfer"] = result.scores[RESOLVED] - own[RESOLVED]
            own["forgetting"] = max(own[RESOLVED] - result.scores[RESOLVED], 0)
        elif RESOLVED in control and not result.first:
            own["forward transfer"] = own[RESOLVED] - control[RESOLVED]


def _cell(
    planned: PlannedCell, results: list[Result], errors: int, scores: Scores, headline: str
) -> CellSummary:
    cell, done = planned.cell, [result for result in results if not result.skipped]
    by_type = [
        {result.type: result.scores[headline]}
        for result in done
        if headline in result.scores and not result.retest
    ]
    notes = Counter(f"skipped: {result.skipped}" for result in results if result.skipped)
    notes["not run"] = len(planned.keys) - len(results)
    notes["ran out of time"] = sum(result.timed_out for result in done)
    notes["not graded"] = sum(headline not in result.scores for result in done)
    notes["grader errors, counted as unresolved"] = errors
    return CellSummary(
        name=cell.name,
        model=cell.model.name,
        memory=cell.memory,
        planned=len(planned.keys),
        done=len(done),
        metrics=_estimates(scores.values()),
        by_type=dict(sorted(_estimates(by_type).items())),
        dollars=sum(cell.model.dollars(usage) for result in done for usage in result.requests),
        notes=[f"{count} {note}" for note, count in notes.items() if count],
    )


def _compare(name: str, other: str, scores: Mapping[str, Scores], headline: str) -> Comparison:
    pairs = ((own, scores[other].get(task, {})) for task, own in scores[name].items())
    differences = _estimates(
        {metric: own[metric] - theirs[metric] for metric in own if metric in theirs}
        for own, theirs in pairs
    )
    return Comparison(name, other, differences, verdict(differences.get(headline)))


def _estimates(rows: Iterable[Mapping[str, float]]) -> dict[str, Estimate]:
    columns = defaultdict(list)
    for row in rows:
        for metric, value in row.items():
            columns[metric].append(value)
    return {metric: estimate(values) for metric, values in columns.items()}
