"""Curves, bars and the correlation matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from maxent_sdm.arrays import Floats, Row
from maxent_sdm.reporting.drawing import style
from maxent_sdm.reporting.drawing.fonts import text_width
from maxent_sdm.reporting.drawing.marks import Box
from maxent_sdm.reporting.drawing.sheet import LINE_HEIGHT, Legend, Pen, Plot, Range, Sheet, swatch
from maxent_sdm.reporting.drawing.style import Ramp

_SMALL = (182.0, 148.0)
_LONGEST_LABEL = 26
_UNIT = (-0.01, 1.01)
_UNIT_TICKS = style.round_ticks(0, 1, 5)
_MARK: Pen = {"color": style.BLACK, "lw": 0.9, "ls": "--"}

Band = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Line:
    """One without a name is left out of the legend."""

    name: str
    x: Floats
    y: Floats
    colour: str = style.BLUE
    dashes: str = "-"
    width: float = 1.6
    marker: str = ""
    band: Band | None = None
    """The ends of an error bar at each point."""

    @property
    def pen(self) -> Pen:
        """A marker without a line is a ring, to single out a point of another line."""
        marks = {"ms": 3.5} if self.dashes else {"ms": 10, "mfc": "none"}
        return {"color": self.colour, "ls": self.dashes, "lw": self.width, "marker": self.marker, **marks}


DIAGONAL = Line("", np.array([0.0, 1]), np.array([0.0, 1]), style.GREY, ":", 0.8)


def column(rows: Sequence[Row], name: str) -> Floats:
    return np.array([row.get(name) for row in rows], float)


def response(name: str, x: Floats, y: Floats, band: Band | None, rug: Floats) -> Sheet:
    plot = _plot(_spanning(x), (-0.09, 1.03), size=_SMALL, left=38, below=34 + LINE_HEIGHT)
    if band is not None:
        plot.band(x, *band, style.PALE)
    plot.line(x, y, Line("", x, y).pen)
    rug = rug.clip(*plot.x_range)
    plot.strokes((rug, rug), (-0.09, -0.03), {"color": style.BLACK, "lw": 0.5})
    ticks = style.round_ticks(*plot.x_range)
    plot.x_axis(
        ticks if sum(map(text_width, ticks.values())) < plot.box.width * 0.8 else _ends(ticks), style.wrapped(name, 28)
    )
    plot.y_axis(style.round_ticks(0, 1, 2), "Suitability")
    return plot.sheet


def unit_curves(
    x_label: str, y_label: str, lines: Sequence[Line], marks: Mapping[str, float] | None = None, title: str = ""
) -> Sheet:
    """Both axes run from 0 to 1. `marks` are named places along the x axis."""
    plot = _plot_of(lines, _UNIT, _UNIT, title)
    for position, (name, x) in enumerate(sorted((marks or {}).items(), key=lambda mark: mark[1])):
        top, width = 1 - 0.06 * position, text_width(name, 8) + 3
        plot.line([x, x], [0, top], {"color": style.GREY, "lw": 0.6})
        box = Box(plot.across(x) + (1 if x < 0.8 else -1 - width), plot.up(top) - 10, width, 10)
        plot.sheet.veil(box)
        plot.sheet.text(box.left + width / 2, box.bottom + 2.5, name, size=8)
    plot.x_axis(_UNIT_TICKS, x_label)
    plot.y_axis(_UNIT_TICKS, y_label)
    return plot.sheet


def tuning(lines: Sequence[Line], y_label: str) -> Sheet:
    """The lines' x is the base-2 logarithm of the multiplier."""
    x, y = np.concatenate([line.x for line in lines]), np.concatenate([line.y for line in lines])
    plot = _plot_of(lines, _spanning(x, 0.06), _spanning(y, 0.08), left=56)
    plot.x_axis({power: style.tick_label(2**power) for power in np.unique(x)}, "Regularization multiplier")
    plot.y_axis(style.round_ticks(*plot.y_range, 7), y_label)
    return plot.sheet


def timeline(lines: Sequence[Line], steps: Sequence[str], y_label: str, title: str, width: float) -> Sheet:
    """The lines' x is a position among the steps. The other axis reaches zero."""
    y = np.concatenate([[0], *(part for line in lines for part in (line.y, *(line.band or ())))])
    low, high = _spanning(y, 0.06)
    plot = _plot_of(lines, (-0.3, len(steps) - 0.7), (low if y.min() < 0 else 0, high), title, 52, (width, 215))
    plot.x_axis({at: text.replace("–", "–\n") if len(steps) > 5 else text for at, text in enumerate(steps)})
    plot.y_axis(style.round_ticks(*plot.y_range, 6), y_label)
    return plot.sheet


def histogram(values: Floats, x_label: str, y_label: str, mark: tuple[str, float]) -> Sheet:
    x_range, pen = _spanning(np.append(values, mark[1]), 0.1), {"color": style.RED, "lw": 1.6}
    counts, edges = np.histogram(values, 24, x_range)
    plot = _plot(x_range, (0, counts.max() * 1.05), size=(style.WIDTH, 190), entries=[(mark[0], pen)])
    plot.bars((edges[:-1], edges[1:]), (0, counts), style.GREY)
    plot.line([mark[1]] * 2, plot.y_range, pen)
    plot.x_axis(style.round_ticks(*x_range), x_label)
    plot.y_axis(style.round_ticks(*plot.y_range, whole=True), y_label)
    return plot.sheet


