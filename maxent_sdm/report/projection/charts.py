"""The charts of a projection: how the area of the range changes, by pathway and period where the names tell them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Row
from maxent_sdm.report.drawing import plots, style
from maxent_sdm.report.drawing.chart import Chart, Panel
from maxent_sdm.report.drawing.maps import WIDE
from maxent_sdm.report.drawing.plots import Line
from maxent_sdm.report.drawing.sheet import Sheet
from maxent_sdm.report.projection.outlooks import Outcome, Outlook, Place

MOST_BARS = 30
_UNLIMITED = "With unlimited dispersal"
_MOST_THRESHOLDS, _MOST_PERIODS = 6, 6
# From the mildest pathway to the harshest.
_PATHWAY_COLOURS = (style.BLUE, style.SKY, style.GREEN, style.ORANGE, style.RED)


class Estimate(NamedTuple):
    value: float
    span: tuple[float, float] | None = None
    unlimited: float | None = None
    """With --dispersal, what the value would be without that limit."""


Estimates = Mapping[Outlook, Estimate]


def area_chart(baseline: Outlook, outlooks: Sequence[Outlook], thresholds: Sequence[str]) -> Chart:
    """A panel for each threshold, that of the maps first."""
    panels, rows = [], list[Row]()
    for threshold in thresholds[::-1][:_MOST_THRESHOLDS]:
        areas = {each: _area(each.outcome(threshold)) for each in (baseline, *outlooks)}
        rows += [{"threshold": threshold, **row} for row in _rows(areas, "km2")]
        largest = max(max(each.value, each.unlimited or 0, *each.span or ()) for each in areas.values())
        size, unit = (1e6, "million km²") if largest >= 2e6 else (1e3, "thousand km²") if largest >= 2e4 else (1, "km²")
        title = f"Threshold {threshold}" if len(thresholds) > 1 else ""
        draw = partial(_sheet, areas, f"Area of the range ({unit})", size, title)
        panels.append(Panel(f"Chart: area of the range at threshold {threshold}", draw))
    return Chart(panels, rows)


def _area(whole: Outcome) -> Estimate:
    reached = whole.within_reach
    return Estimate(reached.km2, reached.span_km2, whole.km2 if whole.is_limited else None)


def change_chart(baseline: Outlook, changes: Mapping[Outlook, Sequence[float]]) -> Chart:
    """The median and quartiles of many species' changes."""
    estimates = {baseline: Estimate(0.0)}
    for outlook, shares in changes.items():
        if shares:
            low, median, high = (100 * np.quantile(shares, (0.25, 0.5, 0.75))).tolist()
            estimates[outlook] = Estimate(median, (low, high))
    draw = partial(_sheet, estimates, "Change in area of the range (%)", 1, "")
    return Chart(
        [Panel("Chart: change in area over the species", draw)] * (len(estimates) > 1), _rows(estimates, "percent")
    )


def _rows(estimates: Estimates, unit: str) -> list[Row]:
    return [
        {"name": each.name, unit: value, f"low_{unit}": span and span[0], f"high_{unit}": span and span[1]}
        | ({} if unlimited is None else {f"unlimited_{unit}": unlimited})
        for each, (value, span, unlimited) in estimates.items()
    ]


def _sheet(estimates: Estimates, label: str, unit: float, title: str) -> Sheet:
    """The first estimate is the baseline's."""
    numbers = [(value, *(span or (value, value)), unlimited) for value, span, unlimited in estimates.values()]
    table, outlooks = np.array(numbers, float) / unit, list(estimates)
    places = [each.place for each in outlooks[1:] if each.place]
    pathways, periods = (sorted({each[at] for each in places}) for at in (0, 1))
    is_grid = len(set(places)) == len(outlooks) - 1 and len(pathways) <= len(_PATHWAY_COLOURS)
    if is_grid and len(periods) <= _MOST_PERIODS:
        return plots.timeline(_lines(table, places, pathways, periods), ["Baseline", *periods], label, title, WIDE)
    values, low, high, unlimited = table.T
    names = ["Baseline", *(each.title for each in outlooks[1:])]
    series = {"": values} if np.isnan(unlimited).all() else {"Within reach": values, _UNLIMITED: unlimited}
    band = (low, high) if (low < high).any() else None
    return plots.bars(names, series, label, title=title, band=band)


def _lines(table: np.ndarray, places: Sequence[Place], pathways: Sequence[str], periods: Sequence[str]) -> list[Line]:
    """Each starts at the baseline. They are set a little apart, so that their bars do not hide each other."""
    lines = []
    colours = np.linspace(0, len(_PATHWAY_COLOURS) - 1, len(pathways)).round().astype(int)
    for number, pathway in enumerate(pathways):
        own = sorted(
            (periods.index(each.period) + 1, row) for row, each in enumerate(places, 1) if each.pathway == pathway
        )
        steps, rows = np.array([(0, 0), *own]).T
        x = steps + (steps > 0) * 0.06 * (number - (len(pathways) - 1) / 2)
        (values, low, high, unlimited), colour = table[rows].T, _PATHWAY_COLOURS[colours[number]]
        if np.isfinite(unlimited).all():
            lines.append(Line("", x, unlimited, colour, ":", 1.2))
        lines.append(Line(pathway, x, values, colour, marker=style.MARKERS[number], band=(low, high)))
    value, low, high, unlimited = table[:1].T
    lines.append(Line("", np.zeros(1), value, style.BLACK, marker="o", band=(low, high)))
    return lines + [Line(_UNLIMITED, np.zeros(1), value, style.BLACK, ":", 1.2)] * bool(np.isfinite(unlimited[0]))
