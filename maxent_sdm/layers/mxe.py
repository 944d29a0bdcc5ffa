"""Java Maxent's .mxe grids: big-endian numbers in the data blocks of a gzipped Java object stream."""

import gzip
import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maxent_sdm.data.grid import Grid
from maxent_sdm.layers.gdal import unreadable

_MAGIC = b"\xac\xed\x00\x05"
_LENGTH_BYTES = {b"\x77": 1, b"\x7a": 4}
_HEADER = struct.Struct(">3d4i")
_TYPES = ("int16", "float32", "int8", "int32", "float64", "uint8")
_PIECE = 2**20


class MxeHeader(NamedTuple):
    grid: Grid
    dtype: str
    nodata: float


def mxe_header(path: Path) -> MxeHeader:
    with closing(_payload(path)) as pieces:  # type: ignore[type-var]
        start = next(pieces, b"")
    if len(start) < _HEADER.size:
        raise unreadable(path, "its header is incomplete")
    west, south, size, height, width, nodata, kind = _HEADER.unpack_from(start)
    if not (0 <= kind < len(_TYPES) and size > 0 and height > 0 and width > 0):
        raise unreadable(path, "its header is not that of a Maxent grid")
    if _TYPES[kind] in ("int8", "uint8"):
        nodata = int(np.array(nodata).astype(_TYPES[kind]))  # Java keeps the low byte
    return MxeHeader(Grid(west, south + height * size, (size, size), width, height), _TYPES[kind], nodata)


def mxe_cells(path: Path, dtype: str) -> Iterator[np.ndarray]:
    """The cells in order from the top left, a piece at a time."""
    stored = np.dtype(dtype).newbyteorder(">")
    skip, left = _HEADER.size, b""
    for piece in _payload(path):
        data, skip = left + piece[skip:], 0
        count = len(data) // stored.itemsize
        left = data[count * stored.itemsize :]
        yield np.frombuffer(data, stored, count).astype(dtype)


def _payload(path: Path) -> Iterator[bytes]:
    with gzip.open(path) as stream:
        if stream.read(4) != _MAGIC:
            raise unreadable(path, "it is not a Maxent grid")
        piece = bytearray()
        while marker := stream.read(1):
            if marker not in _LENGTH_BYTES:
                raise unreadable(path, "it holds something other than grid cells")
            length = int.from_bytes(stream.read(_LENGTH_BYTES[marker]), "big")
            while length and (data := stream.read(min(length, _PIECE))):
                length -= len(data)
                piece += data
                if len(piece) >= _PIECE:
                    yield bytes(piece)
                    piece.clear()
        yield bytes(piece)
