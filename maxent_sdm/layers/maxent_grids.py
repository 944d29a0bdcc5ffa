"""Java Maxent's output grids (.asc, .bil, .grd, .mxe), copied a few rows at a time from a map that sdm wrote."""

import errno
import gzip
import math
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rasterio.io import DatasetReader, DatasetWriter

from maxent_sdm.atomic import replacing, write_text
from maxent_sdm.data.java_text import java_double, scientific_bytes
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.gdal import GDAL_ERRORS, open_dataset, small_cache, transform_of

_COMPANIONS = {".bil": ".hdr", ".grd": ".gri"}
_GDAL_DRIVERS = {".bil": "EHdr", ".grd": "RRASTER"}
_CELLS_AT_ONCE = 2**16


class _Storage(NamedTuple):
    dtype: str
    nodata: int
    mxe_type: int


_VALUES = _Storage("f4", -9999, 1)
_RANGE = _Storage("i2", 2, 0)


def file_names(stem: str, suffix: str) -> list[str]:
    """A grid's file, and its companion if the format has one."""
    return [stem + ending for ending in (suffix, _COMPANIONS.get(suffix)) if ending]


def has_square_cells(grid: Grid) -> bool:
    """To within a hundredth of a cell over the grid's height."""
    across, down = grid.cell_size
    return abs(across - down) * grid.height < 0.01 * down


def write_maxent_grid(geotiff: Path, path: Path, grid: Grid) -> None:
    """Copy a map into the format of the path's suffix. A failure can leave part of it, so write in a staging folder.

    A map of integers is a range map, whose no-data value is 2.
    """
    with small_cache(), open_dataset(str(geotiff), "GTiff") as source:
        storage = _VALUES if source.dtypes[0] == "float32" else _RANGE
        if path.suffix == ".asc":
            _write_asc(path, grid, _bands(source, storage), storage)
        elif path.suffix == ".mxe":
            _write_mxe(path, grid, _bands(source, storage), storage)
        else:
            _write_with_gdal(path, grid, source, storage)
    if path.suffix == ".bil":
        _restore_digits(path.with_suffix(".hdr"), grid)


def _bands(source: DatasetReader, storage: _Storage) -> Iterator[np.ndarray]:
    """A few whole rows at a time, from the top, with Maxent's no-data value."""
    tile, rows = source.block_shapes[0][0], max(_CELLS_AT_ONCE // source.width, 1)
    for top in range(0, source.height, tile):
        cells = source.read(1, window=((top, min(top + tile, source.height)), (0, source.width)))
        cells[cells == source.nodata] = storage.nodata
        yield from (cells[start : start + rows] for start in range(0, len(cells), rows))


def _write_with_gdal(path: Path, grid: Grid, source: DatasetReader, storage: _Storage) -> None:
    def windows() -> Iterator[tuple[tuple[tuple[int, int], tuple[int, int]], np.ndarray]]:
        top = 0
        for cells in _bands(source, storage):
            yield ((top, top + len(cells)), (0, grid.width)), cells
            top += len(cells)

    driver, failure = _GDAL_DRIVERS[path.suffix], "It could not be written, perhaps as the disk is full"
    profile = {"width": grid.width, "height": grid.height, "count": 1, "transform": transform_of(grid)}
    try:
        with DatasetWriter(
            str(path), "w", driver, dtype=np.dtype(storage.dtype), nodata=storage.nodata, **profile
        ) as copy:
            for window, cells in windows():
                copy.write(cells, 1, window=window)
        # GDAL says nothing when the last writes fail as a file is closed.
        with open_dataset(str(path), driver) as copy:
            if not all(np.array_equal(copy.read(1, window=window), cells) for window, cells in windows()):
                raise OSError(errno.EIO, failure, str(path))
    except GDAL_ERRORS as error:
        raise OSError(errno.EIO, f"{failure} ({error})", str(path)) from error


def _restore_digits(header: Path, grid: Grid) -> None:
    """GDAL rounds the position to 15 digits, and Java would then refuse the grid beside the layers it was made from."""
    across, down = grid.cell_size
    exact = {"ULXMAP": grid.west + across / 2, "ULYMAP": grid.north - down / 2, "XDIM": across, "YDIM": down}
    entries = dict(line.split() for line in header.read_text().splitlines())
    entries |= {key: java_double(value) for key, value in exact.items()}
    write_text(header, "".join(f"{key:<14}{value}\n" for key, value in entries.items()))


def _south(grid: Grid) -> float:
    """Without the noise of having been computed from the north edge: Java wants grids to match exactly."""
    south = grid.bounds[1]
    return round(south, 14 - math.ceil(math.log10(max(abs(south), abs(grid.north)))))


def _write_asc(path: Path, grid: Grid, bands: Iterable[np.ndarray], storage: _Storage) -> None:
    """In Java's own spelling of the header and the numbers, which GDAL's writer does not have."""
    across, down = map(java_double, grid.cell_size)
    header = {
        "ncols": grid.width,
        "nrows": grid.height,
        "xllcorner": java_double(grid.west),
        "yllcorner": java_double(_south(grid)),
        **({"cellsize": across} if has_square_cells(grid) else {"dx": across, "dy": down}),
        "NODATA_value": storage.nodata,
    }
    with replacing(path) as partial, partial.open("wb") as file:
        file.write("".join(f"{key:<14}{value}\n" for key, value in header.items()).encode())
        for cells in bands:
            file.write(_as_text(cells, storage))


def _as_text(cells: np.ndarray, storage: _Storage) -> bytes:
    flat = cells.reshape(-1)
    if storage is _RANGE:
        text = np.column_stack([flat + ord("0"), flat]).astype(np.uint8)
    else:
        text = np.tile(np.frombuffer(str(storage.nodata).encode().ljust(13, b"\0"), np.uint8), (len(flat), 1))
        valid = flat != storage.nodata
        text[valid, :-1] = scientific_bytes(flat[valid])
    text[:, -1] = ord(" ")
    text[cells.shape[1] - 1 :: cells.shape[1], -1] = ord("\n")
    return text.tobytes().translate(None, b"\0")


def _write_mxe(path: Path, grid: Grid, bands: Iterable[np.ndarray], storage: _Storage) -> None:
    def block(data: bytes) -> bytes:
        return b"\x7a" + len(data).to_bytes(4, "big") + data

    corner = struct.pack(">3d", grid.west, _south(grid), grid.cell_size[0])
    header = corner + struct.pack(">4i", grid.height, grid.width, storage.nodata, storage.mxe_type)
    with replacing(path) as partial, partial.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as stream:
        stream.write(b"\xac\xed\x00\x05" + block(header))
        for cells in bands:
            stream.write(block(cells.astype(f">{storage.dtype}").tobytes()))
