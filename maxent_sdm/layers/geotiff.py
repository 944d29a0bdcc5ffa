"""Compressed, tiled GeoTIFFs, written a window at a time."""

import errno
import math
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rasterio.enums import Resampling
from rasterio.io import DatasetReader, DatasetWriter

from maxent_sdm.arrays import Mask
from maxent_sdm.atomic import replacing
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.gdal import GDAL_ERRORS, block_span, open_dataset, small_cache, transform_of
from maxent_sdm.layers.reader import Tiling
from maxent_sdm.version import __version__

NODATA = {"float32": -9999, "int32": -9999, "int16": -9999, "uint8": 255}

_LONGEST_WITHOUT_OVERVIEWS = 2048
_SMALLEST_OVERVIEW = 256
_MOST_CLASSIC_BYTES = 3 * 2**30  # a classic TIFF ends at 4 GB, overviews included


@dataclass(frozen=True, eq=False)
class MapFile:
    path: Path
    band: str
    units: str = ""
    dtype: str = "float32"
    tags: Mapping[str, str] = field(default_factory=dict)
    overviews: bool = True


class Piece(NamedTuple):
    """Values at the cells of a flattened window where the mask is true."""

    window: Window
    mask: Mask
    values: np.ndarray


class MapWriter:
    """Writes `file` at the temporary path `partial`. Any thread may `put`, and windows are stored in their order."""

    def __init__(self, file: MapFile, partial: Path, tiling: Tiling) -> None:
        self._file, self._partial, self._tiling = file, partial, tiling
        self._waiting: dict[int, Piece | None] = {}
        self._next = 0
        self._lock = threading.Lock()
        grid = tiling.grid
        large = grid.width * grid.height * np.dtype(file.dtype).itemsize > _MOST_CLASSIC_BYTES
        partial.touch()  # fails with the system's own reason, which GDAL would hide
        with self._explaining():
            self._dataset = DatasetWriter(
                str(partial),
                "w",
                driver="GTiff",
                width=grid.width,
                height=grid.height,
                count=1,
                dtype=file.dtype,
                nodata=NODATA[file.dtype],
                crs=grid.crs,
                transform=transform_of(grid),
                tiled=True,
                blockysize=tiling.tile[0],
                blockxsize=tiling.tile[1],
                compress="deflate",
                zlevel=1,
                bigtiff="YES" if large else "NO",
            )
            self._dataset.set_band_description(1, _printable(file.band))
            self._dataset.set_band_unit(1, file.units)
            tags = {"TIFFTAG_SOFTWARE": f"sdm {__version__}", **file.tags}
            self._dataset.update_tags(**{name: _printable(text) for name, text in tags.items()})

    def put(self, number: int, piece: Piece | None) -> None:
        """All that window `number` holds; None if it is empty."""
        self._waiting[number] = piece
        if self._lock.acquire(blocking=False):  # otherwise the thread that is writing, or the next, takes it
            try:
                self._write_waiting()
            finally:
                self._lock.release()

    def finish(self) -> None:
        self._write_waiting()
        assert self._next == len(self._tiling)
        factors = _overview_factors(self._tiling.grid) if self._file.overviews else []
        with self._explaining():
            if factors:
                self._dataset.build_overviews(factors, Resampling.nearest)
            self._dataset.close()
            if not _is_whole(self._partial, len(factors)):
                raise self._failure("part of it is missing")

    def close(self) -> None:
        with suppress(*GDAL_ERRORS):
            self._dataset.close()

    def _write_waiting(self) -> None:
        while self._next in self._waiting:
            if (piece := self._waiting.pop(self._next)) is not None:
                self._write(self._tiling.window(self._next), piece)
            self._next += 1

    def _write(self, window: Window, piece: Piece) -> None:
        band = np.full(window.shape, NODATA[self._file.dtype], self._file.dtype)
        band[piece.window.within(window)][piece.mask.reshape(piece.window.shape)] = piece.values
        ranges = (window.row, window.row + window.height), (window.column, window.column + window.width)
        with self._explaining():
            self._dataset.write(band[None], window=ranges)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except GDAL_ERRORS as error:
            raise self._failure(str(error.__cause__ or error)) from error

    def _failure(self, cause: str) -> OSError:
        """GDAL does not pass on the system's reason, so ask the system again."""
        try:
            with self._partial.open("ab") as file:
                file.write(bytes(2**20))
        except OSError as error:
            return OSError(error.errno, error.strerror, str(self._file.path))
        return OSError(
            errno.EIO, f"It could not be written, perhaps as the disk is full ({cause})", str(self._file.path)
        )


def write_array(file: MapFile, grid: Grid, values: np.ndarray) -> None:
    """A whole map that is already in memory, with NaN where it has no data."""
    tiling = Tiling(grid, 256, grid.width)
    with small_cache(), replacing(file.path) as partial:
        writer = MapWriter(file, partial, tiling)
        try:
            for number, window in enumerate(tiling):
                cells = values[window.within(grid.whole)].ravel()
                writer.put(number, Piece(window, ~np.isnan(cells), cells[~np.isnan(cells)]))
            writer.finish()
        finally:
            writer.close()


def is_whole_map(path: Path) -> bool:
    """Whether a map that sdm wrote is there and undamaged. GDAL skips the tiles' checksums, so zlib checks them."""
    try:
        with path.open("rb") as file, small_cache(), open_dataset(str(path), "GTiff") as dataset:
            for start, length in _tiles(dataset):
                file.seek(start)
                zlib.decompress(file.read(length))
            overviews = len(dataset.overviews(1))
        return _is_whole(path, overviews)
    except (*GDAL_ERRORS, OSError, zlib.error):
        return False


def _printable(text: str) -> str:
    """Tags are kept as XML, which cannot hold control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _overview_factors(grid: Grid) -> list[int]:
    """From a quarter of the size: half would cost four times as much, and a viewer draws it fast enough without."""
    longest = max(grid.width, grid.height)
    if longest <= _LONGEST_WITHOUT_OVERVIEWS:
        return []
    return [2**level for level in range(2, int(math.log2(longest / _SMALLEST_OVERVIEW)) + 1)]


def _is_whole(path: Path, overviews: int) -> bool:
    """GDAL says nothing when the last writes fail as a file is closed, so look for every tile."""
    size = path.stat().st_size
    for options in ({}, *({"overview_level": level} for level in range(overviews))):
        with open_dataset(str(path), "GTiff", **options) as dataset:
            if not all(start > 0 and length > 0 and start + length <= size for start, length in _tiles(dataset)):
                return False
    return True


def _tiles(dataset: DatasetReader) -> Iterator[tuple[int, int]]:
    return (block_span(dataset, *block) for block, _ in dataset.block_windows(1))
