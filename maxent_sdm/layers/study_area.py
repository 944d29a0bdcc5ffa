"""--study-area: polygons in any coordinate system, or a mask raster."""

import os
import re
import warnings
from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm.data.arrays import Floats, Mask
from maxent_sdm.data.grid import Grid
from maxent_sdm.errors import InputError
from maxent_sdm.layers.catalog import is_raster_name
from maxent_sdm.layers.crs import WGS84, geometry_of, transform_points
from maxent_sdm.layers.missing import NodataRule
from maxent_sdm.layers.polygons import Polygons
from maxent_sdm.layers.reader import reading
from maxent_sdm.layers.stack import open_single
from maxent_sdm.notices import warn

Bounds = tuple[float, float, float, float]

_LARGEST_STUDY_AREA_BYTES = 2 * 2**30
# How each kind of file starts. GDAL goes by content, and some other kinds make it use the network.
_VECTOR_STARTS = {
    ".geojson": b"{",
    ".json": b"{",
    ".gpkg": b"SQLite format 3",
    ".shp": b"\x00\x00\x27\x0a",
    ".zip": b"PK",
}
_LINKED_CRS = re.compile(rb'"crs"\s*:\s*\{[^}]*"(href|url)"', re.IGNORECASE)


class StudyArea(ABC):
    """Points are given in `asked_crs`: that of the grid, or of the tables."""

    def __init__(self, files: tuple[Path, ...], bounds: Bounds, crs: str | None, asked_crs: str | None) -> None:
        self.files, self._bounds = files, bounds
        self._route = (asked_crs, crs) if crs and asked_crs and crs != asked_crs else None
        system = crs or asked_crs
        self._in_degrees = geometry_of(system).geographic if system else _fits_globe(bounds)

    def contains(self, x: Floats, y: Floats) -> Mask:
        x, y = self._own_coordinates(np.asarray(x, np.float64), np.asarray(y, np.float64))
        west, south, east, north = self._bounds
        inside = (x >= west) & (x <= east) & (y >= south) & (y <= north)
        if inside.any():
            inside[inside] = self._covers(x[inside], y[inside])
        return inside

    def may_touch(self, grid: Grid) -> bool:
        """False only if no cell of the grid can be inside."""
        west, south, east, north = grid.bounds
        lattice = np.meshgrid(np.linspace(west, east, 17), np.linspace(south, north, 17))
        x, y = (each.reshape(17, 17) for each in self._own_coordinates(lattice[0].ravel(), lattice[1].ravel()))
        if np.isnan(x).any():
            return True
        for values, low, high in ((x, *self._bounds[::2]), (y, *self._bounds[1::2])):
            step = max(np.abs(np.diff(values, axis=axis)).max() for axis in (0, 1))
            if values.max() + step < low or values.min() - step > high:
                return False
        return True

    def holds_no_data(self) -> InputError:
        return InputError(
            f"The study area {self.files[0]} holds no cell with data in the layers. "
            "Check that it lies over them, and that its coordinate system is stated correctly."
        )

    def _own_coordinates(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self._route:
            x, y = transform_points(x, y, *self._route)
        if self._in_degrees:
            x = x - 360 * np.floor((x - self._bounds[0] + 1e-9) / 360)
        return x, y

    @abstractmethod
    def _covers(self, x: Floats, y: Floats) -> Mask: ...


class _PolygonArea(StudyArea):
    def __init__(self, path: Path, asked_crs: str | None, asked_in_degrees: bool) -> None:
        self._polygons, crs = _read_polygons(path)
        bounds = self._polygons.bounds
        if crs and geometry_of(crs).geographic and not _fits_globe(bounds):
            crs = None  # a GeoJSON file is said to be in degrees whatever it holds
        if crs is None:
            warn(f"{path} does not state its coordinate system, so it is taken to be that of the other inputs.")
        elif asked_crs is None:
            asked_crs = _assumed_crs(path, crs, asked_in_degrees)
        parts = (path.with_suffix(suffix) for suffix in (".shx", ".prj") if path.suffix.lower() == ".shp")
        super().__init__((path, *(part for part in parts if part.exists())), bounds, crs, asked_crs)

    def _covers(self, x: Floats, y: Floats) -> Mask:
        return self._polygons.contains(x, y)


class _MaskArea(StudyArea):
    """The cells that hold anything but zero or no-data, kept at one bit each."""

    def __init__(self, path: Path, asked_crs: str | None, asked_in_degrees: bool, nodata: float | None) -> None:
        stack = replace(open_single(path, "--study-area"), nodata=NodataRule(nodata))
        grid = self._grid = stack.grid
        all_inside, low, high = True, np.inf, -np.inf
        self._bits = np.zeros((grid.height, (grid.width + 7) // 8), np.uint8)
        with reading(stack) as reader:
            for window, patches in zip(reader.tiling, reader.map(reader.read, reader.tiling), strict=True):
                patch, start = patches[stack.names[0]], window.column // 8
                values = patch.filled()
                inside = patch.valid & (values != 0)
                if all_inside := all_inside and bool(inside.all()):
                    low, high = min(low, values.min()), max(high, values.max())
                packed = np.packbits(inside, axis=1, bitorder="little")
                if packed.any():  # untouched pages of the array take no memory
                    self._bits[window.row : window.row + window.height, start : start + packed.shape[1]] = packed
        if not self._bits.any():
            raise InputError(f"The mask {path} is zero or no-data everywhere. Give the study area's cells the value 1.")
        if all_inside and low < high:
            warn(
                f"The mask {path} runs from {low:g} to {high:g} and has no zero or no-data, so all of it is in the "
                "study area. If one value marks the outside, name it with --nodata, or change it to 0."
            )
        crs = grid.crs or (WGS84 if grid.geometry.geographic and not asked_in_degrees else None)
        if crs and asked_crs is None:
            asked_crs = _assumed_crs(path, crs, asked_in_degrees)
        super().__init__(stack.files, grid.bounds, crs, asked_crs)

    def _covers(self, x: Floats, y: Floats) -> Mask:
        rows, columns, inside = self._grid.cells_of(x, y)
        return inside & ((self._bits[rows, columns // 8] >> (columns % 8)) & 1 == 1)


def open_study_area(path: str | Path, reference: Grid | str | None, nodata: float | None = None) -> StudyArea:
    """`reference` is the grid, or the coordinate system, of the points to be tested. None means degrees."""
    path = Path(os.path.abspath(path))
    if not path.exists():
        raise InputError(f"The study area {path} does not exist. Check the path given to --study-area.")
    if path.is_dir() and len(shapefiles := [each for each in path.glob("[!.]*") if each.suffix.lower() == ".shp"]) == 1:
        path = shapefiles[0]
    if isinstance(reference, Grid):
        crs, in_degrees = reference.crs, reference.geometry.geographic
    else:
        crs, in_degrees = reference, reference is None or geometry_of(reference).geographic
    if path.suffix.lower() in _VECTOR_STARTS and path.is_file():
        return _PolygonArea(path, crs, in_degrees)
    if is_raster_name(path) or path.is_dir():
        return _MaskArea(path, crs, in_degrees, nodata)
    raise InputError(
        f"{path} is not a kind of study area that sdm reads. "
        "Give a GeoJSON, a GeoPackage, a shapefile (.shp, or zipped) or a mask raster."
    )


def _fits_globe(bounds: Bounds) -> bool:
    return max(abs(bounds[0]), abs(bounds[2])) <= 361 and max(abs(bounds[1]), abs(bounds[3])) <= 91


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


def _read_polygons(path: Path) -> tuple[Polygons, str | None]:
    from pyogrio import errors, list_layers, raw

    _check_vector_file(path)
    address = _zipped_shapefile(path) if path.suffix.lower() == ".zip" else path
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            layers = [name for name, kind in list_layers(address) if kind and not re.search("Point|Line", kind)]
            if len(layers) > 1:
                raise InputError(
                    f"{path} holds several layers ({', '.join(layers)}). Save the study area in a file of its own."
                )
            meta, _, geometries, _ = raw.read(address, layer=layers[0] if layers else 0, columns=[], force_2d=True)
    except (errors.DataSourceError, errors.DataLayerError) as error:
        raise InputError(
            f"The study area {path} cannot be read ({str(error).rstrip('.')}). "
            "A shapefile needs its .shx file beside it. Otherwise, export it again."
        ) from error
    polygons = Polygons(each for each in (() if geometries is None else geometries) if each)
    if not polygons:
        raise InputError(f"The study area {path} holds no polygons. For a distance around the records, use --buffer.")
    try:
        return polygons, meta["crs"] if meta["crs"] and geometry_of(meta["crs"]) else None
    except InputError:
        return polygons, None


def _check_vector_file(path: Path) -> None:
    if path.stat().st_size > _LARGEST_STUDY_AREA_BYTES:
        raise InputError(
            f"{path} is over the limit of {_LARGEST_STUDY_AREA_BYTES >> 30} GB for a study area. Simplify it."
        )
    expected = _VECTOR_STARTS[path.suffix.lower()]
    with path.open("rb") as file:
        start = file.read(-1 if expected == b"{" else 64).removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start.startswith(expected):
        raise InputError(f"The study area {path} is empty, damaged or not a {path.suffix} file. Export it again.")
    if _LINKED_CRS.search(start):
        raise InputError(
            f"{path} gives its coordinate system as a link, and sdm never uses the network. Export it in EPSG:4326."
        )


def _zipped_shapefile(path: Path) -> str:
    """Its address for GDAL. It may lie in a folder of the archive."""
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not re.search(r"(^|/)\.", member.filename)]
            shapefiles = [member.filename for member in members if member.filename.lower().endswith(".shp")]
            with archive.open(shapefiles[0]) as first:
                genuine = first.read(4) == _VECTOR_STARTS[".shp"]
    except (zipfile.BadZipFile, zlib.error, IndexError, RuntimeError):  # the last, for a password
        members, shapefiles, genuine = [], [], False
    small = sum(member.file_size for member in members) <= _LARGEST_STUDY_AREA_BYTES
    if not genuine or not small or len(shapefiles) != 1:
        raise InputError(f"{path} cannot be read as one zipped shapefile. Unzip it, and give the .shp file.")
    return f"/vsizip/{path}/{shapefiles[0]}"
