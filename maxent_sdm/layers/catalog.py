"""Which layers a set of paths holds, found from the files' headers alone."""

import codecs
import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader

from maxent_sdm.data.grid import Grid
from maxent_sdm.errors import InputError
from maxent_sdm.layers.crs import geometry_of
from maxent_sdm.layers.gdal import (
    GDAL_ERRORS,
    blaming,
    check_whole,
    gdal_settings,
    is_vrt,
    open_dataset,
    unreadable,
    vrt_sources,
)
from maxent_sdm.layers.layer import Layer, Raster
from maxent_sdm.layers.streamed_grids import ascii_nodata, blaming_stream, diva_layer, is_diva, mxe_layer

# Sizes past which an input is refused. All are far above real use.
_MOST_CELLS = 20_000_000_000  # twenty WorldClim layers at 30 seconds
_LONGEST_SIDE = 2_000_000
_MOST_LAYERS = 2_000
_LARGEST_BLOCK_BYTES = 4 * 2**30  # GDAL decodes a strip or tile whole

Paths = Iterable[str | Path] | str | Path

_SUFFIXES = (".tif", ".tiff", ".asc", ".asc.gz", ".bil", ".grd", ".img", ".vrt", ".nc", ".mxe")
_RARER_SUFFIXES = (".gtiff", ".geotiff", ".nc4", ".flt", ".bsq", ".bip", ".sdat", ".rst", ".envi", ".jp2")
_POLYGON_SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", ".zip")
_ASCII_HEADER = re.compile(rb"\s*ncols\s+\d+\s+nrows\s", re.IGNORECASE)
_MAIN_FILES = {".gri": (".grd",), ".hdr": (".bil", ".flt", ".bsq", ".bip", ".img")}

_NOT_DEGREES = 1000
_SIDECARS = (".hdr", ".gri", ".prj", ".tfw", ".blw", ".ige", ".sgrd", ".rdc")


@dataclass
class Catalog:
    where: str
    layers: list[Layer] = field(default_factory=list)
    faults: list[tuple[str, InputError]] = field(default_factory=list)
    """Files that cannot be used, by stem. They matter only if they are wanted."""


