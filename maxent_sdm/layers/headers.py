"""The layers in one raster file, found from its header."""

import codecs
import math
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader
from rasterio.transform import Affine

from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.crs import geometry_of
from maxent_sdm.layers.gdal import GDAL_ERRORS, blaming, is_vrt, open_dataset, unreadable, vrt_sources
from maxent_sdm.layers.layer import Layer, Raster
from maxent_sdm.layers.legends import legends_in
from maxent_sdm.layers.sources import level_of, variable_of_band
from maxent_sdm.layers.streamed_grids import ascii_nodata, blaming_stream, diva_layer, is_diva, mxe_layer
from maxent_sdm.layers.truncation import check_whole
from maxent_sdm.notices import note

# Sizes past which an input is refused. All are far above real use.
_MOST_CELLS = 20_000_000_000  # twenty WorldClim layers at 30 seconds
_LONGEST_SIDE = 2_000_000
MOST_LAYERS = 2_000
_LARGEST_BLOCK_BYTES = 4 * 2**30  # GDAL decodes a strip or tile whole

_NOT_DEGREES = 1000
_SIDECARS = (".hdr", ".gri", ".prj", ".tfw", ".blw", ".ige", ".sgrd", ".rdc")

_TELLING_TAGS = re.compile(  # any GIS that opens a layer may leave its statistics in a .aux.xml file
    rb"<(SRS|GeoTransform|GeodataXform|NoDataValue|Scale|Offset|Description|ColorInterp|CategoryNames|GDALRasterAttr)"
)

_ALPHA_NAMES = ("", "alpha", "transparency")


def stem_of(path: Path) -> str:
    if path.is_dir():
        return path.name
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def layers_in(path: Path, time_step: int | None) -> list[Layer]:
    try:
        if path.is_file() and path.stat().st_size == 0:
            raise InputError(f"{path} is empty (0 bytes). Copy or download it again, or leave it out.")
        with blaming(path), blaming_stream(path):
            if path.suffix.lower() != ".mxe" and not is_diva(path):
                return _gdal_layers(path, time_step)
            layer = mxe_layer(path) if path.suffix.lower() == ".mxe" else diva_layer(path)
            _check_size(path, layer.raster.grid)
            return [layer]
    except OSError as error:
        raise unreadable(path, error.strerror or str(error)) from error


def _gdal_layers(path: Path, time_step: int | None) -> list[Layer]:
    packed = path.suffix.lower() == ".gz"
    if packed and not path.name.lower().endswith(".asc.gz"):
        raise InputError(f"{path} is compressed, and only .asc.gz is read that way. Unpack it first.")
    files = (path, *_sidecars(path), *(vrt_sources(path) if is_vrt(path) else ()))
    address = f"/vsigzip/{path}" if packed else str(path)
    if path.suffix.lower() == ".asc" and _starts_with(path, codecs.BOM_UTF8):  # as Notepad saves it
        address = f"/vsisubfile/{len(codecs.BOM_UTF8)},{path}"
    with open_dataset(address, only=None if address == str(path) else "AAIGrid") as dataset:
        if dataset.driver == "netCDF" and (layers := _netcdf_layers(dataset, path, files, time_step)):
            return layers
        if dataset.count:
            return _bands(dataset, _describe_raster(dataset, path, address, files), stem_of(path))
        variables = [name.rpartition(":")[2] for name in dataset.subdatasets]
    return _subdatasets(path, variables, files)


