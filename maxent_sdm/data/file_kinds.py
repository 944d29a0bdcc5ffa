"""What kind of file the user gave, so that one given to the wrong option is sent to the right one."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from maxent_sdm.errors import InputError

RASTER_SUFFIXES = (".tif", ".tiff", ".asc", ".asc.gz", ".bil", ".grd", ".img", ".vrt", ".nc", ".mxe")
_RARER_SUFFIXES = (".gtiff", ".geotiff", ".nc4", ".flt", ".bsq", ".bip", ".sdat", ".rst", ".envi", ".jp2")
SHAPEFILE, GEOPACKAGE = b"\0\0\x27\x0a", b"SQLite format 3"
"""How these files start."""
SIDECARS = (".shx", ".dbf", ".prj", ".cpg")
"""The other files of a shapefile."""
ASCII_GRID = re.compile(rb"(\xef\xbb\xbf)?\s*ncols\s+\d+\s+nrows\s", re.IGNORECASE)


class FileKind(NamedTuple):
    noun: str
    advice: str
    """Which options take it."""
    suffixes: tuple[str, ...]


TABLE = FileKind(
    "a table",
    "Give records to --occurrences, records of similar species to --target-group, background points to "
    "--background, and sites to --sites.",
    (".csv", ".tsv", ".tab", ".xlsx", ".xls", ".ods", ".csv.gz", ".tsv.gz"),
)
RASTER = FileKind(
    "a raster",
    "Give variables to --layers, sampling effort to --bias-grid, and a mask to --study-area.",
    (*(suffix for suffix in RASTER_SUFFIXES if suffix != ".asc"), ".gri"),  # other text may be named .asc
)
SHAPES = FileKind(
    "a GIS file of points or polygons",
    "Give points to --occurrences or --target-group, and polygons to --study-area or --zones.",
    (".shp", ".gpkg", ".geojson"),
)
MODEL = FileKind(
    "a fitted model", "Give it as the first argument of sdm predict or sdm evaluate, with no option.", (".lambdas",)
)
SETTINGS = FileKind("a file of settings", "Give it to --config.", (".toml",))


def is_raster_name(path: Path) -> bool:
    return path.name.lower().endswith(RASTER_SUFFIXES + _RARER_SUFFIXES)


def refuse_other_kind(path: Path, needed: str, *accepted: FileKind) -> None:
    """Raise an error if the path is known to be of none of the kinds that are `accepted`. `needed` names those."""
    kind, verb = (_kind_in_folder(path), "holds") if os.path.isdir(path) else (_kind_of_file(path), "is")
    if kind is not None and kind not in accepted:
        raise InputError(f"{path} {verb} {kind.noun}, but {needed} is needed here. {kind.advice}")


def _kind_in_folder(path: Path) -> FileKind | None:
    if any(any(path.glob(pattern)) for pattern in ("model.json", "*/model.json", "*.lambdas")):
        return MODEL
    kinds = set(map(_kind_of_file, path.glob("[!.]*")))
    return next((kind for kind in (RASTER, SHAPES, TABLE) if kind in kinds), None)


def _kind_of_file(path: Path) -> FileKind | None:
    """By its start where that is sure, and otherwise by its name. A pipe is left unread."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        start = file.read(100)
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"CDF\1", b"CDF\2", b"CDF\5")) or ASCII_GRID.match(start):
        return RASTER
    if re.match(rb'\s*\{\s*"format_version"', start) and path.name != "run.json":
        return MODEL
    if path.suffix.lower() in (".txt", ".swd") and re.match(rb"[^\n]*\S[,;\t]\S", start):
        return TABLE
    kinds = (TABLE, RASTER, SHAPES, MODEL, SETTINGS)
    return next((kind for kind in kinds if path.name.lower().endswith(kind.suffixes)), None)