def find_layers(paths: Paths) -> Catalog:
    given = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    if not given:
        raise InputError("No layers were given. Add --layers with a folder of rasters, or a raster file.")
    catalog = Catalog(", ".join(map(str, given)))
    files = dict.fromkeys(Path(os.path.abspath(file)) for path in given for file in _raster_files(path))
    with gdal_settings():
        for file in files:
            try:
                catalog.layers += _layers_in(file)
            except InputError as fault:
                catalog.faults.append((stem_of(file), fault))
            if max(len(files), len(catalog.layers)) > _MOST_LAYERS:
                raise InputError(
                    f"{catalog.where} holds more than the limit of {_MOST_LAYERS:,} layers. "
                    "Give --layers only the files that are needed."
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
        hint = f" Folders and archives inside it ({', '.join(inner[:5])}) are not searched." if inner else ""
        raise InputError(
            f"{path} holds no rasters ({', '.join(_SUFFIXES)} or ESRI grids).{hint} "
            "Give the folder that holds the raster files themselves."
        )
    return files


def is_raster_name(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES + _RARER_SUFFIXES)


def polygon_file(path: Path) -> Path | None:
    """The path itself, or the one shapefile in a folder. None if it is no kind of polygon file."""
    if path.is_dir():
        shapefiles = [each for each in path.glob("[!.]*") if each.suffix.lower() == ".shp"]
        return shapefiles[0] if len(shapefiles) == 1 else None
    return path if path.suffix.lower() in _POLYGON_SUFFIXES and path.is_file() else None


def _is_raster_by_content(path: Path) -> bool:
    """ArcGIS saves ASCII grids as .txt and ENVI its rasters as .dat, as which notes and tables are saved too."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".txt":
            with path.open("rb") as file:
                return bool(_ASCII_HEADER.match(file.read(100)))
        return suffix == ".dat" and path.with_suffix(".hdr").read_bytes().startswith(b"ENVI")
    except OSError:
        return False


def _main_file(path: Path) -> Path:
    """The raster that a named part of one belongs to."""
    if path.suffix.lower() == ".adf":
        return path.parent
    if path.suffix.lower() == ".zip":
        raise InputError(f"{path} is an archive. Unzip it, and give the folder of rasters.")
    siblings = (path.with_suffix(suffix) for suffix in _MAIN_FILES.get(path.suffix.lower(), ()))
    return next((sibling for sibling in siblings if sibling.exists()), path)


def _is_esri_grid(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in ("hdr.adf", "HDR.ADF"))


def stem_of(path: Path) -> str:
    if path.is_dir():
        return path.name
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _layers_in(path: Path) -> list[Layer]:
    try:
        if path.is_file() and path.stat().st_size == 0:
            raise InputError(f"{path} is empty (0 bytes). Copy or download it again, or leave it out.")
        with blaming(path), blaming_stream(path):
            if path.suffix.lower() != ".mxe" and not is_diva(path):
                return _gdal_layers(path)
            layer = mxe_layer(path) if path.suffix.lower() == ".mxe" else diva_layer(path)
            _check_size(path, layer.raster.grid)
            return [layer]
    except OSError as error:
        raise unreadable(path, error.strerror or str(error)) from error


def _gdal_layers(path: Path) -> list[Layer]:
    packed = path.suffix.lower() == ".gz"
    if packed and not path.name.lower().endswith(".asc.gz"):
        raise InputError(f"{path} is compressed, and only .asc.gz is read that way. Unpack it first.")
    files = (path, *_sidecars(path), *(vrt_sources(path) if is_vrt(path) else ()))
    address = f"/vsigzip/{path}" if packed else str(path)
    if path.suffix.lower() == ".asc" and _starts_with(path, codecs.BOM_UTF8):  # as Notepad saves it
        address = f"/vsisubfile/{len(codecs.BOM_UTF8)},{path}"
    with open_dataset(address, only=None if address == str(path) else "AAIGrid") as dataset:
        if dataset.count:
            return _bands(dataset, _describe_raster(dataset, path, address, files), stem_of(path))
        variables = [name.rpartition(":")[2] for name in dataset.subdatasets]
    return _netcdf_variables(path, variables, files)


def _netcdf_variables(path: Path, variables: list[str], files: tuple[Path, ...]) -> list[Layer]:
    found, fault = [], unreadable(path, "it holds no gridded variable")
    for variable in variables[: _MOST_LAYERS + 1]:
        if variable.lower().endswith(("_bnds", "_bounds")):
            continue
        address = f'NETCDF:"{path}":{variable}'
        with open_dataset(address) as dataset:
            try:
                raster = _describe_raster(dataset, path, address, files)
            except InputError as error:  # such as a table of coordinates, beside the real grids
                fault = error
                continue
            found.append(_bands(dataset, raster, variable.rpartition("/")[2]))
    if not found:
        raise fault
    layers = [layer for bands in found for layer in bands]
    return [replace(layers[0], name=stem_of(path))] if len(layers) == 1 else layers


def _sidecars(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(entry for entry in path.iterdir() if entry.suffix.lower() == ".adf")
    names = [stem_of(path) + case(suffix) for suffix in _SIDECARS for case in (str.lower, str.upper)]
    names += [f"{path.name}.aux.xml", f"{path.name}.msk"]
    found = {name.lower(): path.with_name(name) for name in reversed(names) if path.with_name(name).is_file()}
    return sorted(found.values())


def _describe_raster(dataset: DatasetReader, path: Path, address: str, files: tuple[Path, ...]) -> Raster:
    across, shear_x, left, shear_y, down, top = tuple(dataset.transform)[:6]
    width, height = dataset.width, dataset.height
    if (
        dataset.transform.is_identity
        or not dataset.transform.determinant
        or not math.isfinite(across + left + down + top)
    ):
        raise InputError(
            f"{path} is not georeferenced as a regular grid: it does not say where its cells are. "
            "Export it again from your GIS with its coordinates, or resample it with gdalwarp."
        )
    if abs(shear_x) * height >= 0.01 * abs(across) or abs(shear_y) * width >= 0.01 * abs(down):
        raise InputError(f"{path} is a rotated grid. Make it north-up first: gdalwarp {path.name} north_up.tif")
    crs = dataset.crs.to_wkt() if dataset.crs else None
    if crs and not (dataset.crs.is_geographic or dataset.crs.is_projected):
        crs = None  # a local system, which says nothing about where on Earth the grid is
    west, north = min(left, left + across * width), max(top, top + down * height)
    grid = Grid(west, north, (abs(across), abs(down)), width, height, crs, geometry_of(crs) if crs else None)
    if grid.geometry.geographic and max(map(abs, grid.bounds)) > _NOT_DEGREES:
        raise InputError(
            f"{path} says that it is in degrees, but its corner is at {west:.10g}, {north:.10g}. "
            "Assign its true coordinate system in your GIS, without reprojecting it."
        )
    _check_size(path, grid)
    _check_storage(dataset, path, files)
    block = (1, width) if dataset.driver == "VRT" and _draws_on_strips(files) else dataset.block_shapes[0]
    raster = Raster(path, address, grid, block, files, south_up=down > 0, east_first=across < 0)
    return replace(raster, decoder="asc") if dataset.driver == "AAIGrid" else raster


def _draws_on_strips(files: tuple[Path, ...]) -> bool:
    """A VRT claims to be tiled, whatever its sources are."""
    if files[-1].suffix.lower() not in (".tif", ".tiff", ".asc", ".bil"):
        return False
    try:
        with open_dataset(str(files[-1])) as last:
            return last.block_shapes[0][1] == last.width
    except GDAL_ERRORS:  # plain bytes, which the VRT itself describes
        return True


def _check_size(path: Path, grid: Grid) -> None:
    if grid.width * grid.height > _MOST_CELLS or max(grid.width, grid.height) > _LONGEST_SIDE:
        raise InputError(
            f"{path} has {grid.width:,} × {grid.height:,} cells, over the limit of {_MOST_CELLS:,} cells and "
            f"{_LONGEST_SIDE:,} on a side. Crop it to the study region, or use coarser cells."
        )


def _check_storage(dataset: DatasetReader, path: Path, files: tuple[Path, ...]) -> None:
    if any("complex" in dtype for dtype in dataset.dtypes):
        raise InputError(f"{path} holds complex numbers. Export the part that you need as a layer of its own.")
    cell_bytes = np.dtype(dataset.dtypes[0]).itemsize
    if math.prod(dataset.block_shapes[0]) * cell_bytes > _LARGEST_BLOCK_BYTES:
        raise InputError(
            f"{path} is stored in blocks over the limit of {_LARGEST_BLOCK_BYTES >> 30} GB. "
            f"Save it in tiles: gdal_translate -co TILED=YES {path.name} tiled.tif"
        )
    check_whole(dataset, path, files)


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def _bands(dataset: DatasetReader, raster: Raster, stem: str) -> list[Layer]:
    colours, flags = dataset.colorinterp, dataset.mask_flag_enums
    bands = [band for band in dataset.indexes if colours[band - 1] != ColorInterp.alpha or dataset.count == 1]
    descriptions = [(text or "").strip() for text in dataset.descriptions]
    dtypes, nodata, scales, offsets = dataset.dtypes, dataset.nodatavals, dataset.scales, dataset.offsets
    layers = []
    for band in bands:
        at = band - 1
        described = descriptions[at] and descriptions.count(descriptions[at]) == 1
        # A band's number must never pass for a variable's, as bio_1 would.
        name = descriptions[at] if described else f"{stem}_band{band}"
        if len(bands) == 1 and not (described and "_bioc_" in stem):  # that is a WorldClim stack cut to one band
            name = stem
        masked = MaskFlags.per_dataset in flags[at]
        layers.append(Layer(name, raster, band, dtypes[at], nodata[at], scales[at] or 1.0, offsets[at], masked))
    if raster.decoder == "asc":
        return [replace(layers[0], dtype="float64", nodata=ascii_nodata(raster.path), masked=False)]
    return [_with_bil_sign(layer) for layer in layers] if dataset.driver == "EHdr" else layers


def _with_bil_sign(layer: Layer) -> Layer:
    """Older .bil files, such as WorldClim 1, hold signed integers without saying so. GDAL takes them as unsigned."""
    header = next((file for file in layer.raster.files if file.suffix.lower() == ".hdr"), None)
    if header is None or layer.dtype not in ("uint16", "uint32"):
        return layer
    entries = dict(re.findall(r"^\s*(\w+)[ \t]+(\S+)", header.read_text("latin-1").lower(), re.MULTILINE))
    if "pixeltype" in entries:
        return layer
    nodata = entries.get("nodata", entries.get("nodata_value", ""))
    if re.fullmatch(r"-\d+(\.0*)?", nodata):
        return replace(layer, dtype=layer.dtype[1:], nodata=float(nodata))
    if entries.get("minvalue", "").startswith("-"):
        return replace(layer, dtype=layer.dtype[1:])
    return replace(layer, sign_unstated=True)
