"""The grid formats that sdm decodes itself. Each can only be read from its start, so it is decoded to a temporary file.

- ESRI ASCII grids (.asc), in which GDAL would read any word, such as NA, as zero.
- DIVA-GIS grids, which Java Maxent also writes. They use R's suffixes, .grd and .gri, but GDAL cannot read them.
- Java Maxent's .mxe grids: big-endian numbers in the data blocks of a gzipped Java object stream.
"""

import gzip
import io
import os
import re
import struct
import tempfile
import threading
import weakref
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.gdal import unreadable
from maxent_sdm.layers.layer import Layer, Raster

_KEPT_IN_MEMORY = 2**22

_ASCII_HEADER_LINE = re.compile(
    rb"\s*(ncols|nrows|[xy]ll(?:corner|center)|cellsize|dx|dy|nodata(?:_value)?)[ \t]+(\S+)", re.IGNORECASE
)
_ASCII_MISSING = re.compile(rb"(?<!\S)(?:na|null|\*|-?1\.#(?:inf|ind|qnan)0*|-?nan\(ind\))(?!\S)", re.IGNORECASE)
_ONE_LINE = bytes.maketrans(b",\r\n\t\x1a", b".    ")
_ASCII_PIECE = 2**18

_DIVA_TYPES = {"int1byte": "uint8", "int1bytes": "uint8", "byte": "uint8", "int2bytes": "int16", "int4bytes": "int32"}
_DIVA_TYPES |= {"flt4bytes": "float32", "flt8bytes": "float64"}
_DIVA_HEADER_BYTES = 2**16
_DIVA_CELLS_AT_ONCE = 2**18

_MXE_MAGIC = b"\xac\xed\x00\x05"
_MXE_LENGTH_BYTES = {b"\x77": 1, b"\x7a": 4}
_MXE_HEADER = struct.Struct(">3d4i")
_MXE_TYPES = ("int16", "float32", "int8", "int32", "float64", "uint8")
_MXE_PIECE = 2**20


