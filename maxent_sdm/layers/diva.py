"""DIVA-GIS grids, which Java Maxent also writes. They use R's suffixes, .grd and .gri, but GDAL cannot read them."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from maxent_sdm.data.grid import Grid
from maxent_sdm.layers.gdal import unreadable
from maxent_sdm.layers.layer import Layer, Source

_TYPES = {"int1byte": "uint8", "int1bytes": "uint8", "byte": "uint8", "int2bytes": "int16", "int4bytes": "int32"}
_TYPES |= {"flt4bytes": "float32", "flt8bytes": "float64"}
_HEADER_BYTES = 2**16
_CELLS_AT_ONCE = 2**18


def is_diva(path: Path) -> bool:
    return path.suffix.lower() == ".grd" and {"columns", "minx"} <= _entries(path).keys()


def diva_layer(path: Path) -> Layer:
    entries = _entries(path)
    try:
        width, height, dtype = int(entries["columns"]), int(entries["rows"]), _TYPES[entries["datatype"]]
        # DIVA-GIS writes its numbers with the computer's decimal mark.
        west, east, south, north = (float(entries[key].replace(",", ".")) for key in ("minx", "maxx", "miny", "maxy"))
        nodata = float(entries["nodatavalue"].replace(",", ".")) if entries.get("nodatavalue") else None
    except (KeyError, ValueError) as error:
        raise unreadable(path, f"its DIVA-GIS header is incomplete or not understood: {error}") from error
    if not (width > 0 and height > 0 and east > west and north > south):
        raise unreadable(path, "its DIVA-GIS header describes no cells")
    grid = Grid(west, north, ((east - west) / width, (north - south) / height), width, height)
    return Layer(
        path.stem, Source(path, str(path), grid, (1, width), (path, _cells_file(path)), "diva"), 1, dtype, nodata
    )


def diva_cells(path: Path, dtype: str) -> Iterator[np.ndarray]:
    """The cells in order from the top left, a piece at a time."""
    stored = np.dtype(dtype).newbyteorder(">" if _entries(path).get("byteorder") in ("big", "m", "msb") else "<")
    with _cells_file(path).open("rb") as file:
        while len(piece := np.fromfile(file, stored, _CELLS_AT_ONCE)):
            yield piece.astype(dtype)


def _cells_file(path: Path) -> Path:
    for suffix in (".gri", ".GRI"):
        if path.with_suffix(suffix).is_file():
            return path.with_suffix(suffix)
    raise unreadable(path, f"{path.stem}.gri, which holds its cells, is missing")


def _entries(path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES).decode("latin-1").lower()
    return dict(re.findall(r"^[ \t]*(\w+)[ \t]*=[ \t]*(\S*)", header, re.MULTILINE))
