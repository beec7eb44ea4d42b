"""A report as Markdown tables, which read well in a terminal and paste into the docs."""

from collections.abc import Iterator, Mapping, Sequence

from evals.runner import Estimate, Report

Rows = Mapping[str, Mapping[str, Estimate | None]]


def render(report: Report) -> str:
    heading = (
        f"{report.benchmark}: n = {report.n}, histories = {report.histories}. "
        "Brackets hold 95% bootstrap intervals."
    )
    sections = (f"{title}\n\n{_estimates(rows)}" for title, rows in _sections(report))
    return "\n\n".join([heading, *sections])


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _sections(report: Report) -> Iterator[tuple[str, Rows]]:
    systems, headline = report.systems.items(), report.headline
    yield (
        "All questions",
        {
            name: {headline: s.metrics[headline], "gain over fts5": s.gain_over_fts5} | s.metrics
            for name, s in systems
        },
    )
    for group in next(iter(report.systems.values())).slices:
        yield group.capitalize(), {name: s.slices[group] for name, s in systems}
    yield (
        f"{headline} by type",
        {name: {type: row[headline] for type, row in s.by_type.items()} for name, s in systems},
    )
    yield "Share of questions that got no hit", {name: s.silence for name, s in systems}


def _estimates(rows: Rows) -> str:
    """A line for each measure and a column for each system."""
    lines = [["", "n", *rows]]
    for measure in next(iter(rows.values())):
        cells = [row[measure] for row in rows.values()]
        if known := next(filter(None, cells), None):
            lines.append([measure, str(known.n), *map(_cell, cells)])
    return table(lines)


def _cell(value: Estimate | None) -> str:
    return f"{value.mean:.3f} [{value.low:.2f}, {value.high:.2f}]" if value else ""
