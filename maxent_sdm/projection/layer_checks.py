"""Checking on a sample, before anything is mapped, that the layers can be projected on and compared."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Values
from maxent_sdm.errors import stop
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.cells import read_cells
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.model.input_checks import units_warnings
from maxent_sdm.model.model import Model
from maxent_sdm.notices import decide, listed, note, warn
from maxent_sdm.progress import tracked
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.scenarios import Scenario
from maxent_sdm.study.as_fitted import layers_against_fit, presences_on_grid
from maxent_sdm.study.bioclim import warn_of_impossible_bioclim
from maxent_sdm.study.units import HOW_TO_CONVERT, SameGround, differ, refuse_changing_units, rescaled

_SHORTEST_YEAR = 360  # days, in some climate models
_LATTICE = 80  # cells on a side
_TILE, _MOST_TILES = 256, 12  # a file is decoded a tile at a time, so a sample from a few is quick


class _Sample:
    """The layers' values in evenly spaced cells that have data, in a few parts of the grid."""

    def __init__(self, plan: Plan, variables: Sequence[str]) -> None:
        self._plan, self._variables = plan, variables
        self._series: dict[str, Floats] = {}  # kept, since several checks need each period

    @cached_property
    def _cells(self) -> tuple[Integers, Integers]:
        stack, layer = self._plan.stack, self._plan.baseline.layer(min(self._variables))
        along = (np.unique(np.linspace(0, count - 1, _LATTICE).astype(int)) for count in stack.grid.whole.shape)
        rows, columns = (cells.ravel() for cells in np.meshgrid(*along))
        has_data = np.isfinite(read_cells(stack.using([layer]), rows, columns, jobs=self._plan.threads)[layer])
        tile_of = rows // _TILE * stack.grid.width + columns // _TILE
        tiles = np.unique(tile_of[has_data])
        chosen = has_data & np.isin(tile_of, tiles[:: len(tiles) // _MOST_TILES + 1])
        return rows[chosen], columns[chosen]

    def read(self, layers: Mapping[str, str]) -> dict[str, Floats]:
        """`layers` and the result are by variable."""
        values = self._series if self._plan.baseline.period else {}
        if unread := [layer for layer in layers.values() if layer not in values]:
            values.update(read_cells(self._plan.stack.using(unread), *self._cells, jobs=self._plan.threads))
        return {name: values[layer] for name, layer in layers.items()}


def checked_layers(plan: Plan, models: Sequence[Model]) -> LayerStack:
    """The plan's layers with --rescale applied. Stops for each fault that would give a wrong map."""
    baseline, asked = plan.baseline, plan.options.rescale
    variables = {variable.name: variable for model in models for variable in model.variables}
    quantities = [name for name in variables if not variables[name].categorical]
    sample = _Sample(plan, list(variables))
    if baseline.period and quantities:
        dated = {one.period: {name: one.layer(name) for name in quantities} for one in plan.scenarios if one.period}
        refuse_changing_units({period: sample.read(layers) for period, layers in dated.items()})
    if baseline.period and baseline.period.days < _SHORTEST_YEAR:
        return _checked_seasons(plan, models, quantities, sample)
    at_fit = layers_against_fit(plan.stack, models, {name: baseline.layer(name) for name in quantities}, plan.threads)
    # It is meant for the scenarios' layers, and for the baseline's where that is as far from the fit, or alone.
    replaced = {name for scenario in plan.others for name in scenario.layers} - at_fit.conversions().keys()
    of_baseline = {name: change for name, change in asked.items() if baseline.period or name not in replaced}
    at_fit.refuse_faults(of_baseline, "--layers")
    by_layer = {baseline.layer(name): change for name, change in of_baseline.items()}
    by_layer |= {layer: asked[name] for one in plan.others for name, layer in one.layers.items() if name in asked}
    if at_fit.doubts(of_baseline) and not at_fit.faults(of_baseline, ""):
        warn_of_impossible_bioclim(at_fit.mended(of_baseline))
    unsettled = set(quantities) - at_fit.comparable() - at_fit.conversions().keys() - of_baseline.keys()
    if plan.others or unsettled:
        today = sample.read({name: baseline.layer(name) for name in variables})
        for name, change in (at_fit.conversions() | of_baseline).items():
            today[name] = change.of(today[name])
        for text in units_warnings(models, {name: today[name] for name in unsettled}, HOW_TO_CONVERT):
            warn(text, "other-units")
        if not at_fit.comparable():
            warn_of_impossible_bioclim(today)
        _check_scenarios(plan, models, today, sample)
    return rescaled(plan.stack, by_layer)


def _checked_seasons(plan: Plan, models: Sequence[Model], quantities: Sequence[str], sample: _Sample) -> LayerStack:
    """Seasons rightly differ many times over, so only a dozen of them together can be set against the fit."""
    asked = plan.options.rescale
    if layers := [name for name in quantities if name not in asked]:
        seasons = [sample.read({name: one.layer(name) for name in layers}) for one in plan.scenarios[:12]]
        pooled = {name: np.concatenate([season[name] for season in seasons]) for name in layers}
        for text in units_warnings(models, pooled, HOW_TO_CONVERT):
            warn(text, "other-units")
    return rescaled(plan.stack, {one.layer(name): asked[name] for one in plan.scenarios for name in asked})


def _check_scenarios(plan: Plan, models: Sequence[Model], today: Values, sample: _Sample) -> None:
    classes = {variable.name for model in models for variable in model.variables if variable.categorical}
    faults: defaultdict[str, dict[str, str]] = defaultdict(dict)
    doubts, impossible, changing = {}, {}, set()
    for scenario in tracked(plan.others, "Checking the scenarios", len(plan.others)):
        own = sample.read(scenario.layers)
        changing |= {name for name in own if differ(today[name], own[name])}
        rescale = {name: change for name, change in plan.options.rescale.items() if name in own}
        ground = SameGround(today, {name: own.get(name, today[name]) for name in today if name not in classes})
        for fix, text in ground.faults(rescale, "--layers").items():
            if fix == "impossible" or not scenario.period:  # the units of a series are checked as a whole
                faults[fix][scenario.name] = text
        if pairs := ground.doubts(rescale):
            impossible[scenario.name] = (
                f"{listed(pairs, 4)}, which no real climate can be. Unless you changed some variables and not others "
                "on purpose, give the scenario all of its bioclimatic layers."
            )
        unsettled = own.keys() - classes - ground.comparable() - ground.conversions().keys() - rescale.keys()
        if texts := units_warnings(models, {name: own[name] for name in unsettled}, HOW_TO_CONVERT):
            doubts[scenario.name] = " ".join(texts)
    for texts_by_scenario in faults.values():
        stop(_first_of(texts_by_scenario))
    if impossible and not faults:
        warn(_first_of(impossible), "impossible-bioclim")
    if doubts:
        warn(_first_of(doubts), "other-units")
    lacking = {
        scenario.name: sorted(changing.difference(scenario.layers)) for scenario in plan.others if not scenario.period
    }
    if cases := [f"{scenario} lacks {', '.join(names)}" for scenario, names in lacking.items() if names]:
        stop(
            f"The scenarios do not all have the same variables: {listed(cases, 8)}. Add the missing files. To keep "
            "today's layer in one scenario on purpose, give that scenario a copy of it."
        )


def _first_of(texts: Mapping[str, str]) -> str:
    """`texts` is by scenario."""
    first, *others = texts
    likewise = f" The same goes for {listed(others, 4)}." if others else ""
    return f"Scenario {first}: {texts[first]}{likewise}"


def check_distances(plan: Plan) -> None:
    """Distances run between cell centres, so one that is under a cell reaches no other."""
    side = _cell_side_km(plan.stack.grid)
    judged = plan.others[-1:] if plan.baseline.period else plan.others  # a series may take years to cross a cell
    shortest = min((scenario.dispersal_km for scenario in judged if scenario.dispersal_km), default=side)
    if shortest < side * (1 - 1e-9):
        stop(
            f"--dispersal gives {shortest:.3g} km, which is less than the {side:.3g} km from one cell to the next, so "
            "the species could reach no new ground. If you mean that it cannot spread, give --dispersal 0. Otherwise "
            "use finer cells, as with --align and a finer layer."
        )
    if (km := plan.options.near_records) and km < side * (1 - 1e-9):
        note(
            f"--near-records {km:g} is less than the {side:.3g} km from one cell to the next, so a range holds little "
            "more than the cells of the records.",
            "under-a-cell",
        )


def _cell_side_km(grid: Grid) -> float:
    """From one row to the next, in the middle of the grid."""
    if not grid.geometry.distortion:
        return grid.cell_size[1] * grid.geometry.most_km_per_unit
    centres = grid.centres(np.array([-0.5, 0.5]) + (grid.height - 1) / 2, np.full(2, (grid.width - 1) / 2))
    return float(np.linalg.norm(np.diff(grid.geometry.points(*centres), axis=0)))


def with_coasts(plan: Plan, models: Sequence[Model]) -> tuple[Scenario, ...]:
    """The plan's scenarios, each with what its own layers show of the sea."""
    of_land = [model for model in models if model.fitted_on.land_only]
    if not of_land and not any(scenario.is_past for scenario in plan.others):
        return plan.scenarios
    from maxent_sdm.layers.sea import Land, has_values_at_sea

    grid, variables, scenarios = plan.stack.grid, {name for model in of_land or models for name in model.names}, []
    land = Land(grid, presences_on_grid(of_land, grid))
    for scenario in plan.scenarios:
        covers_sea = has_values_at_sea(plan.stack.using({scenario.layer(name) for name in variables}))
        has_shelf = scenario.is_past and not covers_sea and grid.assumed_crs is not None
        scenarios.append(replace(scenario, land=land if covers_sea and of_land else None, has_shelf=has_shelf))
    if not plan.is_fit and any(scenario.land for scenario in scenarios):
        done = "Open sea was left out of the maps and ranges, since the records were on land."
        if any(scenario.land and scenario.is_past for scenario in scenarios):
            done += " The past layers showed no coast of their own, so today's was used."
        decide(done, "To keep it, fit with --keep at-sea.", "land-only")
    return tuple(scenarios)
