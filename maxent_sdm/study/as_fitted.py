"""Reading new layers and tables as a model's fit read its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm.arrays import Floats, Values
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import Grid
from maxent_sdm.model.model import Model
from maxent_sdm.notices import collected, counted, note, warn
from maxent_sdm.settings.choices import are_dated
from maxent_sdm.settings.prediction import PredictionOptions
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.units import SameGround, check_rescale

if TYPE_CHECKING:
    from maxent_sdm.data.periods import Period
    from maxent_sdm.layers.catalog import Catalog, Paths
    from maxent_sdm.layers.stack import LayerStack

_SAME_SIZE = 0.01
_LIKE_SIZE = 1.5  # across coordinate systems, where a cell's size varies from place to place
_MOST_SITES = 60


def periods_of(options: PredictionOptions, settings: Settings | None) -> dict[Period, Catalog]:
    """Empty if the layers are not dated. A fit's --match-dates holds for any layers that have a time axis."""
    from maxent_sdm.layers.catalog import find_layers

    match_dates = options.match_dates
    if settings and settings.match_dates and options.time_step is None and not are_dated(options.layers, match_dates):
        with collected(silent=True):
            match_dates = any(layer.time_steps > 1 for layer in find_layers(options.layers, 1).layers)
    if not are_dated(options.layers, match_dates):
        if options.periods:
            raise InputError("--periods has no effect without {year} or {month} in --layers, or --match-dates.")
        return {}
    from maxent_sdm.layers.periods import find_periods

    return find_periods(options.layers, match_dates=match_dates, limits=options.periods, time_step=options.time_step)


def open_each_period(
    periods: Mapping[Period, Catalog],
    options: PredictionOptions,
    models: Sequence[Model],
    crs: str | None,
    settings: Settings | None,
) -> dict[Period, LayerStack]:
    from maxent_sdm.layers.periods import open_periods

    def open_one(catalog: Catalog) -> LayerStack:
        return open_as_fitted(catalog, {}, options, models, crs, settings)[0]

    return open_periods(periods, open_one(periods[min(periods)]), open_one)


def open_as_fitted(
    layers: Paths | Catalog,
    scenarios: Mapping[str, Paths],
    options: PredictionOptions,
    models: Sequence[Model],
    crs: str | None,
    settings: Settings | None,
) -> tuple[LayerStack, dict[str, dict[str, str]]]:
    """As `open_with_scenarios`, with the fit's grid, --nodata and coordinate system where the user gives none.

    `settings` are those of the fit, if they are at hand.
    """
    from maxent_sdm.layers.pairing import open_with_scenarios

    variables = sorted({variable.name: variable for model in models for variable in model.variables}.values(), key=str)
    check_rescale(options.rescale, variables)
    nodata = options.nodata
    if nodata is None and settings and settings.nodata is not None and np.isnan(settings.nodata):
        nodata = settings.nodata
    fitted_align = (settings.align if settings else None) or models[0].fitted_on.align
    stack, replaced = open_with_scenarios(
        layers,
        scenarios,
        variables,
        rename=options.rename,
        nodata=nodata,
        align=options.align or _align_if_there(fitted_align, layers, options.time_step, models),
        time_step=options.time_step,
        rescaled=options.rescale,
    )
    return _as_fitted(stack.located(crs), models), replaced


def _align_if_there(
    align: str | None, layers: Paths | Catalog, time_step: int | None, models: Sequence[Model]
) -> str | None:
    """Other layers may lack the one that the fit was aligned to. A separate file is of the fit's own region."""
    from maxent_sdm.layers.catalog import find_layers
    from maxent_sdm.layers.stack import alignment_layer

    if align is None or any(align in model.names for model in models):
        return align
    with collected(silent=True):
        catalog = find_layers(layers, time_step)
        try:
            template = alignment_layer(align, [], catalog)
        except InputError:
            return None
    if template in catalog.layers:
        return align
    sites = models[0].training_sites
    for grid in (layer.raster.grid for layer in catalog.layers[:1]):
        if sites and (placed := on_grid(models[0], sites.x, sites.y, grid)) and grid.cells_of(*placed)[2].all():
            return align
    return None


def _as_fitted(stack: LayerStack, models: Sequence[Model]) -> LayerStack:
    on_cells = [model for model in models if model.fitted_on.cell_size]
    if on_cells:
        stack = _in_training_system(stack, on_cells[0])
        _warn_of_other_cells(stack.grid, on_cells[0])
    if any(model.geography for model in models):
        from maxent_sdm.study.fit_coordinates import check_layers_for_geography

        check_layers_for_geography(stack.grid, models)
    return stack if stack.nodata.value is not None else _with_nodata(stack, models)


def on_grid(model: Model, x: Floats, y: Floats, grid: Grid) -> tuple[Floats, Floats] | None:
    """Places in the fit's coordinate system, in that of the grid. None if that cannot be known."""
    from maxent_sdm.layers.crs import geometry_of, transform_points

    fitted = model.fitted_on.crs
    if fitted and grid.assumed_crs:
        return transform_points(x, y, fitted, grid.assumed_crs)
    return (x, y) if bool(fitted and geometry_of(fitted).geographic) == grid.geometry.geographic else None


def presences_on_grid(models: Sequence[Model], grid: Grid) -> tuple[Floats, Floats]:
    placed = [on_grid(model, *model.training_sites.presences, grid) for model in models if model.training_sites]
    x, y = np.hstack([np.empty((2, 0)), *filter(None, placed)])
    return x, y


