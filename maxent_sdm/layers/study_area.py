"""--study-area: polygons in any coordinate system, or a mask raster."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.data.file_kinds import RASTER, SHAPES, is_raster_name, refuse_other_kind
from maxent_sdm.errors import InputError, stop
from maxent_sdm.geo.grid import WGS84, Bounds, Grid
from maxent_sdm.layers.catalog import Paths, as_paths, polygon_file
from maxent_sdm.layers.crs import fits_globe, geometry_of, transform_points
from maxent_sdm.layers.missing import NodataRule
from maxent_sdm.layers.reader import reading
from maxent_sdm.layers.stack import open_single

_MOST_CODES = 3  # a raster of more values is a layer, given for its extent


class StudyArea(ABC):
    """Ground that limits a study. Points are given in the coordinate system of the grid, or of the tables."""

    files: tuple[Path, ...] = ()

    @abstractmethod
    def contains(self, x: Floats, y: Floats) -> Mask: ...

    def may_touch(self, grid: Grid) -> bool:
        """False only if no cell of the grid can be inside."""
        return True

    def holds_no_data(self) -> InputError:
        return InputError(
            f"The study area {self.files[0]} holds no cell with data in the layers. "
            "Check that it lies over them, and that its coordinate system is stated correctly."
        )


class _Combined(StudyArea):
    """The ground that lies in any of the parts (by `np.any`) or in all of them (by `np.all`)."""

    def __init__(self, parts: Sequence[StudyArea], rule: Callable[..., Any]) -> None:
        self._parts, self._rule, self.files = parts, rule, tuple(file for part in parts for file in part.files)

    def contains(self, x: Floats, y: Floats) -> Mask:
        return self._rule([part.contains(x, y) for part in self._parts], axis=0)

    def may_touch(self, grid: Grid) -> bool:
        return bool(self._rule([part.may_touch(grid) for part in self._parts]))


def overlap(first: StudyArea | None, second: StudyArea | None) -> StudyArea | None:
    """The ground that lies in both. None stands for no limit."""
    return _Combined([first, second], np.all) if first and second else first or second


class _FileArea(StudyArea):
    """It lies in `crs`, and is asked about points in `asked_crs`."""

    def __init__(self, files: tuple[Path, ...], bounds: Bounds, crs: str | None, asked_crs: str | None) -> None:
        self.files, self._bounds = files, bounds
        self._route = (asked_crs, crs) if crs and asked_crs and crs != asked_crs else None
        system = crs or asked_crs
        self._in_degrees = geometry_of(system).geographic if system else fits_globe(bounds)

    def contains(self, x: Floats, y: Floats) -> Mask:
        x, y = self._own_coordinates(np.asarray(x, np.float64), np.asarray(y, np.float64))
        west, south, east, north = self._bounds
        inside = (x >= west) & (x <= east) & (y >= south) & (y <= north)
        if inside.any():
            inside[inside] = self._covers(x[inside], y[inside])
        return inside

    def may_touch(self, grid: Grid) -> bool:
        west, south, east, north = grid.bounds
        lattice = np.meshgrid(np.linspace(west, east, 17), np.linspace(south, north, 17))
        x, y = (axis.reshape(17, 17) for axis in self._own_coordinates(lattice[0].ravel(), lattice[1].ravel()))
        if np.isnan(x).any():
            return True
        for values, low, high in ((x, *self._bounds[::2]), (y, *self._bounds[1::2])):
            step = max(np.abs(np.diff(values, axis=axis)).max() for axis in (0, 1))
            if values.max() + step < low or values.min() - step > high:
                return False
        return True

    def _own_coordinates(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self._route:
            x, y = transform_points(x, y, *self._route)
        if self._in_degrees:
            x = x - 360 * np.floor((x - self._bounds[0] + 1e-9) / 360)
        return x, y

    @abstractmethod
    def _covers(self, x: Floats, y: Floats) -> Mask: ...


class _PolygonArea(_FileArea):
    """Points are converted to the polygons' coordinate system, which is exact where converting an edge is not."""

    def __init__(self, path: Path, asked_crs: str | None, asked_in_degrees: bool, grid: Grid | None) -> None:
        from maxent_sdm.layers.polygons import Outline, read_polygons
        from maxent_sdm.layers.polygons_on_grid import warn_of_missed_polygons

        polygons = read_polygons(path, "study area", advice="For a distance around the records, use --buffer.")
        self._outline = Outline(polygons)
        if polygons.crs and asked_crs is None:
            asked_crs = _assumed_crs(path, polygons.crs, asked_in_degrees)
        super().__init__(polygons.files, polygons.bounds, polygons.crs, asked_crs)
        if grid is not None:
            warn_of_missed_polygons(polygons, grid)

    def _covers(self, x: Floats, y: Floats) -> Mask:
        return self._outline.contains(x, y)


