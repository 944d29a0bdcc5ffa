"""--align: a dataset read onto another grid."""

import math
import warnings
from dataclasses import replace

import numpy as np
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.grid import Grid, Window
from maxent_sdm.layers.crs import transform_points
from maxent_sdm.layers.gdal import WARNING_FILTERS, blaming, transform_of
from maxent_sdm.layers.layer import Patch
from maxent_sdm.layers.source_reader import SourceReader

LARGEST_SQUARE = 256
_SOURCE_SIDE = 1024  # about how many of the dataset's cells are held, each way, for one square
_PLAIN_PLANE = "EPSG:3857"  # any system without a seam serves when both grids share theirs


class Resampler:
    """It works on fixed squares of the target, so that a cell's value never depends on the window asked for.

    Missing cells are found first, so that an undeclared -9999 is never averaged in.
    """

    def __init__(self, reader: SourceReader, target: Grid) -> None:
        self._reader, self._source, self._target = reader, reader.source.grid, target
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
                    np.copyto(band, self._warp(patch.filled(), source, target, layer.categorical), where=np.isnan(band))
        return bands

    def _turns(self, square: Window) -> tuple[int, ...]:
        """What may be added to the dataset's longitudes to bring it under the square."""
        if self._reprojects or not self._source.geometry.geographic:
            return (0,)
        if self._source.circles_globe:
            return (360 * round((_middle(self._target.part(square)) - _middle(self._source)) / 360),)
        return (0, -360, 360)

    def _warp(self, values: Floats, source: Grid, target: Grid, categorical: bool) -> Floats:
        from rasterio.warp import reproject

        finer, coarser = (
            (Resampling.mode, Resampling.nearest) if categorical else (Resampling.average, Resampling.bilinear)
        )
        result = np.full((target.height, target.width), np.nan)
        with blaming(self._reader.source.path), WARNING_FILTERS, warnings.catch_warnings():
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
        down, across = (2 + 0.1 * np.ptp(along) * self._reprojects for along in (rows, columns))
        top, left = math.floor(rows.min() - down), math.floor(columns.min() - across)
        window = Window(top, left, math.ceil(rows.max() + down) - top, math.ceil(columns.max() + across) - left)
        if source.circles_globe and self._reprojects and window.width > source.width:  # around a pole
            window = window._replace(column=0, width=source.width)
        # A rim of missing cells keeps GDAL from smearing the edge outward.
        rim = source.width if source.circles_globe else 2
        return window.overlap(Window(-2, -rim, source.height + 4, source.width + 2 * rim))

    def _in_source(self, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
        """Fractional rows and columns of the target, as those of the dataset."""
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