def fitted_values(models: Sequence[Model], names: Sequence[str]) -> tuple[Floats, Floats, Values]:
    """The x and y of some training sites, in the first model's system, and the fitted values of variables there."""
    columns, crs = [np.empty((2 + len(names), 0))], models[0].fitted_on.crs
    for model in models[:: len(models) // _MOST_SITES + 1]:
        if (sites := model.training_sites) and sites.values and model.fitted_on.crs == crs:
            own = np.array([sites.x, sites.y, *(sites.values.get(name, sites.x * np.nan) for name in names)])
            columns.append(own[:, np.isfinite(own[2:]).any(axis=0)])
    x, y, *values = np.hstack(columns)
    return x, y, dict(zip(names, values, strict=True))


def layers_against_fit(
    stack: LayerStack, models: Sequence[Model], layers: Mapping[str, str], jobs: int | None = None
) -> SameGround:
    """At the training sites that the layers cover. `layers` has the stack's name for each variable."""
    from maxent_sdm.layers.cells import values_at

    x, y, fitted = fitted_values(models, list(layers))
    placed = on_grid(models[0], x, y, stack.grid)
    if placed is None or not len(covered := np.flatnonzero(stack.grid.cells_of(*placed)[2])):
        return SameGround({}, {})
    for count in (1, _MOST_SITES):  # one usually shows that these are the fit's own layers
        sites = covered[np.unique(np.linspace(0, len(covered) - 1, count).astype(int))]
        values = values_at(stack.using(layers.values()), placed[0][sites], placed[1][sites], jobs=jobs)
        ground = SameGround(
            {name: fitted[name][sites] for name in layers}, {name: values[layers[name]] for name in layers}
        )
        if all(
            given.any() and np.allclose(given, ground.reference[name], atol=0) for name, given in ground.given.items()
        ):
            break
    return ground


def column_as_fitted(values: Floats, name: str, models: Sequence[Model]) -> Floats:
    """With NaN for the fit's --nodata."""
    for value in {model.nodata for model in models if _was_missing(model, name)}:
        values = np.where(values == value, np.nan, values)
    return values


def _was_missing(model: Model, name: str) -> bool:
    """A layer that declares its own no-data value may have held the fit's, such as 0, as a real one."""
    if model.nodata is None or name not in model.profiles:
        return False
    profile, from_table = model.profiles[name], model.fitted_on.cell_size is None
    return from_table or not profile.low <= model.nodata <= profile.high


def _with_nodata(stack: LayerStack, models: Sequence[Model]) -> LayerStack:
    from maxent_sdm.layers.missing import NodataRule, applies_to, is_ordinary

    fitted = sorted({model.nodata for model in models if model.nodata is not None})
    if not fitted:
        return stack
    if len(fitted) > 1:
        raise InputError(
            f"The models were fitted with different --nodata values ({', '.join(f'{each:g}' for each in fitted)}). "
            "Give --nodata for these layers, or --nodata nan for none."
        )
    (value,) = fitted
    if count := sum(applies_to(layer, value) for layer in stack.layers):
        (warn if is_ordinary(value) else note)(
            f"{value:g} is taken as missing in {counted(count, 'layer')}, since the model was fitted with "
            f"--nodata {value:g}. Give --nodata to confirm it or to name another value, or --nodata nan for none."
        )
    return replace(stack, nodata=NodataRule(value))  # still guessing, since other files may use other fill values


def _in_training_system(stack: LayerStack, model: Model) -> LayerStack:
    """Only if the layers have the training cells, since another region may well have another system."""
    grid, sites = stack.grid, model.training_sites
    if not (sites and _same_size(grid, model) and grid.cells_of(sites.x, sites.y)[2].any()):
        return stack
    located = stack.located(model.fitted_on.crs)
    if located is not stack:
        note("The layers state no coordinate system, so they are taken to be in that of the fit.")
    return located


def _warn_of_other_cells(grid: Grid, model: Model) -> None:
    from maxent_sdm.layers.crs import cell_areas_km2, geometry_of

    if _same_size(grid, model):
        return
    crs, size = model.fitted_on.crs, model.fitted_on.cell_size or (0, 0)
    unstated = grid.crs is None and not grid.geometry.geographic
    if unstated if crs is None else geometry_of(crs) == grid.geometry.as_mapped:
        now, then = ("{:.6g} × {:.6g}".format(*sides) for sides in (grid.cell_size, size))
    else:
        sites, origin = model.training_sites, np.zeros(1, int)
        west, north = (float(sites.x[0]), float(sites.y[0])) if sites else (0, 0)
        fitted = Grid(west, north, size, 1, 1, crs, geometry_of(crs) if crs else Geometry(0.001))
        here = np.sqrt(cell_areas_km2(grid, origin + grid.height // 2, origin + grid.width // 2)[0])
        there = np.sqrt(cell_areas_km2(fitted, origin, origin)[0])
        if max(here, there) < _LIKE_SIZE * min(here, there):
            return
        now, then = f"about {here:.2g} km across", f"about {there:.2g} km"
    warn(
        f"The layers' cells are {now}, and the model was fitted on cells of {then}. Scores and areas change with the "
        "resolution. To resample onto another layer's grid, give --align.",
        "other-cells",
    )


def _same_size(grid: Grid, model: Model) -> bool:
    return bool(np.allclose(grid.cell_size, model.fitted_on.cell_size or (0, 0), rtol=_SAME_SIZE, atol=0))
