"""The cells of an ESRI ASCII grid. GDAL would read any word, such as NA, as zero."""

import gzip
import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.errors import InputError

_HEADER_LINE = re.compile(
    rb"\s*(ncols|nrows|[xy]ll(?:corner|center)|cellsize|dx|dy|nodata(?:_value)?)[ \t]+(\S+)", re.IGNORECASE
)
_MISSING = re.compile(rb"(?<!\S)(?:na|null|\*|-?1\.#(?:inf|ind|qnan)0*|-?nan\(ind\))(?!\S)", re.IGNORECASE)
_ONE_LINE = bytes.maketrans(b",\r\n\t\x1a", b".    ")
_PIECE = 2**18


def ascii_nodata(path: Path) -> float | None:
    with _open(path) as file:
        header, _ = _split_header(file.read(4096))
    word = header.get(b"nodata_value", header.get(b"nodata"))
    return None if word is None else float(_numbers(word.translate(_ONE_LINE), path)[0])


def ascii_cells(path: Path) -> Iterator[Floats]:
    """The cells in order from the top left, a piece at a time. Line breaks mean nothing in this format."""
    with _open(path) as file:
        left = _split_header(file.read(4096))[1].translate(_ONE_LINE)
        while piece := file.read(_PIECE):
            text, _, left = (left + piece.translate(_ONE_LINE)).rpartition(b" ")
            if len(left) > _PIECE:
                raise _not_a_number(path, left)
            yield _numbers(text, path)
        yield _numbers(left, path)


def _open(path: Path) -> io.BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _split_header(start: bytes) -> tuple[dict[bytes, bytes], bytes]:
    start, header, position = start.removeprefix(b"\xef\xbb\xbf"), {}, 0
    while line := _HEADER_LINE.match(start, position):
        header[line[1].lower()], position = line[2], line.end()
    return header, start[position:]


def _numbers(text: bytes, path: Path) -> Floats:
    if not text.strip():
        return np.empty(0)
    for dtype in (np.float64,) if b"." in text else (np.int64, np.float64):  # integers parse three times as fast
        try:
            return np.loadtxt([text], dtype, comments=None, ndmin=1).astype(np.float64, copy=False)
        except ValueError:
            continue
    words = _MISSING.sub(b"nan", text).split()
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
