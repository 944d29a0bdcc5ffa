"""The tables of `sdm predict`: areas by scenario, by group and by zone."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from maxent_sdm.arrays import Row
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.results import ProjectionSummary, RangeArea, ScenarioSummary
from maxent_sdm.tables.writer import write_rows

AREAS_FILE, GROUPS_FILE, ZONES_FILE = "areas.csv", "area_groups.csv", "zones.csv"

_CHANGES = ("gained_km2", "lost_km2", "kept_km2")
_PARTS = ("novel_km2", "reachable_km2", "zones_km2")
_FURTHER = ("shift_km", "shift_bearing", "area_low_km2", "area_high_km2", "novel_share", "reachable_zones_km2")
_ZONE_COLUMNS = ("species", "scenario", "threshold", "zone", "zone_km2", "area_km2")


def table_names(plan: Plan, has_survey: bool) -> list[str]:
    if not plan.thresholds:
        return [AREAS_FILE] * has_survey
    wanted = {AREAS_FILE: True, GROUPS_FILE: bool(plan.groups), ZONES_FILE: plan.zones is not None}
    return [name for name in wanted if wanted[name]]


def write_tables(summary: ProjectionSummary, folder: Path) -> None:
    for name, rows in ((AREAS_FILE, area_rows(summary)), (GROUPS_FILE, group_rows(summary))):
        if rows:
            write_rows(folder / name, rows)
    if summary.zones is not None:
        write_rows(folder / ZONES_FILE, _zone_rows(summary), _ZONE_COLUMNS)


def area_rows(summary: ProjectionSummary) -> list[Row]:
    """The expected area needs no threshold, so a model with a survey has rows without one."""
    groups, surveyed = {name: each.group or None for name, each in summary.scenarios.items()}, _has_survey(summary)
    if not summary.thresholds:
        return [
            {"species": each.species, "scenario": part.name, "group": groups.get(part.name), "expected_km2": km2}
            for each in summary.species
            for part in each.scenarios
            if (km2 := part.expected_km2) is not None
        ]
    return [
        {
            "species": species,
            "scenario": part.name,
            **_fields(part.areas[threshold], ("area_km2", *_CHANGES)),
            "threshold": threshold,
            "group": groups.get(part.name),
            **_fields(part.areas[threshold], (*_PARTS, *_FURTHER)),
            **_fields(part, ["expected_km2"] * surveyed),
        }
        for species, threshold, part in _ranges(summary)
    ]


def group_rows(summary: ProjectionSummary) -> list[Row]:
    surveyed = _has_survey(summary)
    return [
        {
            "species": each.species,
            "threshold": threshold,
            "group": group.name,
            "scenarios": len(group.scenarios),
            "mean_km2": area.mean("area_km2"),
            "min_km2": area.min_km2,
            "max_km2": area.max_km2,
            **{f"mean_{name}": area.mean(name) for name in (*_CHANGES, *_PARTS, "reachable_zones_km2")},
            **({"mean_expected_km2": group.expected_km2} if surveyed else {}),
        }
        for each in summary.species
        for threshold in summary.thresholds
        for group in each.groups
        for area in [group.area(threshold)]
    ]


def _zone_rows(summary: ProjectionSummary) -> Iterator[Row]:
    """One at a time, since there may be millions."""
    assert summary.zones is not None
    for species, threshold, part in _ranges(summary):
        area = part.areas[threshold]
        assert area.by_zone is not None
        for cells in zip(summary.zones.names, summary.zones.km2.tolist(), area.by_zone.tolist(), strict=True):
            yield dict(zip(_ZONE_COLUMNS, (species, part.name, threshold, *cells), strict=True))


def _ranges(summary: ProjectionSummary) -> Iterator[tuple[str, str, ScenarioSummary]]:
    for each in summary.species:
        for threshold in summary.thresholds:
            yield from ((each.species, threshold, part) for part in each.scenarios)


def _has_survey(summary: ProjectionSummary) -> bool:
    return any(each.scenarios[0].expected_km2 is not None for each in summary.species)


def _fields(area: RangeArea | ScenarioSummary, names: Iterable[str]) -> Row:
    return {name: getattr(area, name) for name in names}
