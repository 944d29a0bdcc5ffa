"""The figures of `sdm niche`."""

from functools import partial

import numpy as np
from contourpy import contour_generator

from maxent_sdm.arrays import Floats
from maxent_sdm.niches.overlap import Overlap
from maxent_sdm.niches.space import CELLS, CENTRES, Axes, Niche
from maxent_sdm.reporting.drawing import plots, style
from maxent_sdm.reporting.drawing.chart import Chart, Panel
from maxent_sdm.reporting.drawing.overlays import draw_lines
from maxent_sdm.reporting.drawing.sheet import Box, Legend, Pen, Plot, Sheet, swatch
from maxent_sdm.reporting.wording import name_parts, p_value
from maxent_sdm.study.labels import Labels

_MOST_DRAWN = 6
_INKS, _PART_INKS = (style.BLUE, style.RED), ("#8fc3e6", "#8c8c8c", "#f3b98b", "#ececec")
_PARTS = style.Classes(("Unfilling", "Stability", "Expansion", "Not open to both"), _PART_INKS)


def niche_charts(axes: Axes, labels: Labels, niches: list[Niche], overlaps: list[Overlap]) -> dict[str, Chart]:
    """By the names of their files. Only the first few pairs are drawn."""
    series = {_axis_name(axes, axis): axes.loadings[:, axis] for axis in (0, 1)}
    draw = partial(plots.bars, list(map(labels, axes.names)), series, "Correlation with the axis", reach=(-1, 1))
    charts = {"axes": Chart([Panel("Each variable's loadings on the two axes", draw)], axes.rows)}
    named = {niche.name: niche for niche in niches}
    for number, overlap in enumerate(overlaps[:_MOST_DRAWN], 1):
        charts[f"niches_{number}"] = _niches(axes, named[overlap.row["a"]], named[overlap.row["b"]])
        charts[f"tests_{number}"] = _tests(overlap)
    return charts


def _axis_name(axes: Axes, axis: int) -> str:
    return f"Axis {axis + 1} ({axes.variance_shares[axis]:.0%} of variance)"


def _niches(axes: Axes, a: Niche, b: Niche) -> Chart:
    panels = [Panel(f"The niche of {own.name}", partial(_alone, axes, own, side)) for side, own in enumerate((a, b))]
    panels.append(Panel("Both niches, and their overlap", partial(_together, axes, a, b)))
    x, y = np.meshgrid(*_scores(axes, CENTRES[:, None]).T, indexing="ij")
    columns = {"axis_1": x, "axis_2": y, "a": a.occupied, "b": b.occupied, "background_a": a.available}
    return Chart(panels, {name: cells.ravel() for name, cells in (columns | {"background_b": b.available}).items()}, 3)


def _alone(axes: Axes, niche: Niche, side: int) -> Sheet:
    ramp, edge = style.Ramp("", ("Blues", "Oranges")[side], -0.1, 1), {"color": _INKS[side], "lw": 0.9}
    density = np.where(niche.occupied > 0, niche.occupied / niche.occupied.max(), np.nan)
    entries = [("Niche", swatch(_INKS[side])), ("Background", edge), ("Half of the background", edge | {"ls": "--"})]
    plot = _plane(axes, ramp.pixels(density.T[::-1]), name_parts(niche.name), entries)
    levels = np.sort(niche.available, axis=None)
    _outline(plot, axes, niche.available, levels[np.searchsorted(levels.cumsum(), levels.sum() / 2)], entries[2][1])
    _outline(plot, axes, niche.available > 0, 0.5, edge)
    return plot.sheet


def _together(axes: Axes, a: Niche, b: Niche) -> Sheet:
    parts = np.array([np.nan, 0, 2, 1])[(a.occupied > 0) + 2 * (b.occupied > 0)]
    parts[np.isfinite(parts) & ((a.available == 0) | (b.available == 0))] = 3
    entries = [(name, swatch(ink, outlined=True)) for name, ink in zip(_PARTS.names, _PARTS.colours, strict=True)]
    plot = _plane(axes, _PARTS.pixels(parts.T[::-1]), [("Both niches", False)], entries)
    for niche, ink, marker in zip((a, b), _INKS, "os", strict=True):
        _outline(plot, axes, niche.available > 0, 0.5, {"color": ink, "lw": 0.9})
        x, y = _scores(axes, np.array([np.average(CENTRES, weights=niche.occupied.sum(on)) for on in (1, 0)]))
        plot.line([x], [y], {"marker": marker, "ms": 5.5, "mfc": ink, "mec": "white"})
    return plot.sheet


def _plane(axes: Axes, pixels: style.Pixels, title: list[tuple[str, bool]], keys: list[tuple[str, Pen]]) -> Plot:
    """A square plot of the two axes, with room below it for two rows of keys."""
    (left, low), (right, high) = axes.ends
    plot = Plot(Sheet(236, 268), Box(42, 64, 182, 182), (left, right), (low, high))
    plot.sheet.heading(title, 133)
    plot.sheet.legend(Legend(keys, 215))
    plot.sheet.image(pixels, plot.box)
    plot.frame(closed=True)
    plot.x_axis(style.round_ticks(left, right, 6), _axis_name(axes, 0))
    plot.y_axis(style.round_ticks(low, high, 6), _axis_name(axes, 1))
    return plot


def _scores(axes: Axes, points: Floats) -> Floats:
    return axes.ends[0] + points * np.ptp(axes.ends, axis=0)


def _outline(plot: Plot, axes: Axes, density: np.ndarray, level: float, pen: Pen) -> None:
    x, y = _scores(axes, ((np.arange(CELLS + 2) - 0.5) / CELLS).clip(0, 1)[:, None]).T
    draw_lines(plot, map(np.asarray, contour_generator(x, y, np.pad(density.T, 1).astype(float)).lines(level)), pen)


def _tests(overlap: Overlap) -> Chart:
    panels, numbers = [], {}
    labels = {"Equivalency": "D in the conditions open to both", "Similarity": "D, corrected for what is available"}
    for (name, label), test in zip(labels.items(), (overlap.equivalency, overlap.similarity), strict=True):
        if test is not None:
            mark = f"Observed (p {'' if test.p < 0.001 else '= '}{p_value(test.p)})", test.observed
            panels.append(Panel(f"{name} test", partial(plots.histogram, test.null, f"{name}: {label}", "Draws", mark)))
            numbers[f"{name.lower()}_d"] = test.null
    return Chart(panels, numbers)
