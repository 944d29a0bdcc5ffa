"""Java Maxent's output grids (.asc, .bil, .grd, .mxe), copied a few rows at a time from a map that sdm wrote."""

import gzip
import math
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maxent_sdm.atomic import replacing, write_text
from maxent_sdm.data.grid import Grid
from maxent_sdm.data.java_text import java_double, scientific_bytes
from maxent_sdm.layers.gdal import open_dataset, small_cache

_COMPANIONS = {".bil": ".hdr", ".grd": ".gri"}
_CELLS_AT_ONCE = 2**16


class _Storage(NamedTuple):
    dtype: str
    nodata: int
    bil: str
    grd: str
    mxe: int


_VALUES = _Storage("f4", -9999, "FLOAT", "FLT4S", 1)
_RANGE = _Storage("i2", 2, "SIGNEDINT", "INT2S", 0)


def file_names(stem: str, suffix: str) -> list[str]:
    """A grid's file, and its companion if the format has one."""
    return [stem + each for each in (suffix, _COMPANIONS.get(suffix)) if each]


def has_square_cells(grid: Grid) -> bool:
    """To within a hundredth of a cell over the grid's height."""
    across, down = grid.cell_size
    return abs(across - down) * grid.height < 0.01 * down


def write_maxent_grid(geotiff: Path, path: Path, grid: Grid) -> None:
    """In the format of the path's suffix. A map of integers is a range map, whose no-data value is 2."""
    write = {".asc": _write_asc, ".bil": _write_bil, ".grd": _write_grd, ".mxe": _write_mxe}[path.suffix]
    with small_cache(), open_dataset(str(geotiff), "GTiff") as dataset:
        storage = _VALUES if dataset.dtypes[0] == "float32" else _RANGE

        def bands() -> Iterator[np.ndarray]:
            tile, rows = dataset.block_shapes[0][0], max(_CELLS_AT_ONCE // grid.width, 1)
            for top in range(0, grid.height, tile):
                cells = dataset.read(1, window=((top, min(top + tile, grid.height)), (0, grid.width)))
                cells[cells == dataset.nodata] = storage.nodata
                yield from (cells[start : start + rows] for start in range(0, len(cells), rows))

        write(path, grid, bands(), storage)


def _south(grid: Grid) -> float:
    """Without the noise of having been computed from the north edge: Java wants grids to match exactly."""
    south = grid.bounds[1]
    return round(south, 14 - math.ceil(math.log10(max(abs(south), abs(grid.north)))))


def _write_asc(path: Path, grid: Grid, bands: Iterable[np.ndarray], storage: _Storage) -> None:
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


def _write_cells(path: Path, bands: Iterable[np.ndarray], storage: _Storage) -> tuple[float, float]:
    """Little-endian. Returns the lowest and highest value."""
    low, high = math.inf, -math.inf
    with replacing(path) as partial, partial.open("wb") as file:
        for cells in bands:
            file.write(cells.astype(f"<{storage.dtype}").tobytes())
            if len(values := cells[cells != storage.nodata]):
                low, high = min(low, float(values.min())), max(high, float(values.max()))
    return low, high


def _write_bil(path: Path, grid: Grid, bands: Iterable[np.ndarray], storage: _Storage) -> None:
    _write_cells(path, bands, storage)
    (across, down), size = grid.cell_size, np.dtype(storage.dtype).itemsize
    header = {
        "BYTEORDER": "I",
        "LAYOUT": "BIL",
        "NROWS": grid.height,
        "NCOLS": grid.width,
        "NBANDS": 1,
        "NBITS": 8 * size,
        "PIXELTYPE": storage.bil,
        "BANDROWBYTES": grid.width * size,
        "TOTALROWBYTES": grid.width * size,
        "BANDGAPBYTES": 0,
        "NODATA": storage.nodata,
        "ULXMAP": java_double(grid.west + across / 2),
        "ULYMAP": java_double(grid.north - down / 2),
        "XDIM": java_double(across),
        "YDIM": java_double(down),
    }
    write_text(path.with_suffix(".hdr"), "".join(f"{key:<14}{value}\n" for key, value in header.items()))


def _write_grd(path: Path, grid: Grid, bands: Iterable[np.ndarray], storage: _Storage) -> None:
    """With the header of R's raster package, which GDAL reads too."""
    low, high = _write_cells(path.with_suffix(".gri"), bands, storage)
    west, _, east, north = grid.bounds
    sections = {
        "general": {"creator": "sdm"},
        "georeference": {
            "nrows": grid.height,
            "ncols": grid.width,
            "xmin": west,
            "ymin": _south(grid),
            "xmax": east,
            "ymax": north,
            "projection": "NA",
        },
        "data": {
            "datatype": storage.grd,
            "byteorder": "little",
            "nbands": 1,
            "bandorder": "BIL",
            "minvalue": low,
            "maxvalue": high,
            "nodatavalue": storage.nodata,
        },
    }
    lines = [
        line
        for name, section in sections.items()
        for line in (f"[{name}]", *(f"{key}={value}" for key, value in section.items()))  # type: ignore[attr-defined]
    ]
    write_text(path, "\n".join(lines) + "\n")


def _write_mxe(path: Path, grid: Grid, bands: Iterable[np.ndarray], storage: _Storage) -> None:
    def block(data: bytes) -> bytes:
        return b"\x7a" + len(data).to_bytes(4, "big") + data

    corner = struct.pack(">3d", grid.west, _south(grid), grid.cell_size[0])
    header = corner + struct.pack(">4i", grid.height, grid.width, storage.nodata, storage.mxe)
    with replacing(path) as partial, partial.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as stream:
        stream.write(b"\xac\xed\x00\x05" + block(header))
        for cells in bands:
            stream.write(block(cells.astype(f">{storage.dtype}").tobytes()))
