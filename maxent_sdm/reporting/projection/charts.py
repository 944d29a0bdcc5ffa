"""The charts of a projection: how the area of the range changes, by pathway and period where the names tell them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Row
from maxent_sdm.projection.results import GroupSummary, SpeciesChanges
from maxent_sdm.projection.scenarios import PathwayPeriod
from maxent_sdm.reporting.drawing import plots, style
from maxent_sdm.reporting.drawing.chart import Chart, Panel
from maxent_sdm.reporting.drawing.maps import WIDE
from maxent_sdm.reporting.drawing.plots import Band, Line
from maxent_sdm.reporting.drawing.sheet import Sheet

MOST_BARS = 30
_UNLIMITED = "With unlimited dispersal"
_MOST_THRESHOLDS, _MOST_PERIODS, _MOST_MARKED = 6, 6, 40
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
    if groups[0].period:
        values, low, high, unlimited = table.T
        band = (low, high) if (low < high).any() else None
        if np.isnan(unlimited).all():
            return _through_time(groups, {"": values}, label, title, band)
        return _through_time(groups, {"Within reach": values, _UNLIMITED: unlimited}, label, title, band)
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


def centre_chart(periods: Sequence[GroupSummary], threshold: str) -> Chart:
    """Where the centre of the range is in each period, from where it was in the first."""
    shifts = [period.area(threshold).shift or (np.nan, 0) for period in periods]
    km, bearing = np.array([(km, np.radians(bearing or 0)) for km, bearing in shifts]).T
    north, east = km * np.cos(bearing), km * np.sin(bearing)
    rows = [{"name": one.name, "north_km": y, "east_km": x} for one, y, x in zip(periods, north, east, strict=True)]
    draw = partial(_through_time, periods, {"North": north, "East": east}, "Shift of the centre (km)", "", None)
    return Chart([Panel("Chart: the centre of the range through time", draw)] if np.nan_to_num(km).any() else [], rows)


def _through_time(
    groups: Sequence[GroupSummary], series: Mapping[str, Floats], label: str, title: str, band: Band | None
) -> Sheet:
    """A few round dates are named, however many periods there are. The `band` is that of the first series."""
    periods = [group.period for group in groups if group.period]
    unit = "M8[Y]" if periods[0].days >= 360 else "M8[M]" if periods[0].days >= 28 else "M8[D]"
    dates = np.array([period.first for period in periods]).astype(unit)
    steps = (dates - dates[0]).astype(int)
    stride = -(-int(steps[-1]) // _MOST_PERIODS) or 1
    if unit == "M8[M]" and stride > 6:
        stride = -(-stride // 12) * 12
    named = (dates[0].astype(int) + np.arange(0, steps[-1] + stride, stride)).astype(unit)
    names = [str(date).removeprefix("0000-") for date in named]
    width, marker = (1.6, "o") if len(periods) <= _MOST_MARKED else (0.7, "")
    lines: list[Line] = []
    if periods[0].name.endswith("-01") and unit == "M8[M]" and stride % 12 == 0:
        names = [name.removesuffix("-01") for name in names]
    for (name, values), colour in zip(series.items(), (style.BLUE, style.ORANGE), strict=False):
        x, known = steps / stride, np.isfinite(values)
        own_band = (band[0][known], band[1][known]) if band and not lines else None
        lines.append(Line(name, x[known], values[known], colour, "-", width, marker, own_band))
    return plots.timeline(lines, names, label, title, WIDE)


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