def bars(
    names: Sequence[str],
    series: Mapping[str, Floats],
    x_label: str,
    *,
    title: str = "",
    band: Band | None = None,
    reach: Range | None = None,
    mark: tuple[str, float] | None = None,
) -> Sheet:
    """A row for each name, from the top. A series with a name is in the legend."""
    labels = [style.wrapped(name, _LONGEST_LABEL) for name in names]
    rows, thick = np.arange(len(names)), 0.72 / len(series)
    row_height = max(9 + 5 * len(series), 24 * any("\n" in label for label in labels))
    colours = (style.SKY, style.BLUE) if band is not None else style.COLOURS
    entries = [(name, swatch(colour)) for name, colour in zip(series, colours, strict=False) if name]
    shown = np.nan_to_num(np.concatenate([*series.values(), [0, mark[1] if mark else 0]]))
    plot = _plot(
        reach or (shown.min() * 1.04, shown.max() * 1.04 if shown.any() else 1),
        (len(names) - 0.4, -0.6),
        title,
        size=(style.WIDTH, max(len(names), 2) * row_height + (58 if title else 44)),
        left=12 + max(24, *map(text_width, labels)),
        entries=[*entries, (mark[0], _MARK)] if mark else entries,
    )
    for position, (values, colour) in enumerate(zip(series.values(), colours, strict=False)):
        top = rows - 0.36 + position * thick
        plot.bars((0, np.nan_to_num(values)), (top, top + thick), colour)
    if band is not None:
        middles = rows - 0.36 + thick / 2  # of the first series
        plot.strokes(band, (middles, middles), {"color": style.BLACK, "lw": 0.9})
    if mark is not None:
        plot.line([mark[1]] * 2, plot.y_range, _MARK)
    plot.x_axis(style.round_ticks(*plot.x_range, 5), x_label)
    plot.y_axis(dict(enumerate(labels)))
    return plot.sheet


def correlation_matrix(names: Sequence[str], matrix: Floats) -> Sheet:
    """The lower triangle, with the numbers where they fit. A column has the number of its variable's row."""
    count = len(names)
    step, size = (26.0, 8.5) if count <= 12 else (max(300 / count, 10.0), 7.0)
    shorten = style.wrapped if step > 22 else style.shortened
    labels = [shorten(name, _LONGEST_LABEL if step > 22 else 40) for name in names]
    left = 24 + max(text_width(label, size) for label in labels)
    width, box = max(left + step * (count - 1) + 8, 260), Box(left, 60, step * (count - 1), step * count)
    plot = Plot(Sheet(width, box.height + 64), box, (-0.5, count - 1.5), (count - 0.5, -0.5))
    ramp = Ramp("Pearson's r over the background", "RdBu", -1, 1)
    shown = np.where(np.tri(count, count - 1, -1, dtype=bool), matrix[:, :-1], np.nan)
    plot.sheet.image(ramp.pixels(shown), box)
    for row, label in enumerate(labels):
        y = plot.up(row) - size / 3
        plot.sheet.text(14, y, str(row + 1), "right", size=size, color=style.GREY)
        plot.sheet.text(19, y + label.count("\n") * LINE_HEIGHT / 2, label, "left", size=size)
        if row < count - 1:
            plot.sheet.text(plot.across(row), box.bottom - 11, str(row + 1), size=size, color=style.GREY)
    for row, position in np.transpose(np.tril_indices(count if step > 22 else 0, -1)).tolist():
        r = shown[row, position]
        text, colour = f"{r:z.2f}".replace("-", "−"), "white" if abs(r) > 0.6 else "black"
        plot.sheet.text(plot.across(position), plot.up(row) - 2.5, text, size=7.5, color=colour)
    plot.sheet.colour_bar(ramp, width / 2 - 100, 0, 200)
    return plot.sheet


def _plot(
    x_range: Range,
    y_range: Range,
    title: str = "",
    *,
    size: Range = (style.WIDTH, 250),
    left: float = 46,
    below: float = 34,
    entries: Sequence[tuple[str, Pen]] = (),
) -> Plot:
    """A sheet with one framed plot. `size` leaves out the legend."""
    (width, height), legend = size, Legend(entries, size[0])
    box = Box(left, legend.height + below, width - left - 14, height - below - (22 if title else 8))
    plot = Plot(Sheet(width, height + legend.height, title), box, x_range, y_range)
    plot.sheet.legend(legend)
    plot.frame()
    return plot


def _plot_of(
    lines: Sequence[Line],
    x_range: Range,
    y_range: Range,
    title: str = "",
    left: float = 46,
    size: Range = (style.WIDTH, 250),
) -> Plot:
    plot = _plot(
        x_range, y_range, title, size=size, left=left, entries=[(line.name, line.pen) for line in lines if line.name]
    )
    for line in lines:
        if line.band is not None:
            plot.strokes((line.x, line.x), line.band, {"color": line.colour, "lw": 0.7})
        plot.line(line.x, line.y, line.pen)
    return plot


def _spanning(values: Floats, margin: float = 0.0) -> Range:
    """A range that holds the values, and has some width even when they are all equal."""
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    spare = (high - low) * margin if high - low > 1e-9 * max(abs(low), 1e-200) else abs(low) / 10 or 1.0
    return low - spare, high + spare


def _ends(ticks: Mapping[float, str]) -> dict[float, str]:
    return {tick: ticks[tick] for tick in (min(ticks), max(ticks))}
