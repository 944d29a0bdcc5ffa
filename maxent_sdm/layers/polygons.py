"""Polygon files (GeoJSON, GeoPackage and shapefiles, zipped or not), read as valid shapely geometries."""

import re
import threading
import warnings
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.data.file_kinds import SHAPES, refuse_other_kind
from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Bounds
from maxent_sdm.layers.catalog import polygon_file
from maxent_sdm.layers.crs import fits_globe, geometry_of
from maxent_sdm.notices import warn

# How each kind of file starts. GDAL goes by content, and some other kinds make it use the network.
_STARTS = {".geojson": b"{", ".json": b"{", ".gpkg": b"SQLite format 3", ".shp": b"\x00\x00\x27\x0a", ".zip": b"PK"}
_LINKED_CRS = re.compile(rb'"crs"\s*:\s*\{[^}]*"(href|url)"', re.IGNORECASE)
_LARGEST_BYTES = 2 * 2**30

_TESTING_POINTS = threading.Lock()
"""A prepared geometry builds its index on first use, so it serves one thread at a time."""


@dataclass(frozen=True, eq=False)
class Polygons:
    shapes: np.ndarray
    """A valid Polygon or MultiPolygon for each feature that has an area. They may overlap one another."""
    attributes: Mapping[str, np.ndarray]
    """By column, a value for each shape."""
    crs: str | None
    """None if the file does not state it."""
    files: tuple[Path, ...]
    numbers: Integers
    """Each shape's place among the file's features, from 1."""
    passed_over: int = 0
    """How many features have no area."""

    @property
    def bounds(self) -> Bounds:
        return tuple(shapely.total_bounds(self.shapes).tolist())


class Outline:
    """The union of some polygons, for testing many points."""

    def __init__(self, polygons: Polygons) -> None:
        self._shape = shapely.union_all(polygons.shapes)
        self._nudge = 1e-9 * max(map(abs, polygons.bounds))

    def contains(self, x: Floats, y: Floats) -> Mask:
        """A point on an edge belongs to the side east of it, or else north of it, as with a grid's cells."""
        with _TESTING_POINTS:
            shapely.prepare(self._shape)  # this does not survive the journey to another process
            inside = shapely.intersects_xy(self._shape, x, y)
            on_edge = inside.copy()
            on_edge[inside] = ~shapely.contains_xy(self._shape, x[inside], y[inside])
            inside[on_edge] = shapely.contains_xy(self._shape, x[on_edge] + self._nudge, y[on_edge] + self._nudge / 1e3)
        return inside


def read_polygons(path: Path, role: str, *, attributes: bool = False, advice: str = "") -> Polygons:
    """Read a file's polygons and mend the invalid ones. Points and lines are passed over.

    `role` names the file in messages, such as "study area". With `attributes`, the file's columns are read too.
    `advice` is for a user whose file holds no polygons.
    """
    file = polygon_file(path)
    refuse_other_kind(file or path, "a file of polygons", SHAPES)
    if file is None:
        raise InputError(
            f"The {role} {path} is not a file of polygons. "
            "Give a GeoJSON, a GeoPackage or a shapefile (.shp, or zipped)."
        )
    shapes, columns, stated_crs = _read_features(file, role, attributes)
    shapes = mended(shapes)
    has_area = shapely.area(shapes) > 0
    if not has_area.any():
        raise InputError(f"The {role} {file} holds no polygons. {advice or 'Give areas, not points or lines.'}")
    suffixes = (".shx", ".prj", ".dbf") if attributes else (".shx", ".prj")
    sidecars = [file.with_suffix(suffix) for suffix in suffixes if file.suffix.lower() == ".shp"]
    files = (file, *filter(Path.exists, sidecars))
    columns = {name: values[has_area] for name, values in columns.items()}
    polygons = Polygons(shapes[has_area], columns, None, files, np.flatnonzero(has_area) + 1, int(np.sum(~has_area)))
    own_crs = _believable_crs(stated_crs, polygons.bounds)
    if own_crs is None:
        warn(
            f"{file} does not state its coordinate system, so it is taken to be that of the other inputs.",
            "assumed-crs",
        )
    return replace(polygons, crs=own_crs)


def _read_features(path: Path, role: str, attributes: bool) -> tuple[np.ndarray, dict[str, np.ndarray], str | None]:
    """The geometries (None where a feature has none), the columns, and the coordinate system that the file states."""
    _check_content(path, role)
    address = _zipped_shapefile(path) if path.suffix.lower() == ".zip" else path
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            layers = [name for name, kind in pyogrio.list_layers(address) if kind and not re.search("Point|Line", kind)]
            if len(layers) > 1:
                raise InputError(
                    f"{path} holds several layers ({', '.join(layers)}). Save the {role} in a file of its own."
                )
            meta, _, geometries, columns = pyogrio.raw.read(
                address, layer=layers[0] if layers else 0, columns=None if attributes else [], force_2d=True
            )
    except (DataSourceError, DataLayerError) as error:
        raise InputError(
            f"The {role} {path} cannot be read ({str(error).rstrip('.')}). "
            "A shapefile needs its .shx file beside it. Otherwise, export it again."
        ) from error
    shapes = shapely.from_wkb(np.empty(0, object) if geometries is None else geometries, on_invalid="fix")
    return shapes, dict(zip(meta["fields"], columns, strict=True)), meta["crs"]


def mended(shapes: np.ndarray) -> np.ndarray:
    """The shapes without crossing edges, and without the points and lines that a collection may hold."""
    shapes = shapes.copy()
    invalid = ~shapely.is_valid(shapes)
    shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure", keep_collapsed=False)
    collections = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
    shapes[collections] = shapely.buffer(shapes[collections], 0)
    return shapes


def _believable_crs(stated: str | None, bounds: Bounds) -> str | None:
    if not stated:
        return None
    try:
        in_degrees = geometry_of(stated).geographic
    except InputError:  # a local system, which says nothing about where on Earth the shapes are
        return None
    return None if in_degrees and not fits_globe(bounds) else stated  # GeoJSON claims degrees whatever it holds


def _check_content(path: Path, role: str) -> None:
    if path.stat().st_size > _LARGEST_BYTES:
        raise InputError(f"The {role} {path} is over the limit of {_LARGEST_BYTES >> 30} GB. Simplify it.")
    expected = _STARTS[path.suffix.lower()]
    with path.open("rb") as file:
        start = file.read(-1 if expected == b"{" else 64).removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start.startswith(expected):
        raise InputError(f"The {role} {path} is empty, damaged or not a {path.suffix} file. Export it again.")
    if _LINKED_CRS.search(start):
        raise InputError(
            f"{path} gives its coordinate system as a link, and sdm never uses the network. Export it in EPSG:4326."
        )


def _zipped_shapefile(path: Path) -> str:
    """Its address for GDAL. It may lie in a folder of the archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not re.search(r"(^|/)\.", member.filename)]
            shapefiles = [member.filename for member in members if member.filename.lower().endswith(".shp")]
            with archive.open(shapefiles[0]) as first:
                genuine = first.read(4) == _STARTS[".shp"]
    except (zipfile.BadZipFile, zlib.error, IndexError, RuntimeError):  # the last, for a password
        members, shapefiles, genuine = [], [], False
    small = sum(member.file_size for member in members) <= _LARGEST_BYTES
    if not genuine or not small or len(shapefiles) != 1:
        raise InputError(f"{path} cannot be read as one zipped shapefile. Unzip it, and give the .shp file.")
    return f"/vsizip/{path}/{shapefiles[0]}"