class _MaskArea(_FileArea):
    """The cells that hold anything but zero or no-data, kept at one bit each."""

    def __init__(self, path: Path, asked_crs: str | None, asked_in_degrees: bool, nodata: float | None) -> None:
        stack = replace(open_single(path, "--study-area"), nodata=NodataRule(nodata))
        grid = self._grid = stack.grid
        may_cover_all, codes = True, np.empty(0)
        self._bits = np.zeros((grid.height, (grid.width + 7) // 8), np.uint8)
        with reading(stack) as reader:
            for window, patches in zip(reader.tiling, reader.map(reader.read, reader.tiling), strict=True):
                patch, start = patches[stack.names[0]], window.column // 8
                values = patch.filled()
                inside = patch.valid & (values != 0)
                if may_cover_all:
                    codes = np.union1d(codes, values)
                    may_cover_all = bool(inside.all()) and len(codes) <= _MOST_CODES
                packed = np.packbits(inside, axis=1, bitorder="little")
                if packed.any():  # untouched pages of the array take no memory
                    self._bits[window.row : window.row + window.height, start : start + packed.shape[1]] = packed
        if not self._bits.any():
            raise InputError(f"The mask {path} is zero or no-data everywhere. Give the study area's cells the value 1.")
        if may_cover_all and len(codes) > 1 and nodata is None:
            stop(
                f"The mask {path} runs from {codes[0]:g} to {codes[-1]:g} and has no zero or no-data, so it "
                "would leave nothing out. Change the value that marks the outside to 0, or name it, as in "
                f"--nodata {codes[-1]:g}. If there is none, give --nodata nan."
            )
        crs = grid.crs or (WGS84 if grid.geometry.geographic and not asked_in_degrees else None)
        if crs and asked_crs is None:
            asked_crs = _assumed_crs(path, crs, asked_in_degrees)
        super().__init__(stack.files, grid.bounds, crs, asked_crs)

    def _covers(self, x: Floats, y: Floats) -> Mask:
        rows, columns, inside = self._grid.cells_of(x, y)
        return inside & ((self._bits[rows, columns // 8] >> (columns % 8)) & 1 == 1)


def open_study_area(paths: Paths, reference: Grid | str | None, nodata: float | None = None) -> StudyArea:
    """The ground that lies in any of the files.

    `reference` is the grid, or the coordinate system, of the points to be tested. None means degrees.
    """
    parts = [_open_file(Path(os.path.abspath(path)), reference, nodata) for path in as_paths(paths)]
    return parts[0] if len(parts) == 1 else _Combined(parts, np.any)


def _open_file(path: Path, reference: Grid | str | None, nodata: float | None) -> StudyArea:
    if not path.exists():
        raise InputError(f"The study area {path} does not exist. Check the path given to --study-area.")
    if isinstance(reference, Grid):
        crs, in_degrees = reference.crs, reference.geometry.geographic
    else:
        crs, in_degrees = reference, reference is None or geometry_of(reference).geographic
    if path.is_file():
        refuse_other_kind(path, "a file of polygons or a mask raster", SHAPES, RASTER)
    if file := polygon_file(path):
        return _PolygonArea(file, crs, in_degrees, reference if isinstance(reference, Grid) else None)
    if is_raster_name(path) or path.is_dir():
        return _MaskArea(path, crs, in_degrees, nodata)
    raise InputError(
        f"{path} is not a kind of study area that sdm reads. "
        "Give a GeoJSON, a GeoPackage, a shapefile (.shp, or zipped) or a mask raster."
    )


def _assumed_crs(path: Path, crs: str, asked_in_degrees: bool) -> str:
    """The system of points that do not state theirs."""
    if asked_in_degrees:
        return WGS84
    if geometry_of(crs).geographic:
        raise InputError(
            f"The study area {path} is in degrees, but the other inputs are not, and do not state their coordinate "
            "system. Give the layers a .prj file (or tables --crs), or save the study area in their system."
        )
    return crs
