"""Reading new layers and tables as a model's fit read its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Grid
from maxent_sdm.model.model import Model
from maxent_sdm.notices import counted, note, warn

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack

_SAME_SIZE = 0.01


def layers_as_fitted(stack: LayerStack, models: Sequence[Model]) -> LayerStack:
    """With the fit's --nodata and coordinate system, where the layers and the user give none."""
    on_cells = [model for model in models if model.fitted_on.cell_size]
    if on_cells:
        stack = _in_training_system(stack, on_cells[0])
        _warn_of_other_cells(stack.grid, on_cells[0])
    if any(model.geography for model in models):
        from maxent_sdm.study.fit_coordinates import check_layers_for_geography

        check_layers_for_geography(stack.grid, models)
    return stack if stack.nodata.value is not None else _with_nodata(stack, models)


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
    from maxent_sdm.layers.crs import geometry_of

    if _same_size(grid, model):
        return
    unstated = grid.crs is None and not grid.geometry.geographic
    same_units = unstated if model.fitted_on.crs is None else geometry_of(model.fitted_on.crs) == grid.geometry
    if same_units:
        now, then = ("{:.6g} × {:.6g}".format(*size) for size in (grid.cell_size, model.fitted_on.cell_size or (0, 0)))
        warn(
            f"The layers' cells are {now}, and the model was fitted on cells of {then}. Scores and areas change with "
            "the resolution. To resample onto another layer's grid, give --align."
        )


def _same_size(grid: Grid, model: Model) -> bool:
    return bool(np.allclose(grid.cell_size, model.fitted_on.cell_size or (0, 0), rtol=_SAME_SIZE, atol=0))
