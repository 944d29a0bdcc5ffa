"""Bringing sites and cells into the coordinate system of a fit, which a model with geography needs."""

from collections.abc import Iterable, Mapping, Sequence

from maxent_sdm.arrays import Floats, Values, X, Y
from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Grid
from maxent_sdm.model.model import Model
from maxent_sdm.notices import warn
from maxent_sdm.records.frame import Conversion, Frame, looks_projected, transformed
from maxent_sdm.records.points import Points

NEEDS_COORDINATES = "A model that was fitted with --geography needs coordinates, unless you add --no-geography."


def frame_of_fit(model: Model) -> Frame:
    """The coordinate system of a model with geography."""
    assert model.geography is not None
    return Frame(model.geography.geometry, model.fitted_on.crs)


def as_fitted(x: Floats, y: Floats, frame: Frame, fitted: Frame) -> Values:
    """X and Y in the system `fitted`, from coordinates in `frame`."""
    source, target = frame.assumed_crs, fitted.assumed_crs
    if source is not None and target is not None and source != target:
        x, y = transformed(x, y, source, target)
    return {X: x, Y: y}


def check_layers_for_geography(grid: Grid, models: Sequence[Model]) -> None:
    """Cells can be converted only between two stated systems. Otherwise the layers must be in that of the fit."""
    frame = Frame.of_grid(grid)
    for fitted in {frame_of_fit(model) for model in models if model.geography}:
        if (frame.assumed_crs is None) == (fitted.assumed_crs is None):
            continue
        cause, fix = "the layers do not state their coordinate system", "Save the layers with their system"
        if frame.assumed_crs is not None:
            cause, fix = "the fit's inputs did not state their coordinate system", "Fit again with --crs"
        if frame.geometry.as_mapped != fitted.geometry.as_mapped:
            raise InputError(
                f"The geography term cannot be placed on these layers: they are in other units than the fit, and "
                f"{cause}. {fix}, or add --no-geography."
            )
        warn(
            f"The geography term takes the layers to be in the fit's coordinate system, since {cause}. If they are "
            f"not, it is in the wrong place. {fix} to be sure.",
            "assumed-crs",
        )


def table_as_fitted(points: Points, crs: str | None, frames: Iterable[Frame]) -> dict[Frame, Values]:
    """A table's X and Y in each system. Without --crs, coordinates that are not degrees are in the fit's own."""
    converted: dict[Frame, Values] = {}
    for fitted in frames:
        if crs is None and fitted.geometry.geographic and looks_projected(points):
            raise InputError(
                f"The coordinates of {points.label} are not degrees, as those of the fit were. Give their system with "
                "--crs, such as --crs EPSG:32633, or add --no-geography."
            )
        if fitted.assumed_crs is None and points.named_as_degrees and crs is None and not looks_projected(points):
            raise InputError(
                f"{points.label} has longitudes and latitudes, but the fit's inputs were projected and did not state "
                "their coordinate system. Give that system with --crs, such as --crs EPSG:32633, or add --no-geography."
            )
        x, y = Conversion.into(fitted, points, crs)(points.x, points.y)
        converted[fitted] = {X: x, Y: y}
    return converted


def warn_if_out_of_reach(label: str, values: Mapping[Model, Values]) -> None:
    """Swapped columns or another coordinate system put every site far away, where the term is silently nothing."""
    reached = (model.geography.reaches(at[X], at[Y]) for model, at in values.items() if model.geography)
    if any(model.geography for model in values) and not any(reached):
        warn(
            f"No site of {label} is near the training data, so the geography term adds nothing. If they are in the "
            "same region, check --crs and the columns of coordinates. If not, add --no-geography.",
            "geography-out-of-reach",
        )
