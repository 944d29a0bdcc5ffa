"""What a model remembers of the inputs that it was fitted on."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from maxent_sdm.arrays import Finite, Floats, Values

RECORD, SURVEY_PRESENCE, SURVEY_ABSENCE = "record", "survey-presence", "survey-absence"


@dataclass(frozen=True, kw_only=True)
class FittedOn:
    """How the fit read its inputs, so that later commands read theirs alike. It gives no place away."""

    crs: str | None = None
    """Of the training sites. None when the inputs stated no coordinate system, and were not in degrees."""
    cell_size: tuple[Finite, Finite] | None = None
    """The width and height of the layers' cells. None when the variables came from tables."""
    align: str | None = None
    """The layer onto whose grid the others were resampled."""
    buffer_km: Finite | None = None
    land_only: bool = False
    """The species lives on land, so open sea is no part of its range."""


@dataclass(frozen=True, eq=False)
class TrainingSites:
    """Where the records and any survey's sites were. They are stored beside the model, and not in it."""

    role: NDArray[np.str_]
    x: Floats
    y: Floats
    """On rasters, the centre of the site's cell."""
    given: tuple[Floats, Floats] | None = None
    """The coordinates as the table had them, in the same system. Unknown for a run on rasters before format 3."""
    values: Values = field(default_factory=dict)
    """The variables at some of the sites, and NaN at the others, by which other layers' units can be checked."""

    def of(self, *roles: str) -> tuple[Floats, Floats]:
        """The x and y of the sites that have these roles."""
        chosen = np.isin(self.role, roles)
        return self.x[chosen], self.y[chosen]

    @property
    def presences(self) -> tuple[Floats, Floats]:
        return self.of(RECORD, SURVEY_PRESENCE)
