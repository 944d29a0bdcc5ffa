"""The tables of `sdm predict`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain

from maxent_sdm.arrays import Row
from maxent_sdm.model.model import Model
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.results import GroupArea, ProjectionSummary, ScenarioSummary
from maxent_sdm.tables.writer import write_rows

AREAS_FILE, GROUPS_FILE = "areas.csv", "area_groups.csv"
_ZONES_FILE, _NOVELTY_FILE, _CHANGES_FILE = "zones.csv", "novelty.csv", "changes.csv"

_CHANGES = ("gained_km2", "lost_km2", "kept_km2")
_PARTS = ("change_percent", "in_training_area_km2", "novel_km2", "reachable_km2", "zones_km2", "reachable_zones_km2")
_FURTHER = (
    "shift_km", "shift_bearing", "area_low_km2", "area_high_km2", "reachable_low_km2", "reachable_high_km2",
    "novel_share", "unlimited_change_percent",
)  # fmt: skip


def table_names(plan: Plan, models: Sequence[Model]) -> list[str]:
    """Those that may be written."""
    wanted = {
        AREAS_FILE: plan.thresholds or any(model.survey for model in models),
        GROUPS_FILE: plan.thresholds and any(scenario.group for scenario in plan.others),
        _ZONES_FILE: plan.zones,
        _NOVELTY_FILE: plan.options.novelty,
        _CHANGES_FILE: plan.thresholds and plan.others and len(models) > 1,
    }
    return [name for name in wanted if wanted[name]]


def write_tables(summary: ProjectionSummary) -> None:
    """Those that have any rows."""
    tables = {
        AREAS_FILE: iter(area_rows(summary)),
        GROUPS_FILE: iter(group_rows(summary)),
        _ZONES_FILE: _zone_rows(summary),
        _NOVELTY_FILE: _novelty_rows(summary),
        _CHANGES_FILE: _change_rows(summary),
    }
    for name, rows in tables.items():
        if first := next(rows, None):
            write_rows(summary.output / name, chain([first], rows), list(first))


def area_rows(summary: ProjectionSummary) -> list[Row]:
    """The expected area needs no threshold, so a model with a survey has rows without one."""
    groups = {scenario.name: scenario.group or None for scenario in summary.plan.scenarios}
    if not summary.threshold:
        return [
            {"species": species.species, "scenario": part.name, "group": groups[part.name], "expected_km2": km2}
            for species in summary.species
            for part in species.scenarios
            if (km2 := part.expected_km2) is not None
        ]
    rows, has_survey = [], _has_survey(summary)
    for species, threshold, part in _ranges(summary):
        area = part.areas[threshold]
        row: Row = {"species": species, "scenario": part.name}
        row |= {name: getattr(area, name) for name in ("area_km2", *_CHANGES)}
        row |= {"threshold": threshold, "group": groups[part.name]}
        row |= {name: getattr(area, name) for name in (*_PARTS, *_FURTHER)}
        if has_survey:
            row["expected_km2"] = part.expected_km2
        rows.append(row)
    return rows


def group_rows(summary: ProjectionSummary) -> list[Row]:
    rows, has_survey = [], _has_survey(summary)
    for species in summary.species:
        for threshold in summary.plan.thresholds:
            for group in species.groups:
                row: Row = {"species": species.species, "threshold": threshold, "group": group.name}
                row |= _group_columns(group.area(threshold))
                if has_survey:
                    row["mean_expected_km2"] = group.expected_km2
                rows.append(row)
    return rows


def _group_columns(area: GroupArea) -> Row:
    row: Row = {"scenarios": len(area.members), "mean_km2": area.km2}
    row["min_km2"], row["max_km2"] = area.extremes("area_km2") or (None, None)
    row |= {f"mean_{name}": area.mean(name) for name in (*_CHANGES, *_PARTS, "unlimited_change_percent")}
    pairs = {
        ("min_change_percent", "max_change_percent"): area.extremes("change_percent"),
        ("area_low_km2", "area_high_km2"): area.span("area"),
        ("reachable_low_km2", "reachable_high_km2"): area.span("reachable"),
        ("shift_km", "shift_bearing"): area.shift,
    }
    for (first, second), pair in pairs.items():
        row[first], row[second] = pair or (None, None)
    return row


def _zone_rows(summary: ProjectionSummary) -> Iterator[Row]:
    """One at a time, since there may be millions."""
    if (zones := summary.plan.zones) is None:
        return
    for species, threshold, part in _ranges(summary):
        start = {"species": species, "scenario": part.name, "threshold": threshold}
        by_zone = part.areas[threshold].by_zone
        assert by_zone is not None and part.zone_suitability is not None
        columns = zones.names, zones.km2.tolist(), by_zone.tolist(), part.zone_suitability.tolist()
        for zone, size, km2, mean in zip(*columns, strict=True):
            yield start | {"zone": zone, "zone_km2": size, "area_km2": km2, "mean_suitability": mean}


def _novelty_rows(summary: ProjectionSummary) -> Iterator[Row]:
    """The share of each map's cells that are novel, and the parts of it in which each variable is the most novel."""
    variables = sorted({name for species in summary.species for name in species.variables})
    for species in summary.species:
        for part in species.scenarios:
            if part.novel_share is not None:
                row: Row = {"species": species.species, "scenario": part.name, "novel_share_of_cells": part.novel_share}
                yield row | {f"most_novel_{name}": part.limiting_shares.get(name, 0.0) for name in variables}


def _change_rows(summary: ProjectionSummary) -> Iterator[Row]:
    if len(summary.species) == 1:
        return
    for threshold in summary.plan.thresholds:
        for position, group in enumerate(summary.species[0].compared):
            if changes := summary.changes(position, threshold):
                yield {"group_or_scenario": group.name, "threshold": threshold, **asdict(changes)}


def _ranges(summary: ProjectionSummary) -> Iterator[tuple[str, str, ScenarioSummary]]:
    for species in summary.species:
        for threshold in summary.plan.thresholds:
            yield from ((species.species, threshold, part) for part in species.scenarios)


def _has_survey(summary: ProjectionSummary) -> bool:
    return any(species.scenarios[0].expected_km2 is not None for species in summary.species)
