"""The points of a shapefile, a GeoPackage, a GeoJSON or a KML file, as a table whose last two columns are x and y."""

import json
import re
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from maxent_sdm.errors import InputError
from maxent_sdm.tables import headers, limits
from maxent_sdm.tables.numbers import cell_text
from maxent_sdm.tables.source import PIECE_BYTES, PointLayer, Source

Geometry = dict[str, Any] | None
"""As GeoJSON writes it."""


def table_in_geojson(source: Source) -> Source:
    try:
        _check_size(source, len(source.start(limits.GIS_BYTES + 1)))
        document = json.loads("".join(source.text()))
        features = [document] if document["type"] == "Feature" else document["features"]
        properties = [feature.get("properties") or {} for feature in features]
        crs = (document.get("crs") or {"properties": {"name": "EPSG:4326"}})["properties"].get("name")
        crs = re.sub(r".*(CRS84|EPSG:+4326)$", "EPSG:4326", crs) if crs else None
        return _table(source, *_as_rows(properties), [feature.get("geometry") for feature in features], crs)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{source.label} is JSON, but not GeoJSON that can be read. Export it again, or save the table as CSV."
        ) from error


def table_in_kml(source: Source) -> Source:
    """The placemarks of every folder, with their names, dates and data. Lines and polygons, such as tracks, are not."""
    content = source.start(limits.GIS_BYTES + 1)
    _check_size(source, len(content))
    properties, geometries = [], list[Geometry]()
    try:
        if b"<!ENTITY" in content:
            raise ValueError("it has entities")
        for folder in ElementTree.fromstring(content.lstrip()).iter():
            for mark in folder.iterfind("{*}Placemark"):
                places = ((at.text or "").split(",")[:2] for at in mark.iterfind(".//{*}Point/{*}coordinates"))
                if points := [(float(x), float(y)) for x, y in places]:
                    geometries.append({"type": "MultiPoint", "coordinates": points})
                    properties.append(_placemark_data(mark) | {"folder": folder.findtext("{*}name")})
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{source.label} is KML that cannot be read ({error}). Export it again.") from error
    return _table(source, *_as_rows(properties), geometries, "EPSG:4326")


def _placemark_data(mark: ElementTree.Element) -> dict[str, str | None]:
    data = {"name": mark.findtext("{*}name")}
    if date := mark.findtext("{*}TimeStamp/{*}when"):
        data["date"] = date
    data |= {field.get("name", ""): field.findtext("{*}value") for field in mark.iterfind(".//{*}Data")}
    return data | {field.get("name", ""): field.text for field in mark.iterfind(".//{*}SimpleData")}


def _as_rows(properties: Sequence[dict[str, Any]]) -> tuple[list[str], Iterable[Sequence[Any]]]:
    names = list(dict.fromkeys(name for feature in properties for name in feature))
    return names, ([feature.get(name) for name in names] for feature in properties)


def table_in_gis_file(source: Source, suffix: str) -> Source:
    """GDAL gets a copy under a plain name, since the file may lie in an archive or be misnamed."""
    import pyogrio
    import shapely
    from pyogrio.errors import DataLayerError, DataSourceError
    from shapely.errors import GEOSException

    parts = {suffix: source} | (source.sidecars if suffix == ".shp" else {})
    if suffix == ".shp" and (missing := [ending for ending in (".shx", ".dbf") if ending not in parts]):
        raise InputError(
            f"{source.label} lacks its {' and '.join(missing)}. Keep all the files of a shapefile in one folder or zip."
        )
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for ending, part in parts.items():
            _copy(part, Path(folder, "points" + ending))
        path, encoding = Path(folder, "points" + suffix), source.encoding if suffix == ".shp" else None
        try:
            layer = _point_layer(source.label, pyogrio.list_layers(path).tolist())
            meta, _, shapes, columns = pyogrio.raw.read(
                path, layer=layer, encoding=encoding, force_2d=True, datetime_as_string=True
            )
            geometries = [shape.__geo_interface__ if shape else None for shape in shapely.from_wkb(shapes)]
        except (DataSourceError, DataLayerError, UnicodeError, NotImplementedError, GEOSException) as error:
            cause = str(error).replace(str(path), source.label).rstrip(".")
            raise InputError(f"{source.label} cannot be read ({cause}). Export it again, or save it as CSV.") from error
    # Single-precision numbers go by their shortest text, so that 0.1 does not become 0.10000000149.
    values = [
        (column.astype(str).astype(float) if column.dtype == "float32" else column).tolist() for column in columns
    ]
    rows = ([column[row] for column in values] for row in range(len(geometries)))
    table = _table(source, meta["fields"].tolist(), rows, geometries, meta["crs"])
    return replace(table, is_shapefile=suffix == ".shp")


def _copy(source: Source, path: Path) -> None:
    with source.reading() as stream, path.open("wb") as copy:
        while piece := stream.read(PIECE_BYTES):
            copy.write(piece)
            _check_size(source, copy.tell())


def _check_size(source: Source, size: int) -> None:
    if size > limits.GIS_BYTES:
        raise InputError(f"{source.label} is over the limit of {limits.GIS_BYTES // 10**9} GB. Save it as CSV.")


def _point_layer(label: str, layers: list[list[str]]) -> str:
    """Of the names and kinds of a file's layers. One of mixed shapes may hold points."""
    found = [name for name, kind in layers if "Point" in (kind or "")]
    found = found or [name for name, kind in layers if kind == "Unknown"]
    if not found:
        raise _no_points(label)
    if len(found) > 1:
        raise InputError(
            f"{label} holds several layers of points ({', '.join(found)}). Save the one to use in a file of its own."
        )
    return found[0]


def _no_points(label: str) -> InputError:
    return InputError(
        f"{label} holds no points. Give a point for each record. Polygons that limit the region go to --study-area."
    )


def _table(
    source: Source, names: list[str], rows: Iterable[Sequence[Any]], geometries: Sequence[Geometry], crs: str | None
) -> Source:
    """A feature of several points has a row for each."""
    if not any(shape and shape["type"] in ("Point", "MultiPoint") for shape in geometries):
        raise _no_points(source.label)
    cells = [
        [*map(cell_text, (*row, *point))]
        for row, geometry in zip(rows, geometries, strict=True)
        for point in _points_of(geometry)
    ]
    axes = ("geometry_x", "geometry_y") if {"x", "y"} & set(map(headers.key, names)) else ("x", "y")
    return replace(source, rows=cells, layer=PointLayer((*names, *axes), crs))


def _points_of(geometry: Geometry) -> list[Sequence[Any]]:
    """A line or a polygon gets its kind for coordinates, so that it is dropped as unreadable and says why."""
    if geometry and geometry["type"] not in ("Point", "MultiPoint"):
        return [[geometry["type"]] * 2]
    if not geometry or not geometry["coordinates"]:
        return [[None, None]]
    points = [geometry["coordinates"]] if geometry["type"] == "Point" else geometry["coordinates"]
    return [(point[0], point[1]) for point in points]
