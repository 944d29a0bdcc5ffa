"""What a species' figures show besides its result. `sdm fit` works it out and stores it, and the report draws it."""

from typing import NamedTuple

from msgspec import Struct

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.evaluation.collinearity import CorrelatedPair
from maxent_sdm.evaluation.metrics import Change
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import Bounds, Window
from maxent_sdm.records.overview import Overview
from maxent_sdm.reporting.surface import Surface


class Places(NamedTuple):
    x: Floats
    y: Floats


class Correlations(NamedTuple):
    """Of the continuous variables that were offered, over the background."""

    names: list[str]
    matrix: Floats
    pairs: list[CorrelatedPair]
    strong: list[CorrelatedPair]
    """Among the model's variables, the strongest first."""


class FigureData(Struct, frozen=True, kw_only=True):
    records: Places
    test_records: Places | None = None
    survey_sites: Places | None = None
    survey_found: Mask | None = None
    overview: Overview | None = None
    """Where all the species' records lie, fitted or not."""

    rugs: dict[str, Floats]
    """For each continuous variable, evenly spaced quantiles of its values at the records."""
    class_counts: dict[str, list[int]]
    """For each categorical variable, the records in each class of its response."""
    roc: dict[str, Floats]
    omission: dict[str, Floats]
    """Each has the columns of its figure's CSV file, or none."""
    correlations: Correlations
    change: Change | None = None
    """What the bias correction did to the predictions over the background."""

    geometry: Geometry
    crs: str | None = None
    """Only if the inputs state it. Without it, a map of points has no coasts."""
    cell_size: tuple[float, float] | None = None
    background_bounds: Bounds | None = None
    focus: Window | None = None
    """The cells of the saved maps that a close-up would show. It is None if no raster was mapped."""
    surfaces: dict[str, Surface] = {}
    """The maps that no raster of the species holds, by the names that `SpeciesReport.maps` lists."""
