"""Sampling effort that the user supplies, as a raster or as a column."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.records.environment import Places
from maxent_sdm.records.frame import Frame, transformed
from maxent_sdm.settings.options import PathLike
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.variables import read_measurements


class EffortColumn:
    """Effort in a column of the occurrences and of the background."""

    files: tuple[Path, ...] = ()

    def __init__(self, name: str, nodata: float | None) -> None:
        self.source, self._nodata = f"the column '{name}'", nodata

    def name_in(self, column: Column | None) -> str:
        assert column is not None
        return column.name

    def at(self, places: Places, used: Mask, column: Column | None) -> Floats:
        assert column is not None
        with notices.collected(silent=True):  # efforts span orders of magnitude, so none looks like a no-data code
            effort = read_measurements(column, self._nodata, used)
        if (negative := (effort < 0) & used).any():
            raise InputError(
                f"{column.place(negative.argmax())} is negative, and sampling effort cannot be. Give the effort "
                "itself, not its logarithm, and leave the cell empty where it is unknown."
            )
        return effort


class BiasGrid:
    """Effort in a raster. It is read at the sites, on its own grid, so that it never changes the grid of the map."""

    def __init__(self, path: PathLike, frame: Frame, nodata: float | None) -> None:
        from maxent_sdm.layers.stack import open_single

        with notices.collected(silent=True):
            self._stack = open_single(path, "--bias-grid", nodata=nodata)
        self.source, self.files = str(path), self._stack.files
        self._path, grid = Path(path), self._stack.grid
        systems = frame.assumed_crs, grid.assumed_crs
        self._route = (systems[0], systems[1]) if systems[0] and systems[1] else None
        if self._route is None and frame.geometry.geographic != grid.geometry.geographic:
            raise InputError(
                f"Of the bias grid {path} and the other inputs, one is in degrees and the other does not state its "
                "coordinate system. Give the rasters a .prj file, or the tables --crs."
            )

    def name_in(self, column: Column | None) -> str:
        return self._path.name

    def at(self, places: Places, used: Mask, column: Column | None) -> Floats:
        distinct, place_of_used = np.unique(places.of_row[used], return_inverse=True)
        effort = np.full(len(used), np.nan)
        effort[used] = self._read(places.x[distinct], places.y[distinct])[place_of_used]
        return effort

    def added_to(self, backgrounds: Sequence[Sites]) -> list[Sites]:
        """Each background with its effort, and without the sites that have none."""
        effort = self._read(*(np.concatenate([getattr(each, axis) for each in backgrounds]) for axis in "xy"))
        if 0 < (lacking := int(np.isnan(effort).sum())) < len(effort):
            notices.warn(
                f"{notices.counted(lacking, 'background cell')} of {len(effort):,} dropped: the bias grid "
                f"{self._path} has no value there.",
                "no-effort",
            )
        parts = np.split(effort, np.cumsum([len(each) for each in backgrounds])[:-1])
        return [
            replace(each, effort=part).take(np.isfinite(part)) for each, part in zip(backgrounds, parts, strict=True)
        ]

    def _read(self, x: Floats, y: Floats) -> Floats:
        from maxent_sdm.layers.cells import values_at

        (effort,) = values_at(self._stack, *(transformed(x, y, *self._route) if self._route else (x, y))).values()
        refuse_negative_effort(effort, x, y, self._path, "name the value in --nodata")
        return effort


def refuse_negative_effort(effort: Floats, x: Floats, y: Floats, grid: PathLike, nodata_fix: str) -> None:
    """An error for a bias grid that is negative at any of these points. `nodata_fix` says how to mark missing data."""
    if (negative := effort < 0).any():
        first = negative.argmax()
        raise InputError(
            f"The bias grid {grid} is negative ({effort[first]:g}) at {x[first]:.10g}, {y[first]:.10g}, and "
            f"sampling effort cannot be. Give the effort, not its logarithm, or {nodata_fix}."
        )


def require_some_effort(background: Sites, source: str) -> None:
    if background.effort is not None and not background.effort.any():
        raise InputError(
            f"The sampling effort in {source} is zero or missing over the whole background. Check that it covers the "
            "study region, and that it is above zero where people looked."
        )
