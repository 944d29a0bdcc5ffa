"""Refusing a raster that was cut short, whose missing end GDAL would read as zeros."""

import math
from pathlib import Path
from typing import BinaryIO

import numpy as np
from rasterio.io import DatasetReader

from maxent_sdm.layers.gdal import block_span, unreadable

_NETCDF_TYPE_BYTES = dict(enumerate((1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8), 1))


def check_whole(dataset: DatasetReader, path: Path, files: tuple[Path, ...]) -> None:
    """Refuse a file that is shorter than its header promises."""
    if dataset.driver == "GTiff":
        needed = _end_of_last_block(dataset)
    elif dataset.driver == "netCDF":
        needed = _end_of_netcdf(path)
    elif dataset.driver in ("EHdr", "ENVI", "RRASTER") and not _packs_bits(dataset):
        path = next((file for file in files if file.suffix.lower() == ".gri"), path)
        needed = dataset.width * dataset.height * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
    else:
        return
    if path.stat().st_size < needed:
        raise unreadable(path, f"it has {path.stat().st_size:,} bytes where its header promises {needed:,}")


def _packs_bits(dataset: DatasetReader) -> bool:
    return "NBITS" in dataset.tags(1, "IMAGE_STRUCTURE")


def _end_of_last_block(dataset: DatasetReader) -> int:
    high, wide = dataset.block_shapes[0]
    return sum(block_span(dataset, (dataset.height - 1) // high, (dataset.width - 1) // wide, dataset.count))


def _end_of_netcdf(path: Path) -> int:
    """Of the classic format. NetCDF-4 notices by itself."""
    with path.open("rb") as file:
        return _NetcdfHeader(file).end_of_data() if file.read(3) == b"CDF" else 0


class _NetcdfHeader:
    """The header of a classic NetCDF file, read from just after the letters CDF."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        version = self._number(1)
        self._count_bytes, self._offset_bytes = 8 if version == 5 else 4, 4 if version == 1 else 8

    def end_of_data(self) -> int:
        records = self._count()
        lengths = [self._named_count() for _ in self._list()]
        self._skip_attributes()
        variables = [self._variable(lengths) for _ in self._list()]
        per_record = [size for _, size, grows in variables if grows]
        stride = sum(per_record) if len(per_record) == 1 else sum(size + -size % 4 for size in per_record)
        return max((start + size + grows * stride * (records - 1) for start, size, grows in variables), default=0)

    def _variable(self, lengths: list[int]) -> tuple[int, int, bool]:
        """Where it starts, its bytes (in one record), and whether it has records."""
        shape = [lengths[self._count()] for _ in range(self._named_count())]
        self._skip_attributes()
        size = _NETCDF_TYPE_BYTES[self._number(4)] * math.prod(filter(None, shape))
        self._count()
        return self._number(self._offset_bytes), size, 0 in shape

    def _skip_attributes(self) -> None:
        for _ in self._list():
            self._skip(self._count())
            self._skip(_NETCDF_TYPE_BYTES[self._number(4)] * self._count())

    def _list(self) -> range:
        self._number(4)
        return range(self._count())

    def _named_count(self) -> int:
        self._skip(self._count())
        return self._count()

    def _skip(self, size: int) -> None:
        self._file.seek(size + -size % 4, 1)

    def _count(self) -> int:
        return self._number(self._count_bytes)

    def _number(self, size: int) -> int:
        data = self._file.read(size)
        if len(data) < size:
            raise EOFError("its header is incomplete")
        return int.from_bytes(data, "big")
