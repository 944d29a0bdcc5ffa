"""Polygon files (GeoJSON, GeoPackage, and shapefiles or geodatabases, zipped or not), read as valid geometries."""

import re
import shutil
import tempfile
import threading
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.data.file_kinds import GEOPACKAGE, SHAPEFILE, SHAPES, SIDECARS, refuse_other_kind
from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Bounds
from maxent_sdm.layers.catalog import polygon_file
from maxent_sdm.layers.crs import fits_globe, geometry_of
from maxent_sdm.layers.gdal import address_of
from maxent_sdm.layers.polygon_conversion import circles_around, mended, the_short_way
from maxent_sdm.layers.sources import NOT_PROTECTED, PROTECTED_PLANET_IDS, REPORTED_KM2
from maxent_sdm.notices import counted, decide, listed, note, warn

# How each kind of file starts. GDAL goes by content, and some other kinds make it use the network.
_STARTS = {".geojson": b"{", ".json": b"{", ".gpkg": GEOPACKAGE, ".shp": SHAPEFILE, ".zip": b"PK"}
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
    """How many features have no area, unless the user has been told of them."""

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


class _Features(NamedTuple):
    shapes: np.ndarray
    """None where a feature has no geometry."""
    columns: dict[str, np.ndarray]
    crs: str | None

    @property
    def from_protected_planet(self) -> bool:
        return any(name.upper() in PROTECTED_PLANET_IDS for name in self.columns)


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
    features = _read_features(file, role, attributes)
    crs = _believable_crs(features.crs, tuple(shapely.total_bounds(features.shapes).tolist()))
    shapes = features.shapes
    if crs and geometry_of(crs).geographic:
        shapes = _across_antimeridian(shapes, file)
        if features.from_protected_planet:
            shapes = _with_circles(shapes, features.columns, file)
    shapes = mended(shapes)
    kept = shapely.area(shapes) > 0
    if not kept.any():
        raise InputError(f"The {role} {file} holds no polygons. {advice or 'Give areas, not points or lines.'}")
    passed_over = int(np.sum(~kept))
    if features.from_protected_planet:
        kept, passed_over = _protected(shapes, features.columns, file), 0
    if crs is None:
        warn(
            f"{file} does not state its coordinate system, so it is taken to be that of the other inputs.",
            "assumed-crs",
        )
    suffixes = (".shx", ".prj", ".dbf") if features.columns else (".shx", ".prj")
    sidecars = [file.with_suffix(suffix) for suffix in suffixes if file.suffix.lower() == ".shp"]
    columns = {name: values[kept] for name, values in features.columns.items()}
    files = tuple(sorted(file.glob("*.gdbtable"))) if file.is_dir() else (file, *filter(Path.exists, sidecars))
    return Polygons(shapes[kept], columns, crs, files, np.flatnonzero(kept) + 1, passed_over)


def _across_antimeridian(shapes: np.ndarray, path: Path) -> np.ndarray:
    shapes, crossing = the_short_way(shapes)
    if crossing.any():
        decide(
            f"Polygon {listed(np.flatnonzero(crossing) + 1, 6)} of {path.name} was taken the short way, across 180°.",
            "For the long way round, add a corner in the middle of each long edge.",
            "short-way-round",
        )
    return shapes


def _with_circles(shapes: np.ndarray, columns: Mapping[str, np.ndarray], path: Path) -> np.ndarray:
    reported = next((values for name, values in columns.items() if name.upper() == REPORTED_KM2), np.zeros(len(shapes)))
    points = [at for at in np.flatnonzero(shapely.get_dimensions(shapes) == 0) if float(reported[at] or 0) > 0]
    shapes = shapes.copy()
    for at in points:
        shapes[at] = circles_around(shapes[at], float(reported[at]))
    if points:
        decide(
            f"Sites of {path.name} that have only a point were drawn as circles of their reported area.",
            "To leave them out, give only the files of polygons.",
            "sites-as-circles",
        )
    return shapes


def _protected(shapes: np.ndarray, columns: Mapping[str, np.ndarray], path: Path) -> Mask:
    """Which of Protected Planet's sites count. One that several parts of the download repeat does so once."""
    ids = next(values for name, values in columns.items() if name.upper() in PROTECTED_PLANET_IDS)
    sites = [f"{site} {hash(shape)}" for site, shape in zip(ids, shapes, strict=True)]
    is_first = np.zeros(len(shapes), bool)
    is_first[np.unique(sites, return_index=True)[1]] = True
    has_area = shapely.area(shapes) > 0
    kept = has_area & is_first
    for name, values in columns.items():
        if words := NOT_PROTECTED.get(name.upper()):
            kept &= [str(value).strip().lower() not in words for value in values]
    if not kept.any():
        raise InputError(
            f"Every site of {path} is only proposed or is a UNESCO-MAB reserve, and Protected Planet does not count "
            f"those as protected. To use them, delete the columns {listed(NOT_PROTECTED)}."
        )
    if count := int(np.sum(has_area & is_first & ~kept)):
        decide(
            f"Proposed sites and UNESCO-MAB reserves ({count:,} in {path.name}) were left out, as in Protected "
            "Planet's own figures.",
            f"To count them, delete the columns {listed(NOT_PROTECTED)}.",
            "not-protected",
        )
    if count := int(np.sum(is_first & ~has_area)):
        note(f"Left out of {path.name}: {counted(count, 'site')} with neither a boundary nor an area.", "not-polygons")
    return kept


