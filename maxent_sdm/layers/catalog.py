"""Which rasters a set of paths holds, and which layers those hold."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from maxent_sdm.data.file_kinds import (
    ASCII_GRID,
    RASTER,
    RASTER_SUFFIXES,
    SHAPES,
    TABLE,
    is_raster_name,
    refuse_other_kind,
)
from maxent_sdm.errors import InputError
from maxent_sdm.layers.gdal import gdal_settings
from maxent_sdm.layers.headers import MOST_LAYERS, layers_in, stem_of
from maxent_sdm.layers.layer import Layer

Paths = Iterable[str | Path] | str | Path

_POLYGON_SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", ".zip")
_MAIN_FILES = {".gri": (".grd",), ".hdr": (".bil", ".flt", ".bsq", ".bip", ".img")}


@dataclass
class Catalog:
    where: str
    layers: list[Layer] = field(default_factory=list)
    faults: list[tuple[str, InputError]] = field(default_factory=list)
    """Files that cannot be used, by stem. They matter only if they are wanted."""

    @property
    def names(self) -> list[str]:
        return sorted(layer.name for layer in self.layers)

    def refuse_faults(self) -> None:
        if self.faults:
            raise self.faults[0][1]


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, each once."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(dict.fromkeys(map(Path, paths)))


def find_layers(paths: Paths | Catalog, time_step: int | None = None) -> Catalog:
    """Of a file that has the `time_step`, only that step is a layer. Those of a period are found already."""
    if isinstance(paths, Catalog):
        return paths
    given = as_paths(paths)
    if not given:
        raise InputError("No layers were given. Add --layers with a folder of rasters, or a raster file.")
    catalog = Catalog(", ".join(map(str, given)))
    files = dict.fromkeys(Path(os.path.abspath(file)) for path in given for file in _raster_files(path))
    with gdal_settings():
        for file in files:
            try:
                catalog.layers += layers_in(file, time_step)
            except InputError as fault:
                refuse_other_kind(file, "a raster", RASTER)
                catalog.faults.append((stem_of(file), fault))
            if max(len(files), len(catalog.layers)) > MOST_LAYERS:
                raise InputError(
                    f"{catalog.where} holds more than the limit of {MOST_LAYERS:,} layers. "
                    "Give --layers only the files that are needed, or choose one date with --time-step."
                )
    return catalog


def _raster_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Give the path of a raster file, or of a folder of rasters.")
    if not path.is_dir():
        return [_main_file(path)]
    try:
        if _is_esri_grid(path):
            return [path]
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith((".", "~$")))
    except OSError as error:
        raise InputError(f"{path} cannot be listed ({error.strerror}). Check its permissions.") from error
    files = [entry for entry in entries if (_is_esri_grid(entry) if entry.is_dir() else is_raster_name(entry))]
    stems = set(map(stem_of, files))
    files += [entry for entry in entries if entry.stem not in stems and _is_raster_by_content(entry)]
    if not files:
        inner = [entry.name for entry in entries if entry.is_dir() or entry.suffix.lower() == ".zip"]
        beside_rasters = (TABLE, SHAPES) if inner else ()  # as in a project's top folder
        refuse_other_kind(path, "a raster", RASTER, *beside_rasters)
        hint = f" Folders and archives inside it ({', '.join(inner[:5])}) are not searched." if inner else ""
        has_years = any(len(name) == 4 and name.isdecimal() for name in inner)
        by_year = f", or {path / '{year}'} to match each record to its own year" if has_years else ""
        raise InputError(
            f"{path} holds no rasters ({', '.join(RASTER_SUFFIXES)} or ESRI grids).{hint} "
            f"Give the folder that holds the raster files themselves{by_year}."
        )
    return files


def polygon_file(path: Path) -> Path | None:
    """The path itself, or the one shapefile or geodatabase in a folder. None if it is no kind of polygon file."""
    if path.is_dir():
        found = [file for file in (path, *path.glob("[!.]*")) if _is_shapefile_or_geodatabase(file)]
        return found[0] if len(found) == 1 else None
    return path if path.suffix.lower() in _POLYGON_SUFFIXES and path.is_file() else None


def _is_shapefile_or_geodatabase(path: Path) -> bool:
    return any(path.glob("*.gdbtable")) if path.suffix.lower() == ".gdb" else path.suffix.lower() == ".shp"


def _is_raster_by_content(path: Path) -> bool:
    """ArcGIS saves ASCII grids as .txt and ENVI its rasters as .dat, as which notes and tables are saved too."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".txt":
            with path.open("rb") as file:
                return bool(ASCII_GRID.match(file.read(100)))
        return suffix == ".dat" and path.with_suffix(".hdr").read_bytes().startswith(b"ENVI")
    except OSError:
        return False


def _main_file(path: Path) -> Path:
    """The raster that a named part of one belongs to."""
    if path.suffix.lower() == ".adf":
        return path.parent
    if path.suffix.lower() == ".zip":
        raise InputError(
            f"{path} is an archive. If it holds rasters, unzip it and give the folder. A download of records goes to "
            "--occurrences or --target-group."
        )
    siblings = (path.with_suffix(suffix) for suffix in _MAIN_FILES.get(path.suffix.lower(), ()))
    return next((sibling for sibling in siblings if sibling.exists()), path)


def _is_esri_grid(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in ("hdr.adf", "HDR.ADF"))
