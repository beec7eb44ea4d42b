"""Quality against cost, as inline SVG. A shape is a model, and a colour a memory setting."""

import math
from collections.abc import Callable, Mapping
from html import escape

from evals.experiments.config import MEMORY_SETTINGS
from evals.experiments.summary import CellSummary, Summary

_COLOURS = dict(
    zip(MEMORY_SETTINGS, ("#8a8a8a", "#cc79a7", "#e69f00", "#1479c4", "#009e73"), strict=True)
)
_SHAPES = (
    "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
    "M-5-5h10v10h-10z",
    "M0-6L6 5h-12z",
    "M0-7L6 0L0 7L-6 0z",
    "M0 6L6-5h-12z",
)
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 400, 12, 262


def plot(summary: Summary, costs: Mapping[str, str]) -> str:
    """One panel for each cost that some cell has. `costs` gives their labels."""
    cells = [cell for cell in summary.cells if summary.headline in cell.metrics]
    if not cells:
        return f"<p>No cell has a figure for “{escape(summary.headline)}” yet.</p>"
    models = list(dict.fromkeys(cell.model for cell in cells))
    marks = {
        cell.name: f'<path d="{_SHAPES[models.index(cell.model) % len(_SHAPES)]}"'
        f' fill="{_COLOURS[cell.memory]}" fill-opacity=".85"/>'
        for cell in cells
    }
    key = "".join(
        f'<li><svg viewBox="-7 -7 14 14">{mark}</svg>{escape(name)}</li>'
        for name, mark in marks.items()
    )
    panels = "".join(
        _panel(cells, marks, summary.headline, cost, label)
        for cost, label in costs.items()
        if any(cell.metrics[cost].mean for cell in cells)
    )
    return f'<ul class="key">{key}</ul><div class="plots">{panels}</div>'


def _panel(
    cells: list[CellSummary], marks: Mapping[str, str], quality: str, cost: str, label: str
) -> str:
    ticks, across, logarithmic = _axis([cell.metrics[cost].mean for cell in cells])
    label += ", on a log scale" * logarithmic
    parts = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        y = _height(share)
        parts.append(f'<path class="grid" d="M{_LEFT} {y}H{_RIGHT}"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{share:.2f}</text>')
    for tick in ticks:
        x, number = across(tick), f"{tick:,.8f}".rstrip("0").rstrip(".")
        parts.append(f'<path class="grid" d="M{x:.1f} {_TOP}V{_BOTTOM}"/>')
        parts.append(f'<text x="{x:.1f}" y="{_BOTTOM + 18}" text-anchor="middle">{number}</text>')
    for cell in cells:
        score, x = cell.metrics[quality], across(cell.metrics[cost].mean)
        tip = f"{cell.name}: {score.mean:.2f} [{score.low:.2f}, {score.high:.2f}], n = {score.n}"
        parts.append(
            f'<g><title>{escape(tip)}</title><path stroke="{_COLOURS[cell.memory]}"'
            f' d="M{x:.1f} {_height(score.low)}V{_height(score.high)}"/>'
            f'<g transform="translate({x:.1f} {_height(score.mean)})">{marks[cell.name]}</g></g>'
        )
    middle = f'x="{-(_TOP + _BOTTOM) / 2}" y="12" transform="rotate(-90)"'
    return (
        f'<svg viewBox="0 0 430 305" role="img" aria-label="{escape(quality)} against {label}">'
        f'{"".join(parts)}<text {middle} text-anchor="middle">{escape(quality)}</text>'
        f'<text x="{(_LEFT + _RIGHT) / 2}" y="300" text-anchor="middle">{label}</text></svg>'
    )


def _axis(values: list[float]) -> tuple[list[float], Callable[[float], float], bool]:
    """The ticks, where a value lies, and whether the scale is logarithmic."""
    low, high, width = min(values), max(values), _RIGHT - _LEFT
    if low > 0 and high / low > 30:
        first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
        ticks = [10.0**power for power in range(first, last + 1)]
        return ticks, lambda v: _LEFT + width * (math.log10(v) - first) / (last - first), True
    unit = 10.0 ** math.floor(math.log10(high / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 5 >= high)
    ticks = [step * count for count in range(math.ceil(high / step) + 1)]
    return ticks, lambda value: _LEFT + width * value / ticks[-1], False


def _height(share: float) -> float:
    return round(_BOTTOM - share * (_BOTTOM - _TOP), 1)