def _read_features(path: Path, role: str, attributes: bool) -> _Features:
    if path.is_file():
        _check_content(path, role)
    parts: list[_Features] = []
    try:
        for file in _unpacked(path) if path.suffix.lower() == ".zip" else [path]:
            parts += _read_layers(file, path, role, attributes)
            if len(parts) > 1 and not all(part.from_protected_planet and part.crs == parts[0].crs for part in parts):
                raise zipfile.BadZipFile  # other downloads hold several things, such as countries and their provinces
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):  # the last, for a password
        parts = []
    if not parts:
        raise InputError(f"{path} cannot be read as one zipped shapefile. Unzip it, and give the .shp file.")
    shapes = [part.shapes for part in parts]
    return _Features(np.concatenate(shapes), joined_columns([part.columns for part in parts], shapes), parts[0].crs)


def joined_columns(tables: Sequence[Mapping[str, np.ndarray]], shapes: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """Each table's rows after the last one's. A column that a table lacks is None there."""
    blanks = [np.full(len(own), None) for own in shapes]
    return {
        name: np.concatenate([table.get(name, blank) for table, blank in zip(tables, blanks, strict=True)])
        for name in dict.fromkeys(name for table in tables for name in table)
    }


def _read_layers(file: Path, path: Path, role: str, attributes: bool) -> list[_Features]:
    """The layer of polygons, with Protected Planet's layer of points. `path` is what the user gave."""
    address = address_of(file)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            kinds = {name: kind for name, kind in pyogrio.list_layers(address) if kind}
            layers = [name for name, kind in kinds.items() if not re.search("Point|Line", kind)]
            if len(layers) > 1:
                raise InputError(
                    f"{path} holds several layers ({', '.join(layers)}). Save the {role} in a file of its own."
                )
            first = _read_layer(address, layers[0] if layers else 0, attributes)
            if not (layers and first.from_protected_planet):
                return [first]
            others = [_read_layer(address, name, attributes) for name, kind in kinds.items() if "Point" in kind]
            return [first, *(points for points in others if points.from_protected_planet)]
    except (DataSourceError, DataLayerError) as error:
        raise InputError(
            f"The {role} {path} cannot be read ({str(error).rstrip('.')}). "
            "A shapefile needs its .shx file beside it. Otherwise, export it again."
        ) from error


def _read_layer(address: Path | str, layer: str | int, attributes: bool) -> _Features:
    telling = [
        case(name) for name in (*PROTECTED_PLANET_IDS, *NOT_PROTECTED, REPORTED_KM2) for case in (str.upper, str.lower)
    ]
    meta, _, geometries, columns = pyogrio.raw.read(
        address, layer=layer, columns=None if attributes else telling, force_2d=True
    )
    shapes = shapely.from_wkb(np.empty(0, object) if geometries is None else geometries, on_invalid="fix")
    return _Features(shapes, dict(zip(meta["fields"], columns, strict=True)), meta["crs"])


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


def _unpacked(zipped: Path | IO[bytes], is_inner: bool = False) -> Iterator[Path]:
    """A temporary copy of each shapefile or geodatabase of an archive. Without any, those of the archives in it."""
    with zipfile.ZipFile(zipped) as archive:
        members = {member.filename.lower(): member for member in archive.infolist()}
        members = {name: member for name, member in members.items() if not re.search(r"(^|/)\.", name)}
        if any(member.file_size > _LARGEST_BYTES for member in members.values()):
            raise zipfile.BadZipFile
        stems = [name.removesuffix(".shp") for name in sorted(members) if name.endswith(".shp")]
        for stem in stems:
            with tempfile.TemporaryDirectory() as folder:
                for suffix in (".shp", *SIDECARS):
                    if stem + suffix in members:
                        with (
                            archive.open(members[stem + suffix]) as part,
                            Path(folder, "a" + suffix).open("wb") as copy,
                        ):
                            shutil.copyfileobj(part, copy)
                with Path(folder, "a.shp").open("rb") as shapefile:
                    if shapefile.read(4) != SHAPEFILE:
                        raise zipfile.BadZipFile
                yield Path(folder, "a.shp")
        databases = {name.rpartition("/")[0] for name in members if name.endswith(".gdbtable") and not stems}
        for database in sorted(databases):
            with tempfile.TemporaryDirectory(".gdb") as folder:
                for name, member in members.items():
                    if found := re.fullmatch(rf"{re.escape(database)}/?(\w+\.gdbtabl[ex])", name):
                        with archive.open(member) as table, Path(folder, found[1]).open("wb") as copy:
                            shutil.copyfileobj(table, copy)
                yield Path(folder)
        for name in sorted(members):
            if name.endswith(".zip") and not (stems or databases or is_inner):
                with archive.open(members[name]) as inner:
                    yield from _unpacked(inner, is_inner=True)