def _netcdf_layers(file: DatasetReader, path: Path, files: tuple[Path, ...], time_step: int | None) -> list[Layer]:
    from maxent_sdm.layers.netcdf import gridded_variables

    check_whole(file, path, files)
    layers = []
    for variable in gridded_variables(path)[: MOST_LAYERS + 1]:
        with open_dataset(f'NETCDF:"{path}":{variable.name}') as dataset:
            transform = variable.transform(path, dataset.transform, dataset.crs)
            packing = *variable.storage(dataset.dtypes[0], dataset.nodata), dataset.scales[0] or 1.0, dataset.offsets[0]
            grid = _grid(path, transform, len(variable.x.centres), len(variable.y.centres), dataset.crs)
        raster = Raster(path, variable.name, grid, variable.block, files, "netcdf", transform.e > 0, transform.a < 0)
        _check_blocks(path, raster.block, packing[0])
        steps = variable.time_steps
        chosen = time_step if time_step and time_step <= steps else None
        bands = list(islice(variable.bands(chosen), MOST_LAYERS + 1))
        stem = stem_of(path) if file.count else variable.short_name
        for number, (band, origin) in enumerate(bands, 1):
            layer = Layer(stem if len(bands) == 1 else f"{stem}_band{number}", raster, band, *packing)
            layer = replace(layer, origin=replace(origin, level=origin.level or level_of(path)), legend=variable.legend)
            layers.append(replace(layer, time_steps=steps, in_series=steps > 1 and not chosen))
    return [replace(layers[0], name=stem_of(path))] if len(layers) == 1 else layers


def _subdatasets(path: Path, variables: list[str], files: tuple[Path, ...]) -> list[Layer]:
    """The variables of a NetCDF file without coordinate variables, where GDAL places them."""
    found, fault = [], unreadable(path, "it holds no gridded variable")
    for variable in variables[: MOST_LAYERS + 1]:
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
    names += [f"{path.name}.msk", f"{path.name}.vat.dbf"]
    if (notes := path.with_name(f"{path.name}.aux.xml")).is_file() and _TELLING_TAGS.search(notes.read_bytes()):
        names.append(notes.name)
    found = {name.lower(): path.with_name(name) for name in reversed(names) if path.with_name(name).is_file()}
    return sorted(found.values())


def _describe_raster(dataset: DatasetReader, path: Path, address: str, files: tuple[Path, ...]) -> Raster:
    transform = dataset.transform
    grid = _grid(path, transform, dataset.width, dataset.height, dataset.crs)
    if any("complex" in dtype for dtype in dataset.dtypes):
        raise InputError(f"{path} holds complex numbers. Export the part that you need as a layer of its own.")
    _check_blocks(path, dataset.block_shapes[0], dataset.dtypes[0])
    check_whole(dataset, path, files)
    block = (1, grid.width) if dataset.driver == "VRT" and _draws_on_strips(files) else dataset.block_shapes[0]
    raster = Raster(path, address, grid, block, files, south_up=transform.e > 0, east_first=transform.a < 0)
    return replace(raster, decoder="asc") if dataset.driver == "AAIGrid" else raster


def _grid(path: Path, transform: Affine, width: int, height: int, system: CRS | None) -> Grid:
    across, shear_x, left, shear_y, down, top = tuple(transform)[:6]
    if transform.is_identity or not transform.determinant or not math.isfinite(across + left + down + top):
        raise InputError(
            f"{path} is not georeferenced as a regular grid: it does not say where its cells are. "
            "Export it again from your GIS with its coordinates, or resample it with gdalwarp."
        )
    if abs(shear_x) * height >= 0.01 * abs(across) or abs(shear_y) * width >= 0.01 * abs(down):
        raise InputError(f"{path} is a rotated grid. Make it north-up first: gdalwarp {path.name} north_up.tif")
    # A local system says nothing about where on Earth the grid is.
    crs = system.to_wkt() if system and (system.is_geographic or system.is_projected) else None
    west, north = min(left, left + across * width), max(top, top + down * height)
    grid = Grid(west, north, (abs(across), abs(down)), width, height, crs, geometry_of(crs) if crs else None)
    if grid.geometry.geographic and max(map(abs, grid.bounds)) > _NOT_DEGREES:
        raise InputError(
            f"{path} says that it is in degrees, but its corner is at {west:.10g}, {north:.10g}. "
            "Assign its true coordinate system in your GIS, without reprojecting it."
        )
    _check_size(path, grid)
    return grid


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


