"""GDAL, kept to local files of known formats and to a small cache.

Left alone, it would fetch what a virtual raster (.vrt) names from the network.
"""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.transform import Affine

from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Grid

GDAL_ERRORS = (RasterioError, CPLE_BaseError, CRSError)

# GDAL picks a driver by a file's content, and some of the others describe web services.
_DRIVERS = ["GTiff", "AAIGrid", "EHdr", "RRASTER", "HFA", "VRT", "netCDF", "AIG", "ENVI", "SAGA", "RST"]
_DRIVERS += ["GSAG", "GSBG", "GS7BG", "JP2OpenJPEG"]
_OPTIONS = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "CPL_VSIL_GZIP_WRITE_PROPERTIES": "NO",  # it would leave a file beside the input
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    "AAIGRID_DATATYPE": "Float64",  # spares a scan for decimal points
}
_CACHE_BYTES = 32 * 2**20

WARNING_FILTERS = threading.RLock()
"""Held while Python's warning filters are changed, since all threads share them."""

_LARGEST_VRT_BYTES = 64 * 2**20
_DEEPEST_VRT = 8
_SOURCE_TAGS = ("sourcefilename", "sourcedataset")
_REMOTE = re.compile(r"://|/vsi[a-z0-9_]+[/?]", re.IGNORECASE)
_NETCDF_VARIABLE = re.compile(r'NETCDF:"?(.+?)"?:[^:"]+', re.IGNORECASE)


def gdal_settings() -> rasterio.Env:
    """Every thread that calls GDAL does so inside this, which also keeps GDAL's own messages off the terminal."""
    return rasterio.Env(**_OPTIONS)


@contextmanager
def small_cache(extra_bytes: int = 0) -> Iterator[None]:
    """GDAL would otherwise keep every block that it reads, up to 5% of the machine's memory."""
    with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES + extra_bytes, **_OPTIONS):
        yield


def open_dataset(address: str, only: str | None = None, **options: Any) -> DatasetReader:
    with WARNING_FILTERS, warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        return DatasetReader(address, driver=[only] if only else _DRIVERS, sharing=False, **options)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn GDAL's failure to read into a message that names the file."""
    try:
        yield
    except (*GDAL_ERRORS, UnicodeError) as error:
        cause: BaseException = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        raise unreadable(path, str(cause).strip().rstrip(".")) from error


def unreadable(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} cannot be read as a raster ({cause}). It may be cut short, damaged, or without its header file. "
        "Copy or download it again, or leave it out."
    )


def transform_of(grid: Grid) -> Affine:
    return Affine(grid.cell_size[0], 0, grid.west, 0, -grid.cell_size[1], grid.north)


def block_span(dataset: DatasetReader, row: int, column: int, band: int = 1) -> tuple[int, int]:
    """Where a block of a GeoTIFF starts in its file, and its length in bytes. Both are 0 if it was never written."""
    start, length = (dataset.get_tag_item(f"BLOCK_{item}_{column}_{row}", "TIFF", band) for item in ("OFFSET", "SIZE"))
    return int(start or 0), int(length or 0)


def is_vrt(path: Path) -> bool:
    """By content, as GDAL decides."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"<VRTDataset" in file.read(1024)


def vrt_sources(path: Path, depth: int = 0) -> list[Path]:
    """Every file that it draws on. Call this before GDAL opens it."""
    if depth > _DEEPEST_VRT:
        raise InputError(f"{path} refers to itself, or is nested over {_DEEPEST_VRT} deep. Save it as a GeoTIFF.")
    found: list[Path] = []
    for source, headerless in dict(_vrt_entries(path)).items():
        if not source.exists():
            raise InputError(f"{path} draws on {source}, which does not exist. Restore that file, or rebuild the VRT.")
        found.append(source)
        if is_vrt(source):
            found += vrt_sources(source, depth + 1)
        elif not headerless:
            with blaming(source):
                open_dataset(str(source)).close()
    return found


def _vrt_entries(path: Path) -> Iterator[tuple[Path, bool]]:
    """Each source, and whether it is plain bytes without a format of its own."""
    for parent in _parse_xml(path).iter():
        for element in parent:
            tag, text = _xml_tag(element), (element.text or "").strip()
            attributes = {name.lower(): value for name, value in element.attrib.items()}
            describes = tag in ("mdi", "description", "srs") and "DATASET" not in attributes.get("key", "").upper()
            if (_REMOTE.search(text) and not describes) or any(name in attributes for name in _SOURCE_TAGS):
                raise InputError(
                    f"{path} draws on {text[:200] or 'a source'}, which is not a plain local file, and sdm never uses "
                    "the network. Download the data, or save the VRT as a GeoTIFF with gdal_translate."
                )
            if tag in _SOURCE_TAGS:
                variable = _NETCDF_VARIABLE.fullmatch(text)
                folder = path.parent if attributes.get("relativetovrt", "0") != "0" else Path.cwd()
                yield folder / (variable[1] if variable else text), parent.get("subClass") == "VRTRawRasterBand"


def _xml_tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _parse_xml(path: Path) -> ElementTree.Element:
    if path.stat().st_size > _LARGEST_VRT_BYTES:
        raise InputError(f"{path} is over the limit of {_LARGEST_VRT_BYTES >> 20} MB. Save it as a GeoTIFF.")
    try:
        return ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise unreadable(path, str(error)) from error


def address_of(file: Path) -> Path | str:
    """pyogrio takes a path apart at some marks, as if it were a web address, but leaves GDAL's own addresses alone."""
    return f"/vsisubfile/0,{file.absolute()}" if re.search("[!;?]", str(file)) else file