@contextmanager
def blaming_stream(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise unreadable(path, str(error)) from error


class DecodedGrid:
    """A grid in a temporary file, from which any window can be read."""

    def __init__(self, layer: Layer) -> None:
        self._path, self._grid, self._decoder = layer.path, layer.raster.grid, layer.raster.decoder
        self._dtype = np.dtype(layer.dtype)
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._files = layer.raster.files
        self._decoded_version: list[tuple[int, int]] | None = None

    def read(self, window: Window) -> np.ndarray:
        cells = np.empty(window.shape, self._dtype)
        with self._lock:
            self._decode_if_new()
            runs = cells.reshape(1, -1) if window.width == self._grid.width else cells
            for row, run in enumerate(runs, window.row):
                self._file.seek((row * self._grid.width + window.column) * self._dtype.itemsize)
                self._file.readinto(run.data.cast("B"))
        return cells

    def _decode_if_new(self) -> None:
        version = [(status.st_mtime_ns, status.st_size) for status in map(Path.stat, self._files)]
        if self._decoded_version == version:
            return
        expected, count = self._grid.width * self._grid.height, 0
        self._file.seek(0)
        with blaming_stream(self._path):
            for piece in self._pieces():
                count += len(piece)
                if count > expected:
                    break
                self._append(piece.tobytes())
        if count != expected:
            raise InputError(
                f"{self._path} holds {'more' if count > expected else f'only {count:,}'} values, where its header "
                f"promises {self._grid.width:,} × {self._grid.height:,} = {expected:,}. It may be cut short or "
                "damaged. Copy or export it again."
            )
        self._decoded_version = version

    def _pieces(self) -> Iterator[np.ndarray]:
        if self._decoder == "asc":
            return _ascii_cells(self._path)
        return (_mxe_cells if self._decoder == "mxe" else _diva_cells)(self._path, self._dtype.name)

    def _append(self, data: bytes) -> None:
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error


_in_use: "weakref.WeakKeyDictionary[Raster, DecodedGrid]" = weakref.WeakKeyDictionary()
_in_use_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # forked processes would move one another's position in the file
    os.register_at_fork(after_in_child=_in_use.clear)


def decoded(layer: Layer) -> DecodedGrid:
    """Shared by every pass over the layer, and deleted with it."""
    with _in_use_lock:
        if layer.raster not in _in_use:
            _in_use[layer.raster] = DecodedGrid(layer)
        return _in_use[layer.raster]


def ascii_nodata(path: Path) -> float | None:
    with _open_ascii(path) as file:
        header, _ = _ascii_header(file.read(4096))
    word = header.get(b"nodata_value", header.get(b"nodata"))
    return None if word is None else float(_ascii_numbers(word.translate(_ONE_LINE), path)[0])


def _ascii_cells(path: Path) -> Iterator[Floats]:
    """The cells in order from the top left, a piece at a time. Line breaks mean nothing in this format."""
    with _open_ascii(path) as file:
        left = _ascii_header(file.read(4096))[1].translate(_ONE_LINE)
        while piece := file.read(_ASCII_PIECE):
            text, _, left = (left + piece.translate(_ONE_LINE)).rpartition(b" ")
            if len(left) > _ASCII_PIECE:
                raise _not_a_number(path, left)
            yield _ascii_numbers(text, path)
        yield _ascii_numbers(left, path)


def _open_ascii(path: Path) -> io.BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _ascii_header(start: bytes) -> tuple[dict[bytes, bytes], bytes]:
    start, header, position = start.removeprefix(b"\xef\xbb\xbf"), {}, 0
    while line := _ASCII_HEADER_LINE.match(start, position):
        header[line[1].lower()], position = line[2], line.end()
    return header, start[position:]


def _ascii_numbers(text: bytes, path: Path) -> Floats:
    if not text.strip():
        return np.empty(0)
    for dtype in (np.float64,) if b"." in text else (np.int64, np.float64):  # integers parse three times as fast
        try:
            return np.loadtxt([text], dtype, comments=None, ndmin=1).astype(np.float64, copy=False)
        except ValueError:
            continue
    words = _ASCII_MISSING.sub(b"nan", text).split()
    values = np.empty(len(words))
    for position, word in enumerate(words):
        try:
            values[position] = float(word)
        except ValueError:
            raise _not_a_number(path, word) from None
    return values


def _not_a_number(path: Path, word: bytes) -> InputError:
    return InputError(
        f"{path} holds '{word[:30].decode(errors='replace')}' where a number should be. "
        "Replace it with the grid's NODATA_value, or export the layer again."
    )


def is_diva(path: Path) -> bool:
    return path.suffix.lower() == ".grd" and {"columns", "minx"} <= _diva_header(path).keys()


def diva_layer(path: Path) -> Layer:
    entries = _diva_header(path)
    try:
        width, height, dtype = int(entries["columns"]), int(entries["rows"]), _DIVA_TYPES[entries["datatype"]]
        # DIVA-GIS writes its numbers with the computer's decimal mark.
        west, east, south, north = (float(entries[key].replace(",", ".")) for key in ("minx", "maxx", "miny", "maxy"))
        nodata = float(entries["nodatavalue"].replace(",", ".")) if entries.get("nodatavalue") else None
    except (KeyError, ValueError) as error:
        raise unreadable(path, f"its DIVA-GIS header is incomplete or not understood: {error}") from error
    if not (width > 0 and height > 0 and east > west and north > south):
        raise unreadable(path, "its DIVA-GIS header describes no cells")
    grid = Grid(west, north, ((east - west) / width, (north - south) / height), width, height)
    return Layer(
        path.stem, Raster(path, str(path), grid, (1, width), (path, _gri_file(path)), "diva"), 1, dtype, nodata
    )


def _diva_cells(path: Path, dtype: str) -> Iterator[np.ndarray]:
    """The cells in order from the top left, a piece at a time."""
    stored = np.dtype(dtype).newbyteorder(">" if _diva_header(path).get("byteorder") in ("big", "m", "msb") else "<")
    with _gri_file(path).open("rb") as file:
        while len(piece := np.fromfile(file, stored, _DIVA_CELLS_AT_ONCE)):
            yield piece.astype(dtype)


def _gri_file(path: Path) -> Path:
    for suffix in (".gri", ".GRI"):
        if path.with_suffix(suffix).is_file():
            return path.with_suffix(suffix)
    raise unreadable(path, f"{path.stem}.gri, which holds its cells, is missing")


def _diva_header(path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        header = file.read(_DIVA_HEADER_BYTES).decode("latin-1").lower()
    return dict(re.findall(r"^[ \t]*(\w+)[ \t]*=[ \t]*(\S*)", header, re.MULTILINE))


def mxe_layer(path: Path) -> Layer:
    with closing(_mxe_payload(path)) as pieces:  # type: ignore[type-var]
        start = next(pieces, b"")
    if len(start) < _MXE_HEADER.size:
        raise unreadable(path, "its header is incomplete")
    west, south, size, height, width, nodata, kind = _MXE_HEADER.unpack_from(start)
    if not (0 <= kind < len(_MXE_TYPES) and size > 0 and height > 0 and width > 0):
        raise unreadable(path, "its header is not that of a Maxent grid")
    if _MXE_TYPES[kind] in ("int8", "uint8"):
        nodata = int(np.array(nodata).astype(_MXE_TYPES[kind]))  # Java keeps the low byte
    grid = Grid(west, south + height * size, (size, size), width, height)
    return Layer(path.stem, Raster(path, str(path), grid, (1, width), (path,), "mxe"), 1, _MXE_TYPES[kind], nodata)


def _mxe_cells(path: Path, dtype: str) -> Iterator[np.ndarray]:
    """The cells in order from the top left, a piece at a time."""
    stored = np.dtype(dtype).newbyteorder(">")
    skip, left = _MXE_HEADER.size, b""
    for piece in _mxe_payload(path):
        data, skip = left + piece[skip:], 0
        count = len(data) // stored.itemsize
        left = data[count * stored.itemsize :]
        yield np.frombuffer(data, stored, count).astype(dtype)


def _mxe_payload(path: Path) -> Iterator[bytes]:
    with gzip.open(path) as stream:
        if stream.read(4) != _MXE_MAGIC:
            raise unreadable(path, "it is not a Maxent grid")
        piece = bytearray()
        while marker := stream.read(1):
            if marker not in _MXE_LENGTH_BYTES:
                raise unreadable(path, "it holds something other than grid cells")
            length = int.from_bytes(stream.read(_MXE_LENGTH_BYTES[marker]), "big")
            while length and (data := stream.read(min(length, _MXE_PIECE))):
                length -= len(data)
                piece += data
                if len(piece) >= _MXE_PIECE:
                    yield bytes(piece)
                    piece.clear()
        yield bytes(piece)
