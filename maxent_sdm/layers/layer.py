"""One band of one file: all that is needed to read it later, in any process."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.data.sites import Origin, Variable
from maxent_sdm.geo.grid import Grid

Legend = tuple[tuple[int, str], ...]
"""Class codes, with their names."""


@dataclass(frozen=True)
class Raster:
    """A raster dataset: a file, or one variable of a NetCDF file."""

    path: Path
    address: str
    """What GDAL opens, or the name of the NetCDF variable."""
    grid: Grid
    block: tuple[int, int]
    """Rows and columns that are decoded together."""
    files: tuple[Path, ...]
    decoder: Literal["gdal", "netcdf", "asc", "mxe", "diva"] = "gdal"
    south_up: bool = False
    east_first: bool = False

    @property
    def is_streamed(self) -> bool:
        """Whether it can only be decoded from its start."""
        return self.decoder not in ("gdal", "netcdf")


@dataclass(frozen=True)
class Layer:
    name: str
    raster: Raster
    band: int
    dtype: str
    nodata: float | None
    """As the file declares it, before scale and offset."""
    scale: float = 1.0
    offset: float = 0.0
    masked: bool = False
    """Whether the file has a mask that GDAL applies."""
    alpha: int | None = None
    """A band of transparency that GDAL does not apply."""
    clipped: bool = False
    """Whether 0 marks the ground outside a clip."""
    categorical: bool = False
    recognised: bool = False
    """Whether it is categorical by a default's decision, and not the user's or the model's."""
    legend: Legend = ()
    recode: tuple[tuple[int, int], ...] = ()
    """The file's codes that are read as others, in rising order."""
    directions: bool = False
    """Whether it holds angles. Judged only for a layer that is resampled."""
    holds: str = ""
    """The variable that its source puts in this band, such as bio12, where its name does not say."""
    origin: Origin | None = None
    time_steps: int = 0
    """The length of its file's time axis."""
    in_series: bool = False
    """Whether the other dates of its variable are layers too."""

    @property
    def path(self) -> Path:
        return self.raster.path

    @property
    def variable(self) -> Variable:
        return Variable(self.name, self.categorical, origin=self.origin, legend=self.legend if self.categorical else ())

    @property
    def label(self) -> str:
        """The layer, for messages."""
        return str(self.path) if self.path.name.startswith(f"{self.name}.") else f"{self.name} ({self.path})"


class Patch(NamedTuple):
    """A layer over one window, as stored. Only the cells that are used get converted."""

    stored: np.ndarray
    valid: Mask
    scale: float = 1.0
    offset: float = 0.0

    def at(self, positions: np.ndarray) -> Floats:
        """The values, in float64, at positions in the flattened window (or where a flat mask is true)."""
        return self.converted(self.stored.reshape(-1)[positions])

    def cut(self, part: tuple[slice, slice]) -> "Patch":
        return self._replace(
            stored=np.ascontiguousarray(self.stored[part]), valid=np.ascontiguousarray(self.valid[part])
        )

    def filled(self) -> Floats:
        """The whole window, with NaN where data are missing."""
        return self.converted(np.where(self.valid, self.stored, np.float64("nan")))

    def converted(self, stored: np.ndarray) -> Floats:
        values = stored.astype(np.float64, copy=False)
        return values if (self.scale, self.offset) == (1, 0) else values * self.scale + self.offset
