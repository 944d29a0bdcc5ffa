"""Sampling effort that the user supplies, as a raster or as a column."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.records.placement import Frame
from maxent_sdm.records.site_table import SiteTable
from maxent_sdm.settings.settings import PathLike
from maxent_sdm.tables.variables import read_measurements


def read_effort_column(table: SiteTable, nodata: float | None) -> None:
    column = table.column("effort")
    assert column is not None
    with notices.collected(silent=True):  # efforts span many orders of magnitude, so none looks like a no-data code
        table.effort = read_measurements(column, nodata, table.fates.kept)
    if (negative := (table.effort < 0) & table.fates.kept).any():
        raise InputError(
            f"{column.place(negative.argmax())} is negative, and sampling effort cannot be. Give the effort itself, "
            "not its logarithm, and leave the cell empty where it is unknown."
        )
    table.fates.drop(np.isnan(table.effort), "no-effort", column.name)


def require_some_effort(background: Sites, source: str) -> None:
    if background.effort is not None and not background.effort.any():
        raise InputError(
            f"The sampling effort in {source} is zero or missing over the whole background. Check that it covers the "
            "study region, and that it is above zero where people looked."
        )


class BiasGrid:
    """It is read at the sites, on its own grid, so that it never changes the grid of the map."""

    def __init__(self, path: PathLike, frame: Frame, nodata: float | None) -> None:
        from maxent_sdm.layers.stack import open_single

        with notices.collected(silent=True):
            self._stack = open_single(path, "--bias-grid", nodata=nodata)
        self._path, grid = Path(path), self._stack.grid
        systems = frame.assumed_crs, Frame.of_grid(grid).assumed_crs
        self._route = (systems[0], systems[1]) if systems[0] and systems[1] else None
        if self._route is None and frame.geometry.geographic != grid.geometry.geographic:
            raise InputError(
                f"Of the bias grid {path} and the other inputs, one is in degrees and the other does not state its "
                "coordinate system. Give the rasters a .prj file, or the tables --crs."
            )

    @property
    def files(self) -> tuple[Path, ...]:
        return self._stack.files

    def read_for(self, table: SiteTable) -> None:
        kept = np.flatnonzero(table.fates.kept)
        used, place = np.unique(table.place[kept], return_inverse=True)
        table.effort = np.full(len(table.fates), np.nan)
        table.effort[kept] = self._at(table.places.x[used], table.places.y[used])[place]
        table.fates.drop(np.isnan(table.effort), "no-effort", self._path.name)

    def added_to(self, backgrounds: Sequence[Sites]) -> list[Sites]:
        """Each background with its effort, and without the sites that have none."""
        effort = self._at(*(np.concatenate([getattr(each, axis) for each in backgrounds]) for axis in "xy"))
        if 0 < (lacking := int(np.isnan(effort).sum())) < len(effort):
            notices.warn(
                f"{notices.counted(lacking, 'background cell')} of {len(effort):,} dropped: the bias grid "
                f"{self._path} has no value there."
            )
        parts = np.split(effort, np.cumsum([len(each) for each in backgrounds])[:-1])
        return [
            replace(each, effort=part).take(np.isfinite(part)) for each, part in zip(backgrounds, parts, strict=True)
        ]

    def _at(self, x: Floats, y: Floats) -> Floats:
        from maxent_sdm.layers.crs import transform_points
        from maxent_sdm.study.raster_landscape import values_at

        (effort,) = values_at(self._stack, *(transform_points(x, y, *self._route) if self._route else (x, y))).values()
        if (negative := effort < 0).any():
            first = negative.argmax()
            raise InputError(
                f"The bias grid {self._path} is negative ({effort[first]:g}) at {x[first]:.10g}, {y[first]:.10g}, and "
                "sampling effort cannot be. Give the effort, not its logarithm, or name the value in --nodata."
            )
        return effort
