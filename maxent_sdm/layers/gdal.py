"""GDAL, kept to local files of known formats and to a small cache."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.transform import Affine

from maxent_sdm.data.grid import Grid
from maxent_sdm.errors import InputError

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
