"""Grids that can only be read from the start (.asc, .mxe, DIVA-GIS), decoded once into a temporary file."""

import gzip
import os
import tempfile
import threading
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from maxent_sdm.data.grid import Window
from maxent_sdm.errors import InputError
from maxent_sdm.layers.ascii_grid import ascii_cells
from maxent_sdm.layers.diva import diva_cells
from maxent_sdm.layers.gdal import unreadable
from maxent_sdm.layers.layer import Layer, Source
from maxent_sdm.layers.mxe import mxe_cells

_KEPT_IN_MEMORY = 2**22


@contextmanager
def blaming_stream(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise unreadable(path, str(error)) from error


class Unpacked:
    def __init__(self, layer: Layer) -> None:
        self._path, self._grid, self._decoder = layer.path, layer.source.grid, layer.source.decoder
        self._dtype = np.dtype(layer.dtype)
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._files = layer.source.files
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
            return ascii_cells(self._path)
        return (mxe_cells if self._decoder == "mxe" else diva_cells)(self._path, self._dtype.name)

    def _append(self, data: bytes) -> None:
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error


_in_use: "weakref.WeakKeyDictionary[Source, Unpacked]" = weakref.WeakKeyDictionary()
_in_use_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # forked processes would move one another's position in the file
    os.register_at_fork(after_in_child=_in_use.clear)


def unpacked(layer: Layer) -> Unpacked:
    """Shared by every pass over the layer, and deleted with it."""
    with _in_use_lock:
        if layer.source not in _in_use:
            _in_use[layer.source] = Unpacked(layer)
        return _in_use[layer.source]
