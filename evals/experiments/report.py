"""A summary as text for the terminal, and as one HTML file that needs nothing else."""

from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from evals import tables
from evals.experiments.plots import plot
from evals.experiments.summary import FEWEST_PAIRS, MARGIN, Summary
from evals.runner import Estimate

_COSTS = {"dollars": "US dollars a task", "tokens": "tokens a task", "seconds": "seconds a task"}
_FORMATS = {"tokens": ",.0f", "seconds": ".1f", "dollars": ".5f"}
_MEANINGS = {
    "relevancy": "The share of the retrieved items that are evidence for the task.",
    "recency": "How often the first retrieved item is the newest piece of evidence.",
    "efficiency": "Tokens from memory over all tokens. It is a share of the cost, not a score.",
    "dollars": "A task's tokens at the configured prices. The judge is not included.",
    "forward transfer": "Resolved, less the same model's without memory, after the first task.",
    "backward transfer": "Resolved in a retest at the end of the sequence, less the first time.",
    "forgetting": "The share of tasks that were resolved at first and not in the retest.",
    "verdict": (
        f"Cells match if the interval of their difference lies within {MARGIN} of zero."
        f" A verdict needs {FEWEST_PAIRS} shared tasks, and is not corrected for the others."
    ),
}
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2rem; font-size: 1.15rem }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(20rem, 1fr)); gap: 1rem }
.scroll { overflow-x: auto }
svg { width: 100%; max-width: 36rem; font-size: 12px; fill: currentColor }
.grid { stroke: currentColor; opacity: .15 }
.key { display: flex; flex-wrap: wrap; gap: .2rem 1.2rem; padding: 0; list-style: none }
.key svg { width: 14px; height: 14px; margin-right: .3rem; vertical-align: -2px }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .7rem; border-bottom: 1px solid #8884; text-align: left }
td { white-space: nowrap; vertical-align: top }
small { display: block; opacity: .7 }
dt { font-weight: 600 } dd { margin: 0 0 .4rem }
"""


class _Table(NamedTuple):
    title: str
    rows: list[list[str]]


def as_text(summary: Summary) -> str:
    shown = [table for table in _tables(summary) if not table.title.endswith("by type")]
    parts = (f"{title}\n\n{tables.table(_on_one_line(rows))}" for title, rows in shown)
    return "\n\n".join([f"{summary.benchmark}: {_scope(summary)}", *parts])


def as_html(summary: Summary) -> str:
    title, found = escape(f"Memory experiment: {summary.benchmark}"), list(_tables(summary))
    columns = {name for table in found for name in table.rows[0]}
    meanings = [f"<dt>{n}</dt><dd>{text}</dd>" for n, text in _MEANINGS.items() if n in columns]
    settings = "; ".join(f"{name}: {value}" for name, value in summary.settings.items())
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>",
            f"<p>{escape(_scope(summary))}<small>{escape(settings)}</small></p>",
            "<h2>Quality against cost</h2>",
            plot(summary, _COSTS),
            *map(_html_table, found),
            f"<h2>How to read this</h2><dl>{''.join(meanings)}</dl></html>",
        ]
    )


def _scope(summary: Summary) -> str:
    return (
        f"{summary.tasks} of {summary.of_tasks} tasks. Figures are means for a task, and brackets"
        " hold 95% bootstrap intervals."
    )


def _tables(summary: Summary) -> Iterator[_Table]:
    cells, headline = [cell for cell in summary.cells if cell.metrics], summary.headline
    metrics = list(dict.fromkeys(name for cell in cells for name in cell.metrics))
    if not any(cell.dollars for cell in cells):
        metrics = [name for name in metrics if name != "dollars"]
    metrics.sort(key=lambda name: (name != headline, name in _COSTS, name == "efficiency"))
    if metrics:
        rows = [[c.name, *(_figure(name, c.metrics) for name in metrics)] for c in cells]
        yield _Table("Cells", [["", *metrics], *rows])
    if summary.comparisons:
        compared = [name for name in metrics if name == headline or name in _COSTS]
        rows = [
            [c.cell, c.against, c.verdict, str(c.differences[headline].n)]
            + [_figure(name, c.differences, "+") for name in compared]
            for c in summary.comparisons
        ]
        header = ["", "against", "verdict", "n", *compared]
        yield _Table("Differences, paired by task", [header, *rows])
    if types := sorted({type for cell in cells for type in cell.by_type}):
        rows = [[c.name, *(_figure(type, c.by_type) for type in types)] for c in cells]
        yield _Table(f"{headline[0].upper()}{headline[1:]} by type", [["", *types], *rows])
    rows = [
        [c.name, c.model, f"{c.done} of {c.planned}", f"${c.dollars:.2f}", "; ".join(c.notes)]
        for c in summary.cells
    ]
    yield _Table("What was measured", [["", "model", "done", "cost", "notes"], *rows])


def _figure(name: str, figures: dict[str, Estimate], sign: str = "") -> str:
    if (value := figures.get(name)) is None:
        return ""
    form = sign + _FORMATS.get(name, ".2f")
    fewer = f" n={value.n}" if value.n < max(other.n for other in figures.values()) else ""
    return f"{value.mean:{form}}\n[{value.low:{form}}, {value.high:{form}}]{fewer}"


def _on_one_line(rows: list[list[str]]) -> list[list[str]]:
    return [[text.replace("\n", " ") for text in row] for row in rows]


def _html_table(table: _Table) -> str:
    def cell(text: str) -> str:
        main, _, interval = escape(text).partition("\n")
        return f"<td>{main}<small>{interval}</small></td>"

    head = "".join(f"<th>{escape(name)}</th>" for name in table.rows[0])
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in table.rows[1:])
    content = f"<table><tr>{head}</tr>{body}</table>"
    return f'<h2>{escape(table.title)}</h2><div class="scroll">{content}</div>'
