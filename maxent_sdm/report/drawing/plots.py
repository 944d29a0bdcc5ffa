"""Curves, bars and the correlation matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from maxent_sdm.data.arrays import Floats, Row
from maxent_sdm.report.drawing import canvas
from maxent_sdm.report.drawing.colour_scales import Ramp
from maxent_sdm.report.drawing.maps import colour_bar

SMALL = (214.0, 150.0)
_UNIT_TICKS = ([0, 0.5, 1], ["0", "0.5", "1"])
_ROW = 13.0

Band = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Line:
    """One without a name is left out of the legend."""

    name: str
    x: Floats
    y: Floats
    colour: str = canvas.BLUE
    style: str = "-"
    width: float = 1.6
    marker: str = ""
    band: Band | None = None
    """The ends of an error bar at each point."""


DIAGONAL = Line("", np.array([0.0, 1]), np.array([0.0, 1]), canvas.GREY, ":", 0.8)


def column(rows: Sequence[Row], name: str) -> Floats:
    return np.array([row.get(name) for row in rows], float)


def response(name: str, x: Floats, y: Floats, band: Band | None, rug: Floats) -> Figure:
    figure, axes = canvas.panel(canvas.label(name, 28), "Suitability", size=SMALL, left=42)
    if band is not None:
        axes.fill(np.append(x, x[::-1]), np.append(band[0], band[1][::-1]), color=canvas.PALE, lw=0)
    axes.plot(x, y, color=canvas.BLUE)
    _strokes(axes, (rug, rug), (np.full(len(rug), -0.09), np.full(len(rug), -0.03)), canvas.INK, 0.5)
    canvas.set_x_range(axes, x[0], x[-1], 4 if 0.01 < np.abs(x).max() < 1e5 else 2)
    axes.set_ylim(-0.09, 1.03)
    axes.set_yticks(*_UNIT_TICKS)
    return figure


def unit_curves(
    x_label: str, y_label: str, lines: Sequence[Line], marks: Mapping[str, float] | None = None, title: str = ""
) -> Figure:
    """Both axes run from 0 to 1. `marks` are named places along the x axis."""
    named = sum(bool(line.name) for line in lines)
    figure, axes = canvas.panel(x_label, y_label, title, size=(canvas.WIDTH, 250), below=_legend_height(named))
    _draw_lines(axes, lines)
    for position, (name, x) in enumerate(sorted((marks or {}).items(), key=lambda mark: mark[1])):
        top = 0.98 - 0.07 * position
        axes.plot([x, x], [0, top], color=canvas.GREY, lw=0.6)
        axes.text(x, top, f" {name} ", size=8, ha="left" if x < 0.8 else "right", va="center", color=canvas.INK)
    axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    axes.set_xticks(*_UNIT_TICKS)
    axes.set_yticks(*_UNIT_TICKS)
    if named:
        canvas.legend_below(figure, 2)
    return figure


def tuning(lines: Sequence[Line]) -> Figure:
    below = _legend_height(len(lines))
    figure, axes = canvas.panel("Regularization multiplier", "Held-out gain", left=54, below=below)
    _draw_lines(axes, [Line(**{**vars(line), "x": np.log2(line.x)}) for line in lines])
    multipliers = np.unique(np.concatenate([line.x for line in lines]))
    axes.set_xticks(np.log2(multipliers), map(canvas.tick_label, multipliers))
    axes.locator_params("y", nbins=5)
    canvas.legend_below(figure, 2)
    return figure


def histogram(values: Floats, x_label: str, y_label: str, mark: tuple[str, float]) -> Figure:
    figure, axes = canvas.panel(x_label, y_label, size=(canvas.WIDTH, 190), below=_legend_height(1))
    low, high = min(values.min(), mark[1]) - 0.02, max(values.max(), mark[1]) + 0.02
    counts, edges = np.histogram(values, 24, (low, high))
    axes.stairs(counts, edges, fill=True, color=canvas.GREY)
    axes.axvline(mark[1], color=canvas.RED, label=mark[0])
    canvas.set_x_range(axes, low, high)
    axes.set_yticks(canvas.round_ticks(0, counts.max(), whole=True))
    canvas.legend_below(figure, 1)
    return figure


def bars(
    names: Sequence[str],
    series: Mapping[str, Floats],
    x_label: str,
    *,
    title: str = "",
    band: Band | None = None,
    reach: tuple[float, float] | None = None,
    mark: tuple[str, float] | None = None,
) -> Figure:
    """A row for each name, from the top. Several series get a legend."""
    labels, count = [canvas.label(name, 22) for name in names], len(series)
    left = 16 + canvas.CHARACTER * max(4, *map(len, labels))
    height = max(len(names), 2) * (_ROW + 5 * (count - 1)) + (58 if title else 44)
    below = _legend_height(count + bool(mark)) if count > 1 or mark else 0
    figure, axes = canvas.panel(x_label, "", title, size=(canvas.WIDTH, height), left=left, below=below)
    rows, thick = np.arange(len(names)), 0.76 / count
    for position, (name, values) in enumerate(series.items()):
        ends = zip(np.nan_to_num(values), rows - 0.38 + position * thick, strict=True)
        boxes = [[(0, top), (end, top), (end, top + thick), (0, top + thick)] for end, top in ends]
        colour = canvas.SKY if band is not None else canvas.COLOURS[position]
        axes.add_collection(PolyCollection(boxes, facecolors=colour, linewidths=0, label=name), autolim=False)
    if band is not None:
        _strokes(axes, band, (rows, rows), canvas.INK, 0.9)
    if mark is not None:
        axes.axvline(mark[1], color=canvas.INK, lw=0.9, ls="--", label=mark[0])
    shown = np.nan_to_num(np.concatenate([*series.values(), [0, mark[1] if mark else 0]]))
    canvas.set_x_range(axes, *(reach or (shown.min() * 1.04, shown.max() * 1.04 if shown.any() else 1)))
    axes.set_ylim(len(names) - 0.4, -0.6)
    _row_labels(axes, labels)
    if below:
        canvas.legend_below(figure, 2)
    return figure


def correlation_matrix(names: Sequence[str], matrix: Floats) -> Figure:
    """The lower triangle, with the numbers where they fit."""
    labels, count = [canvas.label(name, 16) for name in names], len(names) - 1
    size = 9 if count <= 16 else 7
    margin = 12 + canvas.CHARACTER * size / 9 * max(map(len, labels))
    width = canvas.WIDTH if count <= 16 else 400
    side = min(width - margin - 10, 34.0 * count)
    figure = canvas.new_figure(width, side + margin + 50)
    axes = canvas.axes_at(figure, margin + (width - margin - 10 - side) / 2, margin + 42, side, side)
    ramp = Ramp("Pearson's r over the background", "RdBu", -1, 1)
    shown = np.where(np.tri(count, dtype=bool), matrix[1:, :-1], np.nan)
    axes.imshow(ramp.pixels(shown), interpolation="none", aspect="auto")
    _row_labels(axes, labels[1:], size)
    axes.xaxis.set_visible(False)
    axes.spines[:].set_visible(False)
    for column, name in enumerate(labels[:-1]):
        place = column, count - 0.5 + 4 * count / side
        axes.text(*place, name, size=size, rotation=90, rotation_mode="anchor", ha="right", va="center")
    for row, column in zip(*np.tril_indices(count if side / count >= 26 else 0), strict=True):
        r = shown[row, column]
        text, colour = f"{r:z.2f}".replace("-", "−"), "white" if abs(r) > 0.6 else "black"
        axes.text(column, row, text, size=7.5, ha="center", va="center", color=colour)
    colour_bar(figure, ramp, width / 2 - 100, 31, 200)
    return figure


def _row_labels(axes: Axes, labels: Sequence[str], size: float = 9) -> None:
    """As plain text, since each tick would cost five artists."""
    axes.yaxis.set_visible(False)
    for row, name in enumerate(labels):
        axes.text(-0.02, row, name, size=size, ha="right", va="center", transform=axes.get_yaxis_transform())


def _draw_lines(axes: Axes, lines: Sequence[Line]) -> None:
    for line in lines:
        if line.band is not None:
            _strokes(axes, (line.x, line.x), line.band, line.colour, 0.7)
        ring = {"ms": 11, "mfc": "none"} if line.style == "" else {"ms": 3.5}
        style = {"color": line.colour, "ls": line.style, "lw": line.width, "marker": line.marker, **ring}
        axes.plot(line.x, line.y, label=line.name, **style)  # type: ignore[arg-type]


def _strokes(axes: Axes, x: Band, y: Band, colour: str, width: float) -> None:
    """Many straight strokes as one line with gaps."""
    xs, ys = (np.column_stack([*ends, np.full(len(ends[0]), np.nan)]).ravel() for ends in (x, y))
    axes.plot(xs, ys, color=colour, lw=width, solid_capstyle="butt")


def _legend_height(entries: int) -> float:
    return _ROW * -(-entries // 2) + 5 if entries else 0
