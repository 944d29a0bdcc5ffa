"""The layers of one raster file, from its headers alone."""

import codecs
import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader

from maxent_sdm.data.grid import Grid
from maxent_sdm.errors import InputError
from maxent_sdm.layers import limits
from maxent_sdm.layers.ascii_grid import ascii_nodata
from maxent_sdm.layers.crs import geometry_of
from maxent_sdm.layers.diva import diva_layer, is_diva
from maxent_sdm.layers.gdal import GDAL_ERRORS, blaming, open_dataset, unreadable
from maxent_sdm.layers.layer import Layer, Source
from maxent_sdm.layers.mxe import mxe_header
from maxent_sdm.layers.truncation import check_whole
from maxent_sdm.layers.unpacked import blaming_stream
from maxent_sdm.layers.vrt import is_vrt, vrt_sources

_NOT_DEGREES = 1000
_SIDECARS = (".hdr", ".gri", ".prj", ".tfw", ".blw", ".ige", ".sgrd", ".rdc")


def stem_of(path: Path) -> str:
    if path.is_dir():
        return path.name
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def layers_in(path: Path) -> list[Layer]:
    try:
        if path.is_file() and path.stat().st_size == 0:
            raise InputError(f"{path} is empty (0 bytes). Copy or download it again, or leave it out.")
        with blaming(path), blaming_stream(path):
            if path.suffix.lower() != ".mxe" and not is_diva(path):
                return _gdal_layers(path)
            layer = _mxe_layer(path) if path.suffix.lower() == ".mxe" else diva_layer(path)
            _check_size(path, layer.source.grid)
            return [layer]
    except OSError as error:
        raise unreadable(path, error.strerror or str(error)) from error


def _mxe_layer(path: Path) -> Layer:
    grid, dtype, nodata = mxe_header(path)
    return Layer(stem_of(path), Source(path, str(path), grid, (1, grid.width), (path,), "mxe"), 1, dtype, nodata)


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
            return _bands(dataset, _source(dataset, path, address, files), stem_of(path))
        variables = [name.rpartition(":")[2] for name in dataset.subdatasets]
    return _netcdf_variables(path, variables, files)


def _netcdf_variables(path: Path, variables: list[str], files: tuple[Path, ...]) -> list[Layer]:
    found, fault = [], unreadable(path, "it holds no gridded variable")
    for variable in variables[: limits.MOST_LAYERS + 1]:
        if variable.lower().endswith(("_bnds", "_bounds")):
            continue
        address = f'NETCDF:"{path}":{variable}'
        with open_dataset(address) as dataset:
            try:
                source = _source(dataset, path, address, files)
            except InputError as error:  # such as a table of coordinates, beside the real grids
                fault = error
                continue
            found.append(_bands(dataset, source, variable.rpartition("/")[2]))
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


def _source(dataset: DatasetReader, path: Path, address: str, files: tuple[Path, ...]) -> Source:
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
    source = Source(path, address, grid, block, files, south_up=down > 0, east_first=across < 0)
    return replace(source, decoder="asc") if dataset.driver == "AAIGrid" else source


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
    if grid.width * grid.height > limits.MOST_CELLS or max(grid.width, grid.height) > limits.LONGEST_SIDE:
        raise InputError(
            f"{path} has {grid.width:,} × {grid.height:,} cells, over the limit of {limits.MOST_CELLS:,} cells and "
            f"{limits.LONGEST_SIDE:,} on a side. Crop it to the study region, or use coarser cells."
        )


def _check_storage(dataset: DatasetReader, path: Path, files: tuple[Path, ...]) -> None:
    if any("complex" in dtype for dtype in dataset.dtypes):
        raise InputError(f"{path} holds complex numbers. Export the part that you need as a layer of its own.")
    cell_bytes = np.dtype(dataset.dtypes[0]).itemsize
    if math.prod(dataset.block_shapes[0]) * cell_bytes > limits.LARGEST_BLOCK_BYTES:
        raise InputError(
            f"{path} is stored in blocks over the limit of {limits.LARGEST_BLOCK_BYTES >> 30} GB. "
            f"Save it in tiles: gdal_translate -co TILED=YES {path.name} tiled.tif"
        )
    check_whole(dataset, path, files)


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def _bands(dataset: DatasetReader, source: Source, stem: str) -> list[Layer]:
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
        layers.append(Layer(name, source, band, dtypes[at], nodata[at], scales[at] or 1.0, offsets[at], masked))
    if source.decoder == "asc":
        return [replace(layers[0], dtype="float64", nodata=ascii_nodata(source.path), masked=False)]
    return [_with_bil_sign(layer) for layer in layers] if dataset.driver == "EHdr" else layers


def _with_bil_sign(layer: Layer) -> Layer:
    """Older .bil files, such as WorldClim 1, hold signed integers without saying so. GDAL takes them as unsigned."""
    header = next((file for file in layer.source.files if file.suffix.lower() == ".hdr"), None)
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
