"""Windows of one raster, from any number of threads: on its own grid, or resampled onto another (--align)."""

import functools
import math
import queue
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from rasterio import windows
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader
from rasterio.warp import reproject

from maxent_sdm.arrays import Floats
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.crs import transform_points
from maxent_sdm.layers.gdal import WARNING_FILTERS, blaming, open_dataset, transform_of
from maxent_sdm.layers.layer import Layer, Patch
from maxent_sdm.layers.missing import Finding, MissingData, NodataRule
from maxent_sdm.layers.streamed_grids import decoded

_SAMPLE_SPOTS, _SPOT_SIDE = 8, 128

LARGEST_SQUARE = 256
_SOURCE_SIDE = 1024  # about how many of the raster's cells are held, each way, for one square
_PLAIN_PLANE = "EPSG:3857"  # any system without a seam serves when both grids share theirs


class RasterReader:
    """With `handles` of 0, the file is opened for each read, for stacks of more files than may be open."""

    def __init__(self, layers: Sequence[Layer], nodata: NodataRule, handles: int) -> None:
        self.layers, self.raster = layers, layers[0].raster
        self._missing = [MissingData(layer, nodata, functools.partial(self._sample, layer)) for layer in layers]
        self._keeps_open = handles > 0
        self._idle: queue.LifoQueue[DatasetReader | None] = queue.LifoQueue()
        for _ in range(1 if self.raster.decoder == "netcdf" else max(handles, 1)):
            self._idle.put(None)

    def close(self) -> set[Finding]:
        """Returns what was found out about missing data."""
        while not self._idle.empty():
            if (dataset := self._idle.get()) is not None:
                dataset.close()
        findings = {finding for missing in self._missing for finding in missing.findings}
        self._missing.clear()  # they refer back to this reader, which would keep it in memory
        return findings

    def read(self, window: Window) -> list[Patch]:
        """A patch per layer. The window may reach past the grid, or around the globe."""
        grid = self.raster.grid
        if window.overlap(grid.whole) == window:
            return self._inside(window)
        patches = [
            Patch(np.zeros(window.shape, _dtype(layer)), np.zeros(window.shape, bool), layer.scale, layer.offset)
            for layer in self.layers
        ]
        for turn in (-grid.width, 0, grid.width) if grid.circles_globe else (0,):
            turned = window._replace(column=window.column + turn)
            if part := turned.overlap(grid.whole):
                for patch, found in zip(patches, self._inside(part), strict=True):
                    patch.stored[part.within(turned)], patch.valid[part.within(turned)] = found.stored, found.valid
        return patches

    def _inside(self, window: Window) -> list[Patch]:
        patches = []
        for layer, missing, stored in zip(self.layers, self._missing, self._stored(self.layers, window), strict=True):
            valid = missing.valid(stored)
            if layer.masked:
                with self._dataset() as dataset:
                    valid &= self._upright(dataset.read_masks(layer.band, window=self._in_file(window))) > 0
            if layer.alpha:
                with self._dataset() as dataset:
                    valid &= self._upright(dataset.read(layer.alpha, window=self._in_file(window))) > 0
            patches.append(Patch(_recoded(stored, layer), valid, layer.scale, layer.offset))
        return patches

    def _stored(self, layers: Sequence[Layer], window: Window) -> list[np.ndarray]:
        if self.raster.is_streamed:
            return [decoded(layers[0]).read(window)] * len(layers)
        with self._dataset() as dataset:
            if len({layer.dtype for layer in layers}) == 1:  # together, as their cells may be interleaved
                bands = dataset.read([layer.band for layer in layers], window=self._in_file(window))
            else:
                bands = [dataset.read(layer.band, window=self._in_file(window)) for layer in layers]
        return [self._upright(band).view(layer.dtype) for layer, band in zip(layers, bands, strict=True)]

    def _in_file(self, window: Window) -> windows.Window:
        grid = self.raster.grid
        row = grid.height - window.row - window.height if self.raster.south_up else window.row
        column = grid.width - window.column - window.width if self.raster.east_first else window.column
        return windows.Window(column, row, window.width, window.height)

    def _upright(self, cells: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(cells[:: -1 if self.raster.south_up else 1, :: -1 if self.raster.east_first else 1])

    @contextmanager
    def _dataset(self) -> Iterator[DatasetReader]:
        """A GDAL handle serves one thread at a time."""
        dataset = self._idle.get()
        try:
            with blaming(self.raster.path):
                if dataset is None:
                    dataset = self._open()
                yield dataset
        finally:
            if dataset is not None and not self._keeps_open:
                dataset.close()
                dataset = None
            self._idle.put(dataset)

    def _open(self) -> DatasetReader:
        if self.raster.decoder == "gdal":
            return open_dataset(self.raster.address)
        from maxent_sdm.layers.netcdf import NetcdfCells

        return NetcdfCells(self.layers[0])

    def _sample(self, layer: Layer) -> Iterator[np.ndarray]:
        return (self._stored([layer], spot)[0] for spot in spots_of(self.raster.grid))


def _dtype(layer: Layer) -> str:
    return "float64" if layer.recode else layer.dtype


def _recoded(stored: np.ndarray, layer: Layer) -> np.ndarray:
    if not layer.recode:
        return stored
    old, new = np.array(layer.recode, _dtype(layer)).T
    at = np.searchsorted(old, stored).clip(max=len(old) - 1)
    return np.where(old[at] == stored, new[at], stored)


def spots_of(grid: Grid) -> list[Window]:
    """Squares that hold all of a small grid, or are evenly spread over a large one. The middle rows come first."""
    rows = sorted(_spread(grid.height), key=lambda span: abs(2 * span[0] + span[1] - grid.height))
    return [Window(row, column, height, width) for row, height in rows for column, width in _spread(grid.width)]


def _spread(cells: int) -> list[tuple[int, int]]:
    if cells <= _SAMPLE_SPOTS * _SPOT_SIDE:
        return [(start, min(2 * _SPOT_SIDE, cells - start)) for start in range(0, cells, 2 * _SPOT_SIDE)]
    return [(int(start), _SPOT_SIDE) for start in np.linspace(0, cells - _SPOT_SIDE, _SAMPLE_SPOTS)]


class Resampler:
    """It works on fixed squares of the target, so that a cell's value never depends on the window asked for.

    Missing cells are found first, so that an undeclared -9999 is never averaged in.
    """

    def __init__(self, reader: RasterReader, target: Grid) -> None:
        self._reader, self._source, self._target = reader, reader.raster.grid, target
        self._reprojects = bool(self._source.crs and target.crs and self._source.crs != target.crs)
        self._fineness = self._source_cells_per_cell()
        side = _SOURCE_SIDE / max(self._fineness, 1)
        self._side = int(np.clip(2 ** math.floor(math.log2(side)), 1, LARGEST_SQUARE))

    def read(self, window: Window) -> list[Patch]:
        bands = np.full((len(self._reader.layers), *window.shape), np.nan)
        for row in range(window.row // self._side * self._side, window.row + window.height, self._side):
            for column in range(window.column // self._side * self._side, window.column + window.width, self._side):
                square = Window(row, column, self._side, self._side).overlap(self._target.whole)
                if square and (part := square.overlap(window)):
                    bands[:, *part.within(window)] = self._resampled(square)[:, *part.within(square)]
        return [Patch(band, ~np.isnan(band)) for band in bands]

    def _resampled(self, square: Window) -> Floats:
        """A band per layer."""
        bands = np.full((len(self._reader.layers), *square.shape), np.nan)
        for turn in self._turns(square):
            if needed := self._needed(square, turn):
                source = self._source.part(needed)
                source, target = replace(source, west=source.west + turn), self._target.part(square)
                for band, layer, patch in zip(bands, self._reader.layers, self._reader.read(needed), strict=True):
                    np.copyto(band, self._warp(patch.filled(), source, target, layer), where=np.isnan(band))
        return bands

    def _turns(self, square: Window) -> tuple[int, ...]:
        """What may be added to the raster's longitudes to bring it under the square."""
        if self._reprojects or not self._source.geometry.geographic:
            return (0,)
        if self._source.circles_globe:
            return (360 * round((_middle(self._target.part(square)) - _middle(self._source)) / 360),)
        return (0, -360, 360)

    def _warp(self, values: Floats, source: Grid, target: Grid, layer: Layer) -> Floats:
        finer, coarser = Resampling.average, Resampling.bilinear
        if layer.categorical:
            finer, coarser = Resampling.mode, Resampling.nearest
        elif layer.directions:
            finer = coarser = Resampling.nearest
        result = np.full((target.height, target.width), np.nan)
        with blaming(self._reader.raster.path), WARNING_FILTERS, warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            reproject(
                values,
                result,
                src_transform=transform_of(source),
                dst_transform=transform_of(target),
                src_crs=source.crs if self._reprojects else _PLAIN_PLANE,
                dst_crs=target.crs if self._reprojects else _PLAIN_PLANE,
                src_nodata=np.nan,
                dst_nodata=np.nan,
                resampling=finer if self._fineness > 1.2 else coarser,
                XSCALE=1,  # GDAL would otherwise widen its kernel by the shapes of the two arrays
                YSCALE=1,
            )
        return result

    def _needed(self, square: Window, turn: int) -> Window | None:
        rows, columns = self._in_source(*_lattice(square))
        found, source = np.isfinite(rows), self._source
        if not found.any():
            return None
        rows, columns = rows[found], columns[found] - turn / source.cell_size[0]
        if source.circles_globe and self._reprojects:
            columns = (columns - columns[0] + source.width / 2) % source.width + columns[0] - source.width / 2
        # Between the points of the lattice, a projection may bulge.
        bulge = 0.1 if self._reprojects else 0
        down, across = (2 + bulge * np.ptp(along) for along in (rows, columns))
        top, left = math.floor(rows.min() - down), math.floor(columns.min() - across)
        window = Window(top, left, math.ceil(rows.max() + down) - top, math.ceil(columns.max() + across) - left)
        if source.circles_globe and self._reprojects and window.width > source.width:  # around a pole
            window = window._replace(column=0, width=source.width)
        # A rim of missing cells keeps GDAL from smearing the edge outward.
        rim = source.width if source.circles_globe else 2
        return window.overlap(Window(-2, -rim, source.height + 4, source.width + 2 * rim))

    def _in_source(self, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
        """Fractional rows and columns of the target, as those of the raster."""
        source, target = self._source, self._target
        x, y = target.west + columns * target.cell_size[0], target.north - rows * target.cell_size[1]
        if self._reprojects:
            x, y = transform_points(x, y, str(target.crs), str(source.crs))
            if source.geometry.geographic:
                x = (x - _middle(source) + 180) % 360 + _middle(source) - 180
        return (source.north - y) / source.cell_size[1], (x - source.west) / source.cell_size[0]

    def _source_cells_per_cell(self) -> float:
        rows, columns = _lattice(self._target.whole)
        here = np.array(self._in_source(rows, columns))
        steps = [np.hypot(*(self._in_source(rows + down, columns + 1 - down) - here)) for down in (0, 1)]
        longer = np.maximum(*steps)
        return float(np.median(longer[np.isfinite(longer)])) if np.isfinite(longer).any() else 1.0


def _middle(grid: Grid) -> float:
    return grid.west + grid.width * grid.cell_size[0] / 2


def _lattice(window: Window) -> tuple[Floats, Floats]:
    shares = np.linspace(0, 1, 17)
    rows, columns = np.meshgrid(window.row + shares * window.height, window.column + shares * window.width)
    return rows.ravel(), columns.ravel()