def _check_blocks(path: Path, block: tuple[int, int], dtype: str) -> None:
    if math.prod(block) * np.dtype(dtype).itemsize > _LARGEST_BLOCK_BYTES:
        raise InputError(
            f"{path} is stored in blocks over the limit of {_LARGEST_BLOCK_BYTES >> 30} GB. "
            f"Save it in tiles: gdal_translate -co TILED=YES {path.name} tiled.tif"
        )


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def _bands(dataset: DatasetReader, raster: Raster, stem: str) -> list[Layer]:
    colours, flags = dataset.colorinterp, dataset.mask_flag_enums
    alpha = [band for band in dataset.indexes if colours[band - 1] == ColorInterp.alpha and _is_mask(dataset, band)]
    for band in alpha:
        note(
            f"Band {band} of {raster.path} is taken as transparency, not as a variable. If it is one, name the band.",
            "alpha-band",
        )
    bands = [band for band in dataset.indexes if band not in alpha]
    descriptions = [(text or "").strip() for text in dataset.descriptions]
    dtypes, nodata, scales, offsets = dataset.dtypes, dataset.nodatavals, dataset.scales, dataset.offsets
    layers, legends = [], legends_in(dataset, raster.files)
    for band in bands:
        at = band - 1
        described = descriptions[at] and descriptions.count(descriptions[at]) == 1
        # A band's number must never pass for a variable's, as bio_1 would.
        name = descriptions[at] if described else f"{stem}_band{band}"
        if len(bands) == 1 and not (described and "_bioc_" in stem):  # that is a WorldClim stack cut to one band
            name = stem
        masked = MaskFlags.per_dataset in flags[at] and (bool(alpha) or MaskFlags.alpha not in flags[at])
        layer = Layer(name, raster, band, dtypes[at], nodata[at], scales[at] or 1.0, offsets[at], masked)
        unapplied = alpha[0] if alpha and MaskFlags.alpha not in flags[at] else None
        holds = variable_of_band(raster.path, descriptions[at], band, dataset.count)
        layers.append(replace(layer, alpha=unapplied, legend=legends.get(band, ()), holds=holds))
    if raster.decoder == "asc":
        return [replace(layers[0], dtype="float64", nodata=ascii_nodata(raster.path), masked=False)]
    return [_with_bil_sign(layer, dataset) for layer in layers] if dataset.driver == "EHdr" else layers


def _is_mask(dataset: DatasetReader, band: int) -> bool:
    """Whether a band tagged as alpha is one. GDAL gives that tag to any fourth band of bytes."""
    if dataset.count == 1 or (dataset.descriptions[band - 1] or "").strip().lower() not in _ALPHA_NAMES:
        return False
    values: set[int] = set()
    for _, window in dataset.block_windows(band):
        values.update(np.unique(dataset.read(band, window=window)).tolist())
        if len(values) > 2:
            return False
    return True


def _with_bil_sign(layer: Layer, dataset: DatasetReader) -> Layer:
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
    if entries.get("minvalue", "").startswith("-") or (layer.nodata is None and _looks_signed(layer, dataset)):
        return replace(layer, dtype=layer.dtype[1:])
    return layer


def _looks_signed(layer: Layer, dataset: DatasetReader) -> bool:
    """Read without a sign, small numbers of both signs lie at the two ends of the range, with none between."""
    sample = dataset.read(layer.band, out_shape=(min(dataset.height, 256), min(dataset.width, 256)))
    signed, limit = sample.view(layer.dtype[1:]), np.iinfo(layer.dtype[1:]).max
    between = (np.abs(signed.astype(float)) > limit / 2) & (signed > -limit)  # the lowest values are fills
    return not between.any() and signed.min() != -1  # that is the top without a sign, which is a fill too
