"""The charts of a projection: how the area of the range changes, by pathway and period where the names tell them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Row
from maxent_sdm.projection.results import GroupSummary, SpeciesChanges
from maxent_sdm.projection.scenarios import PathwayPeriod
from maxent_sdm.report.drawing import plots, style
from maxent_sdm.report.drawing.chart import Chart, Panel
from maxent_sdm.report.drawing.maps import WIDE
from maxent_sdm.report.drawing.plots import Line
from maxent_sdm.report.drawing.sheet import Sheet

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


Estimates = Mapping[GroupSummary, Estimate]


def area_chart(baseline: GroupSummary, groups: Sequence[GroupSummary], thresholds: Sequence[str]) -> Chart:
    """A panel for each threshold, that of the maps first."""
    panels, rows = [], list[Row]()
    for threshold in thresholds[::-1][:_MOST_THRESHOLDS]:
        areas = {each: _area(each, threshold) for each in (baseline, *groups)}
        rows += [{"threshold": threshold, **row} for row in _rows(areas, "km2")]
        largest = max(max(each.value, each.unlimited or 0, *each.span or ()) for each in areas.values())
        size, unit = (1e6, "million km²") if largest >= 2e6 else (1e3, "thousand km²") if largest >= 2e4 else (1, "km²")
        title = f"Threshold {threshold}" if len(thresholds) > 1 else ""
        draw = partial(_sheet, areas, f"Area of the range ({unit})", size, title)
        panels.append(Panel(f"Chart: area of the range at threshold {threshold}", draw))
    return Chart(panels, rows)


def _area(group: GroupSummary, threshold: str) -> Estimate:
    """Every bar spans all the scenarios and their refits. Dispersal limits only a range after the baseline."""
    area = group.area(threshold)
    if (reachable := area.mean("reachable_km2")) is None:
        return Estimate(area.km2, area.span("area"))
    if group.is_past:
        return Estimate(area.km2, area.span("area"), area.km2)
    return Estimate(reachable, area.span("reachable"), area.km2)


def change_chart(baseline: GroupSummary, changes: Mapping[GroupSummary, SpeciesChanges]) -> Chart:
    """The median and quartiles of many species' changes."""
    estimates = {baseline: Estimate(0.0)}
    for group, change in changes.items():
        estimates[group] = Estimate(
            change.median_percent, (change.lower_quartile_percent, change.upper_quartile_percent)
        )
    draw = partial(_sheet, estimates, "Change in area of the range (%)", 1, "")
    return Chart(
        [Panel("Chart: change in area over the species", draw)] if changes else [], _rows(estimates, "percent")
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
    table, groups = np.array(numbers, float) / unit, list(estimates)
    places = [each.pathway_and_period for each in groups[1:] if each.pathway_and_period]
    pathways, periods = (sorted({each[at] for each in places}) for at in (0, 1))
    is_grid = len(set(places)) == len(groups) - 1 and len(pathways) <= len(_PATHWAY_COLOURS)
    if is_grid and len(periods) <= _MOST_PERIODS:
        return plots.timeline(_lines(table, places, pathways, periods), ["Baseline", *periods], label, title, WIDE)
    order = np.argsort([not group.is_past for group in groups], kind="stable")  # the past comes before the baseline
    values, low, high, unlimited = table[order].T
    names = [groups[at].title if at else "Baseline" for at in order]
    series = {"": values} if np.isnan(unlimited).all() else {"Within reach": values, _UNLIMITED: unlimited}
    band = (low, high) if (low < high).any() else None
    reach = 1.04 * min(np.nanmin(table), 0), 1.04 * max(np.nanmax(table), 0)
    return plots.bars(names, series, label, title=title, band=band, reach=reach if any(reach) else None)


def _lines(
    table: np.ndarray, places: Sequence[PathwayPeriod], pathways: Sequence[str], periods: Sequence[str]
) -> list[Line]:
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
    if np.isfinite(unlimited[0]):
        lines.append(Line(_UNLIMITED, np.zeros(1), value, style.BLACK, ":", 1.2))
    return lines
