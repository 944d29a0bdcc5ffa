"""Warnings that the areas and distances of a projection may not mean what they seem to."""

import math
from collections.abc import Sequence

import numpy as np

from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.crs import cell_areas_km2
from maxent_sdm.notices import listed, warn
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.results import ScenarioSummary, SpeciesSummary

_MOST_DISTORTION = 0.1
_NOTABLE_GAIN = 0.01  # of the baseline range


def warn_of_gains_by_spreading(species: Sequence[SpeciesSummary], plan: Plan) -> None:
    """With --dispersal, --near-records limits the baseline alone, so even an unchanged climate gives a gain."""
    cases = [
        (each.species, part.name, threshold, area)
        for each in species
        for part in each.scenarios[1:]
        for threshold, area in part.areas.items()
        if area.already_suitable_km2 > _NOTABLE_GAIN * (area.kept_km2 + area.lost_km2)
    ]
    if not cases:
        return
    name, scenario, threshold, area = max(
        cases, key=lambda case: (case[2] == plan.thresholds[-1], case[3].already_suitable_km2)
    )
    count = len({case[0] for case in cases})
    warn(
        f"For {name} in scenario {scenario}, {area.already_suitable_km2 / area.gained_km2:.0%} of the area gained "
        f"(threshold {threshold}) is suitable at the baseline too, but lies over {plan.near_records_km:g} km from the "
        "records. That gain, and the shift that it causes, would show without any change of climate."
        + f" There are such gains for {count:,} species." * (count > 1)
        + " For the effect of the climate alone, leave out either --near-records or --dispersal.",
        "gain-by-spreading",
        name if count == 1 else "",
    )


def warn_of_grid(plan: Plan) -> None:
    grid = plan.stack.grid
    if grid.crs is None:
        units = "degrees" if grid.geometry.geographic else "metres on an equal-area projection"
        warn(
            f"The layers do not state their coordinate system, so areas are computed as if they were in {units}.",
            "assumed-crs",
        )
    if plan.near_records_km is not None or len(plan.scenarios) > 1:
        _warn_of_distorted_distances(grid)
    for option, km in (("--near-records", plan.near_records_km), ("--dispersal", plan.dispersal_km)):
        if km:
            _warn_if_under_a_cell(option, km, grid)


def _warn_if_under_a_cell(option: str, km: float, grid: Grid) -> None:
    if km < (side := grid.cell_size[1] * grid.geometry.most_km_per_unit) * (1 - 1e-9):
        warn(
            f"{option} {km:g} is less than the {side:.3g} km from one row of cells to the next. Distances are measured "
            "between cell centres, so it reaches less ground than it should. Use finer layers, or a longer distance.",
            "under-a-cell",
        )


def _warn_of_distorted_distances(grid: Grid) -> None:
    """Distances on a projected grid are those of the map, and Mercator's are twice too long at 60°."""
    if grid.geometry.km_per_unit is None:
        return
    rows, columns = (np.linspace(0, count - 1, 3).astype(int) for count in (grid.height, grid.width))
    nominal = grid.cell_size[0] * grid.cell_size[1] * grid.geometry.km_per_unit**2
    error = np.abs(np.sqrt(cell_areas_km2(grid, np.repeat(rows, 3), np.tile(columns, 3)) / nominal) - 1).max()
    if error > _MOST_DISTORTION:
        warn(
            f"Distances are measured on the layers' projection, where the true ones differ by up to {error:.0%}. "
            "Areas are not affected. For true distances, use layers in degrees or in a projection made for the region.",
            "distorted-distances",
        )


def warn_of_empty_ranges(species: Sequence[SpeciesSummary], plan: Plan) -> None:
    empty = [each.species for each in species if not any(area.area_km2 for area in each.scenarios[0].areas.values())]
    if empty and plan.near_records_km is not None:
        warn(
            f"No suitable cell lies within {plan.near_records_km:g} km of the records of {listed(empty, 6)}. If the "
            "layers are of another region than the records, leave out --near-records.",
            "empty-range",
        )


def warn_of_empty_zones(plan: Plan, with_data: set[int]) -> None:
    names = plan.zones.names if plan.zones else ()
    if empty := [name for position, name in enumerate(names) if position not in with_data]:
        warn(
            f"There is no cell with data{' in the study area' * bool(plan.area)} under {len(empty):,} of the "
            f"{len(names):,} zones ({listed(empty, 5)}). zones.csv gives them 0 km², although the species "
            "may live there.",
            "zones-without-data",
        )


def warn_of_other_cells(species: Sequence[SpeciesSummary]) -> None:
    differing = {
        part.name: f"{part.name} ({part.cells:,} against {each.scenarios[0].cells:,})"
        for each in species
        for part in each.scenarios[1:]
        if not _covers_same_cells(each.scenarios[0], part)
    }
    if differing:
        warn(
            f"The cells with data are not those of --layers in {listed(differing.values(), 4)}. Change, the shift, and "
            "areas gained, lost and kept count only the cells that have data in both.",
            "scenario-coverage",
        )


def _covers_same_cells(before: ScenarioSummary, after: ScenarioSummary) -> bool:
    if before.area is None or after.area is None:
        return before.cells == after.cells
    balanced = math.isclose(after.area.area_km2 + after.area.lost_km2, before.area.area_km2 + after.area.gained_km2)
    return balanced and before.cells == after.cells
